"""A layer includes only what docs/architecture.md allows it."""

import re

from harness import ROOT

MAY_USE = {
    "wire": set(),
    "io": {"wire"},
    "text": {"wire", "io"},
    "model": {"wire", "dlpack"},
    "bare": {"wire", "model"},
    "compat": {"wire", "io", "text", "onnx.h"},
}


def test_layers():
    runtime = ROOT / "runtime/onnxlight"
    assert {folder.name for folder in runtime.iterdir()} == set(MAY_USE)
    for layer, allowed in MAY_USE.items():
        for file in (runtime / layer).iterdir():
            for path in re.findall(r'^#include [<"](\S+[./]\S+)[>"]', file.read_text(), re.M):
                if file.name == "os.cc" and not path.startswith("onnxlight/"):
                    continue
                used = path.removeprefix("onnxlight/").split("/")[0]
                assert used in allowed | {layer}, f"{file} includes {path}"
