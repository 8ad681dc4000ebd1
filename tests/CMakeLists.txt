option(ONNXLIGHT_BUILD_FUZZER "Build the libFuzzer targets (clang)" OFF)
set(ONNXLIGHT_GTEST_SOURCE_DIR "" CACHE PATH "GoogleTest's sources, for a cross build")

onnxlight_require("the tests" "they need onnxlight::compat" TARGET onnxlight::compat)
find_program(ONNXLIGHT_PROTOC protoc DOC "The protobuf compiler" NO_CMAKE_FIND_ROOT_PATH)
onnxlight_require("the tests" "they need protoc and the plugin"
  ONNXLIGHT_PROTOC AND (TARGET onnxlight::plugin OR ONNXLIGHT_PLUGIN))
if(ONNXLIGHT_GTEST_SOURCE_DIR)
  set(INSTALL_GTEST OFF)
  set(BUILD_GMOCK OFF)
  add_subdirectory("${ONNXLIGHT_GTEST_SOURCE_DIR}" googletest EXCLUDE_FROM_ALL)
else()
  find_package(GTest QUIET)
endif()
onnxlight_require("the tests" "GoogleTest was not found" TARGET GTest::gtest_main)

# The tests' own code need not be fast, and builds in half the time so.
if(NOT MSVC)
  add_compile_options(-O0)
endif()
add_custom_target(onnxlight_runtime_tests)

