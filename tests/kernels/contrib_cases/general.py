"""Fused products, text, and the operators that early converters wrote."""

from functools import partial
from itertools import product

import numpy as np

from contrib_cases.common import case, codes, ints, scalar
from nn_samples import real

CONV = [real(2, 4, 5, 5), real(6, 2, 3, 3), real(6)]
CONV_ACTIVATIONS = [
    {"activation": "Relu"},
    {"activation": "Tanh"},
    {"activation": "Sigmoid"},
    {"activation": "LeakyRelu", "activation_params": [0.2]},
    {"activation": "Clip", "activation_params": [-1.0, 2.0]},
    {"activation": "HardSigmoid", "activation_params": [0.1, 0.3]},
]
WINDOWS = [
    {"pads": [1, 0, 2, 1], "strides": [2, 1]},
    {"auto_pad": "SAME_LOWER", "strides": [2, 2]},
    {"dilations": [1, 2], "kernel_shape": [3, 3]},
]


def fused_products():
    for attrs in [{}, *CONV_ACTIVATIONS, *WINDOWS]:
        yield case("FusedConv", *CONV, group=2, **attrs)
    yield case("FusedConv", *CONV[:2], None, real(2, 6, 3, 3), group=2, activation="Tanh")
    yield case("FusedConv", real(1, 2, 7), real(3, 2, 2), activation="Relu")

    both = {"transA": 1, "transB": 1, "alpha": 0.5}
    make = partial(case, "FusedGemm", real(4, 3), real(5, 4), **both)
    for bias in (None, real(1), real(5), real(3, 1), real(3, 5)):
        yield make(bias, beta=2.0, activation="Sigmoid")
    for name in ("Relu", "Softplus", "Softsign", "Tanh"):
        yield make(activation=name)
    for name in ("Elu", "LeakyRelu", "ThresholdedRelu"):
        yield make(activation=name, activation_alpha=0.3)
    for name in ("HardSigmoid", "ParametricSoftplus", "ScaledTanh"):
        yield make(activation=name, activation_alpha=0.3, activation_beta=0.6)
    yield make(activation="Selu", activation_alpha=1.2, activation_gamma=0.7)

    for op in ("FusedMatMul", "TransposeMatMul"):
        yield case(op, real(2, 4, 3), real(5, 4), **both)
        yield case(op, real(4), real(2, 5, 4), **both)
        yield case(op, real(2, 1, 3, 4), real(4), transB=1)
        yield case(op, real(3, 0), real(0, 2))
    for first, second in product((0, 1), repeat=2):
        x = real(4, 4, 4, 4)
        yield case(
            "FusedMatMul",
            x,
            x[::-1],
            transBatchA=first,
            transBatchB=1 - first,
            transA=second,
            transB=1,
        )
    yield case(
        "FusedMatMul",
        real(3, 2, 6, 4, dtype=np.float64),
        real(4, 2, 6, 5, dtype=np.float64),
        transBatchA=1,
        transBatchB=1,
    )


TEXTS = np.array(["red fox,  runs", "", "a b;cd é€ 𝄞x\nyz", ";;"], object)


def text():
    make = partial(case, "Tokenizer", pad_value="#", mark=0, mincharnum=1)
    modes = [
        {"tokenexp": pattern} for pattern in ("[a-z]+", "r|ru|run", r"\w*", r"\b\w\w+\b", "(?s).")
    ]
    modes += [{"separators": patterns} for patterns in ([" "], [";", r"\s+", ","], ["x*"], ["^r"])]
    for mode in modes:
        yield make(TEXTS, **mode)
        yield make(TEXTS.reshape(2, 2), mark=1, mincharnum=2, **mode)
    for mode, mark in product([{"tokenexp": "."}, {"separators": [""]}], (0, 1)):
        yield make(TEXTS, mark=mark, **mode)
    for texts in (TEXTS[1:2], TEXTS[:0], TEXTS.reshape(2, 2)[:, :0], TEXTS.reshape(2, 2)[:0]):
        yield make(texts, mark=1, tokenexp="[a-z]+")

    yield case("MurmurHash3", TEXTS, seed=42)
    yield case("MurmurHash3", np.array(["a", "ab", "abc", "abcd"], object), positive=0, seed=-1)
    for dtype in (np.int32, np.uint32, np.int64, np.uint64, np.float32, np.float64):
        yield case("MurmurHash3", (codes(2, 3, dtype=np.int64) - 99).astype(dtype), tolerance=0)


