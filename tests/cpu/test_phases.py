"""The CPU backend takes PyTorch's exported atan2 of a spectrum for that function."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from harness import download, onnxlight
from sessions import run_ort, run_ours, run_reported

ATAN2 = """slope = Div(imaginary, real) angle = Atan(slope) up = Add(angle, pi)
    down = Sub(angle, pi)
    is_above = Greater(imaginary, zero) is_left = Less(real, zero)
    turned = Where(is_above, up, down) y = Where(is_left, turned, angle)"""
PARTS = "real = Gather<axis = -1>(spectrum, first) imaginary = Gather<axis = -1>(spectrum, second)"
SPECTRA = {
    "STFT": "s = STFT(x, length, , length) spectrum = Squeeze(s, axes)",
    "DFT": "spectrum = DFT<onesided = 1>(x)",
    "scaled": "s = DFT<onesided = 1>(x) t = Div(s, pi) spectrum = Transpose<perm = [0, 1, 2]>(t)",
}


def model_of(spectrum, dtype, **more):
    name = {np.float32: "float", np.float64: "double", np.float16: "float16"}[dtype]
    model = parser.parse_model(
        f"""<ir_version: 10, opset_import: ["": 17]> main ({name}[?,8,?] x) => ({name}[?,?] y)
        <int64 first = {{0}}, int64 second = {{1}}, int64 length = {{8}}, int64[1] axes = {{1}}>
        {{ {spectrum} {PARTS} {ATAN2} }}"""
    )
    constants = {"pi": dtype(np.pi), "zero": dtype(0)} | more
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in constants.items())
    return model


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16])
@pytest.mark.parametrize("source", SPECTRA)
def test_the_phase_is_that_of_numpy(source, dtype):
    """The first signal has a negative first and last bin, and the second is silent."""
    x = np.array([[-9, 1, -2, -1, -3, 2, -1, 0.5], [-0.0] * 8], dtype)
    (phase,), report = run_reported(model_of(SPECTRA[source], dtype), {"x": x[..., None]}, "cpu")
    expected = np.angle(np.fft.rfft(x.astype(np.float64)) + 0)
    assert expected[0, 0] == expected[0, -1] == np.pi
    assert phase.dtype == dtype
    np.testing.assert_allclose(phase, expected, rtol=0, atol=8 * np.finfo(dtype).eps)
    assert len(report.only("Atan2").fused_from) == 8
    assert any("atan2" in note for note in report.notes)


def test_a_constant_signal_has_the_same_phase():
    signal = np.full((1, 8, 1), -1, np.float32)
    model = model_of("spectrum = DFT<onesided = 1>(signal)", np.float32, signal=signal)
    assert run_ours(model, {"x": signal}, "cpu")[0][0, 0] == np.float32(np.pi)


def test_the_plain_kernels_and_other_operands_stay_literal():
    signal = np.full((1, 8, 1), -1, np.float32)
    (phase,) = run_ours(model_of(SPECTRA["DFT"], np.float32), {"x": signal}, "reference")
    assert phase[0, 0] == -np.float32(np.pi)

    model = model_of("spectrum = Neg(x)", np.float32)
    feeds = {"x": np.float32([[[1, 0]] * 8])}
    (phase,), report = run_reported(model, feeds, "cpu")
    np.testing.assert_array_equal(phase, run_ort(model, feeds)[0])
    assert not any("atan2" in note for note in report.notes)


@pytest.mark.matrix
def test_kokoro_is_as_loud_as_with_a_true_atan2(tmp_path):
    """Rounding errors in its source of harmonics make the samples themselves incomparable."""
    path = download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx")
    feeds = {
        "input_ids": np.array([[0, 50, 83, 54, 156, 57, 135, 16, 65, 156, 87, 158, 54, 46, 4, 0]]),
        "style": np.zeros((1, 256), np.float32),
        "speed": np.float32([1.2]),
    }
    arguments = ["--output-dir", tmp_path]
    for name, value in feeds.items():
        np.save(tmp_path / f"{name}.npy", value)
        arguments += ["--input", f"{name}={tmp_path}/{name}.npy"]
    onnxlight("run", path, *arguments)
    # The first and last bins are real, where onnxruntime's STFT leaves noise of either sign.
    model = onnx.load(path)
    floor = np.float32([-np.inf, *[0] * 9, -np.inf]).reshape(11, 1)
    model.graph.initializer.append(numpy_helper.from_array(floor, "floor"))
    name = "/decoder/decoder/generator/Greater_output_0"
    next(node for node in model.graph.node if name in node.output).input[1] = "floor"
    loudness = np.load(tmp_path / "waveform.npy").std() / run_ort(model, feeds)[0].std()
    assert loudness == pytest.approx(1, abs=0.05)
