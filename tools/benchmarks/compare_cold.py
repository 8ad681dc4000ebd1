"""Measure the generated classes against libprotobuf on memory that nothing has touched lately."""

import statistics
import subprocess
import time
from collections.abc import Sequence

from bench import Bench
from compare_messages import PEER, list_small_models, sample
from sampling import empty, number

# Linux reports free pages to the host of a virtual machine two seconds after they are freed.
IDLE_SECONDS = 2.3
WORST_RATIO = 1.2


def time_after_idling(bench: Bench, command: list[str]) -> float:
    """Return the milliseconds of one sample."""
    empty(bench.scratch)
    time.sleep(IDLE_SECONDS)
    command = [*command, str(bench.scratch / "out.onnx")]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()[0])


def with_range(values: Sequence[float], unit: str) -> str:
    """Format a median, and the least and the most."""
    middle = statistics.median(values)
    return f"{number(middle)}{unit} ({number(min(values))} to {number(max(values))})"


def cold(bench: Bench) -> None:
    """Print a row for each kind of work. The target is for the worst round."""
    graph, weights, typed = (bench.workload(name) for name in ("graph", "weights", "typed"))
    for file in (graph, weights, typed):
        with file.open("rb") as stream:  # The page cache is warm all the same.
            while stream.read(1 << 20):
                pass
    for label, work, file in (
        ("`graph`, parse and destroy", "parse", graph),
        ("`graph`, parse, read and destroy", "read", graph),
        ("`graph`, serialize", "serialize", graph),
        ("`graph`, copy", "copy", graph),
        ("`weights`, load with copies", "load", weights),
        ("`weights`, save", "save", weights),
        ("`typed`, parse and destroy", "parse", typed),
        ("`typed`, serialize", "serialize", typed),
        ("small models", "small", list_small_models(bench)[0]),
    ):
        times: dict[str, list[float]] = {"onnxlight": [], PEER: []}
        for index in range(bench.cold_rounds):
            for side in list(times)[:: -1 if index % 2 else 1]:
                times[side].append(time_after_idling(bench, sample(bench, side, work, file)))
        ours, theirs = times.values()
        ratios = [their / our for our, their in zip(ours, theirs, strict=True)]
        cells = [f"{label}, cold", with_range(ours, " ms"), f"{PEER} {with_range(theirs, ' ms')}"]
        cells += [with_range(ratios, "× as fast"), f"{WORST_RATIO}×"]
        bench.table.row(cells, min(ratios) >= WORST_RATIO)
    empty(bench.scratch)
