onnxlight_require("the command" "ONNXLIGHT_BUILD_COMMAND is off" ONNXLIGHT_BUILD_COMMAND)
onnxlight_require("the command" "it needs onnxlight::onnx" TARGET onnxlight::onnx)
find_package(CLI11 CONFIG QUIET)
onnxlight_require("the command" "CLI11 was not found" TARGET CLI11::CLI11)
find_package(nlohmann_json CONFIG QUIET)
onnxlight_require("the command" "nlohmann/json was not found" TARGET nlohmann_json::nlohmann_json)

onnxlight_add_program(onnxlight_command
  check.cc
  convert.cc
  describe.cc
  diff.cc
  dot_graph.cc
  draw.cc
  dump.cc
  info.cc
  main.cc
  model_file.cc
  progress_bar.cc)
set_source_files_properties(main.cc info.cc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
target_include_directories(onnxlight_command PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(onnxlight_command PRIVATE ONNXLIGHT_VERSION="${PROJECT_VERSION}")
target_link_libraries(onnxlight_command PRIVATE onnxlight::core CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(onnxlight_command PROPERTIES OUTPUT_NAME onnxlight EXPORT_NAME command)
