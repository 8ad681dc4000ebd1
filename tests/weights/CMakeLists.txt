add_runtime_test(weights_test manager_test.cc safetensors_test.cc saves_meanwhile_test.cc LIBRARIES onnxlight::weights)

get_target_property(has_cuda onnxlight_weights ONNXLIGHT_HAS_CUDA)
if(has_cuda)
  find_package(CUDAToolkit REQUIRED)
  # The same tests twice: on a GPU, where there is one, and on a double of the CUDA runtime.
  add_library(upload_tests OBJECT upload_test.cc)
  onnxlight_configure_target(upload_tests)
  target_link_libraries(upload_tests PRIVATE test_support onnxlight::weights CUDA::toolkit)
  add_runtime_test(gpu_test gpu_main.cc LIBRARIES upload_tests onnxlight::weights CUDA::cudart_static)
  if(TARGET onnxlight_benchmarks)
    add_dependencies(onnxlight_benchmarks gpu_test)
  endif()
  if(NOT BUILD_SHARED_LIBS)
    # One file to copy to a machine that has only a driver. Abseil's archives come before the
    # shared libraries that its targets name, which are then not needed.
    find_library(ONNXLIGHT_ABSL_ARCHIVE libabsl_hash.a)
    if(ONNXLIGHT_ABSL_ARCHIVE AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
      cmake_path(GET ONNXLIGHT_ABSL_ARCHIVE PARENT_PATH folder)
      file(GLOB archives "${folder}/libabsl_*.a")
      target_link_libraries(gpu_test PRIVATE onnxlight::core onnxlight::ops
        -Wl,--start-group ${archives} -Wl,--end-group)
      target_link_options(gpu_test PRIVATE
        -s -static-libstdc++ -static-libgcc LINKER:--as-needed LINKER:--gc-sections)
    endif()
    # The double defines each call that is used, so the linker takes nothing from the real runtime.
    add_runtime_test(fake_gpu_test fake_cuda.cc upload_faults_test.cc
      LIBRARIES upload_tests onnxlight::weights CUDA::toolkit)
  endif()
endif()

# For the Python tests.
onnxlight_add_program(copy_safetensors copy_safetensors.cc)
target_link_libraries(copy_safetensors PRIVATE onnxlight::weights)

add_fuzzer(fuzz_safetensors fuzz_safetensors.cc weights)
