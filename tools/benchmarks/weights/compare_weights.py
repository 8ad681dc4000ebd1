"""Measure the weight manager against Python safetensors, and its upload against a GPU's limits."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
from safetensors.numpy import save_file

from bench import Bench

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


def upload(bench: Bench) -> None:
    """Measure the upload of as many weights with `gpu_test`, where there is a GPU."""
    work, program = "upload them to a GPU", bench.build / "bin/gpu_test"
    if not program.exists():
        bench.table.row([work, "skipped: built without CUDA or the tests", "", "", "0.8×"], None)
        return
    done = subprocess.run([program, "--benchmark"], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        bench.table.row([work, f"skipped: {done.stderr.strip()}", "", "", "0.8×"], None)
        return
    times = json.loads(done.stdout)
    limits = (times["read_ms"], "the file read"), (times["copy_ms"], "a pinned `cudaMemcpy`")
    limit, name = max(limits)
    bench.table.faster(work, times["upload_ms"], name, limit, 0.8)


def safetensors(bench: Bench) -> None:
    """Measure 1 GiB of external weights."""
    table, build, folder = bench.table, bench.build, bench.folder / "safetensors"
    if not (folder / "config.json").exists():
        make_workload(folder)

    def sample(*program: Path | str, work: str) -> list[str]:
        return [str(word) for word in (*program, work, folder, 1)]

    peer = Path(__file__).with_name("sample_safe_open.py")
    commands = {
        "ours": sample(build / "bin/sample_weights", work="register"),
        "peer": sample(sys.executable, peer, work="shapes"),
    }
    host = bench.run(commands)
    work = f"load, validate and register 1 GiB in {COUNT} tensors"
    table.faster(work, host["ours"].ms, "`safe_open` lists their shapes", host["peer"].ms, 1)
    table.under("the same, peak resident", host["ours"].mib * 2**20 / 1e6, "MB", 20)
    upload(bench)
