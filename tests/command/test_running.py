"""The verbs run, test and bench."""

import json
import re
import shutil
import subprocess

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from harness import COMMAND, RESNET, ROOT, onnxlight, run

NUMPY_TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


def save_model(folder, text):
    model = parser.parse_model(f'<ir_version: 10, opset_import: ["" : 21]> main {text}')
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


@pytest.fixture
def identity(tmp_path):
    return save_model(tmp_path, "(x) => (y) { y = Identity(x) }")


def run_on(model, file, **options):
    return onnxlight("run", model, "--input", f"x={file}", "--output-dir", file.parent, **options)


@pytest.mark.parametrize("code", [*NUMPY_TYPES, "U9"])
def test_npy_files_in_every_layout(identity, tmp_path, code):
    values = np.arange(24).reshape(2, 3, 4).astype(code)
    swapped = values.astype(values.dtype.newbyteorder(">"))
    for array in (values, swapped, np.asfortranarray(values), values[:0], values[1, 2, 3, ...]):
        np.save(tmp_path / "x.npy", array)
        run_on(identity, tmp_path / "x.npy")
        got = np.load(tmp_path / "y.npy")
        assert got.shape == array.shape
        assert code == "U9" or got.dtype == values.dtype
        np.testing.assert_array_equal(got, array)


def test_text_and_types_that_numpy_lacks(identity, tmp_path):
    np.save(tmp_path / "x.npy", np.array(["é😀", "", "\x1b[0m"]))
    shown = onnxlight("run", identity, "--input", f"x={tmp_path}/x.npy")
    assert shown == 'y: string[3] "é😀" "" "\\x1b[0m"\n'
    for array in (np.array([1.5], ml_dtypes.bfloat16), np.array([b"\xff"], object)):
        tensor = numpy_helper.from_array(array)
        onnx.save_tensor(tensor, tmp_path / "x.pb")
        assert run_on(identity, tmp_path / "x.pb").endswith("y.pb\n")
        assert onnx.load_tensor(tmp_path / "y.pb") == tensor


def test_uint16_holds_the_bits_of_a_declared_bfloat16(tmp_path):
    model = save_model(tmp_path, "(bfloat16[2] x) => (y) { y = Cast<to = 1>(x) }")
    bits = np.array([1.5, -2], ml_dtypes.bfloat16).view(np.uint16)
    np.save(tmp_path / "x.npy", bits)
    onnx.save_tensor(numpy_helper.from_array(bits), tmp_path / "x.pb")
    for name in ("x.npy", "x.pb"):
        run_on(model, tmp_path / name)
        assert np.load(tmp_path / "y.npy").tolist() == [1.5, -2]


def test_bad_input_files(identity, tmp_path):
    file = tmp_path / "x.npy"
    np.save(file, np.arange(3.0))
    whole = file.read_bytes()
    for size in (0, 5, 11, 40, len(whole) - 1):
        file.write_bytes(whole[:size])
        assert "x.npy: it" in run_on(identity, file, status=1)
    file.write_bytes(whole.replace(b"(3,), }         ", b"(99999999999,), }"[:16]))
    assert "do not fit [99999999999]" in run_on(identity, file, status=1)
    np.save(file, np.array(["a"], object))
    assert "dtype=str" in run_on(identity, file, status=1)
    np.savez(tmp_path / "x.npz", a=np.arange(3), b=np.arange(3))
    assert "x.npz: it has 2 arrays" in run_on(identity, tmp_path / "x.npz", status=1)
    assert "absent.npy" in run_on(identity, tmp_path / "absent.npy", status=1)
    assert not (tmp_path / "y.npy").exists()


def test_wrong_inputs(tmp_path):
    model = save_model(tmp_path, "(float[n, 2] x) => (y) { y = Neg(x) }")
    np.save(tmp_path / "x.npy", np.zeros((3, 2), "u1"))
    assert "expected float[n,2], got uint8[3,2]" in run_on(model, tmp_path / "x.npy", status=1)
    assert 'missing input: "x"' in onnxlight("run", model, status=1)
    assert "NAME=FILE" in onnxlight("run", model, "--input", "x.npy", status=2)


