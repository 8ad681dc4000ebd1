cmake_minimum_required(VERSION 3.22)
project(detect_speech LANGUAGES CXX)

if(NOT TARGET onnxlight::cpu)
  find_package(onnxlight CONFIG REQUIRED COMPONENTS cpu)
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(detect_speech_libraries REQUIRED IMPORTED_TARGET samplerate sndfile)

add_executable(detect_speech main.cc recording.cc)
target_compile_features(detect_speech PRIVATE cxx_std_20)
target_link_libraries(detect_speech PRIVATE onnxlight::cpu PkgConfig::detect_speech_libraries)
