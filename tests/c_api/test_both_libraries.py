"""One program on onnxruntime's C++ header prints the same on its library and on ours.

On ours it is built as the library was, so ONNXLIGHT_BUILD may name a sanitized or a Windows build.
"""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from client_models import write_models
from harness import BUILD, ROOT, run
from real_onnxruntime import OUR_FOLDER, REAL_LIBRARY, headers

HERE = Path(__file__).parent
# Each part, with a line that shows that it reached its values.
PARTS = {
    "environments": "heard with a tag: [ 3 onnxruntime session:tag ]",
    "memory": "past the arena: code 1",
    "values": "inserted: kind 2 { tensor 1 [ 1 ] 1 tensor 1 [ 2 ] 2 3 tensor 1 [ ] 4 }",
    "sessions": "bytes affine.ort: tensor 1 [ 1 2 ] 17 30 ; tensor 1 [ 1 2 ] 2 4",
    "options": "flushed denormals: 262144",
    "runs": "right from threads: 80",
    "custom": "twice: tensor 1 [ 1 ] -12 ; tensor 7 [ 1 ] 10 ; tensor 1 [ 1 ] -24",
}


def cache_entry(name):
    found = re.search(rf"^{name}:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M)
    return found[1] if found else ""


@dataclass
class Client:
    """The program, and the library of operators that it loads."""

    program: Path
    operators: Path
    emulator: list[str]

    def run(self, part, models, folder, libraries):
        shutil.copytree(models, folder)
        shutil.copy(self.operators, folder / "operators.library")
        paths = {"LD_LIBRARY_PATH": str(libraries)}
        paths["WINEPATH"] = f"{libraries};{os.environ.get('WINEPATH', '')}"
        done = subprocess.run(
            [*self.emulator, self.program, part],
            cwd=folder,
            env=os.environ | paths,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=300,
            check=False,
        )
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-6000:]
        return done


def build_client(folder, compiler, flags, library, emulator=()):
    folder.mkdir(parents=True, exist_ok=True)
    # As one file, since the header takes most of the time.
    sources = sorted((HERE / "client").glob("*.cc"))
    (folder / "client.cc").write_text("".join(f'#include "{path}"\n' for path in sources))
    options = [*flags, "-Wall", "-Werror", "-isystem", headers()]
    is_for_windows = "mingw" in compiler
    if is_for_windows:
        # MinGW has no SAL annotations in the form that the header expects of Windows.
        options += ["-D_Frees_ptr_opt_=", "-Wa,-mbig-obj"]
    launcher = os.environ.get("CMAKE_CXX_COMPILER_LAUNCHER", "").split()
    compiled = folder / "client.o"
    run(*launcher, compiler, "-std=c++17", *options, "-c", folder / "client.cc", "-o", compiled)
    program = folder / ("client.exe" if is_for_windows else "client")
    exports = "-Wl,--export-all-symbols" if is_for_windows else "-rdynamic"
    run(compiler, *flags, compiled, library, exports, "-pthread", "-o", program)
    operators = folder / "operators.library"
    run(compiler, *options, "-shared", "-fPIC", "-xc", HERE / "operator_library.c", "-o", operators)
    return Client(program, operators, list(emulator))


@pytest.fixture(scope="module")
def real_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    (folder / "libonnxruntime.so.1").symlink_to(REAL_LIBRARY)
    return folder


@pytest.fixture(scope="module")
def plain_client():
    """It is linked to the real library, and so asks for that one's symbol version."""
    return build_client(ROOT / "build/c_api_client", "g++", [], REAL_LIBRARY)


@pytest.fixture(scope="module")
def our_client(plain_client):
    flags = cache_entry("CMAKE_CXX_FLAGS").split()
    emulator = cache_entry("CMAKE_CROSSCOMPILING_EMULATOR")
    if not flags and not emulator:
        return plain_client
    library = next(OUR_FOLDER.glob("*.dll.a"), OUR_FOLDER / "libonnxruntime.so")
    compiler = cache_entry("CMAKE_CXX_COMPILER")
    words = emulator.split(";") if emulator else []
    return build_client(BUILD / "c_api_client", compiler, flags, library, words)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client") / "models"
    write_models(folder)
    return folder


def exact_lines(output):
    return [line.rstrip() for line in output.splitlines() if not line.startswith("~")]


def rounded_numbers(output):
    lines = [line for line in output.splitlines() if line.startswith("~")]
    return [float(number) for number in re.findall(r"-?\d[\d.e-]*", " ".join(lines))]


def traces_in(folder):
    """Return the events of each trace file, but for those of onnxruntime's own executor."""
    traces = []
    for path in sorted(folder.glob("*.json")):
        events = json.loads(path.read_text())
        assert all({"pid", "tid", "ts", "dur", "ph"} <= set(event) for event in events)
        named = [
            (
                event["cat"],
                event["args"].get("op_name", event["name"]),
                event["name"].endswith("_kernel_time"),
            )
            for event in events
            if not event["name"].startswith("SequentialExecutor")
        ]
        traces.append((re.sub(r"\d+", "N", path.name), named))
    return traces


@pytest.mark.parametrize("part", PARTS)
def test_the_client_sees_the_same(part, plain_client, our_client, models, real_folder, tmp_path):
    real = plain_client.run(part, models, tmp_path / "real", real_folder)
    ours = our_client.run(part, models, tmp_path / "ours", OUR_FOLDER)
    assert ours.stderr.startswith("onnxlight")
    assert "onnxlight" not in real.stderr.splitlines()[0]
    assert exact_lines(ours.stdout) == exact_lines(real.stdout), ours.stderr + real.stderr
    assert PARTS[part] in ours.stdout
    assert rounded_numbers(ours.stdout) == pytest.approx(rounded_numbers(real.stdout), abs=1e-4)
    assert traces_in(tmp_path / "ours") == traces_in(tmp_path / "real")
    assert bool(traces_in(tmp_path / "ours")) == (part == "options")
