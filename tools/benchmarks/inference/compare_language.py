"""Measure 4-bit decoders against llama.cpp and onnxruntime: a prompt, and the tokens after it."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench import Bench
from inference import llama_cpp_peer, make_onnx_decoder
from inference.decoder_sizes import DECODERS

HERE = Path(__file__).resolve().parent
OURS, LLAMA, ORT = "onnxlight", "llama.cpp", "onnxruntime"
# Each engine rounds its activations to 8 bits, and the layers magnify what a last bit flips.
MOST_LOGIT_ERROR = 0.1
Engines = dict[str, "subprocess.Popen[str]"]


@dataclass(frozen=True)
class Work:
    """Steps that end at a length of context, and how many times as fast as each peer to be."""

    title: str
    context: int
    tokens: int
    steps: int
    targets: dict[str, float]


# The longest context is first, since llama.cpp must compute its cache, and can then cut it.
WORKS = [
    Work("a token at 1,024", 1024, 1, 9, {LLAMA: 1.1, ORT: 1.4}),
    Work("a token at 128", 128, 1, 9, {LLAMA: 1.1, ORT: 1.4}),
    Work("a prompt of 128", 128, 128, 1, {LLAMA: 1.3, ORT: 1.8}),
]


def make(name: str, workloads: Path, llama_environment: dict[str, str]) -> Path:
    """Return the folder with both forms of a decoder, which is made on first use."""
    folder = workloads / "decoders" / name
    if not (folder / "model.gguf").exists():
        print(f"making {name}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        make_onnx_decoder.write(DECODERS[name], folder / "model.onnx")
        partial = folder.resolve() / "partial.gguf"
        command = [sys.executable, "-m", "inference.make_gguf_decoder", name, str(partial)]
        subprocess.run(command, check=True, cwd=HERE.parent, env=llama_environment)
        partial.rename(folder / "model.gguf")
    return folder


def ask(name: str, engine: "subprocess.Popen[str]", work: Work) -> float:
    """Return the milliseconds of one step."""
    assert engine.stdin
    assert engine.stdout
    time.sleep(0.1)  # For the threads of the engine before to stop spinning.
    past = work.context - work.tokens * work.steps
    print(past, work.tokens, work.steps, file=engine.stdin, flush=True)
    return float(engine.stdout.readline() or sys.exit(f"{name} has ended"))


def measure(engines: Engines, work: Work, rounds: int) -> dict[str, float]:
    """Return the medians of rounds in which the engines take turns to go first."""
    names = list(engines)
    times: dict[str, list[float]] = {name: [] for name in names}
    for index in range(rounds):
        for name in names[index % len(names) :] + names[: index % len(names)]:
            times[name].append(ask(name, engines[name], work))
    return {name: statistics.median(values) for name, values in times.items()}


def check_logits(scratch: Path) -> None:
    """Stop unless all engines gave the same last logits, and so did the same work."""
    ours = np.fromfile(scratch / OURS, np.float32)
    for peer in (LLAMA, ORT):
        theirs = np.fromfile(scratch / peer, np.float32)
        error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
        if not error <= MOST_LOGIT_ERROR:
            sys.exit(f"our logits differ from those of {peer} by {error:.2g} of their size")


def compare(bench: Bench, name: str, threads: int, llama_environment: dict[str, str]) -> None:
    """Add the rows of one decoder."""
    folder = make(name, bench.folder, llama_environment)
    peers = [sys.executable, str(HERE / "sample_decoder_peers.py")]
    programs = {OURS: [str(bench.build / "bin/sample_decoder")], LLAMA: peers, ORT: peers}
    with ExitStack() as stack:
        engines: Engines = {}
        for engine, program in programs.items():
            process = subprocess.Popen(
                [*program, engine, str(folder), str(threads), str(bench.scratch / engine)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=llama_environment if engine == LLAMA else os.environ,
            )
            engines[engine] = stack.enter_context(process)
        measure(engines, WORKS[0], 1)  # All have loaded their model after this.
        words = "1 thread" if threads == 1 else f"{threads} threads"
        for work in WORKS:
            times = measure(engines, work, bench.rounds)
            for peer, target in work.targets.items():
                title = f"{DECODERS[name].title} decoder, {work.title}, {words}"
                bench.table.faster(title, times[OURS], peer, times[peer], target)
    check_logits(bench.scratch)


def language(bench: Bench) -> None:
    """Measure each decoder on each count of threads."""
    llama_environment = llama_cpp_peer.install(bench.folder.resolve() / "llama.cpp")
    for name in DECODERS:
        for threads in bench.threads:
            compare(bench, name, threads, llama_environment)
