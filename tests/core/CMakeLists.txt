# These link no kernel library.
add_runtime_test(core_test
  backend_test.cc
  binding_test.cc
  dispatch_test.cc
  packed_weights_test.cc
  session_test.cc
  values_test.cc
  LIBRARIES onnxlight::core)
