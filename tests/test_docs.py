"""The examples of the docs compile and run, and their links lead somewhere."""

import re
import shutil

import pytest

from harness import BUILD, RESNET, ROOT, RUNTIME, code_blocks, compile_program, libraries_of, run

PAGES = ["README.md", *(f"docs/{path.name}" for path in sorted(ROOT.glob("docs/*.md")))]
# These need a project of their own, and are run by the tests of packaging and of official ONNX.
BUILT_ELSEWHERE = {"docs/getting-started.md", "docs/official-onnx.md"}
EXAMPLES = [
    pytest.param(code, id=f"{page}-{index}")
    for page in PAGES
    if page not in BUILT_ELSEWHERE
    for index, code in enumerate(code_blocks(page, "cpp"))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_example(code, tmp_path):
    (tmp_path / "main.cc").write_text(code)
    shutil.copy(RESNET, tmp_path)
    flags = [f"-I{BUILD}/include", f"-I{BUILD}/include/onnxlight/stand_ins"]
    libraries = [BUILD / "schemas/libonnxlight_onnx.a", RUNTIME]
    if parts := set(
        re.findall(
            r"<onnxlight/(ops|core|kernels|ir|analysis|weights|passes|cpu|ort|workbench)/", code
        )
    ):
        flags.append("-std=c++20")
        libraries = libraries_of(*sorted(parts))
    program = compile_program(
        [tmp_path / "main.cc"], tmp_path / "main", *flags, libraries=libraries
    )
    run(program, cwd=tmp_path)


def test_the_commands_of_the_docs(tmp_path):
    shutil.copy(RESNET, tmp_path)
    script = "".join(code_blocks("docs/command.md", "sh"))
    assert "onnxlight" in script
    run("bash", "-ec", f'PATH="{BUILD}/bin:$PATH"\n{script}', cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for target in re.findall(r"\]\((?!http)([\w./-]+)[)#]", (ROOT / page).read_text()):
        assert ((ROOT / page).parent / target).exists(), target
    assert page == "README.md" or f"({page})" in (ROOT / "README.md").read_text()
