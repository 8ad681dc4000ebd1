add_runtime_test(ops_test ops_test.cc LIBRARIES onnxlight::ops)

# Python holds what it prints to the onnx package.
onnxlight_add_program(print_operators print_operators.cc)
target_link_libraries(print_operators PRIVATE onnxlight::ops)
