"""Simplify a model with onnxslim, and print the milliseconds from loading to saving.

The arguments are the model, the output, and any number of shapes such as image:1,3,224,224.
"""

import sys
import time

import onnx
import onnxruntime  # noqa: F401  onnxslim would import it while the clock runs.
import onnxslim


def main() -> None:
    """Leave out the summary that its command would also compute."""
    source, output, *shapes = sys.argv[1:]
    start = time.perf_counter()
    onnx.save(onnxslim.slim(source, input_shapes=shapes or None), output)
    print((time.perf_counter() - start) * 1000)


if __name__ == "__main__":
    main()
