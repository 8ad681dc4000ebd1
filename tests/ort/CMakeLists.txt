add_runtime_test(ort_test ort_test.cc LIBRARIES onnxlight::ort)

if(ONNXLIGHT_BUILD_FUZZER)
  target_compile_options(onnxlight_ort PRIVATE -fsanitize=fuzzer-no-link)
  onnxlight_add_program(fuzz_ort fuzz_ort.cc)
  target_link_options(fuzz_ort PRIVATE -fsanitize=fuzzer)
  add_dependencies(onnxlight_runtime_tests fuzz_ort)
else()
  # So that it is compiled and linted everywhere.
  add_library(fuzz_ort OBJECT fuzz_ort.cc)
  onnxlight_configure_target(fuzz_ort)
endif()
target_link_libraries(fuzz_ort PRIVATE onnxlight::ort)
