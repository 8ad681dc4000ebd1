add_runtime_test(weights_test manager_test.cc safetensors_test.cc LIBRARIES onnxlight::weights)

get_target_property(has_cuda onnxlight_weights ONNXLIGHT_HAS_CUDA)
if(has_cuda)
  find_package(CUDAToolkit REQUIRED)
  # The same tests twice: on a GPU, where there is one, and on a double of the CUDA runtime.
  add_library(upload_tests OBJECT upload_test.cc)
  onnxlight_configure_target(upload_tests)
  target_link_libraries(upload_tests PRIVATE test_support onnxlight::weights CUDA::toolkit)
  add_runtime_test(gpu_test LIBRARIES upload_tests onnxlight::weights CUDA::cudart_static)
  if(NOT BUILD_SHARED_LIBS)
    # The double defines each call that is used, so the linker takes nothing from the real runtime.
    add_runtime_test(fake_gpu_test fake_cuda.cc upload_faults_test.cc
      LIBRARIES upload_tests onnxlight::weights CUDA::toolkit)
  endif()
endif()

# For the Python tests.
onnxlight_add_program(copy_safetensors copy_safetensors.cc)
target_link_libraries(copy_safetensors PRIVATE onnxlight::weights)

add_fuzzer(fuzz_safetensors fuzz_safetensors.cc weights)
