onnxlight_require("the plugin" "ONNXLIGHT_BUILD_PLUGIN is off" ONNXLIGHT_BUILD_PLUGIN)
onnxlight_require("the plugin" "ONNXLIGHT_PLUGIN names one" NOT ONNXLIGHT_PLUGIN)
onnxlight_require("the plugin" "a cross build needs one for the host; set ONNXLIGHT_PLUGIN"
  NOT CMAKE_CROSSCOMPILING)
onnxlight_find_protobuf()
onnxlight_require("the plugin" "libprotoc was not found" TARGET protobuf::libprotoc)
find_package(absl CONFIG QUIET)
onnxlight_require("the plugin" "Abseil was not found" TARGET absl::statusor)

onnxlight_add_program(protoc-gen-onnxlight
  emit_class.cc
  emit_enum.cc
  emit_file.cc
  emit_notes.cc
  emit_table.cc
  field_kind.cc
  libprotoc.cc
  literals.cc
  main.cc
  names.cc
  options.cc
  reserved_names.cc
  schema.cc)
add_executable(onnxlight::plugin ALIAS protoc-gen-onnxlight)
target_include_directories(protoc-gen-onnxlight PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(protoc-gen-onnxlight PRIVATE ONNXLIGHT_VERSION="${PROJECT_VERSION}")
# It runs for milliseconds, so the time to build it matters more. Most of that is protobuf's headers,
# which one file parses once.
onnxlight_gnu_options(protoc-gen-onnxlight -O0)
set_target_properties(protoc-gen-onnxlight PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE BATCH
  UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(protoc-gen-onnxlight PRIVATE
  protobuf::libprotoc protobuf::libprotobuf absl::statusor absl::str_format absl::strings)
# A libprotoc from conda-forge brings a newer libstdc++ of its own, which the linker does not see.
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  target_link_options(protoc-gen-onnxlight PRIVATE LINKER:--allow-shlib-undefined)
endif()
set_target_properties(protoc-gen-onnxlight PROPERTIES EXPORT_NAME plugin)
