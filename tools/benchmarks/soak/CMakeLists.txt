add_sample(soak onnxlight::cpu)
