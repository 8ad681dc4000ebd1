"""The models that only an exporter can make. The row `models` says where they are kept."""

import os
import shutil
from pathlib import Path

from harness import ROOT, run


def smollm2(scratch):
    """Return the folder of SmolLM2 in float, as onnxruntime-genai's builder writes it."""
    import prebuilt_cases  # It can only be imported in a row.

    return prebuilt_cases.smollm2("fp32", scratch)


def resnet50():
    """Return a folder with what the example's script writes, and scikit-learn's two photos."""
    from inference.make_models import exporter

    cache = Path(os.environ["ONNXLIGHT_CACHE"])
    folder = cache / "examples/resnet50"
    if not (folder / "labels.txt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        python = exporter(cache / "workloads/exporter")
        for photo in python.parents[1].glob("lib/*/site-packages/sklearn/datasets/images/*.jpg"):
            shutil.copy(photo, folder)
        run(python, ROOT / "tools/examples/classify/export_resnet.py", cwd=folder)
    return folder
