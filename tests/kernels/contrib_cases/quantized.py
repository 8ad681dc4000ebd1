from functools import partial
from itertools import product

import ml_dtypes
import numpy as np

from contrib_cases.common import case, codes, ints, scalar, scales, skipped, weight_codes
from nn_samples import real

SCALE, ZERO, SIGNED_ZERO = scalar(0.02), scalar(120, np.uint8), scalar(3, np.int8)
NBITS = [real(3, 64), codes(5, 4, 8), real(5, 4) / 16]
NBITS_ATTRS = {"K": 64, "N": 5, "bits": 4, "block_size": 16}
PICKS = np.array([[4, 0, -1], [2, 2, -5]])


def block_products():
    for width, (depth, size), has_zeros in product(
        (2, 4, 8), [(64, 32), (70, 16), (20, 128)], (False, True)
    ):
        blocks = -(-depth // size)
        weights = [codes(37, blocks, size * width // 8), real(37, blocks) / 2**width]
        zeros = codes(37, -(-blocks * width // 8)) if has_zeros else None
        yield case(
            "MatMulNBits",
            real(2, 3, depth),
            *weights,
            zeros,
            None,
            real(37),
            K=depth,
            N=37,
            bits=width,
            block_size=size,
        )
    make = partial(case, "MatMulNBits", **NBITS_ATTRS)
    yield make(*NBITS, real(5, 4, seed=1), weight_prepacked=0)
    yield make(*NBITS, None, codes(64, dtype=np.int32, below=4))
    yield make(real(64), NBITS[1], NBITS[2].ravel(), codes(10), accuracy_level=1)
    yield make(real(0, 64), *NBITS[1:])
    yield make(NBITS[0], codes(5, 0, 8), real(5, 0), None, None, real(5))
    # At this level onnxruntime rounds the tokens to bytes.
    yield make(*NBITS, accuracy_level=4, tolerance=2e-2)

    for kind, (depth, outputs) in product((0, 1), [(32, 4), (7, 5)]):
        weights = [codes(-(-depth * outputs // 2)), abs(real(-(-depth * outputs // 16)))]
        make = partial(case, "MatMulBnb4", K=depth, N=outputs, block_size=16, quant_type=kind)
        yield make(real(2, 3, depth), *weights)
        yield make(real(depth), *weights, transB=1, training_mode=1)


def block_gathers():
    make = partial(case, "GatherBlockQuantized", block_size=16, tolerance=0)
    for width, has_zeros in product((2, 4, 8), (False, True)):
        zeros = codes(5, -(-3 * width // 8)) if has_zeros else None
        yield make(codes(5, 6 * width), PICKS, real(5, 3), zeros, bits=width)
    yield make(codes(5, 8), np.array([5, -6, 1]), real(5, 1))
    yield make(codes(5, 8), np.array(2), real(5, 1))
    axes = [(0, 2), (0, 1), (1, 1), (-1, 0)]
    for dtype, has_zeros, (gathered, quantized) in product(
        (ml_dtypes.int4, ml_dtypes.uint4), (False, True), axes
    ):
        shape = [5, 19, 17]
        data = codes(*shape, dtype=dtype)
        shape[quantized] = -(-shape[quantized] // 16)
        zeros = [codes(*shape, dtype=dtype)] * has_zeros
        yield make(
            data,
            PICKS.astype(np.int32),
            real(*shape),
            *zeros,
            gather_axis=gathered,
            quantize_axis=quantized,
        )
    for name in (
        "float8_e4m3fn",
        "float8_e4m3fnuz",
        "float8_e5m2",
        "float8_e5m2fnuz",
        "float4_e2m1fn",
    ):
        data = real(5, 19).astype(getattr(ml_dtypes, name))
        yield make(data, PICKS, real(5, 2))
        yield make(data, PICKS, real(1, 1), block_size=0)


def byte_products():
    a, b = codes(2, 3, 9), weight_codes(9, 5)
    make = partial(case, "DynamicQuantizeMatMul")
    yield make(real(2, 3, 9), b, SCALE, SIGNED_ZERO, real(5))
    yield make(real(3, 9) * 0, b, scales(5))
    yield make(abs(real(9)), codes(9, 5), scales(5), codes(5))
    yield make(real(2, 3, 9), codes(2, 9, 5), scales(2, 1, 5), codes(2, 1, 5))
    yield make(real(3, 9), b, scales(1, 5), b[:1])

    make = partial(case, "MatMulIntegerToFloat")
    yield make(a, b, SCALE, SCALE, ZERO, SIGNED_ZERO, real(5))
    yield make(a, b, scales(1), scales(5), ZERO[None], b[0])
    yield make(a, b, scales(5), SCALE)
    yield make(a, b, scales(3, 1), scales(5))
    yield make(a.view(np.int8), b, SCALE, scales(2, 3, 1), SIGNED_ZERO)
    yield make(a, codes(2, 9, 5), SCALE, scales(2, 1, 5), ZERO, codes(2, 1, 5), real(5))
    yield case(
        "MatMulInteger16",
        codes(3, 4, dtype=np.int16, below=2**16),
        codes(4, 2, dtype=np.int16, below=2**16),
    )

    make = partial(case, "QGemm")
    for x, zero in [(a[0], ZERO), (a[0].view(np.int8), SIGNED_ZERO)]:
        operands = [x, SCALE, zero, b, scales(5), b[0]]
        for bias in (
            None,
            ints(70),
            codes(5, dtype=np.int32),
            codes(3, 1, dtype=np.int32),
            codes(3, 5, dtype=np.int32),
        ):
            yield make(*operands, bias, alpha=0.5)
        yield make(*operands, codes(5, dtype=np.int32), 9 * SCALE, zero)
    yield make(a[0].T, SCALE, ZERO, codes(5, 9), SCALE, ZERO, transA=1, transB=1)


def convolutions():
    windows = [
        {},
        {"pads": [1, 0, 0, 1], "strides": [2, 1]},
        {"auto_pad": "SAME_LOWER"},
        {"dilations": [1, 2], "kernel_shape": [2, 2]},
    ]
    for window, last in product(windows, (0, 1)):
        weights = [weight_codes(6, 2, 2, 2), scales(6), SIGNED_ZERO]
        inputs = [
            codes(2, 4, 5, 4),
            SCALE,
            ZERO,
            *weights,
            9 * SCALE,
            ZERO,
            codes(6, dtype=np.int32),
        ]
        yield case("QLinearConv", *inputs, group=2, channels_last=last, **window)
    for window, dtype in product(windows, (np.uint8, np.int8)):
        yield case(
            "NhwcMaxPool", codes(2, 5, 6, 3, dtype=dtype), **{"kernel_shape": [2, 3]} | window
        )
    yield case("NhwcMaxPool", codes(1, 5, 3), kernel_shape=[2], strides=[2], ceil_mode=1)


def recurrent_layers():
    make = partial(case, "DynamicQuantizeLSTM", hidden_size=3, outputs=3)
    for direction, per_column, draw in [
        ("forward", 0, weight_codes),
        ("reverse", 1, codes),
        ("bidirectional", 1, weight_codes),
        ("bidirectional", 0, codes),
    ]:
        count = 1 + (direction == "bidirectional")
        shape = (count, 12) if per_column else (count,)
        zeros = (
            np.full(shape, 0, np.int8) if draw is weight_codes else np.full(shape, 120, np.uint8)
        )
        layer = [real(5, 2, 4), draw(count, 4, 12), draw(count, 3, 12)]
        parameters = [scales(*shape) / 2, zeros, scales(*shape) / 3, zeros]
        states = [real(count, 2, 3), real(count, 2, 3, seed=1), real(count, 9)]
        yield make(*layer, *skipped(5), *parameters, direction=direction)
        yield make(*layer, real(count, 24), ints(4, 1), *states, *parameters, direction=direction)
    activations = {
        "activations": ["HardSigmoid", "Tanh", "Softsign"] * 2,
        "activation_alpha": [0.3] * 2,
        "activation_beta": [0.4] * 2,
    }
    yield make(
        *layer,
        *skipped(5),
        *parameters,
        direction=direction,
        clip=0.9,
        input_forget=1,
        **activations,
    )


def wrapped_operators():
    for dtype in (np.uint8, np.int8):
        first, second, third = (
            [
                codes(2, channels, 4, 5, dtype=dtype),
                scalar(0.02 + channels / 100),
                scalar(90, dtype),
            ]
            for channels in (3, 1, 2)
        )
        result = [scalar(0.043), scalar(70, dtype)]
        fraction = [scalar(1 / 256), scalar(np.iinfo(dtype).min, dtype)]
        for op in ("QLinearAdd", "QLinearMul"):
            yield case(op, *first, *second, *result)
            # Results that lie on ties, as those of the erf + 1 in a calibrated GELU do.
            scale = scalar(2 / 255)
            half = [
                scalar(1, dtype),
                scale / 2 if op == "QLinearAdd" else scalar(0.5),
                scalar(0, dtype),
            ]
            yield case(op, first[0], scale, first[2], *half, scale, scalar(1, dtype), tolerance=0)
            yield case(op, first[0][0, 0, 0, 0], *first[1:], *second, result[0] * 3, result[1])
        yield case("QLinearWhere", codes(4, 5) > 127, *first, *second, *result)
        yield case("QLinearConcat", *result, *first, *second, third[0], *result, axis=-3)
        yield case("QLinearSigmoid", *first, *fraction)
        yield case("QLinearSigmoid", *first[:2], None, scalar(0.01), None)
        yield case("QLinearLeakyRelu", *first, *result, alpha=0.3)
        yield case("QLinearLeakyRelu", *first[:2], None, result[0], None)
        for last in (0, 1):
            yield case("QLinearGlobalAveragePool", *first, *result, channels_last=last)
            make = partial(
                case, "QLinearAveragePool", *first, *result, kernel_shape=[2, 3], channels_last=last
            )
            yield make(strides=[2, 1], auto_pad="SAME_UPPER")
            for counts_pads in (0, 1):
                yield make(pads=[1, 1, 0, 1], count_include_pad=counts_pads)
                yield make(
                    strides=[3, 3], pads=[0, 1, 1, 1], ceil_mode=1, count_include_pad=counts_pads
                )
                yield make(strides=[2, 2], ceil_mode=1, count_include_pad=counts_pads)
        for opset, axis in [(13, {}), (13, {"axis": 1}), (11, {"axis": 2}), (11, {})]:
            yield case("QLinearSoftmax", *first, *fraction, opset=opset, **axis)
        yield case("QLinearSoftmax", *first, scalar(1 / 255), fraction[1], opset=13)
        yield case("QLinearSoftmax", *first, scalar(0.0071), scalar(9, dtype), opset=13)


def linear_quantization():
    x = real(2, 3, 4) * 3
    for dtype in (np.uint8, np.int8, np.uint16, np.int16):
        for parameters, attrs in [
            ([SCALE, scalar(3, dtype)], {}),
            ([scales(3), codes(3, dtype=dtype)], {}),
            ([scales(4), codes(4, dtype=dtype)], {"axis": -1}),
        ]:
            yield case("QuantizeLinear", x, *parameters, tolerance=0, **attrs)
            yield case("DequantizeLinear", codes(2, 3, 4, dtype=dtype), *parameters, **attrs)
    yield case("QuantizeLinear", x, SCALE, tolerance=0)
    for dtype in (np.int32, ml_dtypes.int4, ml_dtypes.uint4):
        yield case("DequantizeLinear", codes(2, 3, dtype=dtype), SCALE)


def cases():
    for table in (
        block_products,
        block_gathers,
        byte_products,
        convolutions,
        recurrent_layers,
        wrapped_operators,
        linear_quantization,
    ):
        yield from table()
