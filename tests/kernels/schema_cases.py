"""Arguments for a node of each mathematical and element-moving operator, in any of its versions.

A case has the shapes to try, and makes the arguments from a tensor of such a shape. Those without
a name are the first inputs. A named one is an input or an attribute, as the version's schema has
it, and is left out where the version has neither. A tuple is a sequence, or a variadic input.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from onnx import helper, numpy_helper

ANY = [(2, 3), (0, 3), ()]
ROWS = [(2, 3), (0, 3)]
IMAGES = [(2, 4, 2, 4), (0, 4, 2, 4)]


@dataclass
class Typed:
    """An attribute that picks the type of an output: `make` takes the dtype and the opset."""

    parameter: str
    make: Callable


def args(*inputs, **named):
    return inputs, named


def type_code(dtype, opset):
    code = helper.np_dtype_to_tensor_dtype(dtype)
    return helper.TensorProto.DataType.Name(code) if opset < 6 else code


def one(dtype, _):
    value = "1" if dtype.kind == "O" else 1 + 2j if dtype.kind == "c" else 1
    return numpy_helper.from_array(np.array([value], dtype))


def ones(x):
    """The only number that every type has."""
    return np.ones_like(x)


def other(x):
    return x % 3 + 1


def each(names, shapes, make):
    return dict.fromkeys(names.split(), (shapes, make))


def quantized_product(x):
    return args(x, 2, 1, np.ones((3, 2)), 1, 0, 2, 1)


CASES = {
    **each(
        """Abs Acosh Asinh Atan BitwiseNot Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid
        HardSwish Identity IsInf IsNaN LeakyRelu Log Mish Neg Not Reciprocal Relu Round Selu Shape
        Sigmoid Sign Sin Sinh Size Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu Transpose
        Expm1 Log1p DynamicQuantizeLinear Unique Optional OptionalGetElement OptionalHasElement""",
        ANY,
        args,
    ),
    **each("Acos Asin Atanh", ANY, lambda x: args(x / 4)),
    **each(
        """Add And BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less
        LessOrEqual Mul Or Pow PRelu Xor GeGLU SwiGLU""",
        ANY,
        lambda x: args(x, other(x)),
    ),
    "Sub": (ANY, lambda x: args(x + 3, other(x))),
    "Mod": (ANY, lambda x: args(x, other(x), fmod=1)),
    "BitShift": (ANY, lambda x: args(x, other(x), direction="LEFT")),
    **each("Max Mean Min Sum", ANY, lambda x: args((x, other(x), x))),
    "Clip": (ANY, lambda x: args(x * 2, min=3.0, max=5.0)),
    "Shrink": (ANY, lambda x: args(x, bias=1.0, lambd=1.5)),
    "Where": (ANY, lambda x: args(x, x, other(x))),
    "Cast": (ANY, lambda x: args(ones(x), to=Typed("T2", type_code))),
    "CastLike": (ANY, lambda x: args(ones(x), 1)),
    **each(
        """ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd
        ReduceSum ReduceSumSquare""",
        ANY,
        lambda x: args(x, axes=[1]) if x.ndim else args(x),
    ),
    **each("ArgMax ArgMin", ROWS, lambda x: args(x, axis=1)),
    **each("CumSum CumProd", ROWS, lambda x: args(x, 1)),
    "LogCumSumExp": (ROWS, lambda x: args(x, axis=1)),
    "TopK": (ROWS, lambda x: args(x, k=2, K=[2])),
    "MatMul": ([(2, 3), (0, 3), (2, 0), (3,)], lambda x: args(x, other(x).T)),
    "Gemm": ([(2, 3), (0, 3)], lambda x: args(x, other(x), 1, transB=1, broadcast=1)),
    "Einsum": (ROWS, lambda x: args((x, other(x)), equation="ij,kj")),
    "Det": ([(3, 2, 2), (0, 2, 2)], args),
    "GroupedMatMul": (ROWS, lambda x: args(x, np.arange(12).reshape(2, 3, 2), x % 2, np.eye(2))),
    "Pack": (ROWS, lambda x: args(x, bits=2, output_type=Typed("TStorage", type_code))),
    "Unpack": ([(2, 1), (0, 1)], lambda x: args(x, 4, bits=2)),
    "DequantizePacked": (
        [(34,)],
        lambda x: args(x, format="gguf:q8_0", shape=[32], output_dtype=Typed("T", type_code)),
    ),
    "QuantizeLinear": (ANY, lambda x: args(x % 2 * 2, 2, 0)),
    "DequantizeLinear": (ANY, lambda x: args(x, 2, 0, output_dtype=Typed("T3", type_code))),
    "MatMulInteger": (ROWS, lambda x: args(x, other(x).T, 1, 2)),
    "QLinearMatMul": (ROWS, quantized_product),
    "Constant": ([()], lambda x: args(value=Typed("T", one))),
    "ConstantOfShape": (ANY, lambda x: args(list(x.shape), value=Typed("T2", one))),
    "EyeLike": (ROWS, lambda x: args(x, k=1, dtype=Typed("T2", type_code))),
    "Range": ([()], lambda x: args(x, 9, 2)),
    "Reshape": (ANY, lambda x: args(x, shape=[1, -1])),
    "Flatten": (ANY, lambda x: args(x, axis=0)),
    "Squeeze": (ANY, lambda x: args(x[None], axes=[0])),
    "Unsqueeze": (ANY, lambda x: args(x, axes=[0])),
    "Expand": (ANY, lambda x: args(x, [2, 1, 3])),
    "Tile": (ROWS, lambda x: args(x, repeats=[1, 2], tiles=2, axis=1)),
    **each("DepthToSpace SpaceToDepth", IMAGES, lambda x: args(x, blocksize=2)),
    "ReverseSequence": ([(2, 3), (2, 0)], lambda x: args(x, [2, 1, 2][: x.shape[1]])),
    "Concat": (ROWS, lambda x: args((x, other(x)), axis=1)),
    "Split": (ROWS, lambda x: args(x, split=[1, 2], axis=1)),
    "Slice": (ROWS, lambda x: args(x, starts=[1], ends=[3], axes=[1])),
    "Trilu": (ROWS, lambda x: args(x, 1)),
    "Pad": (
        ROWS,
        lambda x: args(x, pads=[1, 0, 0, 2], paddings=[1, 0, 0, 2], value=1.0, constant_value=1),
    ),
    "CenterCropPad": (ROWS, lambda x: args(x, [3, 2])),
    "Gather": (ROWS, lambda x: args(x, [2, 0], axis=1)),
    "GatherElements": (ROWS, lambda x: args(x, x - 1, axis=1)),
    "GatherND": (ROWS, lambda x: args(x.T, [[2], [0]])),
    **each("Scatter ScatterElements", ROWS, lambda x: args(x, x[:, :1] - 1, x[:, 1:2], axis=1)),
    "ScatterND": (ROWS, lambda x: args(x.T, [[2]], other(x).T[:1])),
    "TensorScatter": (IMAGES, lambda x: args(x, other(x)[:, :, :1], [1] * len(x))),
    "Compress": (ROWS, lambda x: args(x, [1, 0, 1], axis=1)),
    "NonZero": (ROWS, lambda x: args(x - 1)),
    "OneHot": (ROWS, lambda x: args(x - 1, 3, [0, 1])),
    "SequenceEmpty": ([()], lambda x: args(dtype=Typed("S", type_code))),
    "SequenceConstruct": (ANY, lambda x: args((x, other(x)))),
    "SequenceLength": (ANY, lambda x: args((x, other(x)))),
    **each("SequenceAt SequenceErase", ANY, lambda x: args((x, other(x)), 1)),
    "SequenceInsert": (ANY, lambda x: args((x, x), other(x), 1)),
    "SplitToSequence": (ROWS, lambda x: args(x, [1, 2], axis=1)),
    "ConcatFromSequence": (ROWS, lambda x: args((x, other(x)), axis=1)),
    "Resize": (IMAGES, lambda x: args(x, roi=[], scales=[1, 1, 2, 3])),
    "Upsample": (
        IMAGES,
        lambda x: args(x, scales=[1.0, 1.0, 2.0, 3.0], height_scale=2.0, width_scale=3.0),
    ),
    "GridSample": (IMAGES, lambda x: args(x, x[..., :2] - 2, mode="nearest", align_corners=1)),
    "AffineGrid": ([(2, 2, 3), (0, 2, 3)], lambda x: args(x, [len(x), 1, 2, 4])),
    "RoiAlign": ([(2, 4), (0, 4)], lambda x: args(np.eye(4)[None, None], x, [0] * len(x))),
    "MaxRoiPool": (
        [(2, 5), (0, 5)],
        lambda x: args(np.arange(64).reshape(4, 1, 4, 4), x, pooled_shape=[2, 2]),
    ),
    "NonMaxSuppression": ([(2, 5, 4), (2, 0, 4)], lambda x: args(x, x[:, None, :, 0], [3], [0.25])),
}
