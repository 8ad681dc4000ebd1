"""Record what a release promises, in tests/released/VERSION. Usage: record_release.py PREFIX.

PREFIX is an install of that release. The record has its examples, the paths of its headers, and
files in each format that it writes.
"""

import hashlib
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASES = ROOT / "tests/released"
MODEL = ROOT / "tests/models/gru_audio/model.onnx"
# Their C++ needs a project of its own, or is only an excerpt. The tests of packaging, of the
# official ONNX library and of the example programs build it.
NOT_STAND_ALONE = {"docs/examples.md", "docs/getting-started.md", "docs/official-onnx.md"}
# On these pages, each block of that language builds on those before it.
SCRIPTS = {
    "docs/command.md": ["sh"],
    "docs/editing.md": ["sh", "python"],
    "docs/weights.md": ["sh"],
}
STORING = [
    "convert {} split.onnx --external-data split.data --align 64 --max-file-size 5KB",
    "convert {} aligned.onnx --inline --align-inline 64",
    "convert {} model.ort",
    "externalize {} engine --max-shard-size 5KB",
]


def blocks_of(page: str) -> list[tuple[str, str]]:
    """Return the language and the code of each example that runs by itself."""
    found = re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)
    joined = SCRIPTS.get(page, [])
    alone = {"cpp", "python"} - set(joined)
    scripts = [(each, "".join(code for kind, code in found if kind == each)) for each in joined]
    return [(kind, code) for kind, code in found if kind in alone] + scripts


def new_examples(version: str) -> str:
    earlier = "".join(path.read_text() for path in RELEASES.glob("*/examples.md"))
    text = f"# The documented examples that are new in {version}\n\n"
    text += "They hold the released API, so this file is never edited.\n"
    pages = ["README.md", *(f"docs/{path.name}" for path in sorted(ROOT.glob("docs/*.md")))]
    for page in pages:
        fenced = [f"\n```{kind}\n{code}```\n" for kind, code in blocks_of(page)]
        new = [block for block in fenced if block not in earlier]
        if new and page not in NOT_STAND_ALONE:
            text += f"\n## {page}\n" + "".join(new)
    return text


def digest(folder: Path) -> str:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()


def main(prefix: Path) -> None:
    command = prefix / "bin/onnxlight"
    version = subprocess.check_output([command, "--version"], text=True).split()[1]
    folder = RELEASES / version
    examples = new_examples(version)
    folder.mkdir()
    (folder / "examples.md").write_text(examples)
    include = prefix / "include"
    # The others stand for headers of protobuf's that we lack, and only stop the compiler.
    usable = (path for path in include.rglob("*.h") if "has no stand-in" not in path.read_text())
    headers = sorted(path.relative_to(include).as_posix() for path in usable)
    (folder / "headers.txt").write_text("".join(f"{path}\n" for path in headers))
    (folder / "stored").mkdir()
    for words in STORING:
        arguments = [word.format(MODEL) for word in words.split()]
        subprocess.run([command, *arguments], cwd=folder / "stored", check=True)
    print(f'Add to DIGESTS in tests/released/test_released.py: "{version}": "{digest(folder)}"')


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
