"""The reference implementation of the newest onnx, which runs in a process of its own."""

import atexit
import os
import pickle
import subprocess
import sys
from functools import cache

import numpy as np
from onnx.reference import ReferenceEvaluator


@cache
def evaluator():
    environment = os.environ | {"PYTHONPATH": os.environ["ONNXLIGHT_NEWEST_ONNX"]}
    process = subprocess.Popen(
        [sys.executable, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
    )
    atexit.register(process.communicate)
    return process


def run_newest(model, feeds):
    """An oracle, like those of sessions.py."""
    process = evaluator()
    pickle.dump((model.SerializeToString(), feeds), process.stdin)
    process.stdin.flush()
    outputs, error = pickle.load(process.stdout)
    assert error is None, error
    return outputs


def serve():
    np.seterr(all="ignore")
    while sys.stdin.buffer.peek():
        model, feeds = pickle.load(sys.stdin.buffer)
        try:
            reply = ReferenceEvaluator(model).run(None, feeds), None
        except Exception as error:
            reply = None, repr(error)
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
