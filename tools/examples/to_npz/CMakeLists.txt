cmake_minimum_required(VERSION 3.22)
project(to_npz LANGUAGES CXX)

if(NOT TARGET onnxlight::onnx)
  find_package(onnxlight CONFIG REQUIRED COMPONENTS onnx)
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(to_npz_libraries REQUIRED IMPORTED_TARGET libzip)

add_executable(to_npz main.cc npz_file.cc)
target_compile_features(to_npz PRIVATE cxx_std_20)
target_link_libraries(to_npz PRIVATE onnxlight::onnx PkgConfig::to_npz_libraries)
