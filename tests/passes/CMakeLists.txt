onnxlight_require("the tests of the passes" "they need onnxlight::kernels" TARGET onnxlight::kernels)
add_runtime_test(passes_test passes_test.cc LIBRARIES onnxlight::passes onnxlight::kernels)
# It compares processor times, and takes minutes without optimization or in an emulator.
if(TARGET onnxlight::cpu AND CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT CMAKE_CROSSCOMPILING)
  add_runtime_test(scale_test scale_test.cc LIBRARIES onnxlight::passes onnxlight::cpu)
endif()

# Python hands what it writes to onnxruntime.
onnxlight_add_program(write_ep_context write_ep_context.cc)
target_link_libraries(write_ep_context PRIVATE onnxlight::passes)
