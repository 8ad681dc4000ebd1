add_runtime_test(ir_test ir_test.cc edits_at_scale_test.cc pattern_test.cc opset_change_test.cc LIBRARIES onnxlight::ir)
