"""Asks CMake which headers an install has, so that no second list of them is kept."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
UNNEEDED_PARTS = ["BENCHMARKS", "COMMAND", "C_API", "PLUGIN", "TESTS"]


def configure(build: Path) -> Path:
    """Configure the libraries in a folder, where nothing is then built."""
    options = [f"-DONNXLIGHT_BUILD_{part}=OFF" for part in UNNEEDED_PARTS]
    command = ["cmake", "-S", str(ROOT), "-B", str(build), "--log-level=WARNING", *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return build


def install_headers(build: Path, prefix: Path) -> Path:
    """Run those install rules of a configured build that copy headers. Return their folder."""
    script = (build / "cmake_install.cmake").read_text()
    start = re.escape('file(INSTALL DESTINATION "${CMAKE_INSTALL_PREFIX}/include')
    rules = prefix / "headers.cmake"
    rules.write_text("\n".join(re.findall(rf"{start}.*?\)$", script, re.M | re.S)))
    command = ["cmake", f"-DCMAKE_INSTALL_PREFIX={prefix}", "-P", str(rules)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return prefix / "include"
