add_sample(ir onnxlight::passes onnxlight::kernels)
