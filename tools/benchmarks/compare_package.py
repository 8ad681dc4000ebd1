"""Compare the Python package with the official onnx and onnxruntime."""

import sys
from pathlib import Path

from onnx import helper

from bench import Bench
from sample_package import RUNS
from sampling import Result

SAMPLE = Path(__file__).resolve().parent / "sample_package.py"


def one_node_model(bench: Bench) -> Path:
    """Write a Relu of four numbers."""
    x, y = (helper.make_tensor_value_info(name, 1, [4]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "relu", [x], [y])
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
    (bench.folder / "relu.onnx").write_bytes(model.SerializeToString())
    return bench.folder / "relu.onnx"


def python(bench: Bench) -> None:
    """Each sample is a fresh interpreter, with the default options of both sides."""
    table = bench.table
    # Both sides have their bytecode cached by the first round, as an installed package has.
    start = ["env", "PYTHONDONTWRITEBYTECODE=", f"PYTHONPYCACHEPREFIX={bench.build / 'pycache'}"]
    start += [f"PYTHONPATH={bench.build / 'python'}", sys.executable, str(SAMPLE)]

    def measure(file: Path, *samples: tuple[str, str]) -> list[Result]:
        commands = {" ".join(sample): [*start, *sample, str(file)] for sample in samples}
        return list(bench.run(commands).values())

    weights = bench.workload("weights")
    read, mapped, theirs = measure(
        weights, ("onnxlight", "load"), ("onnxlight", "map"), ("onnx", "load")
    )
    table.faster("`weights` loaded in Python", read.ms, "onnx", theirs.ms, 5)
    table.within("its peak memory", read.mib, ("onnx", theirs.mib), "MiB", 0.5)
    table.faster("`weights` mapped in Python", mapped.ms, "onnx", theirs.ms, 100)
    ours, theirs = measure(weights, ("onnxlight", "save"), ("onnx", "save"))
    table.faster("`weights` saved in Python", ours.ms, "onnx", theirs.ms, 5)
    table.within("its peak memory", ours.mib, ("onnx", theirs.mib), "MiB", 0.5)

    graph, relu = bench.workload("graph"), one_node_model(bench)
    for what, file, work, peer, target in [
        ("`graph` loaded in Python", graph, "load", "onnx", 2),
        ("its names, inputs and attributes walked", graph, "walk", "onnx", 1),
        ("100,000 nodes built with `onnx.helper`", graph, "build", "onnx", 1),
        (f"{RUNS:,} runs of a one-node model", relu, "run", "onnxruntime", 1.5),
        ("`import`", relu, "import", "onnx", 2),
        ("`import`", relu, "import", "onnxruntime", 2),
        (
            "`import`, a session and a run, numpy's import too",
            relu,
            "first run",
            "onnxruntime",
            None,
        ),
    ]:
        ours, theirs = measure(file, ("onnxlight", work), (peer, work))
        table.faster(what, ours.ms, peer, theirs.ms, target)
