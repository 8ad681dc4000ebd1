"""Measure onnxlight against its peers, and print the figures of docs/benchmarks.md."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import compare_cold
import compare_exported
import compare_messages as messages
import compare_package
from bench import Bench
from c_api import compare_c_api
from inference import compare_inference, compare_language, compare_session
from ir import compare_ir, compare_simplify
from soak import run_soak
from weights import compare_weights

GROUPS: dict[str, Callable[[Bench], None]] = {
    group.__name__: group
    for group in (
        messages.graph,
        messages.two_threads,
        messages.scaling,
        messages.weights,
        messages.typed,
        messages.small,
        compare_exported.exported,
        compare_cold.coldest,  # Before cold, which leaves many fragments behind.
        compare_cold.cold,
        messages.size,
        messages.external,
        messages.convert,
        compare_session.session,
        compare_c_api.c_api,
        compare_inference.inference,
        compare_language.language,
        compare_weights.safetensors,
        run_soak.soak,
        compare_ir.ir,
        compare_ir.shapes,
        compare_ir.optimize,
        compare_simplify.simplify,
        compare_package.python,
    )
}


def main() -> None:
    """Run the chosen groups."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("workloads", type=Path, help="where workloads and PyTorch are kept (20 GB)")
    parser.add_argument("--new-protobuf-build", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cold-rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    inference = parser.add_argument_group("for the groups inference and simplify")
    names = compare_inference.MODELS
    inference.add_argument("--models", nargs="+", choices=names, default=names, metavar="MODEL")
    inference.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    inference.add_argument("--profile", action="store_true", help="print only times by operator")
    args = parser.parse_args()
    args.workloads.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.workloads) as scratch:
        bench = Bench(args, Path(scratch))
        if args.profile:
            compare_inference.profile(bench)
            return
        for name in args.only:
            GROUPS[name](bench)
    print(f"\n{len(bench.table.missed)} targets missed", *bench.table.missed, sep="\n")


if __name__ == "__main__":
    main()
