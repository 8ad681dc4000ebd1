"""Inputs as people have them: written out, in archives, in other types, and through pipes."""

import io
import random
import subprocess
import zipfile

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from command_models import write_model
from harness import COMMAND, onnxlight

ML_TYPES = [
    "bfloat16",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
    "float4_e2m1fn",
    "int4",
    "uint4",
    "int2",
    "uint2",
]


@pytest.fixture
def through(tmp_path):
    """Give an input of a declared type to Identity, and return what comes out, or the error."""

    def run(declared, given, status=0):
        model = write_model(tmp_path / "m.onnx", f"({declared} x) => (y) {{ y = Identity(x) }}")
        if isinstance(given, np.ndarray):
            np.save(tmp_path / "x.npy", given)
            given = "x.npy"
        words = ["run", model, "--input", f"x={given}", "-o", "y.npy"]
        text = onnxlight(*words, status=status, cwd=tmp_path)
        return text if status else np.load(tmp_path / "y.npy")

    return run


@pytest.fixture
def subtract(tmp_path):
    return write_model(tmp_path / "sub.onnx", "(float[n] a, float[n] b) => (y) { y = Sub(a, b) }")


@pytest.mark.parametrize(
    ("declared", "text", "expected"),
    [
        ("int64", "16000", np.int64(16000)),
        ("int64[1]", "-3", np.array([-3])),
        ("int32[b, s]", "1,2,3", np.array([[1, 2, 3]], "i4")),
        ("int64[b, 2]", "[1, 2, 3, 4]", np.array([[1, 2], [3, 4]])),
        ("float[2, 2]", "[[1,.5],[-inf,NaN]]", np.array([[1, 0.5], [-np.inf, np.nan]], "f4")),
        ("float[2, n, 3]", "0", np.zeros((2, 1, 3), "f4")),
        ("float[n]", "[]", np.zeros(0, "f4")),
        ("float[n]", "16777217", np.array([2**24], "f4")),
        ("bool[2]", "True,0", np.array([True, False])),
        ("uint64", "18446744073709551615", np.uint64(2**64 - 1)),
        ("int64", "9007199254740993", np.int64(2**53 + 1)),
        ("string[n]", "a, b=é", np.array(["a, b=é"])),
        ("string[n]", '["a", "b,c"]', np.array(["a", "b,c"])),
    ],
)
def test_values_that_are_written_out(through, declared, text, expected):
    np.testing.assert_array_equal(through(declared, text), expected, strict=True)


@pytest.mark.parametrize(
    ("declared", "text", "cause"),
    [
        ("int64", "1.5", "is 1.5, which does not fit int64"),
        ("int64", "9223372036854775808", "does not fit int64"),
        ("uint8[n]", "1,256", "element 1 is 256, which does not fit uint8"),
        ("float[n]", "1,two", '"two" is not a number'),
        ("float[a, b]", "[[1,2],[3]]", "not all of one length"),
        ("float[n]", "[1,2", "it is not a list"),
        ("float[n]", "[" * 99 + "]" * 99, "nest over 32 deep"),
        ("float[2]", "1,2,3", "expected float[2], got float[3]"),
        ("float[n]", "absent", "neither a file nor a number"),
        ("string[n]", "absent.npy", "absent.npy"),
    ],
)
def test_bad_values(through, declared, text, cause):
    assert cause in through(declared, text, status=1)


def test_a_file_wins_over_a_number_of_its_name(through, tmp_path):
    with (tmp_path / "7").open("wb") as file:
        np.save(file, np.int64(8))
    assert through("int64", "7") == 8


@pytest.mark.parametrize("code", ["i1", "i2", "i4", "u1", "u2", "u4", "u8"])
def test_integers_are_refused_only_if_they_do_not_fit(through, code):
    limits = np.iinfo(code)
    values = np.array([limits.min, min(limits.max, 2**63 - 1)])
    declared = f"{limits.dtype.name}[n]"
    np.testing.assert_array_equal(through(declared, values), values.astype(code), strict=True)
    for outside in [limits.min - 1, *([limits.max + 1] if code != "u8" else [])]:
        error = through(declared, np.array([0, outside]), status=1)
        assert f'input "x": element 1 is {outside}, which does not fit' in error


def test_numpys_default_types_serve_narrower_inputs(through):
    reals = np.array([0.1, -1e-3, 1e300, np.nan])
    with np.errstate(over="ignore"):
        for declared, code in [("float", "f4"), ("float16", "f2")]:
            got = through(f"{declared}[n]", reals)
            np.testing.assert_array_equal(got, reals.astype(code), strict=True)
    assert through("complex64[n]", np.array([1 + 2j])).tolist() == [1 + 2j]
    assert through("int64[n]", np.ones(2)).tolist() == [1, 1]
    assert through("float[n]", np.arange(2)).tolist() == [0, 1]
    assert through("bool[n]", np.arange(2)).tolist() == [False, True]
    for declared, bad in [("bool", 2), ("float", 2**24 + 1), ("int64", 2.0**63), ("int32", np.nan)]:
        assert "does not fit" in through(f"{declared}[n]", np.array([bad]), status=1)
    # Pixels for a float input mostly lack their scaling.
    assert "got uint8[2]" in through("float[n]", np.ones(2, "u1"), status=1)


