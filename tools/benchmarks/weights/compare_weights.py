"""Measure the weight manager against Python safetensors, and its upload against a GPU's limits."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from safetensors.numpy import save_file

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from sampling import Table, compare  # noqa: E402

COUNT = 300
SHAPE = (874, 1024)  # As floats, 300 of these make 1 GiB.


def make_workload(folder: Path) -> None:
    """Write the weights with Python safetensors, with a model that takes them and a config."""
    folder.mkdir(parents=True, exist_ok=True)
    names = [f"model.layers.{index // 10}.block.{index % 10}.weight" for index in range(COUNT)]
    values = np.random.default_rng(0).random(SHAPE, np.float32)
    save_file(dict.fromkeys(names, values), folder / "weights.safetensors")
    helper = onnx.helper
    *inputs, output = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, SHAPE)
        for name in [*names, "sum"]
    )
    graph = helper.make_graph([helper.make_node("Sum", names, ["sum"])], "sum", inputs, [output])
    onnx.save(helper.make_model(graph), folder / "model.onnx")
    files = [{"file": "weights.safetensors", "kind": "all", "tensors": names}]
    (folder / "config.json").write_text(json.dumps({"external_weight_files": files}, indent=2))


def why_no_gpu(program: Path) -> str:
    """Return nothing if the upload can be measured."""
    if not program.exists():
        return "built without CUDA"
    probe = subprocess.run([program, "probe", "", "1", ""], capture_output=True, check=False)
    return f"no GPU ({probe.stderr.decode().strip()})" if probe.returncode else ""


def measure(table: Table, build: Path, workloads: Path, rounds: int, scratch: Path) -> None:
    """Add the rows of external weights to a table."""
    folder = workloads / "safetensors"
    if not (folder / "config.json").exists():
        make_workload(folder)

    def sample(*program: Path | str, work: str) -> list[str]:
        return [str(word) for word in (*program, work, folder, 1)]

    peer = Path(__file__).with_name("sample_safe_open.py")
    commands = {
        "ours": sample(build / "bin/sample_weights", work="register"),
        "peer": sample(sys.executable, peer, work="shapes"),
    }
    host = compare(commands, rounds, scratch)
    work = f"load, validate and register 1 GiB in {COUNT} tensors"
    table.faster(work, host["ours"].ms, "`safe_open` lists their shapes", host["peer"].ms, 1)
    table.under("the same, peak resident", host["ours"].mib * 2**20 / 1e6, "MB", 20)

    program = build / "bin/sample_upload"
    if cause := why_no_gpu(program):
        table.row(["upload them to a GPU", f"skipped: {cause}", "", "", "0.8×"], None)
        return
    commands = {work: sample(program, work=work) for work in ("upload", "read", "copy")}
    gpu = compare(commands, rounds, scratch)
    limit, name = max((gpu["read"].ms, "the file read"), (gpu["copy"].ms, "a pinned `cudaMemcpy`"))
    table.faster("upload them to a GPU", gpu["upload"].ms, name, limit, 0.8)


def main() -> None:
    """Print the table, and fail if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build with the target onnxlight_benchmarks")
    parser.add_argument("workloads", type=Path, help="where 1 GiB of weights is made and kept")
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()
    table = Table()
    with tempfile.TemporaryDirectory() as scratch:
        measure(table, args.build, args.workloads, args.rounds, Path(scratch))
    sys.exit(1 if table.missed else 0)


if __name__ == "__main__":
    main()
