add_runtime_test(ort_test ort_test.cc LIBRARIES onnxlight::ort)
add_fuzzer(fuzz_ort fuzz_ort.cc ort ort_reader)
