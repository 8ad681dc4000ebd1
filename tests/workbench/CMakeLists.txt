add_runtime_test(workbench_test workbench_test.cc compare_runs_test.cc LIBRARIES onnxlight::workbench)
target_compile_definitions(workbench_test PRIVATE MODELS="${PROJECT_SOURCE_DIR}/tests/models")
