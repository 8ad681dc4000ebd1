cmake_minimum_required(VERSION 3.22)
project(chat LANGUAGES CXX)

if(NOT TARGET onnxlight::cpu)
  find_package(onnxlight CONFIG REQUIRED COMPONENTS cpu)
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(chat_libraries REQUIRED IMPORTED_TARGET nlohmann_json re2)

add_executable(chat main.cc decoder.cc tokenizer.cc)
target_compile_features(chat PRIVATE cxx_std_20)
target_link_libraries(chat PRIVATE onnxlight::cpu PkgConfig::chat_libraries)