def test_output_names_stay_in_their_folder(tmp_path):
    names = ["../up", "a/b", "A_b"]
    body = " ".join(f'"{name}" = Constant<value_int = {i}>()' for i, name in enumerate(names))
    model = save_model(tmp_path, f"() => ({json.dumps(names)[1:-1]}) {{ {body} }}")
    onnxlight("run", model, "--output-dir", tmp_path / "out")
    written = {path.name: int(np.load(path)) for path in tmp_path.rglob("*.npy")}
    assert written == {"_._up.npy": 0, "a_b.npy": 1, "A_b_2.npy": 2}


def test_a_sequence_of_maps_is_written_as_a_message(tmp_path):
    case = ROOT / "tests/models/sk_tabular_zipmap"
    inputs = []
    for index, port in enumerate(onnx.load(case / "model.onnx").graph.input):
        inputs += ["--input", f"{port.name}={case}/test_data_set_0/input_{index}.pb"]
    onnxlight("run", case / "model.onnx", *inputs, "--output-dir", tmp_path)
    (file,) = tmp_path.glob("*.pb")
    stored = (case / "test_data_set_0/output_1.pb").read_bytes()
    got, expected = (onnx.SequenceProto.FromString(data) for data in (file.read_bytes(), stored))
    assert len(got.map_values) == len(expected.map_values) > 0


def test_the_verb_test_notices_each_difference(tmp_path):
    case = tmp_path / "case"
    (case / "test_data_set_0").mkdir(parents=True)
    save_model(case, "(x) => (y) { y = Identity(x) }")
    values = np.array([1, np.nan, np.inf], np.float32)
    onnx.save_tensor(numpy_helper.from_array(values), case / "test_data_set_0/input_0.pb")
    assert "output_0.pb is missing" in onnxlight("test", case, status=1)

    def verdict(expected, status):
        onnx.save_tensor(numpy_helper.from_array(expected), case / "test_data_set_0/output_0.pb")
        return onnxlight("test", tmp_path, status=status)

    assert verdict(values * 1.0009, 0) == "1 passed, 0 failed\n"
    for wrong in (values * 1.002, values[:2], values.astype("f8"), np.nan_to_num(values), -values):
        assert verdict(wrong, 1).endswith("0 passed, 1 failed\n")
    (case / "data.json").write_bytes(b'\xef\xbb\xbf{"rtol": 0.01}\r\n')
    verdict(values * 1.002, 0)
    (case / "data.json").write_text('{"rtol": }')
    assert "data.json" in verdict(values, 1)
    shutil.rmtree(case)
    assert "no folder in it has a model.onnx" in onnxlight("test", tmp_path, status=1)


def test_bench(tmp_path):
    model = save_model(tmp_path, "(float[n, 2] x) => (y) { a = Neg(x) y = Softmax(a) }")
    figures = json.loads(onnxlight("bench", model, "--json", "--profile", "--runs", "3"))
    assert all(figures[key] > 0 for key in ("load_ms", "first_run_ms", "median_ms", "peak_rss_mb"))
    assert {row["operator"]: row["calls"] for row in figures["profile"]} == {"Neg": 1, "Softmax": 1}
    large = json.loads(onnxlight("bench", model, "--json", "--runs", "1", "--dim", "n=4000000"))
    assert large["peak_rss_mb"] > figures["peak_rss_mb"] + 30
    assert 'the inputs have "n"' in onnxlight("bench", model, "--dim", "m=2", status=1)
    limited = onnxlight("bench", model, "--dim", "n=4000000", "--max-memory", "1MB", status=1)
    assert "memory limit" in limited
    assert "median_ms" in onnxlight("bench", RESNET, "--runs", "1", "--threads", "2")


