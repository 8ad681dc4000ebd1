"""Measure the generated classes against libprotobuf on memory that nothing has touched lately."""

import statistics
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import Bench
from cold_memory import free_fragments, on_one_cpu, warm_pages_held
from compare_messages import PEER, list_small_models, sample
from sampling import empty, number

WORST_RATIO = 1.2
# Enough for the largest work: a model of 1 GiB, and its file.
FRAGMENT_BYTES = 3 << 30


@dataclass(frozen=True)
class Row:
    """A kind of work."""

    label: str
    work: str
    file: Path
    # The work of sample_bare that fills as much fresh memory, and does nothing else.
    floor: str = ""


def list_rows(bench: Bench) -> list[Row]:
    """Return each kind of work."""
    graph, weights, typed = (bench.workload(name) for name in ("graph", "weights", "typed"))
    return [
        Row("`graph`, parse and destroy", "parse", graph),
        Row("`graph`, parse, read and destroy", "read", graph),
        Row("`graph`, serialize", "serialize", graph, floor="load"),
        Row("`graph`, copy", "copy", graph),
        Row("`weights`, load with copies", "load", weights, floor="load"),
        Row("`weights`, save", "save", weights, floor="save"),
        Row("`typed`, parse and destroy", "parse", typed),
        Row("`typed`, serialize", "serialize", typed, floor="load"),
        Row("small models", "small", list_small_models(bench)[0]),
    ]


def read_through(file: Path) -> None:
    """Bring a file into the page cache, from which a virtual machine may drop it within seconds."""
    with file.open("rb", buffering=0) as stream:
        while stream.read(1 << 20):
            pass


def time_cold(bench: Bench, command: list[str], *, has_fragments: bool) -> float:
    """Return the milliseconds of one sample."""
    with warm_pages_held(fragments_too=not has_fragments):
        command = [*command, str(bench.scratch / "out.onnx")]
        words = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
        empty(bench.scratch)
    return float(words[0])


def with_range(values: Sequence[float], unit: str) -> str:
    """Format a median, and the least and the most."""
    middle = statistics.median(values)
    return f"{number(middle)}{unit} ({number(min(values))} to {number(max(values))})"


def measure(bench: Bench, row: Row, *, has_fragments: bool) -> None:
    """Print a row, whose target is for the worst round, and then its floor."""
    commands = {side: sample(bench, side, row.work, row.file) for side in ("onnxlight", PEER)}
    if row.floor and not has_fragments:
        commands["bare"] = sample(bench, "bare", row.floor, row.file)
    times: dict[str, list[float]] = {side: [] for side in commands}
    for index in range(bench.cold_rounds):
        for side in list(commands)[:: -1 if index % 2 else 1]:
            read_through(row.file)
            times[side].append(time_cold(bench, commands[side], has_fragments=has_fragments))

    ours = times.pop("onnxlight")
    label = f"{row.label}, {'from fragments' if has_fragments else 'from the host'}"
    for side, theirs in times.items():
        ratios = [their / our for our, their in zip(ours, theirs, strict=True)]
        figures = [with_range(ours, " ms"), f"{side} {with_range(theirs, ' ms')}"]
        figures.append(with_range(ratios, "× as fast"))
        if side == PEER:
            bench.table.row([label, *figures, f"{WORST_RATIO}×"], min(ratios) >= WORST_RATIO)
        else:
            bench.table.row(["", *figures, ""], None)


def cold(bench: Bench) -> None:
    """Measure a machine that has free fragments, but whose huge pages are with its host."""
    rows = list_rows(bench)
    with on_one_cpu(), free_fragments(FRAGMENT_BYTES):
        for row in rows:
            measure(bench, row, has_fragments=True)


def coldest(bench: Bench) -> None:
    """Measure a machine whose free memory is all with its host."""
    rows = list_rows(bench)
    # This holds the machine's lasting fragments once, and each sample what has been freed since.
    with on_one_cpu(), warm_pages_held(fragments_too=True):
        for row in rows:
            measure(bench, row, has_fragments=False)
