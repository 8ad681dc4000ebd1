add_runtime_test(cpu_test cpu_backend_test.cc LIBRARIES onnxlight::cpu)
if(is_linux)
  add_runtime_test(dead_sessions_test dead_sessions_test.cc LIBRARIES onnxlight::cpu)
endif()
