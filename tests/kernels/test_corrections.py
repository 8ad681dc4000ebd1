"""Results that ONNX corrected within an old version of an operator. The newest onnx judges."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto

from samples import check_newest, compute, floats, gives, ints, pixels, sample
from sessions import node_model, run_ort

CLOSE = {"rtol": 1e-4, "atol": 1e-5}
RELATIVE = {"rtol": 1e-5, "atol": 0}


@pytest.mark.parametrize("queries", [1, 3, 40])
def test_causal_attention_ends_at_the_last_filled_key(queries):
    q, k, v = (sample((3, 2, length, 4), seed=i) for i, length in enumerate([queries, 50, 50]))
    inputs = [q, k, v, None, None, None, ints(0, 2, 45)]
    for oracle in ({}, {"oracle": run_ort}):
        check_newest("Attention", inputs, opset=24, is_causal=1, **oracle, **CLOSE)


@pytest.mark.parametrize("opset", [23, 24])
def test_a_hidden_query_gives_zeros_whatever_it_holds(opset):
    q, k, v = (sample((1, 1, 3, 4), seed=seed) for seed in range(3))
    q[:, :, 1] = np.nan
    mask = np.repeat([[True], [False], [True]], 3, axis=1)
    check_newest("Attention", [q, k, v, mask], opset=opset, **CLOSE)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("coordinates", ["align_corners", "pytorch_half_pixel"])
@pytest.mark.parametrize("scales", [(0.5, 0.45), (0.3, 1.37), (0.73, 1.05)])
def test_resize_by_scales_that_give_no_whole_length(mode, coordinates, scales):
    inputs = [pixels((1, 2, 5, 7)), None, floats(1, 1, *scales)]
    options = {"mode": mode, "coordinate_transformation_mode": coordinates}
    check_newest("Resize", inputs, opset=19, rtol=1e-4, atol=1e-3, **options)


@pytest.mark.parametrize("shape", [(2, 3, 5, 7), (2, 3, 4, 6)])
@pytest.mark.parametrize("ceil_mode", [0, 1])
def test_max_unpool_puts_each_maximum_back(shape, ceil_mode):
    x, window = pixels(shape), {"kernel_shape": [2, 2], "strides": [2, 2]}
    pooled = run_ort(*node_model("MaxPool", [x], 2, 12, ceil_mode=ceil_mode, **window))
    expected = np.where(np.isin(x, pooled[0]), x, 0)
    check_newest("MaxUnpool", [*pooled, ints(*shape)], gives(expected), opset=11, **window)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("length", [2, 16, 37, 100])
def test_logarithms_of_sums_near_one(dtype, length):
    x = (np.linspace(-80, -18, 5)[:, None] - pixels((5, length)) / 100).astype(dtype)
    x[range(5), [0, -1, 1, length // 2, -2]] = 0
    rest = np.log1p(np.where(x < 0, np.exp(x.astype(np.float64)), 0).sum(1, keepdims=True))
    check_newest("LogSoftmax", [x], gives((x - rest).astype(dtype)), opset=13, **RELATIVE)
    check_newest("ReduceLogSumExp", [x, ints(1)], gives(rest.astype(dtype)), opset=18, **RELATIVE)
    loss = {"opset": 13, "reduction": "none"}
    check_newest("SoftmaxCrossEntropyLoss", [x, x.argmax(1)], **loss, **RELATIVE)


@pytest.mark.parametrize("length", [3, 16, 37])
def test_log_softmax_with_several_peaks_and_special_values(length):
    x = sample((6, length))
    x[0], x[1, :2], x[2, 1], x[3, -1], x[4], x[5, 1] = 0, 9, -np.inf, np.nan, -np.inf, np.inf
    check_newest("LogSoftmax", [x], opset=13)


@pytest.mark.parametrize(
    ("dtype", "size"),
    [(np.float32, 3e38), (np.float32, 1e-30), (np.float64, 1.7e308), (np.float64, 1e-200)],
)
def test_norms_and_means_whose_sums_leave_the_range(dtype, size):
    x = (pixels((2, 3, 16), np.float64) / 400 * size).astype(dtype)
    for axis in (1, 2):
        check_newest("ReduceL2", [x, ints(axis)], opset=18, **RELATIVE)
        check_newest("ReduceMean", [x * 4, ints(axis)], opset=18, **RELATIVE)
        for p in (1, 2):
            check_newest("LpNormalization", [x * 4], opset=22, axis=axis, p=p, **RELATIVE)
    for p in (2, 30):
        check_newest("GlobalLpPool", [x], opset=22, p=p, **RELATIVE)


@pytest.mark.parametrize("op", ["Elu", "Selu", "Celu", "Softplus", "Mish"])
def test_activations_keep_small_results(op):
    check_newest(op, [floats(-1e-8, -1e-4, 1e-8, -20, -80, 100)], opset=22, **RELATIVE)


def test_a_negative_zero_is_quantized_as_it_is_without_a_zero_point():
    inputs = [floats(-0.0, 0.0), np.float32(2)]
    y = compute("QuantizeLinear", inputs, 23, output_dtype=TensorProto.FLOAT4E2M1)
    assert y.dtype == ml_dtypes.float4_e2m1fn
    assert np.signbit(y.astype(np.float32)).tolist() == [True, False]
