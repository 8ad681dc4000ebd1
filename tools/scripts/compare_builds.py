"""Compare a program that was built on libprotobuf with the same one built on onnxlight.

Both run in an empty folder, and must end alike, print the same and write the same files.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

Outcome = tuple[int, bytes, dict[str, bytes]]


def run(program: Path, arguments: list[str]) -> tuple[Outcome, float]:
    """Return the status, standard output and files of a run, and its CPU time in milliseconds."""
    with tempfile.TemporaryDirectory() as folder:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(
            [program.absolute(), *arguments],
            cwd=folder,
            input=b"",
            capture_output=True,
            check=False,
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        files = {file.name: file.read_bytes() for file in Path(folder).iterdir()}
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return (done.returncode, done.stdout, files), seconds * 1000


def has_libprotobuf(program: Path) -> bool:
    return b"google::protobuf::internal::" in subprocess.check_output(["nm", "-C", program])


def stripped_size(program: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.check_call(["strip", "-o", f"{folder}/program", program])
        return Path(folder, "program").stat().st_size


def measure(programs: list[Path], arguments: list[str], runs: int) -> None:
    times: dict[Path, list[float]] = {program: [] for program in programs}
    for turn in range(runs):
        for program in programs if turn % 2 else programs[::-1]:
            times[program].append(run(program, arguments)[1])
    for program, samples in times.items():
        low, median, high = statistics.quantiles(samples)
        size = stripped_size(program) / 1e3
        print(f"{program}: {size:.0f} KB, {median:.1f} ms of CPU ({low:.1f} to {high:.1f})")


def main() -> int:
    """Compare the two, and return 1 unless they agree."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("protobuf", type=Path)
    parser.add_argument("onnxlight", type=Path)
    parser.add_argument("arguments", nargs="+", help="those of the program, after --")
    parser.add_argument("--each", nargs="+", default=[""], help="inputs, which stand for {}")
    parser.add_argument("--measure", type=int, metavar="RUNS", help="print sizes and times too")
    args = parser.parse_intermixed_args()
    if not has_libprotobuf(args.protobuf) or has_libprotobuf(args.onnxlight):
        sys.exit(f"{args.protobuf} must have libprotobuf linked in, and {args.onnxlight} must not")

    accepted = different = 0
    for name in args.each:
        arguments = [argument.replace("{}", name) for argument in args.arguments]
        expected, _ = run(args.protobuf, arguments)
        accepted += expected[0] == 0
        if run(args.onnxlight, arguments)[0] != expected:
            different += 1
            print("different:", *arguments)
        elif args.measure:
            measure([args.protobuf, args.onnxlight], arguments, args.measure)
    print(f"{args.onnxlight.name}: {len(args.each)} runs, {accepted} accepted, {different} differ")
    return 0 if accepted and not different else 1


if __name__ == "__main__":
    sys.exit(main())
