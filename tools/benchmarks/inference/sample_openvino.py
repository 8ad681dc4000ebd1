"""Run a test case with OpenVINO, and print the figures that sample_inference.cc prints.

Usage: sample_openvino.py PRECISION FOLDER THREADS OUTPUT
"""

import resource
import statistics
import sys
import time
from pathlib import Path

import onnx

# OpenVINO goes on without its converter, whose import would send telemetry.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
import openvino  # noqa: E402


def now() -> float:
    """Return milliseconds."""
    return time.perf_counter() * 1000


def main() -> None:
    """Fix the shapes to those of the inputs, which lets OpenVINO do its best."""
    precision, folder, threads = sys.argv[1:4]
    files = Path(folder, "test_data_set_0").glob("input_*.pb")
    inputs = [
        onnx.numpy_helper.to_array(onnx.load_tensor(file)).copy()
        for file in sorted(files, key=lambda file: (len(file.name), file.name))
    ]
    start = now()
    core = openvino.Core()
    model = core.read_model(Path(folder, "model.onnx"))
    model.reshape({index: list(array.shape) for index, array in enumerate(inputs)})
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": int(threads),
        "INFERENCE_PRECISION_HINT": precision,
    }
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    ready = now() - start
    request.infer(inputs, share_inputs=True, share_outputs=True)
    first = now() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    request.infer(share_outputs=True)
    times: list[float] = []
    while len(times) < 5 or (sum(times) < 200 and len(times) < 200):
        start = now()
        request.infer(share_outputs=True)
        times.append(now() - start)
    print(first, peak, statistics.median(times), ready)


if __name__ == "__main__":
    main()
