"""The sample program of Python onnx; sample.h tells the protocol."""

import os
import sys
import time

import onnx

from own_peak import peak_mib


def main() -> None:
    """Load a model, or save one with external data."""
    work, file, _threads, output = sys.argv[1:]
    start = time.perf_counter()
    model = onnx.load(file)
    if work == "save":
        start = time.perf_counter()
        onnx.save(model, output, save_as_external_data=True, location="external.onnx.data")
    milliseconds = (time.perf_counter() - start) * 1000
    print(milliseconds, peak_mib(), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
