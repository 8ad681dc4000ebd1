"""Measure onnxlight against libprotobuf, Python onnx and the machine's limits."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import onnx

import footprint
from make_workloads import write_workload
from sampling import Result, Table, compare, empty, number, peak_anonymous_mib

PEER = "libprotobuf"
NEW_PEER = "libprotobuf 35"


class Bench:
    """The programs and files of one run."""

    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        """Keep the arguments, and start the table."""
        self.build: Path = args.build
        self.new_build: Path | None = args.new_protobuf_build
        self.folder: Path = args.workloads
        self.rounds: int = args.rounds
        self.scratch = scratch
        self.table = Table()

    def workload(self, name: str, scale: float = 1) -> Path:
        """Return the model of a workload, which is made on first use."""
        folder = self.folder / f"scale-{scale}"
        if not (folder / f"{name}.onnx").exists():
            print(f"making {name} at scale {scale}", file=sys.stderr)
            folder.mkdir(parents=True, exist_ok=True)
            write_workload(name, folder, scale)
        return folder / f"{name}.onnx"

    def sample(self, side: str, work: str, file: Path, threads: int = 1) -> list[str]:
        """Return the command of one sample."""
        program = [str(self.build / "bin" / f"sample_{side}")]
        if side == "python":
            program = [sys.executable, str(Path(__file__).with_name("sample_python.py"))]
        return [*program, work, str(file), str(threads)]

    def peers(self, work: str, file: Path, suffix: str = "") -> dict[str, list[str]]:
        """Return the commands of each libprotobuf that is installed."""
        commands = {PEER + suffix: self.sample(PEER, work, file)}
        if self.new_build:
            program = str(self.new_build / "bin/sample_libprotobuf")
            commands[NEW_PEER + suffix] = [program, work, str(file), "1"]
        return commands

    def run(self, commands: dict[str, list[str]]) -> dict[str, Result]:
        """Measure the commands against each other."""
        return compare(commands, self.rounds, self.scratch)

    def against_peers(
        self, work: str, ours: Result, results: dict[str, Result], by: float, suffix: str = ""
    ) -> None:
        """Print a row for each libprotobuf; the target is against 3.21."""
        self.table.faster(work, ours.ms, PEER + suffix, results[PEER + suffix].ms, by)
        if self.new_build:
            self.table.faster("", ours.ms, NEW_PEER + suffix, results[NEW_PEER + suffix].ms, None)

    def head_to_head(self, label: str, work: str, file: Path, by: float) -> None:
        """Measure work that both sides do through the same calls."""
        results = self.run({"ours": self.sample("onnxlight", work, file), **self.peers(work, file)})
        self.against_peers(label, results["ours"], results, by)


def graph(bench: Bench) -> None:
    """Measure many small messages."""
    file, table = bench.workload("graph"), bench.table
    results = bench.run(
        {
            "ours": bench.sample("onnxlight", "parse", file),
            "two": bench.sample("onnxlight", "parse_with_options", file, 2),
            **bench.peers("parse", file),
            **bench.peers("parse_in_arena", file, ", Arena"),
        }
    )
    ours = results["ours"]
    bench.against_peers("`graph`, parse and destroy", ours, results, 4)
    bench.against_peers("", ours, results, 2.5, ", Arena")
    table.faster("on two threads", results["two"].ms, "one thread", ours.ms, 1)
    table.within(
        "`graph`, peak memory", ours.mib, ("Arena", results[f"{PEER}, Arena"].mib), "MiB", 1
    )
    bench.head_to_head("`graph`, serialize", "serialize", file, 2)
    bench.head_to_head("`graph`, copy", "copy", file, 3)


def scaling(bench: Bench) -> None:
    """Measure whether time and memory grow with the input and no faster."""
    scales = (0.1, 1, 10)
    files = {scale: bench.workload("graph", scale) for scale in scales}
    results = bench.run({str(s): bench.sample("onnxlight", "parse", files[s]) for s in scales})
    for scale in (0.1, 10):
        result, middle = results[str(scale)], results["1"]
        work = f"`graph` × {scale}, parse and destroy"
        bench.table.within(work, result.ms, ("linear", middle.ms * scale), "ms", 1.5)
        bench.table.within("peak memory", result.mib, ("linear", middle.mib * scale), "MiB", 1.5)


def weights(bench: Bench) -> None:
    """Measure 1 GiB of inline payloads."""
    file, table = bench.workload("weights"), bench.table
    size = ("the file", file.stat().st_size / 2**20)
    commands = {w: bench.sample("onnxlight", w, file) for w in ("no_copy", "skip", "load_mapped")}
    for threads in (1, 2):
        commands[f"ours {threads}"] = bench.sample("onnxlight", "load", file, threads)
        commands[f"bare {threads}"] = bench.sample("bare", "load", file, threads)
    results = bench.run({**commands, **bench.peers("load", file)})
    for threads, work, by in ((1, "`weights`, load with copies", 3), (2, "on two threads", 6)):
        ours = results[f"ours {threads}"]
        bench.against_peers(work, ours, results, by)
        table.within("", ours.ms, ("bare read", results[f"bare {threads}"].ms), "ms", 1.25)
    table.within(
        "peak memory", max(results["ours 1"].mib, results["ours 2"].mib), size, "MiB", 1.05
    )
    table.faster("`kAuto`", results["ours 1"].ms, "`kMmap`", results["load_mapped"].ms, None)
    bench.against_peers("`weights`, load with `no_copy`", results["no_copy"], results, 100)
    bench.against_peers("`weights`, load with `skip_raw_data`", results["skip"], results, 100)

    commands = {side: bench.sample(side, "save", file) for side in ("onnxlight", "bare")}
    results = bench.run({**commands, **bench.peers("save", file)})
    ours = results["onnxlight"]
    bench.against_peers("`weights`, save", ours, results, 3)
    table.within("", ours.ms, ("bare write", results["bare"].ms), "ms", 1.25)
    table.within("peak memory", ours.mib, size, "MiB", 1.05)


def typed(bench: Bench) -> None:
    """Measure packed fields."""
    bench.head_to_head("`typed`, parse and destroy", "parse", bench.workload("typed"), 2)
    bench.head_to_head("`typed`, serialize", "serialize", bench.workload("typed"), 1.5)


def small(bench: Bench) -> None:
    """Measure the models of the onnx package."""
    models = sorted(Path(onnx.__file__).parent.glob("backend/test/data/**/*.onnx"))
    bench.folder.mkdir(parents=True, exist_ok=True)
    listing = bench.folder / "small.txt"
    listing.write_text("".join(f"{model}\n" for model in models))
    label = f"{len(models):,} small models: parse, serialize, destroy, 20 times"
    bench.head_to_head(label, "small", listing, 1.5)


def external(bench: Bench) -> None:
    """Measure external data, against Python onnx."""
    table = bench.table
    for name in ("external", "huge"):
        file = bench.workload(name)
        results = bench.run(
            {
                "one": bench.sample("onnxlight", "load", file),
                "two": bench.sample("onnxlight", "load", file, 2),
                "no_copy": bench.sample("onnxlight", "no_copy", file),
                "python": bench.sample("python", "load", file),
            }
        )
        python = results["python"].ms
        table.faster(f"`{name}`, load with copies", results["one"].ms, "Python onnx", python, 3)
        table.faster("on two threads", results["two"].ms, "Python onnx", python, 6)
        table.faster("with `no_copy`", results["no_copy"].ms, "Python onnx", python, 100)
        table.under("resident with `no_copy`", results["no_copy"].mib * 1.048576, "MB", 30)
    file = bench.workload("external")
    results = bench.run(
        {side: bench.sample(side, "save", file) for side in ("onnxlight", "python")}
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
    collected = "-Wl,--gc-sections"
    for work, flags in (
        ("added to a stripped static program", []),
        ("with `--gc-sections`", [collected]),
        ("with that, options and threads", [collected, "-DWITH_THREADS"]),
    ):
        ours, theirs = footprint.added_kilobytes(bench.build, bench.scratch, flags)
        bench.table.under(work, ours, "KB", 250, f"libprotobuf-lite {number(theirs)} KB")
    ours, theirs = footprint.include_milliseconds(bench.build, bench.rounds)
    bench.table.within("including the generated header", ours, (PEER, theirs), "ms", 0.7)


GROUPS: dict[str, Callable[[Bench], None]] = {
    group.__name__: group
    for group in (graph, scaling, weights, typed, small, size, external, convert)
}


def main() -> None:
    """Run the chosen groups."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("workloads", type=Path, help="where the workloads are kept (6 GB)")
    parser.add_argument("--new-protobuf-build", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    args = parser.parse_args()
    args.workloads.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.workloads) as scratch:
        bench = Bench(args, Path(scratch))
        for name in args.only:
            GROUPS[name](bench)
    print(f"\n{bench.table.missed} targets missed")


if __name__ == "__main__":
    main()
