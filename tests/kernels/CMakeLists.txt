if(can_replace_new)
  add_runtime_test(allocations_test allocations_test.cc LIBRARIES onnxlight::kernels)
endif()
add_runtime_test(endless_runs_test endless_runs_test.cc LIBRARIES onnxlight::kernels)
add_runtime_test(shared_session_test shared_session_test.cc LIBRARIES onnxlight::kernels)
target_compile_definitions(shared_session_test PRIVATE MODELS="${PROJECT_SOURCE_DIR}/tests/models")

onnxlight_add_program(list_operators list_operators.cc)
target_link_libraries(list_operators PRIVATE onnxlight::kernels)

if(TARGET onnxlight::cpu)
  target_link_libraries(shared_session_test PRIVATE onnxlight::cpu)
  target_compile_definitions(shared_session_test PRIVATE ONNXLIGHT_WITH_CPU)
endif()

# The Python tests run their models in it.
onnxlight_require("the session server" "it needs POSIX's timers" UNIX)
onnxlight_add_program(session_server session_server.cc)
target_link_libraries(session_server PRIVATE onnxlight::kernels)
if(TARGET onnxlight::cpu)
  target_link_libraries(session_server PRIVATE onnxlight::cpu)
  target_compile_definitions(session_server PRIVATE ONNXLIGHT_WITH_CPU)
endif()
