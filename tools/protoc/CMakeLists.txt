onnxlight_require(onnxlight::protoc "it needs onnxlight::plugin" TARGET onnxlight::plugin)

onnxlight_add_program(onnxlight-protoc main.cc $<IF:$<BOOL:${WIN32}>,windows_host.cc,posix_host.cc>)
target_include_directories(onnxlight-protoc PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(onnxlight-protoc PRIVATE
  ONNXLIGHT_PROGRAM_SUFFIX="${CMAKE_EXECUTABLE_SUFFIX}")
set_target_properties(onnxlight-protoc PROPERTIES EXPORT_NAME protoc)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT ONNXLIGHT_INSTALL)
  set_target_properties(onnxlight-protoc PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
