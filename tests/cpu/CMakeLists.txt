add_runtime_test(cpu_test cpu_backend_test.cc LIBRARIES onnxlight::cpu)
add_runtime_test(cache_test cache_test.cc LIBRARIES onnxlight::cpu)
# It reads the memory of its process, which under an emulator has the translated code too.
if(is_linux AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  add_runtime_test(dead_sessions_test dead_sessions_test.cc LIBRARIES onnxlight::cpu)
endif()
