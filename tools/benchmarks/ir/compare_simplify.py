"""Compare `convert --optimize` with onnxslim on real models, as exported and with fixed sizes."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from bench import Bench
from inference import make_models
from inference.model_list import SET_ASIDE, WORKLOADS, Inputs
from ir.compare_ir import nodes_in
from sampling import empty, number, warm_memory

HERE = Path(__file__).resolve().parent
# They have one node, or differ from another workload only in their inputs.
LEFT_OUT = {"forest", "boosted_trees"} | {
    f"minilm_{kind}_{size}" for kind in ("fp32", "int8") for size in ("1x16", "16x32")
}
TIMES_AS_FAST = 10


def install_onnxslim(folder: Path) -> dict[str, str]:
    """Return an environment that has it, beside this Python's onnx and onnxruntime."""
    requirements = HERE / "requirements.txt"
    installed = folder / "requirements.txt"
    if not installed.exists() or installed.read_text() != requirements.read_text():
        empty(folder)
        install = ["install", "--quiet", "--no-deps", "--target", folder, "-r", requirements]
        subprocess.run([sys.executable, "-m", "pip", *map(str, install)], check=True)
        installed.write_text(requirements.read_text())
    return os.environ | {"PYTHONPATH": str(folder)}


def inputs_of(case: Path) -> tuple[Inputs, list[str]]:
    """Return the inputs of a test case, and the names of those that have an open size."""
    feed: Inputs = {}
    open_names = []
    for index, port in enumerate(onnx.load(case / "model.onnx").graph.input):
        tensor = onnx.load_tensor(case / f"test_data_set_0/input_{index}.pb")
        feed[port.name] = numpy_helper.to_array(tensor)
        if not all(axis.dim_value > 0 for axis in port.type.tensor_type.shape.dim):
            open_names.append(port.name)
    return feed, open_names


def require_same_model(case: Path, feed: Inputs, result: Path) -> None:
    """Hold the result to ONNX's checker, and to what onnxruntime gave for the original."""
    onnx.checker.check_model(result, full_check=True)
    tolerance = json.loads((case / "data.json").read_text())
    for index, got in enumerate(make_models.literal_session(result).run(None, feed)):
        want = onnx.load_tensor(case / f"test_data_set_0/output_{index}.pb")
        np.testing.assert_allclose(got, numpy_helper.to_array(want), **tolerance, strict=True)


def time_ours(bench: Bench, model: Path, output: Path, shapes: dict[str, tuple[int, ...]]) -> float:
    """Return the median milliseconds of the whole command."""
    command = [str(bench.build / "bin/onnxlight"), "convert", str(model), str(output), "--optimize"]
    command += [f"--shape={name}={'x'.join(map(str, shape))}" for name, shape in shapes.items()]
    times = []
    for _ in range(bench.rounds):
        empty(bench.scratch)
        warm_memory(2 * model.stat().st_size)
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def time_onnxslim(
    model: Path, output: Path, shapes: dict[str, tuple[int, ...]], environment: dict[str, str]
) -> float | None:
    """Return the milliseconds of one run, without its imports; None if it fails."""
    command = [sys.executable, str(HERE / "sample_onnxslim.py"), str(model), str(output)]
    command += [f"{name}:{','.join(map(str, shape))}" for name, shape in shapes.items()]
    warm_memory(4 * model.stat().st_size)
    done = subprocess.run(command, env=environment, capture_output=True, check=False)
    return float(done.stdout.split()[-1]) if done.returncode == 0 else None


def simplify(bench: Bench) -> None:
    """Print a table of its own."""
    environment = install_onnxslim(bench.folder / "onnxslim")
    names = [name for name in WORKLOADS if name in bench.models and name not in LEFT_OUT]
    print("\n| model | nodes | after `--optimize` | ms | after onnxslim | ms | as fast |")
    print("|---|---|---|---|---|---|---|")
    for name, case in make_models.make(names, bench.folder).items():
        model, output = case / "model.onnx", bench.scratch / "out.onnx"
        feed, open_names = inputs_of(case)
        fixed = {name: feed[name].shape for name in open_names}
        for shapes in [{}, fixed] if fixed else [{}]:
            ours = time_ours(bench, model, output, shapes)
            require_same_model(case, feed, output)
            nodes = nodes_in(output)
            title = WORKLOADS[name].title + ", set aside" * (name in SET_ASIDE)
            title += ", open sizes" * bool(fixed and not shapes)
            cells = [title, f"{nodes_in(model):,}", f"{nodes:,}", number(ours)]
            empty(bench.scratch)
            theirs = time_onnxslim(model, output, shapes, environment)
            if theirs is None:
                cells += ["fails", "", ""]
            else:
                left = nodes_in(output)
                cells += [f"{left:,}", number(theirs), f"{number(theirs / ours)}×"]
                if nodes > left or theirs < TIMES_AS_FAST * ours:
                    target = f"no more nodes than onnxslim, {TIMES_AS_FAST}× as fast"
                    bench.table.missed.append(f"{'; '.join(cells)}; the target is {target}")
            print("| " + " | ".join(cells) + " |", flush=True)
