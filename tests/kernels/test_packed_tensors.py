"""Pack, Unpack and DequantizePacked, against the newest onnx."""

import re

import numpy as np
import pytest
from onnx import TensorProto

from samples import assert_rejected, assert_values, check_newest, compute, sample

EXACT = {"rtol": 0, "atol": 0}
PACKINGS = [{"bits": bits} for bits in range(1, 9)]
PACKINGS += [
    {"radix": radix, "group_size": size}
    for radix, size in [(3, 1), (3, 5), (5, 3), (3, 39), (2, 62), (255, 7), (256, 7), (100, 9)]
]
# The elements and the bytes of a block.
BLOCKS = {
    name: (int(elements), int(size))
    for name, elements, size in re.findall(
        r"(\w+) (\d+)/(\d+)",
        """q1_0 128/18  q2_0 64/18  q4_0 32/18  q4_1 32/20  q5_0 32/22  q5_1 32/24  q8_0 32/34
        q8_1 32/36  q2_k 256/84  q3_k 256/110  q4_k 256/144  q5_k 256/176  q6_k 256/210
        q8_k 256/292  iq1_s 256/50  iq1_m 256/56  iq2_xxs 256/66  iq2_xs 256/74  iq2_s 256/82
        iq3_xxs 256/98  iq3_s 256/110  iq4_nl 32/18  iq4_xs 256/136  tq1_0 256/54  tq2_0 256/66
        mxfp4 32/17  nvfp4 64/36""",
    )
}
# So many random blocks draw each entry of a codebook, or each value of a scale, about ten times.
BLOCK_COUNTS = {"iq1_s": 640, "iq2_s": 320, "iq2_xs": 160, "mxfp4": 2500, "nvfp4": 640}


@pytest.mark.parametrize("packing", PACKINGS, ids=str)
@pytest.mark.parametrize("words", [TensorProto.UINT8, TensorProto.UINT32])
def test_codes_are_packed_and_come_back(packing, words):
    radix = packing.get("radix") or 2 ** packing["bits"]
    for shape, axis in [((131,), -1), ((2, 70, 3), 1), ((5, 2), 0), ((2, 0), 1), ((0, 9), 1)]:
        codes = np.random.default_rng(0).integers(radix, size=shape).astype(np.uint8)
        options = {"axis": axis, **packing}
        check_newest("Pack", [codes], output_type=words, **options)
        packed = compute("Pack", [codes], output_type=words, **options)
        assert_values(compute("Unpack", [packed, np.int64(shape[axis])], **options), codes)


def test_unpack_ignores_padding():
    check_newest("Unpack", [np.uint8([255]), np.int64(2)], bits=3)
    check_newest("Unpack", [np.uint32([2**32 - 256 + 242]), np.int64(2)], radix=3, group_size=5)


@pytest.mark.parametrize("name", BLOCKS)
def test_random_blocks_decode_exactly(name):
    (elements, size), count = BLOCKS[name], BLOCK_COUNTS.get(name, 80)
    x = sample(count * size, np.uint8)
    check_newest("DequantizePacked", [x], format=f"gguf:{name}", shape=[count, elements], **EXACT)


@pytest.mark.parametrize("dtype", [TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE])
@pytest.mark.parametrize("shape", [[2, 1, 64], [0, 32], [3, 0]])
def test_output_types_and_shapes(dtype, shape):
    x = sample(np.prod(shape) // 32 * 18, np.uint8)
    options = {"format": "gguf:q4_0", "shape": shape, "output_dtype": dtype}
    check_newest("DequantizePacked", [x], **options, **EXACT)


BYTES = np.uint8([1, 2, 250])
BLOCK = {"format": "gguf:q4_0", "shape": [32]}


@pytest.mark.parametrize(
    ("message", "op", "inputs", "attrs"),
    [
        ("either bits, or both", "Pack", [BYTES], {}),
        ("either bits, or both", "Pack", [BYTES], {"bits": 8, "group_size": 1}),
        ("bits is 9", "Pack", [BYTES], {"bits": 9}),
        ("radix is 1", "Pack", [BYTES], {"radix": 1, "group_size": 2**62}),
        ("do not fit an int64", "Pack", [BYTES], {"radix": 2, "group_size": 63}),
        (r"code 250 is outside \[0, 7\]", "Pack", [BYTES], {"bits": 3}),
        ("output_type", "Pack", [BYTES], {"bits": 8, "output_type": TensorProto.INT8}),
        ("take 4 words", "Unpack", [BYTES, np.int64(9)], {"bits": 3}),
        ("negative", "Unpack", [BYTES, np.int64(-1)], {"bits": 3}),
        ("too large", "Unpack", [BYTES, np.int64(2**62)], {"bits": 8}),
        ("group 250 is outside", "Unpack", [BYTES, np.int64(15)], {"radix": 3, "group_size": 5}),
        (r"shape \[18\]", "DequantizePacked", [BYTES], BLOCK),
        ("no whole blocks", "DequantizePacked", [BYTES], BLOCK | {"shape": [2, 16]}),
        ('"Q4_0" is not supported', "DequantizePacked", [BYTES], BLOCK | {"format": "Q4_0"}),
        ("output_dtype", "DequantizePacked", [BYTES], BLOCK | {"output_dtype": TensorProto.INT32}),
    ],
)
def test_rejected(message, op, inputs, attrs):
    assert_rejected(message, op, inputs, 29, **attrs)
