"""Paths and helpers for the Python tests."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import onnx
import pytest
from huggingface_hub import hf_hub_download

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("ONNXLIGHT_BUILD", ROOT / "build/release"))
COMMAND = Path(os.environ.get("ONNXLIGHT_COMMAND", BUILD / "bin/onnxlight"))
PLUGIN = BUILD / "bin/protoc-gen-onnxlight"
EXAMPLES = BUILD / "examples"
SITE_PACKAGES = Path(onnx.__file__).parent.parent
PACKAGE_DATA = SITE_PACKAGES / "onnx/backend/test/data"
PACKAGE_MODELS = sorted(PACKAGE_DATA.rglob("*.onnx"))
OWN_MODELS = sorted(ROOT.glob("tests/models/*/model.onnx"))
RESNET = ROOT / "tests/models/resnet/model.onnx"
INCLUDES = [
    f"-I{ROOT}/runtime",
    f"-I{ROOT}/runtime/onnxlight/bare",
    f"-I{BUILD}/include/onnxlight/third_party",
]
RUNTIME = BUILD / "runtime/libonnxlight_runtime.a"


def arm_launch():
    """Return the emulator's words and the command, if a row has wrapped an aarch64 one."""
    if "ONNXLIGHT_COMMAND" not in os.environ:
        return []
    with COMMAND.open("rb") as file:
        line = re.search(rb'^exec (\S*qemu-aarch64 .*) "\$@"$', file.read(4096), re.M)
    return shlex.split(line[1].decode()) if line else []


ARM_LAUNCH = arm_launch()
SESSION_SERVER = [BUILD / "bin/session_server"]
if ARM_LAUNCH:
    SESSION_SERVER = [*ARM_LAUNCH[:-1], Path(ARM_LAUNCH[-1]).with_name("session_server")]


def run(*command, status=0, **options):
    """Run a program, check its exit status, and return its output and then its errors."""
    done = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
        **options,
    )
    output = done.stdout + done.stderr
    assert done.returncode == status, output[-6000:]
    return output


def onnxlight(*arguments, **options):
    return run(COMMAND, *arguments, **options)


def protoc(*arguments, **options):
    return run("protoc", f"--plugin={PLUGIN}", *arguments, **options)


def libraries_of(*parts):
    """Return the link flags of upper parts, from the pkg-config files that an install would get."""
    modules = [f"onnxlight-{part}" for part in parts]
    flags = run("pkg-config", "--libs", *modules, env=os.environ | {"PKG_CONFIG_PATH": str(BUILD)})
    folders = [BUILD / "runtime", BUILD / "schemas", *BUILD.glob("runtime/onnxlight/*")]
    return [*(f"-L{folder}" for folder in folders), *flags.split()]


def compile_program(sources, program, *flags, libraries=(RUNTIME,), compiler="g++"):
    """Build with the flags of a strict user."""
    strict = ["-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
    run(compiler, *strict, *INCLUDES, *flags, *sources, *libraries, "-pthread", "-o", program)
    return program


def download(repository, name):
    """Return the path of a file of the Hugging Face hub, or skip the test."""
    try:
        return hf_hub_download(repository, name)
    except Exception as error:  # The client has many kinds, for many networks.
        pytest.skip(f"{repository} cannot be downloaded: {error}")


def code_blocks(page, language):
    """Return the fenced blocks of one language in a page of the docs."""
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)


def assert_no_protobuf(program):
    assert not re.search(r"google::protobuf|absl::", run("nm", "-C", program))
    assert not re.search("libproto|libabsl", run("ldd", program))
