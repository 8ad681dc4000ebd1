"""Measure the CPU backend against onnxruntime with all its optimizations, and OpenVINO."""

import json
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import onnx
import onnxruntime

from bench import Bench
from inference import make_models
from inference.model_list import SET_ASIDE, WORKLOADS
from sampling import Result, Table, compare, number

HERE = Path(__file__).resolve().parent
PEER = "onnxruntime"
PEER_LIBRARY = next((Path(onnxruntime.__file__).parent / "capi").glob("libonnxruntime.so*"))
TINY = {
    f"tiny/{path.parent.name}": path.parent
    for path in sorted(HERE.parents[2].glob("tests/models/*/model.onnx"))
}
MODELS = [*WORKLOADS, *TINY]
OURS, OPENVINO, OURS_BF16, OPENVINO_BF16 = "ours", "OpenVINO", "ours, bf16", "OpenVINO, bf16"
Results = dict[str, dict[str, Result]]  # By the model's name, and then by contender.


def sample(build: Path, work: Path | str, folder: Path, threads: int) -> list[str]:
    """Return a command but for its last word; sample_inference.cc tells what it prints."""
    return [str(word) for word in (build / "bin/sample_inference", work, folder, threads)]


def contenders(bench: Bench, name: str, folder: Path, threads: int) -> dict[str, list[str]]:
    """Return the commands for a model. OpenVINO gets the networks in float that it can read."""
    commands = {
        OURS: sample(bench.build, "onnxlight", folder, threads),
        PEER: sample(bench.build, PEER_LIBRARY, folder, threads),
    }
    if name in WORKLOADS and WORKLOADS[name].suits_openvino:
        python = make_models.exporter(bench.folder / "exporter")
        script, case = [str(python), str(HERE / "sample_openvino.py")], [str(folder), str(threads)]
        commands[OPENVINO] = [*script, "f32", *case]
        if "avx512_bf16" in Path("/proc/cpuinfo").read_text():
            commands[OURS_BF16] = sample(bench.build, "bf16", folder, threads)
            commands[OPENVINO_BF16] = [*script, "bf16", *case]
    return commands


def measure(bench: Bench, cases: dict[str, Path], threads: int) -> Results:
    """Check our outputs against those that onnxruntime gave, then time each contender."""
    results: Results = {}
    for name, folder in cases.items():
        check = [str(bench.build / "bin/onnxlight"), "test", str(folder), "--threads", str(threads)]
        verdict = subprocess.run(check, capture_output=True, text=True, check=False)
        if verdict.returncode != 0:
            sys.exit(verdict.stdout + verdict.stderr)
        commands = contenders(bench, name, folder, threads)
        if name in TINY and subprocess.run([*commands[PEER], ""], capture_output=True).returncode:
            print(f"{name} is left out: {PEER} crashes", file=sys.stderr)
            continue
        needed = 3 * (folder / "model.onnx").stat().st_size + (64 << 20)
        results[name] = compare(commands, bench.rounds, bench.scratch, needed)
    return results


def print_models(results: Results, threads: str) -> None:
    """Print a table with a row for each model."""
    print(
        f"\n| {threads} | ms | onnxruntime | OpenVINO | bf16, ms | OpenVINO | first result | peak |"
    )
    print("|---" * 8 + "|")
    for name, times in results.items():
        ours, peer = times[OURS], times[PEER]
        cells = [f"**{WORKLOADS[name].title}**" if name in SET_ASIDE else WORKLOADS[name].title]
        for mine, peers in ((OURS, (PEER, OPENVINO)), (OURS_BF16, (OPENVINO_BF16,))):
            cells.append(number(times[mine].warm_ms) if mine in times else "")
            cells += [
                f"{times[other].warm_ms / times[mine].warm_ms:.2f}×" if other in times else ""
                for other in peers
            ]
        cells += [f"{peer.ms / ours.ms:.1f}×", f"{ours.mib / peer.mib:.2f}"]
        print("| " + " | ".join(cells) + " |")
    print(flush=True)


def add_mean(
    table: Table, work: str, models: Iterable[dict[str, Result]], sides: tuple[str, str], by: float
) -> None:
    """Add the geometric means of the latencies, over the models that both sides ran."""
    times = [[each[side].warm_ms for side in sides] for each in models if sides[1] in each]
    if times:
        ours, theirs = (statistics.geometric_mean(column) for column in zip(*times, strict=True))
        table.faster(f"{work}: mean of {len(times)}", ours, sides[1], theirs, by)


def add_real_models(table: Table, results: Results, threads: str) -> None:
    """Add the means of all models and of those set aside, and the worst."""
    print_models(results, threads)
    table.has_heading = False
    aside = {name: times for name, times in results.items() if name in SET_ASIDE}
    for group, models in ((f"set aside, {threads}", aside), (f"all, {threads}", results)):
        for sides, by in (
            ((OURS, PEER), 1.4),
            ((OURS, OPENVINO), 1.25),
            ((OURS_BF16, OPENVINO_BF16), 1.1),
        ):
            add_mean(table, group, models.values(), sides, by)
        quantized = (times for name, times in models.items() if WORKLOADS[name].quantized)
        add_mean(table, f"int8, {group}", quantized, (OURS, PEER), 1.3)
    name, worst = max(results.items(), key=lambda row: row[1][OURS].warm_ms / row[1][PEER].warm_ms)
    work = f"the worst, {threads}: {WORKLOADS[name].title}"
    table.faster(work, worst[OURS].warm_ms, PEER, worst[PEER].warm_ms, 0.9)


def add_tiny_models(table: Table, results: Results, threads: str) -> None:
    """Add the means of the latency, and of the time to the first result."""
    add_mean(table, f"`tests/models`, {threads}", results.values(), (OURS, PEER), 1.5)
    ours, theirs = (
        statistics.geometric_mean(times[side].ms for times in results.values())
        for side in (OURS, PEER)
    )
    table.faster("the same from file to first result", ours, PEER, theirs, 1.5)


def add_avx2(bench: Bench, cases: dict[str, Path]) -> None:
    """Add what a processor without AVX-512 would make of ResNet-50."""
    commands = {
        (name, highest): [
            "env",
            f"ONNXLIGHT_CPU={highest}",
            *sample(bench.build, "onnxlight", cases[name], 1),
        ]
        for name, highest in (
            ("resnet50", "avx512"),
            ("resnet50", "avx2"),
            ("resnet50_qdq", "avx2"),
        )
    }
    results = bench.run({" ".join(key): command for key, command in commands.items()})
    wide, narrow, quantized = (result.warm_ms for result in results.values())
    bench.table.faster("ResNet-50 on AVX2", narrow, "on AVX-512", wide, None)
    bench.table.faster("ResNet-50 on AVX2, QDQ", quantized, "in float", narrow, 1)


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
    """Return the folders of the real models and of the tiny ones, by name."""
    real = make_models.make([name for name in WORKLOADS if name in bench.models], bench.folder)
    return real, {name: TINY[name] for name in TINY if name in bench.models}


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
    if {"resnet50", "resnet50_qdq"} <= set(real):
        add_avx2(bench, real)
    for work, program, limit in (
        ("a program with every plain kernel and the passes", "sample_ir", 8),
        ("the command", "onnxlight", 12),
    ):
        stripped = bench.scratch / program
        subprocess.run(["strip", "-o", stripped, bench.build / "bin" / program], check=True)
        bench.table.under(f"{work}, stripped", stripped.stat().st_size / 1e6, "MB", limit)
