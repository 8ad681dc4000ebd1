cmake_minimum_required(VERSION 3.22)
project(custom_kernel LANGUAGES CXX)

if(NOT TARGET onnxlight::cpu)
  find_package(onnxlight CONFIG REQUIRED COMPONENTS cpu)
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(custom_kernel_libraries REQUIRED IMPORTED_TARGET libutf8proc)

add_executable(custom_kernel main.cc word_piece.cc words.cc)
target_compile_features(custom_kernel PRIVATE cxx_std_20)
target_link_libraries(custom_kernel PRIVATE onnxlight::cpu PkgConfig::custom_kernel_libraries)
