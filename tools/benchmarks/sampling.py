"""Runs sample programs in turn, each in a fresh process, and prints rows of a table."""

import mmap
import os
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Result:
    """The medians of one contender."""

    ms: float
    mib: float
    warm_ms: float = 0  # Of later runs, from a sample that prints a third figure.
    ready_ms: float = 0  # The part of `ms` before the first run, from a fourth.


def empty(folder: Path) -> None:
    """Leave the folder with nothing in it."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()


def warm_memory(size: int) -> None:
    """Touch and free memory.

    A virtual machine gives its free pages back to the host after two seconds. Whoever touches them
    next pays the host for each, which would charge a sample for the idle time before it. Linux
    keeps freed pages with the CPU that freed them, so each CPU takes a turn.
    """
    cpus = os.sched_getaffinity(0)
    for cpu in cpus:
        os.sched_setaffinity(0, {cpu})
        with mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE) as memory:
            memory.madvise(mmap.MADV_HUGEPAGE)
            memory[::4096] = bytes(len(range(0, size, 4096)))
    os.sched_setaffinity(0, cpus)


def compare(
    commands: dict[str, list[str]], rounds: int, scratch: Path, known_bytes: int = 0
) -> dict[str, Result]:
    """Interleave the commands, and rotate which goes first, since the order matters.

    A caller whose files are warm, and who knows how much memory they need, saves the first round.
    """
    samples: dict[str, list[list[float]]] = {name: [] for name in commands}
    names = list(commands)
    working_set = max(known_bytes, 2**20)
    for index in range(1 if known_bytes else 0, rounds + 1):
        order = names[index % len(names) :] + names[: index % len(names)]
        for name in order[:: -1 if index % 2 else 1]:
            empty(scratch)
            warm_memory(working_set)
            command = [*commands[name], str(scratch / "out.onnx")]
            words = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
            if index:
                samples[name].append([float(word) for word in words])
            else:  # The first round warms the page cache, and tells how much memory is needed.
                working_set = max(working_set, min(int(float(words[1]) * 2.5) << 20, 4 << 30))
    empty(scratch)
    return {
        name: Result(*(statistics.median(column) for column in zip(*rows, strict=True)))
        for name, rows in samples.items()
    }


def peak_anonymous_mib(command: list[str]) -> float:
    """Run a command, and poll the memory that it has other than mapped files."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("RssAnon:"):
                    peak = max(peak, int(line.split()[1]))
            time.sleep(0.002)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 1024


def number(value: float) -> str:
    """Format with about three digits."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


class Table:
    """Prints Markdown rows as they come, and keeps those that missed their target."""

    def __init__(self) -> None:
        """Print nothing until there is a row."""
        self.missed: list[str] = []
        self.has_heading = False

    def row(self, cells: list[str], met: bool | None) -> None:
        """Print all cells but the last, which is the target; None is for a row that has none."""
        *figures, target = cells
        if not self.has_heading:
            print("| work | onnxlight | against | result |\n" + "|---" * 4 + "|")
            self.has_heading = True
        print("| " + " | ".join(figures) + " |", flush=True)
        if met is False:
            self.missed.append(f"{'; '.join(filter(None, figures))}; the target is {target}")

    def faster(self, work: str, ours: float, peer: str, theirs: float, by: float | None) -> None:
        """Print a row whose target is to be `by` times as fast as the peer."""
        cells = [work, f"{number(ours)} ms", f"{peer} {number(theirs)} ms"]
        cells += [f"{number(theirs / ours)}× as fast", f"{by}×" if by else ""]
        self.row(cells, theirs / ours >= by if by else None)

    def within(
        self, work: str, ours: float, peer: tuple[str, float], unit: str, ratio: float
    ) -> None:
        """Print a row whose target is to take at most `ratio` times the peer's amount."""
        name, theirs = peer
        cells = [work, f"{number(ours)} {unit}", f"{name} {number(theirs)} {unit}"]
        self.row([*cells, f"{ours / theirs:.2f} of it", f"≤ {ratio}"], ours <= ratio * theirs)

    def under(self, work: str, ours: float, unit: str, limit: float, against: str = "") -> None:
        """Print a row whose target is an amount."""
        self.row([work, f"{number(ours)} {unit}", against, "", f"≤ {limit} {unit}"], ours <= limit)
