"""Run clang-tidy on all of the project's C++, but not again on what passed and has not changed."""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The options of g++ that clang lacks, and a warning about a libstdc++ header.
QUIET = ["-Wno-unknown-warning-option", "-Wno-error"]


def flags_of(entry: dict[str, str]) -> list[str]:
    """Return the options of a compile command, without the compiler and its files."""
    words = shlex.split(re.sub(r"-include \S+/cmake_pch.hxx", "", entry["command"]))
    return [word for word in words[1 : words.index("-o")] if not word.startswith("-fvect-cost")]


def unit_of(source: Path) -> Path:
    """Return what to check it with. Most of the time goes to headers, which a folder shares."""
    is_library = source.is_relative_to(ROOT / "runtime")
    return source.parent if is_library and "foreach_target.h" not in source.read_text() else source


def check(sources: list[Path], flags: list[str], passed: Path) -> str:
    """Return what clang-tidy finds in some files, taken as one."""
    *others, last = sources
    flags = [*flags, *(f"-include{source}" for source in others)]
    preprocess = ["g++", *flags, "-E", "-C", "-P", "-fdirectives-only", str(last)]
    text = subprocess.run(preprocess, capture_output=True, check=False).stdout
    settings = b"".join(path.read_bytes() for path in (*sources, ROOT / ".clang-tidy"))
    stamp = passed / hashlib.sha256(text + settings).hexdigest()
    if stamp.exists():
        return ""
    command = ["clang-tidy", "--quiet", "--checks=-bugprone-suspicious-include", str(last)]
    command += ["--", *flags, *QUIET]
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
    units = defaultdict(list)
    for folder in ("generator", "runtime", "tests", "tools"):
        for source in sorted((ROOT / folder).rglob("*.cc")):
            units[unit_of(source), tuple(known.get(source, as_user))].append(source)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        findings = pool.map(lambda unit: check(units[unit], list(unit[1]), args.passed), units)
        failed = [finding for finding in findings if finding]
    print(*failed, f"clang-tidy: {len(failed)} of {len(units)} units have findings", sep="\n")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