add_library(test_support STATIC support/files.cc support/models.cc support/processor_time.cc)
onnxlight_configure_target(test_support)
target_include_directories(test_support PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(test_support PUBLIC ONNX_LIGHT_NO_PACKAGE_ALIAS _FILE_OFFSET_BITS=64)
target_link_libraries(test_support PUBLIC onnxlight::onnx GTest::gtest)
onnxlight_precompile_headers(test_support filesystem random thread gtest/gtest.h)

# Those that run under the sanitizers and the emulators.
function(add_runtime_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES")
  onnxlight_add_program(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE test_support GTest::gtest_main ${arg_LIBRARIES})
  if(ONNXLIGHT_PRECOMPILE_HEADERS)
    target_precompile_headers(${name} REUSE_FROM test_support)
  endif()
  # With CMAKE_UNITY_BUILD, GoogleTest's templates are then compiled once for each program.
  set_target_properties(${name} PROPERTIES UNITY_BUILD_MODE BATCH UNITY_BUILD_BATCH_SIZE 0)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS runtime)
  add_dependencies(onnxlight_runtime_tests ${name})
endfunction()

onnxlight_find_protobuf()
set(kinds kinds2.proto kinds3.proto kinds_json.proto kinds_shared.proto)
if(Protobuf_VERSION VERSION_GREATER_EQUAL 27 OR Protobuf_VERSION MATCHES "^([6-9]|5\\.2[7-9])\\.")
  list(APPEND kinds editions.proto)
  add_compile_definitions(HAS_EDITIONS)
endif()
list(TRANSFORM kinds PREPEND generator/ OUTPUT_VARIABLE kind_paths)
add_library(kind_classes STATIC)
onnxlight_configure_target(kind_classes)
onnxlight_generate(TARGET kind_classes PROTOS ${kind_paths} generator/uses_descriptor.proto
  OPTIONS namespace=light blob=kinds.two.All.blob blob=kinds.two.All.choice_blob blob=kinds.three.Modern.blob)
target_link_libraries(kind_classes PUBLIC onnxlight::runtime)

add_runtime_test(wire_test
  generator/generated_api_test.cc
  io/protobuf_streams_test.cc
  json/json_test.cc
  reflection/reflection_test.cc
  wire/byte_span_test.cc
  wire/deferred_string_test.cc
  wire/message_test.cc
  wire/one_pass_test.cc
  wire/parse_options_test.cc
  wire/repeated_numbers_test.cc
  wire/repeated_test.cc
  wire/serialize_options_test.cc
  wire/streams_test.cc
  LIBRARIES kind_classes)
add_runtime_test(model_test
  model/dlpack_test.cc
  model/load_test.cc
  model/save_test.cc
  model/tensor_values_test.cc)
add_runtime_test(system_test
  system/decimal_test.cc
  system/in_place_test.cc
  system/page_choice_test.cc
  system/portable_test.cc)
add_runtime_test(threads_test reflection/readers_test.cc system/versions_test.cc wire/threads_test.cc)

# A program's operator new does not serve its DLLs.
if(NOT (WIN32 AND BUILD_SHARED_LIBS))
  set(can_replace_new ON)
  add_runtime_test(faults_test model/allocation_faults_test.cc)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(is_linux ON)
  target_sources(faults_test PRIVATE model/save_faults_test.cc)
  target_sources(system_test PRIVATE system/access_test.cc system/cgroup_test.cc system/linux_test.cc)
  target_sources(threads_test PRIVATE system/address_lock_test.cc system/forked_pool_test.cc)
elseif(WIN32)
  add_runtime_test(windows_test system/windows_test.cc)
endif()
if(is_linux AND TARGET onnxlight::cpu)
  add_runtime_test(fork_test system/fork_test.cc LIBRARIES onnxlight::cpu)
endif()

# add_fuzzer(name source parts...). The parts are the libraries that it explores.
function(add_fuzzer name source)
  if(ONNXLIGHT_BUILD_FUZZER)
    foreach(part IN LISTS ARGN)
      target_compile_options(onnxlight_${part} PRIVATE -fsanitize=fuzzer-no-link)
    endforeach()
    onnxlight_add_program(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(onnxlight_runtime_tests ${name})
  else()
    # So that it is compiled and linted everywhere.
    add_library(${name} OBJECT ${source})
    onnxlight_configure_target(${name})
  endif()
  list(TRANSFORM ARGN PREPEND onnxlight:: OUTPUT_VARIABLE libraries)
  target_link_libraries(${name} PRIVATE ${libraries})
endfunction()

add_fuzzer(fuzz_model fuzz/fuzz_model.cc onnx runtime)
add_subdirectory(conformance)

foreach(part ops core kernels ir analysis weights passes cpu ort workbench)
  if(TARGET onnxlight::${part} AND EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt")
    add_subdirectory(${part})
  endif()
endforeach()

onnxlight_require("the tests against libprotobuf" "it was not found for this machine"
  TARGET protobuf::libprotobuf AND TARGET protobuf::protoc AND NOT CMAKE_CROSSCOMPILING)
onnxlight_require("the tests against libprotobuf" "its classes and ours are both in onnx::"
  NOT ONNX_LIGHT_NAMESPACE STREQUAL "onnx")
include(../tools/cmake/Libprotobuf.cmake)

# Without LITE_RUNTIME, since the tests need its reflection and text format.
foreach(name onnx onnx-data)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/schemas/${name}.proto")
  file(READ "${PROJECT_SOURCE_DIR}/schemas/${name}.proto" schema)
  string(REPLACE "option optimize_for = LITE_RUNTIME;" "" schema "${schema}")
  file(CONFIGURE OUTPUT "full/${name}.proto" CONTENT "${schema}" @ONLY)
endforeach()
onnxlight_add_libprotobuf_classes(onnx_oracle "${CMAKE_CURRENT_BINARY_DIR}/full" onnx.proto onnx-data.proto)
onnxlight_add_libprotobuf_classes(kind_oracle "${CMAKE_CURRENT_SOURCE_DIR}/generator" ${kinds})

set_source_files_properties(support/random_bytes.cc PROPERTIES COMPILE_OPTIONS -O1
  SKIP_PRECOMPILE_HEADERS ON)
add_runtime_test(differential_test
  json/json_differential_test.cc
  reflection/as_libprotobuf_test.cc
  support/random_bytes.cc
  text/text_format_test.cc
  text/text_options_test.cc
  wire/differential_test.cc
  LIBRARIES kind_classes kind_oracle onnx_oracle)

add_subdirectory(generator/cpp_out)

# Programs and libraries that the Python tests drive.
onnxlight_add_program(round_trip wire/round_trip.cc)
target_link_libraries(round_trip PRIVATE test_support onnx_oracle)
onnxlight_add_program(converter_on_onnxlight compat/converter.cc)
target_link_libraries(converter_on_onnxlight PRIVATE onnxlight::compat)
onnxlight_add_program(converter_on_libprotobuf compat/converter.cc)
target_link_libraries(converter_on_libprotobuf PRIVATE onnx_oracle)
onnxlight_add_program(rarer_api_on_onnxlight compat/rarer_api.cc)
target_link_libraries(rarer_api_on_onnxlight PRIVATE onnxlight::compat)
if(Protobuf_VERSION VERSION_LESS 3.22) # Later versions dropped a part of it.
  onnxlight_add_program(rarer_api_on_libprotobuf compat/rarer_api.cc)
  target_link_libraries(rarer_api_on_libprotobuf PRIVATE onnx_oracle)
endif()
foreach(name first second)
  add_library(${name}_plugin MODULE compat/plugin.cc)
  onnxlight_configure_target(${name}_plugin)
  target_link_libraries(${name}_plugin PRIVATE onnxlight::onnx)
  set_target_properties(${name}_plugin PROPERTIES CXX_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
endforeach()
onnxlight_add_program(plugin_host compat/plugin_host.cc)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
add_test(NAME plugins_survive_dlclose
  COMMAND plugin_host $<TARGET_FILE:first_plugin> $<TARGET_FILE:second_plugin>)
add_library(values_bridge MODULE model/values_bridge.cc)
onnxlight_configure_target(values_bridge)
target_link_libraries(values_bridge PRIVATE onnxlight::onnx)
set_target_properties(values_bridge PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
