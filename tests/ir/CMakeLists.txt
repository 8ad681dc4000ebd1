add_runtime_test(ir_test ir_test.cc LIBRARIES onnxlight::ir)
