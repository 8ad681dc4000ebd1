onnxlight_require("the benchmarks of weights" "they need onnxlight::weights" TARGET onnxlight::weights)
add_sample(weights onnxlight::weights)
