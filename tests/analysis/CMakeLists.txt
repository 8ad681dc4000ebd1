onnxlight_add_program(shapes_server shapes_server.cc)
target_link_libraries(shapes_server PRIVATE onnxlight::analysis)
add_runtime_test(shapes_test shapes_test.cc LIBRARIES onnxlight::analysis)
