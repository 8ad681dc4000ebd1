"""One sample of the Python package, or of onnx and onnxruntime. It prints ms and peak MiB."""

import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

from own_peak import peak_mib

NODES = 100_000
RUNS = 20_000
Work = Callable[[], object]


def walk(model: Any) -> int:
    """Read the names, inputs and attributes of all nodes."""
    total = 0
    for node in model.graph.node:
        total += len(node.name) + len(node.op_type) + sum(len(name) for name in node.input)
        for attribute in node.attribute:
            total += len(attribute.name) + attribute.type + attribute.i + sum(attribute.ints)
    return total


def build(helper: Any) -> object:
    """Make a model of nodes that have two inputs and two attributes."""
    nodes = [
        helper.make_node("Conv", [f"x{i}", f"w{i}"], [f"x{i + 1}"], f"n{i}", group=1, pads=[0, 1])
        for i in range(NODES)
    ]
    return helper.make_model(helper.make_graph(nodes, "graph", [], []))


def one_node_runs(runtime: Any, file: str) -> Work:
    """Return many runs of a warm session on one thread."""
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session = runtime.InferenceSession(file, options)
    feed = {"x": import_module("numpy").ones(4, "f")}
    session.run(None, feed)
    return lambda: sum(len(session.run(None, feed)) for _ in range(RUNS))


def prepare(name: str, work: str, file: str, output: str) -> Work:
    """Do what is not timed, and return the rest."""
    if work == "import":
        return lambda: import_module(name)
    if work == "first run":
        return lambda: import_module(name).InferenceSession(file).run(None, {"x": [1, 2, 3, 4]})
    package = import_module(name)
    if work == "run":
        return one_node_runs(package, file)
    if work == "build":
        if name == "onnxlight":
            package.stand_in()
        helper = import_module("onnx.helper")
        return lambda: build(helper)
    load, save = package.load, package.save
    options = {"no_copy": True} if work == "map" else {}
    if work in ("load", "map"):
        return lambda: load(file, **options)
    model = load(file)
    return (lambda: walk(model)) if work == "walk" else (lambda: save(model, output))


def main() -> None:
    """Take PACKAGE WORK FILE OUTPUT."""
    work = prepare(*sys.argv[1:])
    start = time.perf_counter()
    _kept = work()  # Freeing it is not timed.
    milliseconds = (time.perf_counter() - start) * 1000
    print(milliseconds, peak_mib(), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
