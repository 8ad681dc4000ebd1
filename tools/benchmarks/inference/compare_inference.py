"""Measure sessions with the CPU backend against onnxruntime with all its optimizations."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import onnx
import onnxruntime

import make_models

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from sampling import Result, Table, compare, number  # noqa: E402

PEER = "onnxruntime"
PEER_LIBRARY = next((Path(onnxruntime.__file__).parent / "capi").glob("libonnxruntime.so*"))
TINY = {path.parent.name: path.parent for path in HERE.parents[2].glob("tests/models/*/model.onnx")}
Pairs = dict[str, tuple[Result, Result]]  # By the model's title: ours, and the peer's.


def sample(build: Path, work: Path | str, folder: Path, threads: int) -> list[str]:
    """Return a command but for its last word; sample_inference.cc tells what it prints."""
    return [str(word) for word in (build / "bin/sample_inference", work, folder, threads)]


def measure(build: Path, cases: dict[str, Path], threads: int, rounds: int, scratch: Path) -> Pairs:
    """Check our outputs against those that onnxruntime gave, then time both."""
    pairs = {}
    for title, folder in cases.items():
        check = [str(build / "bin/onnxlight"), "test", str(folder), "--threads", str(threads)]
        verdict = subprocess.run(check, capture_output=True, text=True, check=False)
        if verdict.returncode != 0:
            sys.exit(verdict.stdout + verdict.stderr)
        commands = {
            "ours": sample(build, "onnxlight", folder, threads),
            PEER: sample(build, PEER_LIBRARY, folder, threads),
        }
        results = compare(commands, rounds, scratch)
        pairs[title] = results["ours"], results[PEER]
    return pairs


def add_mean(table: Table, work: str, times: list[tuple[float, float]], by: float | None) -> None:
    """Add the geometric means of our times and the peer's."""
    ours, theirs = (statistics.geometric_mean(column) for column in zip(*times, strict=True))
    table.faster(f"**geometric mean**, {work}", ours, PEER, theirs, by)


def add_real_models(table: Table, pairs: Pairs, threads: str) -> None:
    """Add latency, the time to the first result, and memory."""
    for title, (ours, peer) in pairs.items():
        table.faster(f"{title}, {threads}", ours.warm_ms, PEER, peer.warm_ms, 0.8)
    latencies = [(ours.warm_ms, peer.warm_ms) for ours, peer in pairs.values()]
    add_mean(table, threads, latencies, 1)
    worst, theirs = max(latencies, key=lambda times: times[0] / times[1])
    table.within(f"**worst**, {threads}", worst, (PEER, theirs), "ms", 1.25)
    for title, (ours, peer) in pairs.items():
        table.faster(f"{title}, file to first result, {threads}", ours.ms, PEER, peer.ms, 1.5)
        table.within("the same, peak resident", ours.mib, (PEER, peer.mib), "MiB", 1)


def add_tiny_models(table: Table, pairs: Pairs, threads: str) -> None:
    """Add each latency, and the means."""
    for title, (ours, peer) in pairs.items():
        table.faster(f"`{title}`, {threads}", ours.warm_ms, PEER, peer.warm_ms, None)
    latencies = [(ours.warm_ms, peer.warm_ms) for ours, peer in pairs.values()]
    add_mean(table, f"tiny models, {threads}", latencies, 1.5)
    firsts = [(ours.ms, peer.ms) for ours, peer in pairs.values()]
    add_mean(table, "the same from file to first result", firsts, 1.5)


def peer_profile(folder: Path, threads: int, scratch: Path) -> list[tuple[str, float]]:
    """Return the operator and the median microseconds of each node that onnxruntime runs."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_profiling = True
    options.profile_file_prefix = str(scratch / "profile")
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    feed = {
        port.name: onnx.numpy_helper.to_array(
            onnx.load_tensor(folder / f"test_data_set_0/input_{index}.pb")
        )
        for index, port in enumerate(session.get_inputs())
    }
    for _ in range(7):
        session.run(None, feed)
    times: dict[tuple[str, str], list[float]] = {}
    for event in json.loads(Path(session.end_profiling()).read_text()):
        if event["name"].endswith("_kernel_time"):
            times.setdefault((event["args"]["op_name"], event["name"]), []).append(event["dur"])
    return [(operator, statistics.median(runs)) for (operator, _), runs in times.items()]


def print_profiles(build: Path, folder: Path, threads: int, scratch: Path) -> None:
    """Print the slowest operators on both sides. The peer's profiler slows each node."""
    command = [*sample(build, "profile", folder, threads), ""]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    ours = [(line.split()[1], float(line.split()[0])) for line in lines.splitlines()]
    for name, nodes in (("onnxlight", ours), (PEER, peer_profile(folder, threads, scratch))):
        counts = Counter(operator for operator, _ in nodes)
        totals = {
            operator: sum(time for op, time in nodes if op == operator) for operator in counts
        }
        print(f"\n{folder.name}, {name}, threads: {threads}, {number(sum(totals.values()))} µs")
        for operator in sorted(totals, key=totals.__getitem__, reverse=True)[:12]:
            print(f"{number(totals[operator]):>10} µs  {counts[operator]:>4}× {operator}")


def main() -> None:
    """Print the table, and fail if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build with the command and the benchmarks")
    parser.add_argument("workloads", type=Path, help="where the models and PyTorch are kept (7 GB)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    names = [*make_models.WORKLOADS, *(f"tiny/{name}" for name in sorted(TINY))]
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="MODEL")
    parser.add_argument("--profile", action="store_true", help="print the time by operator instead")
    args = parser.parse_args()
    tiny = {name: TINY[name] for name in sorted(TINY) if f"tiny/{name}" in args.only}
    real = {
        workload.title: make_models.make(name, args.workloads)
        for name, workload in make_models.WORKLOADS.items()
        if name in args.only
    }
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        if args.profile:
            for folder in (real | tiny).values():
                for threads in args.threads:
                    print_profiles(args.build, folder, threads, scratch)
            return
        table = Table()
        for threads in args.threads:
            words = "1 thread" if threads == 1 else f"{threads} threads"
            for cases, add in ((real, add_real_models), (tiny, add_tiny_models)):
                if cases:
                    add(table, measure(args.build, cases, threads, args.rounds, scratch), words)
        stripped = scratch / "onnxlight"
        subprocess.run(["strip", "-o", stripped, args.build / "bin/onnxlight"], check=True)
        table.under("the command, stripped", stripped.stat().st_size / 1e6, "MB", 12)
    sys.exit(1 if table.missed else 0)


if __name__ == "__main__":
    main()
