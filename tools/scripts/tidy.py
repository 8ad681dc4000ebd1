"""Run clang-tidy on all of the project's C++, but not again on what passed and has not changed.

Most of its time goes to headers, so the files of a program, or of a library's folder, are checked
as one.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NEED_CUDA = {
    "cuda_context",
    "fake_cuda",
    "gpu_main",
    "upload_cuda",
    "upload_faults_test",
    "upload_test",
}
# The options of g++ that clang lacks, and a warning about a libstdc++ header.
QUIET = ["-Wno-unknown-warning-option", "-Wno-error"]


def flags_of(entry: dict[str, str]) -> list[str]:
    """Return the options of a compile command, without the compiler and its files."""
    words = shlex.split(re.sub(r"-include \S+/cmake_pch.hxx", "", entry["command"]))
    unneeded = ("-fvect-cost", "-Winvalid-pch", "-O")
    return [word for word in words[1 : words.index("-o")] if not word.startswith(unneeded)]


def sources_of(entry: dict[str, str]) -> list[Path]:
    file = Path(entry["file"])
    if file.parent.name != "Unity":
        return [file]
    return [Path(name) for name in re.findall(r'#include "(.+)"', file.read_text())]


def windows_flags() -> list[str]:
    """Return the options with which clang reads MinGW's headers."""
    library = next(Path("/usr/lib/gcc/x86_64-w64-mingw32").glob("*-posix/include/c++"))
    flags = ["--target=x86_64-w64-mingw32", "-nostdinc++", f"-isystem{library}"]
    # GoogleTest's sources, since /usr/include is for this machine.
    googletest = "-isystem/usr/src/googletest/googletest/include"
    return [*flags, f"-isystem{library}/x86_64-w64-mingw32", googletest, f"-I{ROOT}", "-std=c++20"]


def target_of(entry: dict[str, str]) -> str:
    return str(re.findall(r"-o \S*CMakeFiles/([^/]+)\.dir/", entry["command"])[0])


def unit_of(source: Path) -> Path:
    """Return what to check it with. Highway includes a file of vector code in itself."""
    return source if "foreach_target.h" in source.read_text() else source.parent


def joined(sources: list[Path]) -> tuple[str, list[str]]:
    """Return the files as one text, and the place that each of its lines comes from."""
    lines: list[str] = []
    places = []
    included: set[str] = set()
    for source in sources:
        text = source.read_text()
        if any(line.startswith("int main(") for line in lines):
            text = text.replace("\nint main(", f"\nint main{len(lines)}(")
        own = text.splitlines()
        lines += ["" if line in included else line for line in own]
        places += [f"{source}:{number + 1}" for number in range(len(own))]
        included.update(line for line in own if line.startswith("#include"))
    return "\n".join(lines) + "\n", places


def check(sources: list[Path], flags: list[str], passed: Path) -> str:
    """Return what clang-tidy finds in some files, taken as one."""
    text, places = joined(sources)
    settings = ROOT / ".clang-tidy"
    preprocess = ["g++", *flags, "-E", "-C", "-P", "-fdirectives-only", "-xc++", "-"]
    expanded = subprocess.run(preprocess, input=text.encode(), capture_output=True, check=False)
    stamp = (
        passed / hashlib.sha256(expanded.stdout + text.encode() + settings.read_bytes()).hexdigest()
    )
    if stamp.exists():
        return ""
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as unit:
        unit.write(text)
        unit.flush()
        file = str(sources[0]) if len(sources) == 1 else unit.name
        command = ["clang-tidy", "--quiet", f"--config-file={settings}"]
        command += ["--checks=-bugprone-suspicious-include", file, "--", *flags, *QUIET]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        place = rf"{re.escape(unit.name)}:(\d+)"
        return re.sub(place, lambda match: places[int(match[1]) - 1], done.stdout or done.stderr)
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
    known = {
        source: (target_of(entry), flags_of(entry))
        for entry in reversed(entries)
        for source in sources_of(entry)
    }
    # A file that other projects build is checked as a user of the stand-in headers.
    as_user = [*known[ROOT / "tests/compat/converter.cc"][1], "-isystem", str(args.onnx)]
    as_user += ["-DONNX_ML", "-DONNX_NAMESPACE=onnx_light"]
    # Only the sanitizers' builds have this one.
    messages = known[ROOT / "runtime/python/messages/classes.cc"]
    known[ROOT / "tests/python/messages_module.cc"] = messages
    # The examples are small programs with the same headers, so they make one unit.
    examples = ROOT / "tools/examples"
    example_flags = [*known[examples / "chat/main.cc"][1]]
    example_flags += [f"-I{path.parent}" for path in sorted(examples.glob("*/CMakeLists.txt"))]
    known |= dict.fromkeys(examples.glob("*/*.cc"), ("examples", example_flags))
    units = defaultdict(list)
    for folder in ("generator", "runtime", "tests", "tools"):
        for source in sorted((ROOT / folder).rglob("*.cc")):
            if source.parent == ROOT / "tests/compat/official/beside":
                continue  # Only its own project has the headers that protoc makes for it.
            if source.name == "sample_upb.cc" and source not in known:
                continue  # Debian's protobuf has no upb.
            if source.stem in NEED_CUDA and source not in known:
                continue  # The build has found no CUDA toolkit.
            if source.name in ("macos.cc", "wasm.cc"):
                continue  # Only their rows of the matrix have these systems' headers.
            target, flags = known.get(source, (source.name, as_user))
            if re.match(r"windows_|win32", source.name):
                target, flags = source.parent.name, [*as_user, *windows_flags()]
            if source.parent == ROOT / "tests/c_api/client":
                headers = os.environ["ONNXLIGHT_ONNXRUNTIME_HEADERS"]
                target, flags = "client", ["-std=c++17", "-isystem", headers, f"-I{source.parent}"]
            together = unit_of(source) if folder == "runtime" else ROOT
            units[together, target, tuple(flags)].append(source)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        findings = pool.map(lambda unit: check(units[unit], list(unit[2]), args.passed), units)
        failed = [finding for finding in findings if finding]
    print(*failed, f"clang-tidy: {len(failed)} of {len(units)} units have findings", sep="\n")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
