"""Our reader and writer against Python safetensors."""

import json
import random
import struct
import subprocess

import ml_dtypes
import numpy as np
import pytest
import safetensors
from safetensors.numpy import save, save_file

from harness import BUILD, download, onnxlight, run

COPY = BUILD / "bin/copy_safetensors"
# What ONNX calls each NumPy type that both have.
ONNX_NAMES = {
    np.float32: "float",
    np.float64: "double",
    ml_dtypes.float8_e4m3fn: "float8e4m3fn",
    ml_dtypes.float8_e4m3fnuz: "float8e4m3fnuz",
    ml_dtypes.float8_e5m2: "float8e5m2",
    ml_dtypes.float8_e5m2fnuz: "float8e5m2fnuz",
    ml_dtypes.float8_e8m0fnu: "float8e8m0",
    ml_dtypes.bfloat16: "bfloat16",
} | {
    np.dtype(name): name
    for name in ["bool", "float16", "complex64"]
    + [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
}


def contents(path):
    return dict(safetensors.deserialize(path.read_bytes()))


def pack(header, data):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def info(path):
    return json.loads(onnxlight("info", path, "--json"))


def test_every_type_and_shape(tmp_path):
    rng = np.random.default_rng(0)
    arrays = {
        f"{name}{list(shape)}".replace(" ", ""): np.array(rng.integers(1, 9, shape)).astype(dtype)
        for dtype, name in ONNX_NAMES.items()
        for shape in [(), (3,), (2, 0), (1, 2, 1, 1, 1, 1, 3)]
    }
    metadata = {"format": "np", 'é "\n': "\U0001f600\\"}
    theirs, ours = tmp_path / "theirs.safetensors", tmp_path / "ours.safetensors"
    save_file(arrays, theirs, metadata)
    assert {item["name"]: item["type"] for item in info(theirs)["tensors"]} == {
        name: name for name in arrays
    }
    run(COPY, theirs, ours)
    assert contents(ours) == contents(theirs)
    assert safetensors.safe_open(ours, "numpy").metadata() == metadata


@pytest.mark.parametrize(
    ("dtype", "name", "size"),
    [("F4", "float4e2m1", 6), ("F6_E2M3", "float6e2m3", 9), ("F6_E3M2", "float6e3m2", 9)],
)
def test_packed_types(dtype, name, size, tmp_path):
    path = tmp_path / "a.safetensors"
    entry = {"dtype": dtype, "shape": [4, 3], "data_offsets": [0, size]}
    path.write_bytes(pack({"a": entry}, bytes(range(size))))
    assert info(path)["tensors"][0]["type"] == f"{name}[4,3]"
    run(COPY, path, tmp_path / "b")
    assert contents(tmp_path / "b") == contents(path)


def test_the_same_verdict_on_damaged_headers(tmp_path):
    rng = random.Random(0)
    arrays = {"a": np.ones(2, "f4"), "b": np.ones((1, 4), "u1"), "c": np.ones((0, 2), "i2")}
    good = save(arrays, {"k": "v"})
    length = struct.unpack_from("<Q", good)[0]
    odd = [0, 1, 2, 4, 8, 12, -1, 2.0, "1", None, [], [4], [8, 12], "U8", "F4", "I32", 2**64]
    accepted = 0
    for _ in range(200):
        header, data = json.loads(good[8 : 8 + length]), good[8 + length :]
        entry = header[rng.choice(list(header))]
        key = rng.choice([*entry, "extra"])
        if isinstance(entry.get(key), list) and rng.random() < 0.7:
            entry[key][rng.randrange(len(entry[key]))] = rng.choice(odd)
        else:
            entry[key] = rng.choice(odd)
        (tmp_path / "in").write_bytes(pack(header, data[: rng.choice([None] * 9 + [-1])]))
        ours = subprocess.run([COPY, "in", "out"], cwd=tmp_path, capture_output=True, check=False)
        try:
            expected = contents(tmp_path / "in")
        except safetensors.SafetensorError:
            assert (ours.returncode, ours.stderr[:4]) == (1, b"in: "), header
        else:
            assert ours.returncode == 0, (header, ours.stderr)
            assert contents(tmp_path / "out") == expected
            accepted += 1
    assert 20 < accepted < 180


def test_shards_as_the_hub_library_makes_them(tmp_path):
    path = download("distilbert/distilgpt2", "model.safetensors")
    copy = tmp_path / "copy.safetensors"
    run(COPY, path, copy)
    theirs, ours = (safetensors.safe_open(file, "numpy") for file in (path, copy))
    names = theirs.keys()
    assert len(names) == 82 and ours.keys() == names and ours.metadata() == theirs.metadata()
    for name, item in zip(names, info(path)["tensors"], strict=True):
        expected = theirs.get_tensor(name)
        assert (item["name"], tuple(item["shape"])) == (name, expected.shape)
        assert np.array_equal(ours.get_tensor(name).view("u4"), expected.view("u4")), name
    copy.unlink()
