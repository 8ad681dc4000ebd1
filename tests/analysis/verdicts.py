"""What each judge says of many models: for each path, why it is refused, or nothing."""

import json
import subprocess
import tempfile
from pathlib import Path

import newest_onnx
from harness import COMMAND


def of_library(judge, paths):
    """`judge` is "onnx" or "onnxruntime"."""
    with tempfile.TemporaryDirectory() as folder:
        listing, output = Path(folder, "paths"), Path(folder, "answers")
        listing.write_text("".join(f"{path}\n" for path in paths))
        newest_onnx.run_script(Path(__file__).with_name("onnx_verdicts.py"), judge, listing, output)
        return dict(zip(paths, map(json.loads, output.read_text().splitlines()), strict=True))


def of_check(paths, *flags):
    """The lines that are not warnings."""
    errors = {str(path): "" for path in paths}
    passed = set()
    for start in range(0, len(paths), 2000):
        command = [COMMAND, "check", *flags, *paths[start : start + 2000]]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode in (0, 1), done.stderr[-2000:]
        passed |= {line.removesuffix(": ok") for line in done.stdout.splitlines()}
        for line in done.stderr.splitlines():
            path, text = line.removeprefix("onnxlight: ").split(": ", 1)
            if not text.startswith("warning: "):
                errors[path] += text + "\n"
    assert passed == {path for path, text in errors.items() if not text}
    return {path: errors[str(path)] for path in paths}