def test_inputs_that_are_no_value_files(identity, tmp_path):
    (tmp_path / "x.csv").write_text("1.5,2\n3,4\n")
    np.arange(1, 50, dtype="f4").tofile(tmp_path / "x.f32")
    for name in ("x.csv", "x.f32"):
        error = run_on(identity, tmp_path / name, status=1)
        assert f"{name}: it is neither a .npy file nor" in error
        assert "numpy.save" in error
    assert "but a text file" in run_on(identity, tmp_path / "x.csv", status=1)


def test_an_array_is_known_by_its_content(identity, tmp_path):
    np.save(tmp_path / "x.npy", np.arange(3))
    piped = f"cat x.npy | {COMMAND} run {identity} --input x=/dev/stdin"
    assert run("sh", "-c", piped, cwd=tmp_path) == "y: int64[3] 0 1 2\n"


def test_bfloat16_may_be_two_steps_off(tmp_path):
    (tmp_path / "test_data_set_0").mkdir()
    save_model(tmp_path, "(x) => (y) { y = Identity(x) }")
    for name, value, status in [
        ("input", 1, 1),
        ("output", 1 + 2 / 128, 0),
        ("output", 1 + 3 / 128, 1),
    ]:
        tensor = numpy_helper.from_array(np.array([value], ml_dtypes.bfloat16))
        onnx.save_tensor(tensor, tmp_path / f"test_data_set_0/{name}_0.pb")
        onnxlight("test", tmp_path, status=status)


def test_the_report_tells_how_nodes_run(tmp_path):
    weights = "<float[2, 2] w = {1, 2, 3, 4}, float[2] b = {1, 2}>"
    nodes = "p = MatMul(x, w) s = Add(p, b) y = Det(s)"
    model = save_model(tmp_path, f"(float[2, 2] x) => (y) {weights} {{ {nodes} }}")
    np.save(tmp_path / "x.npy", np.ones((2, 2), "f4"))
    lines = onnxlight("run", model, "--input", f"x={tmp_path}/x.npy", "--report").splitlines()
    assert lines[2] == 'fused  Dense "s": from MatMul Add'
    assert lines[3].startswith('plain  Det "y"')
    assert lines[-1].startswith("2 nodes, 1 fused, 1 plain; ")

    def handlings(*flags):
        figures = json.loads(onnxlight("bench", model, "--runs", "1", "--json", "--report", *flags))
        return [node["handling"] for node in figures["report"]["nodes"]]

    assert handlings() == ["fused", "plain"]
    assert handlings("--reference") == ["plain"] * 3


def test_bfloat16_rounds_the_factors_or_says_that_it_cannot(tmp_path):
    weights = "<float[1, 2] w = {257, 259}>"
    model = save_model(tmp_path, f"(float[1, 1] x) => (y) {weights} {{ y = MatMul(x, w) }}")
    np.save(tmp_path / "x.npy", np.ones((1, 1), "f4"))
    words = ["run", model, "--input", f"x={tmp_path}/x.npy", "--output-dir", tmp_path, "--report"]
    is_rounded = "to bfloat16" in onnxlight(*words, "--precision", "bf16")
    assert np.load(tmp_path / "y.npy").tolist() == [[256, 260] if is_rounded else [257, 259]]
    assert "float,bf16" in onnxlight(*words, "--precision", "half", status=2)


def test_warnings_of_the_session_go_to_standard_error(tmp_path):
    model = onnx.load(save_model(tmp_path, "(float[2] x) => (y) { y = Neg(x) }"))
    model.opset_import[0].version = 99
    onnx.save(model, tmp_path / "model.onnx")
    (tmp_path / "test_data_set_0").mkdir()
    for verb, status in ((["run"], 1), (["bench", "--runs", "1"], 0), (["test"], 1)):
        command = [COMMAND, *verb, tmp_path / "model.onnx"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == status
        assert re.search("^onnxlight: warning: .*model.onnx: .*99", done.stderr, re.M), done.stderr
