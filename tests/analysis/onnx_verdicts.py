"""Run as a script: ask ONNX's full check, or onnxruntime, about each model that a file lists."""

import json
import os
import sys
from pathlib import Path

CRASHED = "crashed"


def ask_onnx(path):
    import onnx

    onnx.checker.check_model(path, full_check=True)


def ask_onnxruntime(path):
    """Load the model, and run it on ones, with 2 for each named size."""
    import numpy as np
    import onnx
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    types = {value.name: value.type.tensor_type for value in onnx.load(path).graph.input}
    inputs = {}
    for port in session.get_inputs():
        shape = [
            dim.dim_value if dim.HasField("dim_value") else 2 for dim in types[port.name].shape.dim
        ]
        inputs[port.name] = np.ones(
            shape, onnx.helper.tensor_dtype_to_np_dtype(types[port.name].elem_type)
        )
    session.run(None, inputs)


def answer_all(ask, paths, answers):
    for path in paths:
        try:
            ask(path)
            refusal = ""
        except Exception as error:  # The libraries have several kinds.
            refusal = str(error) or "refused"
        print(json.dumps(refusal), file=answers, flush=True)


def main(judge, listing, output):
    """Write a JSON string for each model: why it is refused, or nothing."""
    ask = {"onnx": ask_onnx, "onnxruntime": ask_onnxruntime}[judge]
    __import__(judge)
    paths = Path(listing).read_text().splitlines()
    # Damage can crash them, so a child works through the list, and the next goes on after it.
    with Path(output).open("a") as answers:
        while (done := len(Path(output).read_text().splitlines())) < len(paths):
            if os.fork() == 0:
                answer_all(ask, paths[done:], answers)
                os._exit(0)
            if os.wait()[1] != 0:
                print(json.dumps(CRASHED), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
