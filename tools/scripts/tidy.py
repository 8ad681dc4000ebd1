"""Run clang-tidy on all of the project's C++, but not again on what passed and has not changed."""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The options of g++ that clang lacks, and a warning about a libstdc++ header.
QUIET = ["-Wno-unknown-warning-option", "-Wno-error"]


def flags_of(entry: dict[str, str]) -> list[str]:
    """Return the options of a compile command, without the compiler and its files."""
    words = shlex.split(entry["command"])
    return words[1 : words.index("-o")]


def check(source: Path, flags: list[str], passed: Path) -> str:
    """Return what clang-tidy finds in one file."""
    preprocess = ["g++", *flags, "-E", "-C", "-P", "-fdirectives-only", str(source)]
    text = subprocess.run(preprocess, capture_output=True, check=False).stdout
    key = hashlib.sha256(text + source.read_bytes() + (ROOT / ".clang-tidy").read_bytes())
    stamp = passed / key.hexdigest()
    if stamp.exists():
        return ""
    command = ["clang-tidy", "--quiet", str(source), "--", *flags, *QUIET]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return done.stdout or done.stderr
    stamp.touch()
    return ""


def main() -> int:
    """Check every source file, and print the findings."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("passed", type=Path, help="a folder in which to remember what passed")
    parser.add_argument("onnx", type=Path, help="the folder that has the official onnx/checker.h")
    args = parser.parse_args()
    args.passed.mkdir(parents=True, exist_ok=True)
    entries = json.loads((args.build / "compile_commands.json").read_text())
    known = {Path(entry["file"]): flags_of(entry) for entry in reversed(entries)}
    # A file that other projects build is checked as a user of the stand-in headers.
    as_user = [*known[ROOT / "tests/compat/converter.cc"], "-isystem", str(args.onnx), "-DONNX_ML"]
    as_user.append("-DONNX_NAMESPACE=onnx_light")
    sources = [
        source
        for folder in ("generator", "runtime", "tests", "tools")
        for source in sorted((ROOT / folder).rglob("*.cc"))
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        findings = pool.map(lambda s: check(s, known.get(s, as_user), args.passed), sources)
        failed = [finding for finding in findings if finding]
    print(*failed, f"clang-tidy: {len(failed)} of {len(sources)} files have findings", sep="\n")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
