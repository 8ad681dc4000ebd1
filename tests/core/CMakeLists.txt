# These link no kernel library.
add_runtime_test(core_test dispatch_test.cc session_test.cc values_test.cc LIBRARIES onnxlight::core)
