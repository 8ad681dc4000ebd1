"""Fourier transforms against numpy, and windows and mel filters against onnxruntime."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto

from sessions import SessionError, assert_same, node_model, run_ort, run_ours

EXACT = {"rtol": 1e-10, "atol": 1e-10}


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def as_complex(x):
    return x[..., 0] + 1j * x[..., 1] if x.shape[-1] == 2 else x[..., 0]


def as_parts(z):
    return np.stack([z.real, z.imag] if np.iscomplexobj(z) else [z], -1)


def ours(op, inputs, opset=20, **attrs):
    return run_ours(*node_model(op, inputs, opset=opset, **attrs))


def check(op, inputs, **attrs):
    model, feeds = node_model(op, inputs, opset=17, **attrs)
    assert_same(run_ours(model, feeds), run_ort(model, feeds), rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    "length", [*range(1, 20), 34, 64, 97, 400, 1001, 2 * 3 * 5 * 7 * 11 * 13, 100_003]
)
def test_every_kind_of_length(length):
    x = noise(1, length, 2)
    assert_same(ours("DFT", [x]), [as_parts(np.fft.fft(as_complex(x)))], **EXACT)


@pytest.mark.parametrize(
    ("transform", "parts", "attrs"),
    [
        (np.fft.fft, 1, {}),
        (np.fft.fft, 2, {}),
        (np.fft.ifft, 1, {"inverse": 1}),
        (np.fft.ifft, 2, {"inverse": 1}),
        (np.fft.rfft, 1, {"onesided": 1}),
        (np.fft.irfft, 2, {"inverse": 1, "onesided": 1}),
    ],
)
@pytest.mark.parametrize("length", [None, 1, 3, 4, 17])
@pytest.mark.parametrize("axis", [0, 1, -2])
def test_axes_and_lengths(transform, parts, attrs, length, axis):
    x = noise(3, 6, 5, parts)
    expected = [as_parts(transform(as_complex(x), length, axis % 4))]
    inputs = [x, length and np.array(length, np.int32)]
    assert_same(ours("DFT", [*inputs, np.array(axis)], **attrs), expected, **EXACT)
    assert_same(ours("DFT", inputs, 17, axis=axis, **attrs), expected, **EXACT)


def test_default_axis_by_version():
    x = noise(2, 3, 4, 2)
    assert_same(ours("DFT", [x], 17), [as_parts(np.fft.fft(as_complex(x), axis=1))], **EXACT)
    assert_same(ours("DFT", [x], 20), [as_parts(np.fft.fft(as_complex(x), axis=2))], **EXACT)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_narrow_types_are_rounded_once(dtype):
    x = noise(2, 12, 2).astype(dtype)
    expected = as_parts(np.fft.fft(as_complex(x.astype(float)))).astype(dtype)
    assert_same(ours("DFT", [x]), [expected], rtol=0, atol=0)


@pytest.mark.parametrize("inverse", [0, 1])
@pytest.mark.parametrize("length", [10, 400, 4096, 2 * 3 * 5 * 7 * 11 * 13, 10_007])
def test_error_in_float_is_a_few_roundings(inverse, length):
    x = noise(1, length, 2).astype(np.float32)
    exact = as_parts((np.fft.ifft if inverse else np.fft.fft)(as_complex(x.astype(float))))
    [got] = ours("DFT", [x], inverse=inverse)
    assert got.dtype == np.float32
    assert np.linalg.norm(got - exact) < 3 * np.finfo(np.float32).eps * np.linalg.norm(exact)


def test_empty_batches():
    assert ours("DFT", [noise(0, 4, 1), np.array(2**40)])[0].shape == (0, 2**40, 2)
    assert ours("STFT", [noise(0, 9, 1), np.array(2), noise(4)])[0].shape == (0, 3, 3, 2)


@pytest.mark.parametrize(("parts", "onesided"), [(1, 0), (1, 1), (2, 0)])
@pytest.mark.parametrize(("has_window", "has_length"), [(True, True), (True, False), (False, True)])
@pytest.mark.parametrize(("length", "step"), [(20, 5), (17, 30), (50, 1)])
def test_stft(parts, onesided, has_window, has_length, length, step):
    x = noise(2, 50, parts)
    window = noise(length) if has_window else None
    frames = np.lib.stride_tricks.sliding_window_view(as_complex(x), length, 1)[:, ::step]
    spectra = (np.fft.rfft if onesided else np.fft.fft)(frames * (window if has_window else 1))
    inputs = [x, np.array(step), window, np.array(length) if has_length else None]
    assert_same(ours("STFT", inputs, onesided=onesided), [as_parts(spectra)], **EXACT)


def test_stft_of_a_real_signal_without_its_last_axis():
    x = noise(2, 60)
    rest = [np.array(5), noise(34)]
    [got] = ours("STFT", [x, *rest])
    assert_same([got], ours("STFT", [x[..., None], *rest]))
    assert not got[:, :, [0, -1], 1].any()


@pytest.mark.parametrize("op", ["HannWindow", "HammingWindow", "BlackmanWindow"])
@pytest.mark.parametrize("periodic", [0, 1])
@pytest.mark.parametrize("size", [0, 1, 2, 9, 400])
def test_windows(op, periodic, size):
    for dtype in [TensorProto.FLOAT, TensorProto.DOUBLE]:
        check(op, [np.array(size)], periodic=periodic, output_datatype=dtype)


def mel_inputs(bands, length, rate, low, high):
    return [
        *map(np.array, (bands, length, rate)),
        np.array(low, np.float32),
        np.array(high, np.float32),
    ]


@pytest.mark.parametrize(
    "inputs", [(80, 400, 16000, 0, 8000), (40, 511, 44100, 20, 11025), (30, 16, 8000, 300, 3000)]
)
@pytest.mark.parametrize("dtype", [TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT32])
def test_mel_weight_matrix(inputs, dtype):
    check("MelWeightMatrix", mel_inputs(*inputs), output_datatype=dtype)


@pytest.mark.parametrize(
    ("op", "inputs", "message"),
    [
        ("DFT", [noise(1, 4, 3)], "length 1 or 2"),
        ("DFT", [noise(1, 4, 2), np.array(0)], "must be positive"),
        ("DFT", [noise(1, 4, 2), None, np.array(-1)], "last axis"),
        ("STFT", [noise(1, 9, 1), np.array(0), noise(4)], "frame_step"),
        ("STFT", [noise(1, 9, 1), np.array(1), noise(10)], "does not fit"),
        ("STFT", [noise(1, 9, 1), np.array(1), noise(4), np.array(5)], "the window"),
        ("HannWindow", [np.array(-1)], "negative"),
        ("MelWeightMatrix", mel_inputs(8, 16, 0, 0, 100), "must be positive"),
        ("MelWeightMatrix", mel_inputs(8, 16, 8000, 0, 1e9), "half the sample rate"),
        ("MelWeightMatrix", mel_inputs(8, 16, 8000, 0, np.inf), "half the sample rate"),
        ("MelWeightMatrix", mel_inputs(8, 16, 8000, np.nan, 100), "in order"),
    ],
)
def test_rejected(op, inputs, message):
    with pytest.raises(SessionError, match=message):
        ours(op, inputs)
