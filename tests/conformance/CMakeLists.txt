set(ONNXLIGHT_PROTOBUF_SOURCE_DIR "" CACHE PATH "protobuf's sources, for the conformance testee")

if(ONNXLIGHT_PROTOBUF_SOURCE_DIR)
  onnxlight_add_program(conformance_testee testee.cc)
  set(sources "${ONNXLIGHT_PROTOBUF_SOURCE_DIR}/src")
  onnxlight_generate(TARGET conformance_testee IMPORT_DIRS "${sources}" PROTOS
    "${sources}/google/protobuf/test_messages_proto2.proto"
    "${sources}/google/protobuf/test_messages_proto3.proto")
else()
  # So that it is compiled and linted everywhere.
  add_library(conformance_testee OBJECT testee.cc)
  onnxlight_configure_target(conformance_testee)
endif()
onnxlight_generate(TARGET conformance_testee PROTOS exchange.proto)
target_link_libraries(conformance_testee PRIVATE onnxlight::runtime)
