cmake_minimum_required(VERSION 3.22)
project(classify LANGUAGES CXX)

if(NOT TARGET onnxlight::cpu)
  find_package(onnxlight CONFIG REQUIRED COMPONENTS cpu)
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(classify_libraries REQUIRED IMPORTED_TARGET libexif)

add_executable(classify main.cc)
target_compile_features(classify PRIVATE cxx_std_20)
target_link_libraries(classify PRIVATE onnxlight::cpu PkgConfig::classify_libraries)
