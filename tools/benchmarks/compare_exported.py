"""Measure the generated classes on the graphs of real models, which nothing was tuned on."""

import statistics
import tempfile
from pathlib import Path

import onnx
from onnx.external_data_helper import set_external_data

from bench import Bench
from compare_messages import ARENA, NEW_PEER, UPB, peers, sample
from inference import make_models
from inference.model_list import SET_ASIDE
from sampling import Result, compare, number

OURS = "onnxlight"
# The size from which Python onnx moves a tensor to a data file.
LEAST_EXTERNAL_BYTES = 1024
MEMORY_BYTES = 64 << 20


def write_graph(source: Path, target: Path) -> None:
    """Write a model as it would be with its weights in a data file, but not that file."""
    model = onnx.load(source)
    offset = 0
    for tensor in model.graph.initializer:
        size = len(tensor.raw_data)
        if size >= LEAST_EXTERNAL_BYTES:
            set_external_data(tensor, "model.onnx.data", offset, size)
            tensor.ClearField("raw_data")
            offset += size
    target.write_bytes(model.SerializeToString())


def contenders(bench: Bench, work: str, file: Path) -> dict[str, list[str]]:
    """Return the commands that do some work on a file again and again."""
    repeated = f"repeat_{work}"
    commands = {OURS: sample(bench, OURS, repeated, file), **peers(bench, repeated, file)}
    if bench.new_build:
        if work != "serialize":
            del commands[NEW_PEER]
            in_arena = peers(bench, f"{repeated}_in_arena", file, ARENA)
            commands[NEW_PEER + ARENA] = in_arena[NEW_PEER + ARENA]
        commands[UPB] = [str(bench.new_build / "bin/sample_upb"), repeated, str(file), "1"]
    return commands


def print_means(bench: Bench, label: str, models: list[dict[str, float]]) -> None:
    """Print a row for each peer, with the geometric mean and the range over the models."""
    ours = statistics.geometric_mean(times[OURS] for times in models)
    for peer in [name for name in models[0] if name != OURS]:
        theirs = statistics.geometric_mean(times[peer] for times in models)
        ratios = [times[peer] / times[OURS] for times in models]
        result = (
            f"{number(theirs / ours)}× as fast ({number(min(ratios))} to {number(max(ratios))})"
        )
        cells = [label, f"{number(ours)} ms", f"{peer} {number(theirs)} ms", result, ""]
        bench.table.row(cells, None)
        label = ""


def exported(bench: Bench) -> None:
    """Print the times of a process's first run, and those of its later ones."""
    cases = make_models.make(list(SET_ASIDE), bench.folder)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / f"{name}.onnx" for name in cases]
        for case, file in zip(cases.values(), files, strict=True):
            write_graph(case / "model.onnx", file)
        for work, title in (
            ("parse", "parse and destroy"),
            ("read", "parse, read and destroy"),
            ("serialize", "serialize"),
        ):
            results: list[dict[str, Result]] = [
                compare(contenders(bench, work, file), bench.rounds, bench.scratch, MEMORY_BYTES)
                for file in files
            ]
            later = [{name: result.warm_ms for name, result in row.items()} for row in results]
            print_means(bench, f"{len(files)} exported graphs, {title}", later)
            first = [{name: result.ms for name, result in row.items()} for row in results]
            print_means(bench, "the first time in a process", first)
