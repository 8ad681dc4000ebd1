"""Measure the generated classes against libprotobuf, Python onnx and the machine's limits."""

import sys
from pathlib import Path

import onnx

import footprint
from bench import Bench
from sampling import Result, empty, number, peak_anonymous_mib

PEER = "libprotobuf"
NEW_PEER = "libprotobuf 35"
ARENA = ", Arena"
UPB = "upb"


def sample(bench: Bench, side: str, work: str, file: Path, threads: int = 1) -> list[str]:
    """Return the command of one sample."""
    program = [str(bench.build / "bin" / f"sample_{side}")]
    if side == "python":
        program = [sys.executable, str(Path(__file__).with_name("sample_python.py"))]
    return [*program, work, str(file), str(threads)]


def peers(bench: Bench, work: str, file: Path, suffix: str = "") -> dict[str, list[str]]:
    """Return the commands of each libprotobuf that is installed."""
    commands = {PEER + suffix: sample(bench, PEER, work, file)}
    if bench.new_build:
        program = str(bench.new_build / "bin/sample_libprotobuf")
        commands[NEW_PEER + suffix] = [program, work, str(file), "1"]
    return commands


def against_peers(
    bench: Bench, work: str, ours: Result, results: dict[str, Result], targets: dict[str, float]
) -> None:
    """Print a row for each peer that ran."""
    for peer, result in results.items():
        if peer.startswith((PEER, UPB)):
            bench.table.faster(work, ours.ms, peer, result.ms, targets.get(peer))
            work = ""


def head_to_head(
    bench: Bench, label: str, work: str, file: Path, targets: dict[str, float]
) -> None:
    """Measure work that both sides do through the same calls."""
    results = bench.run(
        {"ours": sample(bench, "onnxlight", work, file), **peers(bench, work, file)}
    )
    against_peers(bench, label, results["ours"], results, targets)


def graph(bench: Bench) -> None:
    """Measure many small messages."""
    file, table = bench.workload("graph"), bench.table
    commands = {
        "ours": sample(bench, "onnxlight", "parse", file),
        **peers(bench, "parse", file),
        **peers(bench, "parse_in_arena", file, ARENA),
    }
    if bench.new_build:
        commands[UPB] = [str(bench.new_build / "bin/sample_upb"), "parse", str(file), "1"]
    results = bench.run(commands)
    ours = results["ours"]
    targets = {PEER: 4, PEER + ARENA: 2.5, NEW_PEER + ARENA: 2.5, UPB: 1.6}
    against_peers(bench, "`graph`, parse and destroy", ours, results, targets)
    table.within("peak memory", ours.mib, (PEER + ARENA, results[PEER + ARENA].mib), "MiB", 1)

    results = bench.run(
        {
            "ours": sample(bench, "onnxlight", "read", file),
            **peers(bench, "read_in_arena", file, ARENA),
        }
    )
    ours = results["ours"]
    against_peers(bench, "`graph`, parse, read and destroy", ours, results, {NEW_PEER + ARENA: 2})
    table.within("peak memory", ours.mib, (PEER + ARENA, results[PEER + ARENA].mib), "MiB", 1)
    table.under("", ours.mib, "MiB", 199)  # What it takes to make every string while parsing.
    head_to_head(bench, "`graph`, serialize", "serialize", file, {PEER: 2.5, NEW_PEER: 2.5})
    head_to_head(bench, "`graph`, copy", "copy", file, {PEER: 3})


def two_threads(bench: Bench) -> None:
    """Measure what a second thread gives a parse, and what limits that."""
    file, table = bench.workload("graph"), bench.table
    commands = {
        "ours": sample(bench, "onnxlight", "parse", file),
        "two": sample(bench, "onnxlight", "parse_with_options", file, 2),
        "twice": sample(bench, "onnxlight", "parse_twice", file),
        "shared": sample(bench, "onnxlight", "parse_and_share_freeing", file, 2),
        "kept": sample(bench, "onnxlight", "parse_and_keep", file),
        "kept, two": sample(bench, "onnxlight", "parse_and_keep", file, 2),
    }
    results = bench.run(commands)
    ours = results["ours"]
    table.faster("`graph` on two threads", results["two"].ms, "one thread", ours.ms, 1.5)
    table.faster("with the freeing on both too", results["shared"].ms, "one thread", ours.ms, None)
    one, two = results["kept"].ms, results["kept, two"].ms
    table.faster("the parse alone, on two threads", two, "one thread", one, None)
    table.faster("two models at once, for each", results["twice"].ms / 2, "one", ours.ms, None)


def scaling(bench: Bench) -> None:
    """Measure whether time and memory grow with the input and no faster."""
    scales = (0.1, 1, 10)
    files = {scale: bench.workload("graph", scale) for scale in scales}
    results = bench.run({str(s): sample(bench, "onnxlight", "parse", files[s]) for s in scales})
    for scale in (0.1, 10):
        result, middle = results[str(scale)], results["1"]
        work = f"`graph` × {scale}, parse and destroy"
        bench.table.within(work, result.ms, ("linear", middle.ms * scale), "ms", 1.5)
        bench.table.within("peak memory", result.mib, ("linear", middle.mib * scale), "MiB", 1.5)


