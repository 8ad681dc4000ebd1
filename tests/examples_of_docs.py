"""Compiles and runs the examples that a page holds."""

import re
import shutil

from harness import BUILD, RESNET, ROOT, RUNTIME, compile_program, libraries_of, run

# The examples that hold the released API.
RELEASED = sorted(ROOT.glob("tests/released/*/examples.md"))
UPPER_PARTS = r"<onnxlight/(ops|core|kernels|ir|analysis|weights|passes|cpu|ort|workbench)/"


def released_blocks(language, page=r"\S+"):
    """Return the fenced blocks that the releases had in the pages that fit a pattern."""
    text = "".join(path.read_text() for path in RELEASED)
    sections = "".join(re.findall(rf"^## {page}\n(.*?)(?=^## |\Z)", text, re.M | re.S))
    return re.findall(rf"^```{language}\n(.*?)^```$", sections, re.M | re.S)


def run_example(code, folder):
    (folder / "main.cc").write_text(code)
    shutil.copy(RESNET, folder)
    flags = [f"-I{BUILD}/include", f"-I{BUILD}/include/onnxlight/stand_ins"]
    libraries = [BUILD / "schemas/libonnxlight_onnx.a", RUNTIME]
    if parts := set(re.findall(UPPER_PARTS, code)):
        flags.append("-std=c++20")
        libraries = libraries_of(*sorted(parts))
    run(
        compile_program([folder / "main.cc"], folder / "main", *flags, libraries=libraries),
        cwd=folder,
    )


def run_commands(script, folder):
    shutil.copy(RESNET, folder)
    shutil.copy(RESNET.parent / "test_data_set_0/input_0.pb", folder / "image.pb")
    assert "onnxlight" in script
    run("bash", "-ec", f'PATH="{BUILD}/bin:$PATH"\n{script}', cwd=folder)
