"""The command among other processes, users and mounts."""

import os
import shutil
import subprocess
import threading

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from harness import COMMAND, RESNET, onnxlight, run


def version(number):
    """Return a model that adds nine weights which are all `number`, one of them inline."""
    values = {f"w{i}": [number] * 1023 + [i] for i in range(8)} | {"inline": number}
    weights = [numpy_helper.from_array(np.float32(v), name) for name, v in values.items()]
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in "xy")
    nodes = [helper.make_node("Sum", ["x", *values], ["y"])]
    graph = helper.make_graph(nodes, "sum", [x], [y], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])
    # These make the file slow to parse, so that saves fall inside loads.
    helper.set_model_props(model, {f"note{i}": "text" for i in range(20_000)})
    return model


RUN = "run --input x=x.npy --output-dir out"


@pytest.mark.parametrize(
    ("save", "loads"),
    [
        ("convert {} live/model.onnx --external-data d", [f"{RUN} live/model.onnx"]),
        (
            "convert {} live/model.onnx --external-data d --max-file-size 1",
            ["convert live/model.onnx copy.onnx", f"{RUN} copy.onnx"],
        ),
        (
            "externalize {} live --max-shard-size 1",
            [f"{RUN} live/model.onnx --weights live/config.json"],
        ),
    ],
    ids=["data file", "shards, copied", "safetensors"],
)
def test_a_load_during_saves_gives_one_version(tmp_path, save, loads):
    (tmp_path / "live").mkdir()
    np.save(tmp_path / "x.npy", np.zeros(1, np.float32))
    for number in 1, 2:
        onnx.save(version(number), tmp_path / f"{number}.onnx")
    saves = [[COMMAND, *save.format(f"{number}.onnx").split()] for number in (1, 2)]
    run(*saves[1], cwd=tmp_path)
    stop = threading.Event()
    statuses = set()

    def keep_saving():
        while not stop.is_set():
            for command in saves:
                done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
                statuses.add(done.returncode)

    saver = threading.Thread(target=keep_saving)
    saver.start()
    seen = []
    try:
        while len(seen) < 25 or len(set(seen)) < 2:
            for line in loads:
                onnxlight(*line.split(), cwd=tmp_path)
            sums = set(np.load(tmp_path / "out/y.npy")[:-1].tolist())
            assert sums in ({9}, {18})
            assert statuses <= {0}
            seen += sums
    finally:
        stop.set()
        saver.join()


@pytest.mark.parametrize("mode", ["r+b", "ab"])
def test_a_save_to_a_descriptor_replaces(tmp_path, mode):
    onnxlight("convert", RESNET, tmp_path / "right.onnx")
    target = tmp_path / "target.onnx"
    target.write_bytes(b"old" * 1_000_000)
    with target.open(mode) as file:
        onnxlight("convert", RESNET, f"/dev/fd/{file.fileno()}", pass_fds=[file.fileno()])
    assert target.read_bytes() == (tmp_path / "right.onnx").read_bytes()


@pytest.mark.parametrize(
    "line",
    [
        "convert model.onnx locked/m.onnx --external-data d",
        "convert model.onnx locked/m.ort",
        "convert model.onnx locked/m.textproto",
        "extract model.onnx locked/m.onnx",
        "externalize model.onnx locked",
        "draw model.onnx -o locked/m.dot",
        "run model.onnx --input x=x.npy --output-dir locked",
    ],
)
def test_a_read_only_folder_is_written_in_place(tmp_path, line):
    locked = tmp_path / "locked"
    locked.mkdir()
    shutil.copy(RESNET, tmp_path / "model.onnx")
    np.save(tmp_path / "x.npy", np.ones((1, 3, 32, 32), np.float32))
    onnxlight(*line.split(), cwd=tmp_path)
    right = {path: path.read_bytes() for path in locked.iterdir()}
    for path in right.keys() - {locked / "config.json"}:
        path.write_bytes(b"old")
    # Root ignores modes, unless it gives up the capabilities to.
    plain = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    locked.chmod(0o555)
    try:
        assert "--in-place" in run(*plain, COMMAND, *line.split(), cwd=tmp_path, status=1)
        run(*plain, COMMAND, *line.split(), "--in-place", cwd=tmp_path)
    finally:
        locked.chmod(0o755)
    assert {path: path.read_bytes() for path in locked.iterdir()} == right


def test_a_bind_mounted_model_is_saved_over_itself_in_place(tmp_path):
    private = ["unshare", "--mount", "--map-root-user"]
    if subprocess.run([*private, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("cannot make a mount namespace")
    shutil.copy(RESNET, tmp_path / "real.onnx")
    (tmp_path / "m.onnx").touch()
    script = 'mount --bind real.onnx m.onnx && "$@"'
    save = [*private, "sh", "-c", script, "-", COMMAND, "convert", "m.onnx", "m.onnx"]
    assert "--in-place" in run(*save, cwd=tmp_path, status=1)
    run(*save, "--in-place", "--align-inline", 4096, cwd=tmp_path)
    assert (tmp_path / "real.onnx").stat().st_size > RESNET.stat().st_size
    onnxlight("diff", RESNET, tmp_path / "real.onnx")


def compiled_model(folder, blob):
    """Write a model with an EPContext node whose file has `blob`, and one that is embedded."""
    (folder / "parts").mkdir(parents=True)
    (folder / "parts/graph.bin").write_bytes(blob)
    context = {"op_type": "EPContext", "domain": "com.microsoft", "source": "QNN"}
    nodes = [
        helper.make_node(
            inputs=["x"], outputs=["t"], embed_mode=0, ep_cache_context="parts/graph.bin", **context
        ),
        helper.make_node(inputs=["t"], outputs=["y"], ep_cache_context="m.onnx", **context),
    ]
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1]) for name in "xy")
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(helper.make_graph(nodes, "g", [x], [y]), opset_imports=opsets)
    onnx.save(model, folder / "m.onnx")
    return folder / "m.onnx"


def blob_of(path):
    attributes = {a.name: a for a in onnx.load(path).graph.node[0].attribute}
    return (path.parent / attributes["ep_cache_context"].s.decode()).read_bytes()


def test_convert_brings_the_files_of_ep_contexts_and_ruins_no_other(tmp_path):
    first, second = compiled_model(tmp_path / "1", b"one"), compiled_model(tmp_path / "2", b"two")
    out = tmp_path / "out"
    out.mkdir()
    onnxlight("convert", first, out / "a.onnx")
    onnxlight("convert", first, out / "same.onnx", "--via-ir")
    onnxlight("convert", second, out / "b.onnx")
    assert [blob_of(out / f"{name}.onnx") for name in ("a", "same", "b")] == [
        b"one",
        b"one",
        b"two",
    ]
    assert {path.name for path in out.glob("parts/*")} == {"b.onnx.graph.bin", "graph.bin"}
    assert {path.name for path in out.iterdir()} == {"a.onnx", "b.onnx", "parts", "same.onnx"}
    onnxlight("diff", first, out / "a.onnx")
