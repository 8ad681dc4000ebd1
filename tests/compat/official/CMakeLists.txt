# A user's project: the official ONNX library and its own tests, on an installed onnxlight.
cmake_minimum_required(VERSION 3.22)
project(official_onnx CXX)

find_package(onnxlight CONFIG REQUIRED)
find_package(GTest REQUIRED)
onnxlight_add_onnx_library(onnx SOURCE_DIR "${ONNX_SOURCE_DIR}")

file(GLOB tests "${ONNX_SOURCE_DIR}/onnx/test/cpp/*.cc")
add_executable(onnx_gtests ${tests})
target_link_libraries(onnx_gtests PRIVATE onnx GTest::gtest)

# Each of these files starts by including the header, which is most of its time.
target_precompile_headers(onnx_gtests PRIVATE <gtest/gtest.h>)
target_precompile_headers(onnx PRIVATE <onnx/defs/schema.h>)
get_target_property(others onnx SOURCES)
list(FILTER others EXCLUDE REGEX "/(defs|old)\\.cc$")
set_source_files_properties(${others} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

add_executable(official_tool official_tool.cc)
target_link_libraries(official_tool PRIVATE onnx)

add_executable(example "${EXAMPLE}")
target_link_libraries(example PRIVATE onnx)

add_subdirectory(beside)
