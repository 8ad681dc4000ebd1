"""Write docs/reference/ from the installed headers, or list their names that lack a comment."""

import argparse
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from api_reference.declarations import Header, read_headers, without_comment
from api_reference.installed import ROOT, configure, install_headers
from api_reference.pages import make_pages

FOLDER = ROOT / "docs/reference"
# Patterns of what CMake or the generator writes, and of our copy of DLPack's types.
NOT_OURS = ["*stand_ins/*", "*third_party/*", "*.onnxlight.h", "*/dlpack_types.h"]


def public_headers(build: Path) -> list[Header]:
    """Return the headers that a configured build would install, as they are in this tree."""
    with tempfile.TemporaryDirectory() as prefix:
        include = install_headers(build, Path(prefix))
        names = sorted(path.relative_to(include).as_posix() for path in include.rglob("*.h"))
        names = [name for name in names if not any(fnmatch(name, other) for other in NOT_OURS)]
        runtime = ROOT / "runtime"
        return read_headers(names, [runtime, runtime / "onnxlight/bare", ROOT / "schemas", include])


def uncommented(headers: list[Header], folders: list[str]) -> list[str]:
    """Return a line for each public name without a comment, in some folders or else in all."""
    starts = tuple(f"onnxlight/{folder}" for folder in folders or [""])
    return [
        f"runtime/{header.name}:{line}: {name}"
        for header in headers
        if header.name.startswith(starts)
        for line, name in without_comment(header.declarations)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--uncommented",
        nargs="*",
        metavar="FOLDER",
        help="write nothing, and list the names in these folders of runtime/onnxlight, or in all",
    )
    parser.add_argument(
        "--build", type=Path, help="a configured build; without it, build/reference is configured"
    )
    parser.add_argument("--output", type=Path, default=FOLDER, help="the folder for the pages")
    arguments = parser.parse_args()
    for folder in arguments.uncommented or []:
        if not (ROOT / "runtime/onnxlight" / folder).exists():
            parser.error(f"runtime/onnxlight has no {folder}")

    headers = public_headers(arguments.build or configure(ROOT / "build/reference"))
    if arguments.uncommented is not None:
        lines = uncommented(headers, arguments.uncommented)
        sys.stdout.writelines(f"{line}\n" for line in lines)
        return 1 if lines else 0

    pages = make_pages(headers)
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name, text in pages.items():
        (arguments.output / name).write_text(text)
    return 0


if __name__ == "__main__":
    sys.exit(main())