def matrices():
    for dtype in (np.float32, np.float64):
        points = [real(3, 5, dtype=dtype), real(4, 5, dtype=dtype)]
        yield case("CDist", *points)
        yield case("CDist", *points, metric="euclidean")
        yield case("Inverse", real(2, 4, 4, dtype=dtype) + 3 * np.eye(4, dtype=dtype)[::-1])


def forerunners():
    x = real(2, 3, 4, 5)
    for axis in (0, 2, -1, -5):
        yield case("ExpandDims", x, scalar(axis, np.int32))
    for dtype in (np.int32, np.int64):
        yield case("GatherND", x, np.array([[1, 2], [0, -1]], dtype))
    yield case("GridSample", x, real(2, 3, 2, 2))
    for mode, padding in [("nearest", "border"), ("bicubic", "reflection")]:
        yield case(
            "GridSample", x, real(2, 3, 2, 2), mode=mode, padding_mode=padding, align_corners=1
        )
    yield case("Trilu", x)
    yield case("Trilu", x, np.array(-1), upper=0)
    yield case("Pad", x[0, 0], np.array([1, 0, -1, 2]), np.float32([7]))
    for mode in ("constant", "edge", "reflect"):
        yield case("Pad", x[0, 0], np.array([[1, 2, 0, 2]]), mode=mode)
    for dtype in (np.int16, np.int64, np.float32):
        yield case("Range", scalar(2, dtype), scalar(6, dtype))
        yield case("Range", *np.array([[9], [-2], [-3]], dtype))
    yield case("Unique", np.float32([2, 1, 1, 3, 4, 3]), outputs=3)

    make = partial(case, "ConvTransposeWithDynamicPads", real(1, 4, 3, 3), real(4, 3, 3, 2))
    yield make(np.array([1, 0, 2, 1]), strides=[2, 2], output_padding=[1, 0], kernel_shape=[3, 2])
    yield make(np.array([0, 1, 0, 0]), real(6), group=2, dilations=[1, 2])
    for rule in ("SAME_UPPER", "VALID"):
        yield make(np.array([1, 0, 0, 1]), auto_pad=rule, strides=[2, 1])
    boxes = np.float32([[0.1, 0.2, 0.9, 0.7], [1, 1, 0, 0], [-0.3, 0.4, 0.6, 1.2]])
    for mode, size in product(("bilinear", "nearest"), [(3, 4), (1, 2)]):
        yield case(
            "CropAndResize",
            x,
            boxes,
            ints(1, 0, 1),
            ints(*size),
            mode=mode,
            extrapolation_value=9.0,
        )


def experimental():
    make = partial(case, domain="", version=8)
    x = real(2, 3, 4, 5)
    for op in ("Affine", "ParametricSoftplus", "ScaledTanh"):
        yield make(op, x * 30, alpha=0.3, beta=-1.7)
    yield make("Affine", x)
    yield make("Scale", x, scale=0.3)
    yield make("ImageScaler", x, bias=[1.0, 2.0, 3.0])
    yield make("ImageScaler", x, bias=[1.0, 2.0, 3.0], scale=0.3)
    yield make("Crop", x, border=[2, 1, 1, 0])
    yield make("Crop", x, border=[2, 1, 1, 0], scale=[2, 3])
    yield make("DynamicSlice", x, np.array([1, -2]), np.array([9, -1]))
    yield make("DynamicSlice", x, ints(1), ints(3), ints(3))
    yield make("MemcpyFromHost", x)
    yield make("MemcpyToHost", x)


def cases():
    for table in (fused_products, text, matrices, forerunners, experimental):
        yield from table()
