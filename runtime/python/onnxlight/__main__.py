"""Runs a script or a module with onnxlight standing in for onnx and onnxruntime."""

import argparse
import os
import runpy
import sys

from onnxlight._stand_in import stand_in


def main() -> None:
    parser = argparse.ArgumentParser("python -m onnxlight", description=__doc__)
    parser.add_argument(
        "--only",
        choices=["onnxruntime", "onnx", "messages"],
        help="replace only this package, or only onnx's message classes",
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="SCRIPT names a module")
    parser.add_argument("words", metavar="SCRIPT [ARGUMENT ...]", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    if not args.words:
        parser.error("it needs a script, or -m and a module")
    target = args.words[0]
    is_model = target.lower().endswith((".onnx", ".ort"))
    if not args.is_module and (is_model or not os.path.exists(target)):
        parser.error(f"there is no script {target!r}; verbs belong to the command `onnxlight`")

    sys.argv = args.words
    if not args.is_module and not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(target))  # As `python SCRIPT` has it.
    stand_in(
        onnxruntime=args.only in (None, "onnxruntime"),
        onnx="messages" if args.only == "messages" else args.only != "onnxruntime",
    )
    if args.is_module:
        runpy.run_module(target, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(target, run_name="__main__")


if __name__ == "__main__":
    main()
