set(protos plain.proto shop/catalog.proto shop/order.proto)

onnxlight_add_program(cpp_out_on_onnxlight program.cc)
onnxlight_generate(TARGET cpp_out_on_onnxlight OPTIONS cpp_out IMPORT_DIRS .
  PROTOS ${protos} "${PROJECT_BINARY_DIR}/tests/full/onnx.proto")
target_link_libraries(cpp_out_on_onnxlight PRIVATE onnxlight::protobuf_compat)

onnxlight_add_libprotobuf_classes(shop_oracle "${CMAKE_CURRENT_SOURCE_DIR}" ${protos})
onnxlight_add_program(cpp_out_on_libprotobuf program.cc)
target_link_libraries(cpp_out_on_libprotobuf PRIVATE shop_oracle onnx_oracle)

# Here and not in Python, so that it also runs against the newest protobuf.
add_test(NAME cpp_out_prints_what_protoc_does
  COMMAND "${CMAKE_COMMAND}" "-DOURS=$<TARGET_FILE:cpp_out_on_onnxlight>"
    "-DTHEIRS=$<TARGET_FILE:cpp_out_on_libprotobuf>" -P "${CMAKE_CURRENT_SOURCE_DIR}/Compare.cmake")
