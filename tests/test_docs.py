"""The examples of the docs compile and run, and their links lead somewhere."""

import re

import pytest

from examples_of_docs import UPPER_PARTS, run_commands, run_example
from harness import ROOT, code_blocks, libraries_of
from make_benchmark_chart import chart, headlines
from record_release import NOT_STAND_ALONE

PAGES = ["README.md", *(f"docs/{path.name}" for path in sorted(ROOT.glob("docs/*.md")))]
EXAMPLES = [
    pytest.param(code, id=f"{page}-{index}")
    for page in PAGES
    if page not in NOT_STAND_ALONE
    for index, code in enumerate(code_blocks(page, "cpp"))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_example(code, tmp_path):
    run_example(code, tmp_path)


@pytest.mark.parametrize("page", sorted(set(PAGES) - NOT_STAND_ALONE))
def test_a_page_names_the_targets_that_its_examples_link(page):
    text = (ROOT / page).read_text()
    needed = set(re.findall(UPPER_PARTS, "".join(code_blocks(page, "cpp"))))
    named = {
        part
        for part in re.findall(r"`onnxlight::(\w+)`", text)
        if re.match(UPPER_PARTS, f"<onnxlight/{part}/")
    }
    linked = libraries_of(*sorted(named)) if named else []
    assert {part for part in needed if f"-lonnxlight_{part}" not in linked} == set()


def test_the_commands_for_editing(tmp_path):
    run_commands("".join(code_blocks("docs/editing.md", "sh")), tmp_path)


def test_the_commands_of_the_docs(tmp_path):
    run_commands("".join(code_blocks("docs/command.md", "sh")), tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for target in re.findall(r"\]\((?!http)([\w./-]+)[)#]", (ROOT / page).read_text()):
        assert ((ROOT / page).parent / target).exists(), target
    assert page == "README.md" or f"({page})" in (ROOT / "README.md").read_text()


def test_the_chart_shows_the_figures_of_its_page():
    page = (ROOT / "docs/benchmarks.md").read_text()
    assert len(headlines(page)) == page.count("\n| [")
    measured = {round(float(ratio), 2) for ratio in re.findall(r"\| ([\d.]+)× as fast", page)}
    assert {ratio for _, _, ratio in headlines(page)} <= measured
    assert (ROOT / "docs/benchmarks.svg").read_text() == chart(page), "run make_benchmark_chart.py"
