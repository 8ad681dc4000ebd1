add_runtime_test(allocations_test allocations_test.cc LIBRARIES onnxlight::kernels)
add_runtime_test(endless_runs_test endless_runs_test.cc LIBRARIES onnxlight::kernels)
add_runtime_test(shared_session_test shared_session_test.cc LIBRARIES onnxlight::kernels)
target_compile_definitions(shared_session_test PRIVATE MODELS="${PROJECT_SOURCE_DIR}/tests/models")

onnxlight_add_program(list_operators list_operators.cc)
target_link_libraries(list_operators PRIVATE onnxlight::kernels)

# The Python tests run their models in it.
onnxlight_add_program(session_server session_server.cc)
target_link_libraries(session_server PRIVATE onnxlight::kernels)

if(TARGET onnxlight::cpu)
  foreach(program shared_session_test session_server)
    target_link_libraries(${program} PRIVATE onnxlight::cpu)
    target_compile_definitions(${program} PRIVATE ONNXLIGHT_WITH_CPU)
  endforeach()
endif()
