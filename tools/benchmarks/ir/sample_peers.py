"""The sample program of onnx_ir, onnxruntime and onnx; sample.h tells the protocol."""

import os
import resource
import sys
import time


def main() -> None:
    """Load a model and write it back: through onnx_ir, optimized, or with inferred shapes."""
    work, file, _threads, output = sys.argv[1:]
    if work == "optimize":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = output
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # It has no way to optimize without making a session; this spares what it can.
        options.add_session_config_entry("session.disable_prepacking", "1")
        start = time.perf_counter()
        _kept = onnxruntime.InferenceSession(file, options)
    elif work == "infer_loaded":
        import onnx

        loaded = onnx.load(file)
        start = time.perf_counter()
        _inferred = onnx.shape_inference.infer_shapes(loaded)
    elif work == "infer":
        import onnx

        # From file to file this stays in C++, and spares the copies to and from Python.
        start = time.perf_counter()
        onnx.shape_inference.infer_shapes_path(file, output)
    else:
        import onnx_ir

        start = time.perf_counter()
        model = onnx_ir.load(file)
        onnx_ir.save(model, output)
    milliseconds = (time.perf_counter() - start) * 1000
    print(milliseconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
