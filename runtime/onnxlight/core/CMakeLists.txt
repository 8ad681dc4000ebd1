onnxlight_require(onnxlight::core "ONNXLIGHT_BUILD_CORE is off" ONNXLIGHT_BUILD_CORE)
onnxlight_require(onnxlight::core "it needs onnxlight::ops" TARGET onnxlight::ops)
onnxlight_find_dependency(abseil flat_hash_map flat_hash_set inlined_vector)

onnxlight_add_library(core
  attributes.cc
  binding.cc
  deferred_tensor.cc
  dlpack_exchange.cc
  element_copy.cc
  exchange.cc
  kernel_factory.cc
  memory_pool.cc
  packed_weights.cc
  plan/constants.cc
  plan/control_flow.cc
  plan/executor.cc
  plan/iteration.cc
  plan/layout.cc
  plan/output_buffers.cc
  plan/packed_store.cc
  plan/ports.cc
  plan/preparation.cc
  plan/resolution.cc
  plan/scan.cc
  plan/selection.cc
  plan/shared_tasks.cc
  plan/slot_sharing.cc
  plan/trial.cc
  registry.cc
  report.cc
  runtime_context.cc
  session.cc
  shape.cc
  tensor.cc
  type_check.cc
  value.cc)
target_compile_features(onnxlight_core PUBLIC cxx_std_20)
target_compile_options(onnxlight_core PRIVATE $<$<CONFIG:Release>:-O2>)
# g++ 12 does not see that State::Bookmark takes back the pointers to locals.
target_compile_options(onnxlight_core PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-pointer>)
target_link_libraries(onnxlight_core PUBLIC onnxlight::ops PRIVATE ${abseil})
add_library(onnx_core ALIAS onnxlight_core)