@pytest.mark.parametrize("name", ML_TYPES)
def test_arrays_of_ml_dtypes(tmp_path, name):
    dtype = np.dtype(getattr(ml_dtypes, name))
    array = np.array([[1, -2, 0.5], [-1, 1, 1]] if name != "float8_e8m0fnu" else [[1, 2], [4, 1]])
    array = np.asfortranarray(array.astype(int if "int" in name else float).astype(dtype))
    port = helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(dtype), None)
    onnx.save(helper.make_model(helper.make_graph([], "g", [port], [port])), tmp_path / "m.onnx")
    np.save(tmp_path / "in.npy", array)
    words = ["run", "m.onnx", "--input", "x=in.npy", "--output-dir", ".", "-o", "out.npz"]
    onnxlight(*words, cwd=tmp_path)
    assert numpy_helper.to_array(onnx.load_tensor(tmp_path / "x.pb")).tobytes() == array.tobytes()
    assert np.load(tmp_path / "out.npz")["x"].tobytes() == array.tobytes()


def test_bare_bytes_need_a_declared_type(through):
    error = through("float[n]", np.ones(2, ml_dtypes.float8_e4m3fn), status=1)
    assert "x.npy: it holds bare bytes" in error
    assert through("float[n]", np.array([1.5], ml_dtypes.bfloat16)).tolist() == [1.5]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("zip64_limit", [zipfile.ZIP64_LIMIT, 1])
def test_archives(subtract, tmp_path, monkeypatch, save, zip64_limit):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", zip64_limit)
    file = tmp_path / "lr=1.npz"
    a, b = np.arange(30000.0), np.ones(30000, ">f4")

    def result(*inputs):
        words = [word for each in inputs for word in ("--input", each)]
        onnxlight("run", subtract, *words, "-o", tmp_path / "out.npz")
        assert zipfile.ZipFile(tmp_path / "out.npz").testzip() is None
        return np.load(tmp_path / "out.npz")["y"]

    save(file, b=b, a=a, y=a)
    assert (b"PK\6\6" in file.read_bytes()) == (zip64_limit == 1)
    np.testing.assert_array_equal(result(file), a - b)
    np.testing.assert_array_equal(result(f"a={file}", f"b={file}"), a - b)
    np.testing.assert_array_equal(result(file, "b=2"), a - 2)
    save(file, a, b)
    np.testing.assert_array_equal(result(file), a - b)
    save(file, other=a)
    np.testing.assert_array_equal(result(f"a={file}", "b=0"), a)
    error = onnxlight("run", subtract, "--input", file, status=1)
    assert 'lr=1.npz: the model has no input "other"; it takes "a", "b"' in error


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_archive_gives_an_error_or_the_right_values(subtract, tmp_path, save):
    file = tmp_path / "x.npz"
    save(file, a=np.arange(3.0), b=np.ones(3))
    whole = file.read_bytes()
    rng = random.Random(23)
    refused = 0
    for _ in range(40):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        file.write_bytes(damaged[: rng.choice([len(whole)] * 3 + [rng.randrange(len(whole))])])
        words = [COMMAND, "run", subtract, "--input", file]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        refused += done.returncode
        assert (done.returncode, done.stdout) in [(0, "y: float[3] -1 0 1\n"), (1, "")]
        assert not done.returncode or "x.npz: " in done.stderr or "missing input" in done.stderr
    assert refused > 15


def test_pipes(subtract, tmp_path):
    def piped(content, *words):
        done = subprocess.run([COMMAND, *words], input=content, capture_output=True, check=True)
        return done.stdout

    archive = io.BytesIO()
    np.savez_compressed(archive, a=[5.0], b=[2.0])
    array = piped(archive.getvalue(), "run", subtract, "--input", "-", "-o", "-")
    assert np.load(io.BytesIO(array)).tolist() == [3]
    words = ["--input", "a=-", "--input", "b=1", "--output", "y", "--output", "a", "-o", "-"]
    both = np.load(io.BytesIO(piped(array, "run", subtract, *words)))
    assert {name: both[name].tolist() for name in both} == {"a": [3], "y": [2]}
    assert piped(subtract.read_bytes(), "draw", "-", "-o", "-").startswith(b"digraph")
    assert "only one file" in onnxlight("run", "-", "--input", "a=-", status=2)
    for words in (["run", subtract, "--output-dir", "-"], ["externalize", subtract, "-"]):
        onnxlight(*words, status=2, cwd=tmp_path)
    assert not (tmp_path / "-").exists()


def test_what_one_file_cannot_hold_is_not_written(tmp_path):
    model = write_model(
        tmp_path / "m.onnx", "(x) => (s, y) { s = SequenceConstruct(x) y = Neg(x) }"
    )
    for name, cause in [("o.npz", '"s" is sequence'), ("o.npy", "cannot hold 2 outputs")]:
        assert cause in onnxlight("run", model, "--input", "x=1", "-o", tmp_path / name, status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["m.onnx"]


def test_a_word_that_is_no_verb():
    assert 'there is no verb "comapre"' in onnxlight("comapre", "a", status=2)