def weights(bench: Bench) -> None:
    """Measure 1 GiB of inline payloads."""
    file, table = bench.workload("weights"), bench.table
    size = ("the file", file.stat().st_size / 2**20)
    commands = {w: sample(bench, "onnxlight", w, file) for w in ("no_copy", "skip", "load_mapped")}
    for threads in (1, 2):
        commands[f"ours {threads}"] = sample(bench, "onnxlight", "load", file, threads)
        commands[f"bare {threads}"] = sample(bench, "bare", "load", file, threads)
    results = bench.run({**commands, **peers(bench, "load", file)})
    for threads, work, by in ((1, "`weights`, load with copies", 3), (2, "on two threads", 6)):
        ours = results[f"ours {threads}"]
        against_peers(bench, work, ours, results, {PEER: by})
        table.within("", ours.ms, ("bare read", results[f"bare {threads}"].ms), "ms", 1.25)
    table.within(
        "peak memory", max(results["ours 1"].mib, results["ours 2"].mib), size, "MiB", 1.05
    )
    table.faster("`kAuto`", results["ours 1"].ms, "`kMmap`", results["load_mapped"].ms, None)
    against_peers(bench, "`weights`, load with `no_copy`", results["no_copy"], results, {PEER: 100})
    against_peers(
        bench, "`weights`, load with `skip_raw_data`", results["skip"], results, {PEER: 100}
    )

    commands = {side: sample(bench, side, "save", file) for side in ("onnxlight", "bare")}
    results = bench.run({**commands, **peers(bench, "save", file)})
    ours = results["onnxlight"]
    against_peers(bench, "`weights`, save", ours, results, {PEER: 3})
    table.within("", ours.ms, ("bare write", results["bare"].ms), "ms", 1.25)
    table.within("peak memory", ours.mib, size, "MiB", 1.05)


def typed(bench: Bench) -> None:
    """Measure packed fields."""
    file = bench.workload("typed")
    head_to_head(bench, "`typed`, parse and destroy", "parse", file, {PEER: 2})
    head_to_head(bench, "`typed`, serialize", "serialize", file, {PEER: 1.5})


def list_small_models(bench: Bench) -> tuple[Path, int]:
    """Return a file that names the models of the onnx package, and their number."""
    models = sorted(Path(onnx.__file__).parent.glob("backend/test/data/**/*.onnx"))
    bench.folder.mkdir(parents=True, exist_ok=True)
    listing = bench.folder / "small.txt"
    listing.write_text("".join(f"{model}\n" for model in models))
    return listing, len(models)


def small(bench: Bench) -> None:
    """Measure the models of the onnx package."""
    listing, count = list_small_models(bench)
    label = f"{count:,} small models: parse, serialize, destroy, 20 times"
    head_to_head(bench, label, "small", listing, {PEER: 1.5, NEW_PEER: 1.8})


def external(bench: Bench) -> None:
    """Measure external data, against Python onnx."""
    table = bench.table
    for name in ("external", "huge"):
        file = bench.workload(name)
        results = bench.run(
            {
                "one": sample(bench, "onnxlight", "load", file),
                "two": sample(bench, "onnxlight", "load", file, 2),
                "no_copy": sample(bench, "onnxlight", "no_copy", file),
                "python": sample(bench, "python", "load", file),
            }
        )
        python = results["python"].ms
        table.faster(f"`{name}`, load with copies", results["one"].ms, "Python onnx", python, 3)
        table.faster("on two threads", results["two"].ms, "Python onnx", python, 6)
        table.faster("with `no_copy`", results["no_copy"].ms, "Python onnx", python, 100)
        table.under("resident with `no_copy`", results["no_copy"].mib * 1.048576, "MB", 30)
    file = bench.workload("external")
    results = bench.run(
        {side: sample(bench, side, "save", file) for side in ("onnxlight", "python")}
    )
    table.faster(
        "`external`, save", results["onnxlight"].ms, "Python onnx", results["python"].ms, 2
    )


def convert(bench: Bench) -> None:
    """Measure the memory that the command needs to change the layout of 3 GiB."""
    source = bench.workload("huge")
    steps = {
        "one file": ["--inline"],
        "one aligned file": ["--inline", "--align-inline", "4096"],
        "files of 1 GiB": ["--external-data", "data", "--max-file-size", "1GB"],
    }
    empty(bench.scratch)
    for index, (layout, options) in enumerate(steps.items()):
        target = bench.scratch / f"{index}.onnx"
        command = [str(bench.build / "bin/onnxlight"), "convert", str(source), str(target)]
        peak = peak_anonymous_mib([*command, *options]) * 1.048576
        bench.table.under(f"`convert` of `huge` to {layout}, anonymous memory", peak, "MB", 200)
        source = target
    empty(bench.scratch)


def size(bench: Bench) -> None:
    """Measure the footprint."""
    for work, flags in (
        ("added to a stripped static program like the README's example", []),
        ("with `--gc-sections`", ["-Wl,--gc-sections"]),
    ):
        ours, theirs = footprint.added_kilobytes(bench.build, bench.scratch, flags)
        bench.table.under(work, ours, "KB", 350, f"libprotobuf-lite {number(theirs)} KB")
    ours, theirs = footprint.include_milliseconds(bench.build, bench.rounds)
    bench.table.within("including the generated header", ours, (PEER, theirs), "ms", 0.7)
