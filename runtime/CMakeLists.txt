if(NOT ONNX_LIGHT_NAMESPACE MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
  message(FATAL_ERROR "ONNX_LIGHT_NAMESPACE must be one identifier, not ${ONNX_LIGHT_NAMESPACE}")
endif()
find_package(Threads REQUIRED)

# Programs may count on us for <dlpack/dlpack.h>. Ours steps aside for a real one, which MSVC has no
# way to do, so there the folder stays off the include path.
set(third_party "${PROJECT_BINARY_DIR}/include/onnxlight/third_party")
file(CONFIGURE OUTPUT "${third_party}/dlpack/dlpack.h" CONTENT [[
#pragma GCC system_header
#if __has_include_next(<dlpack/dlpack.h>)
#include_next <dlpack/dlpack.h>
#else
#include "onnxlight/model/dlpack_types.h"
#endif
]])

# These run for each field or element.
set(hot_sources
  model/sha1.cc
  model/small_float.cc
  model/tensor_values.cc
  system/address_lock.cc
  wire/arena.cc
  wire/blob_access.cc
  wire/compare.cc
  wire/deferred_string.cc
  wire/field_access.cc
  wire/merge.cc
  wire/message.cc
  wire/one_pass.cc
  wire/overwrite.cc
  wire/parser.cc
  wire/parser_payloads.cc
  wire/parser_threads.cc
  wire/record.cc
  wire/reflection.cc
  wire/serializer.cc
  wire/slots.cc
  wire/table.cc)
set(other_sources
  io/coded_stream.cc
  io/derived_streams.cc
  io/file_streams.cc
  io/log.cc
  io/message_streams.cc
  io/zero_copy_stream.cc
  json/base64.cc
  json/field_path.cc
  json/forms.cc
  json/json_format.cc
  json/lexer.cc
  json/printer.cc
  json/printer_well_known.cc
  json/reader.cc
  json/reader_well_known.cc
  json/scalars.cc
  json/writer.cc
  model/data_layout.cc
  model/data_type.cc
  model/foreign_file.cc
  model/joint_saves.cc
  model/later_loads.cc
  model/loader.cc
  model/location.cc
  model/location_scan.cc
  model/model_io.cc
  model/neighbours.cc
  model/onnx_dlpack.cc
  model/origin.cc
  model/output_folder.cc
  model/raw_bytes.cc
  model/reference.cc
  model/saver.cc
  model/tensor_view.cc
  model/unloaded.cc
  reflection/descriptor.cc
  reflection/descriptor_builder.cc
  reflection/map_entries.cc
  reflection/message_reports.cc
  reflection/reflection.cc
  reflection/unknown_field_set.cc
  system/backup.cc
  system/decimal.cc
  system/error.cc
  system/file.cc
  system/file_transaction.cc
  system/memory.cc
  system/new_folders.cc
  system/path_ref.cc
  system/save_by_renaming.cc
  system/save_in_place.cc
  system/snapshot.cc
  system/thread_pool.cc
  text/any.cc
  text/printer.cc
  text/reader.cc
  text/scalars.cc
  text/text_format.cc
  text/tokenizer.cc
  well_known/time_arithmetic.cc
  well_known/time_text.cc
  wire/byte_span.cc
  wire/byte_span_string.cc
  wire/consolidate.cc
  wire/default_instance.cc
  wire/enum_names.cc
  wire/file_table.cc
  wire/format_codec.cc
  wire/mmap_write_stream.cc
  wire/options.cc
  wire/parse.cc
  wire/parse_methods.cc
  wire/parser_rare.cc
  wire/serialize.cc
  wire/stream_parser.cc
  wire/streams.cc
  wire/substitutes.cc
  wire/transfer.cc
  wire/write_streams.cc)
if(WIN32)
  set(os_sources access files folders memory paths pattern process program)
  list(TRANSFORM os_sources PREPEND windows_)
  list(APPEND os_sources win32)
else()
  set(os_sources posix_access posix_files posix_paths posix_program)
  if(EMSCRIPTEN)
    list(APPEND os_sources wasm)
  elseif(APPLE)
    list(APPEND os_sources posix_memory posix_process macos)
  else()
    list(APPEND os_sources posix_memory posix_process cgroup linux)
  endif()
endif()
list(TRANSFORM os_sources REPLACE ".+" "system/\\0.cc")
list(APPEND other_sources ${os_sources})
# A C++17 program takes some members of std::string from the first object in the archive that has
# them. So the layers that it may not use come last.
foreach(layer io text well_known json reflection)
  set(layer_sources ${other_sources})
  list(FILTER layer_sources INCLUDE REGEX "^${layer}/")
  list(REMOVE_ITEM other_sources ${layer_sources})
  list(APPEND other_sources ${layer_sources})
endforeach()
# Never joined with their folder, or the text format would link the descriptors.
set(fact_sources onnxlight/reflection/notes.cc onnxlight/reflection/schema_facts.cc
  onnxlight/text/by_descriptor.cc)
list(TRANSFORM hot_sources PREPEND onnxlight/)
list(TRANSFORM other_sources PREPEND onnxlight/)
# Someone else's build compiles us once, and most of that time would go to the standard headers.
if(CMAKE_UNITY_BUILD OR NOT PROJECT_IS_TOP_LEVEL)
  onnxlight_join_by_folder(hot_sources)
  onnxlight_join_by_folder(other_sources)
  onnxlight_join_by_folder(fact_sources)
  # g++ takes an included source for a header.
  set_source_files_properties(${hot_sources} ${other_sources} PROPERTIES
    COMPILE_FLAGS $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()
list(APPEND other_sources ${fact_sources})
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
set_source_files_properties(${other_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)

onnxlight_add_library(runtime ${hot_sources} ${other_sources})
set(installed "${CMAKE_INSTALL_INCLUDEDIR}")
target_include_directories(onnxlight_runtime PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>" "$<INSTALL_INTERFACE:${installed}>"
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/onnxlight/bare>" "$<INSTALL_INTERFACE:${installed}/onnxlight/bare>")
if(NOT MSVC)
  target_include_directories(onnxlight_runtime INTERFACE
    "$<BUILD_INTERFACE:${third_party}>" "$<INSTALL_INTERFACE:${installed}/onnxlight/third_party>")
endif()
target_compile_features(onnxlight_runtime PUBLIC cxx_std_17)
target_compile_definitions(onnxlight_runtime PRIVATE _FILE_OFFSET_BITS=64)
# Tables reach the fields of generated classes by their offsets.
onnxlight_gnu_options(onnxlight_runtime -fno-strict-aliasing)
target_link_libraries(onnxlight_runtime PUBLIC Threads::Threads)
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  # Or the loader would give a library the accessors of another module, made for another schema.
  target_link_options(onnxlight_runtime INTERFACE
    "$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>:LINKER:-Bsymbolic-functions>")
endif()
if(NOT ONNX_LIGHT_NAMESPACE STREQUAL "onnx_light")
  target_compile_definitions(onnxlight_runtime PUBLIC ONNX_LIGHT_NAMESPACE=${ONNX_LIGHT_NAMESPACE})
endif()
if(BUILD_SHARED_LIBS)
  target_compile_definitions(onnxlight_runtime PUBLIC ONNX_LIGHT_SHARED)
endif()
set_target_properties(onnxlight_runtime PROPERTIES
  COMPATIBLE_INTERFACE_STRING ONNXLIGHT_ONE_SET_OF_ONNX_CLASSES
  ONNX_LIGHT_NAMESPACE ${ONNX_LIGHT_NAMESPACE}
  EXPORT_PROPERTIES ONNX_LIGHT_NAMESPACE)
