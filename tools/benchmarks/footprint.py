"""What a library costs a program: bytes, and the time to compile its header."""

import statistics
import subprocess
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
COMPILER = ["g++", "-std=c++20", "-O2"]


def include_flags(build: Path) -> list[str]:
    """Return the flags that find both libraries' headers in a build folder."""
    folders = [
        HERE.parent.parent / "runtime",
        build / "include",
        build / "include/onnxlight/third_party",
        build / "tools/benchmarks/peer_classes",
    ]
    return [f"-I{folder}" for folder in folders]


def added_kilobytes(build: Path, scratch: Path, flags: list[str]) -> tuple[float, float]:
    """Return what onnxlight and libprotobuf-lite add to a stripped static program."""
    ours = [build / "schemas/libonnxlight_onnx.a", build / "runtime/libonnxlight_runtime.a"]
    peer = [build / "tools/benchmarks/libpeer_classes.a", "-lprotobuf-lite"]

    def size(*extra: object) -> float:
        program = scratch / "footprint"
        command = [*COMPILER, "-static", "-s", "-pthread", *flags, *include_flags(build)]
        command += [str(HERE / "footprint_program.cc"), *map(str, extra), "-o", str(program)]
        subprocess.run(command, check=True)
        return program.stat().st_size / 1000

    base = size()
    return size("-DWITH_ONNXLIGHT", *ours) - base, size("-DWITH_LIBPROTOBUF", *peer) - base


def include_milliseconds(build: Path, rounds: int) -> tuple[float, float]:
    """Return the median time to compile a file that only includes each generated header."""
    headers = ["onnxlight/generated/onnx.onnxlight.h", "onnx.pb.h"]
    times: dict[str, list[float]] = {header: [] for header in headers}
    for index in range(rounds):
        for header in headers[:: -1 if index % 2 else 1]:
            command = [*COMPILER, *include_flags(build), "-xc++", "-c", "-", "-o", "/dev/null"]
            start = time.perf_counter()
            subprocess.run(command, input=f'#include "{header}"\n', text=True, check=True)
            times[header].append((time.perf_counter() - start) * 1000)
    return statistics.median(times[headers[0]]), statistics.median(times[headers[1]])
