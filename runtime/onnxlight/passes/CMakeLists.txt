onnxlight_require(onnxlight::passes "ONNXLIGHT_BUILD_PASSES is off" ONNXLIGHT_BUILD_PASSES)
onnxlight_require(onnxlight::passes "it needs onnxlight::analysis" TARGET onnxlight::analysis)
onnxlight_require(onnxlight::passes "it needs onnxlight::core" TARGET onnxlight::core)

onnxlight_add_library(passes
  basic_passes.cc
  batch_normalization.cc
  common_subexpressions.cc
  dead_code.cc
  duplicate_initializers.cc
  edit_rules.cc
  ep_context.cc
  ep_context_files.cc
  extract.cc
  fix_sizes.cc
  float16/convert.cc
  float16/ranges.cc
  float16/steps.cc
  fold_batch_normalization.cc
  fold_branches.cc
  fold_constants.cc
  fold_reshapes.cc
  identities.cc
  inline_functions.cc
  lift_constants.cc
  optimize.cc
  probe_types.cc
  rename.cc
  scratch_weights.cc
  settled/chains.cc
  settled/idle_nodes.cc
  settled/layers.cc
  settled/simplifier.cc
  settled/sizes.cc
  splice.cc)
target_compile_options(onnxlight_passes PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(onnxlight_passes PUBLIC onnxlight::analysis onnxlight::core)
if(TARGET onnxlight::weights)
  target_sources(onnxlight_passes PRIVATE externalize.cc)
  target_link_libraries(onnxlight_passes PUBLIC onnxlight::weights)
endif()
