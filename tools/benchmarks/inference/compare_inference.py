"""Measure sessions with the CPU backend against onnxruntime with all its optimizations."""

import json
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path

import onnx
import onnxruntime

from bench import Bench
from inference import make_models
from sampling import Result, Table, number

HERE = Path(__file__).resolve().parent
PEER = "onnxruntime"
PEER_LIBRARY = next((Path(onnxruntime.__file__).parent / "capi").glob("libonnxruntime.so*"))
TINY = {path.parent.name: path.parent for path in HERE.parents[2].glob("tests/models/*/model.onnx")}
MODELS = [*make_models.WORKLOADS, *(f"tiny/{name}" for name in sorted(TINY))]
Pairs = dict[str, tuple[Result, Result]]  # By the model's title: ours, and the peer's.


def sample(build: Path, work: Path | str, folder: Path, threads: int) -> list[str]:
    """Return a command but for its last word; sample_inference.cc tells what it prints."""
    return [str(word) for word in (build / "bin/sample_inference", work, folder, threads)]


def measure(bench: Bench, cases: dict[str, Path], threads: int) -> Pairs:
    """Check our outputs against those that onnxruntime gave, then time both."""
    pairs, build = {}, bench.build
    for title, folder in cases.items():
        check = [str(build / "bin/onnxlight"), "test", str(folder), "--threads", str(threads)]
        verdict = subprocess.run(check, capture_output=True, text=True, check=False)
        if verdict.returncode != 0:
            sys.exit(verdict.stdout + verdict.stderr)
        commands = {
            "ours": sample(build, "onnxlight", folder, threads),
            PEER: sample(build, PEER_LIBRARY, folder, threads),
        }
        if subprocess.run([*commands[PEER], ""], capture_output=True, check=False).returncode < 0:
            bench.table.row([f"`{title}`", "left out", f"{PEER} crashes", "", ""], None)
            continue
        results = bench.run(commands)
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


def chosen_cases(bench: Bench) -> tuple[dict[str, Path], dict[str, Path]]:
    """Return the folders of the real models and of the tiny ones, by title."""
    real = {
        workload.title: make_models.make(name, bench.folder)
        for name, workload in make_models.WORKLOADS.items()
        if name in bench.models
    }
    return real, {name: TINY[name] for name in sorted(TINY) if f"tiny/{name}" in bench.models}


def profile(bench: Bench) -> None:
    """Print where the time of each model goes."""
    real, tiny = chosen_cases(bench)
    for folder in (real | tiny).values():
        for threads in bench.threads:
            print_profiles(bench.build, folder, threads, bench.scratch)


def inference(bench: Bench) -> None:
    """Measure whole models, and the size of the programs that run them."""
    real, tiny = chosen_cases(bench)
    for threads in bench.threads:
        words = "1 thread" if threads == 1 else f"{threads} threads"
        for cases, add in ((real, add_real_models), (tiny, add_tiny_models)):
            if cases:
                add(bench.table, measure(bench, cases, threads), words)
    for work, program, limit in (
        ("a program with every plain kernel and the passes", "sample_ir", 8),
        ("the command", "onnxlight", 12),
    ):
        stripped = bench.scratch / program
        subprocess.run(["strip", "-o", stripped, bench.build / "bin" / program], check=True)
        bench.table.under(f"{work}, stripped", stripped.stat().st_size / 1e6, "MB", limit)
