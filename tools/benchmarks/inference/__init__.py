"""Sessions against onnxruntime."""
