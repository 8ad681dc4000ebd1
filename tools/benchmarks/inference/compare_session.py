"""Measure what the session itself costs, against onnxruntime."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from bench import Bench
from inference import make_models
from inference.compare_inference import PEER, PEER_LIBRARY, sample
from sampling import Result

NODES = 10_000


def make_chain(folder: Path) -> Path:
    """Write a case that adds 1 to a scalar, again and again."""
    (folder / "test_data_set_0").mkdir(parents=True, exist_ok=True)
    one = numpy_helper.from_array(np.ones((), np.float32), "one")
    nodes = [helper.make_node("Add", [f"v{i}", "one"], [f"v{i + 1}"]) for i in range(NODES)]
    x, y = (helper.make_tensor_value_info(f"v{i}", one.data_type, []) for i in (0, NODES))
    graph = helper.make_graph(nodes, "chain", [x], [y], [one])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    onnx.save(model, folder / "model.onnx")
    onnx.save_tensor(one, folder / "test_data_set_0/input_0.pb")
    return folder


def make_aligned(build: Path, case: Path, folder: Path) -> Path:
    """Write the same case with its weights aligned in the file."""
    if not (folder / "test_data_set_0").exists():
        folder.mkdir(exist_ok=True)
        files, command = [case / "model.onnx", folder / "model.onnx"], build / "bin/onnxlight"
        subprocess.run([command, "convert", *files, "--align-inline", "64"], check=True)
        (folder / "test_data_set_0").symlink_to(case / "test_data_set_0")
    return folder


def session(bench: Bench) -> None:
    """Measure the cost of a node, and of getting ready."""
    table, build, workloads = bench.table, bench.build, bench.folder
    sides = {"plain kernels": "reference", "CPU backend": "onnxlight"}

    def run(folder: Path) -> dict[str, Result]:
        commands = {name: sample(build, work, folder, 1) for name, work in sides.items()}
        return bench.run(commands | {PEER: sample(build, PEER_LIBRARY, folder, 1)})

    chain = run(make_chain(workloads / "chain"))
    for side in sides:
        ours, peer = chain[side], chain[PEER]
        table.faster(f"{NODES:,} scalar `Add`s, {side}: run", ours.warm_ms, PEER, peer.warm_ms, 3)
        table.faster("file to ready session", ours.ready_ms, PEER, peer.ready_ms, 10)
    [case] = make_models.make(["minilm_fp32_1x128"], workloads).values()
    aligned = make_aligned(build, case, workloads / "minilm_aligned")
    for title, folder in (("MiniLM as published", case), ("MiniLM aligned", aligned)):
        results = run(folder)
        for side in sides:
            ours, peer = results[side], results[PEER]
            work = f"{title}, {side}: file to ready session"
            table.faster(work, ours.ready_ms, PEER, peer.ready_ms, 5)
            table.within("peak resident in a run", ours.mib, (PEER, peer.mib), "MiB", 1)
