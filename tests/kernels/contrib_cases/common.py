from dataclasses import dataclass

import numpy as np
from onnx import helper

from sessions import node_model


@dataclass(frozen=True)
class Case:
    op: str
    inputs: list
    attrs: dict
    domain: str
    opset: int
    outputs: int
    # In units of an output's peak. Above 0 for integers, it lets a few of them be off by one.
    tolerance: float
    # For each output, an index that picks the part which the operator specifies.
    specified: list | None

    def model(self, constants=()):
        """With its feeds. `constants` numbers the inputs to store in it."""
        model, feeds = node_model(
            self.op, self.inputs, self.outputs, self.opset, self.domain, constants
        )
        model.graph.node[0].attribute.extend(
            helper.make_attribute(*item) for item in self.attrs.items()
        )
        return model, feeds


def case(
    op,
    *inputs,
    domain="com.microsoft",
    version=1,
    outputs=1,
    tolerance=1e-5,
    specified=None,
    **attrs,
):
    arrays = [None if x is None else np.asarray(x) for x in inputs]
    return Case(op, arrays, attrs, domain, version, outputs, tolerance, specified)


def codes(*shape, dtype=np.uint8, below=256):
    return np.random.default_rng(shape).integers(0, below, shape).astype(dtype)


def weight_codes(*shape):
    """Of 7 bits: without VNNI, onnxruntime's products of uint8 and int8 saturate beyond that."""
    return codes(*shape, dtype=np.int8) // 2


def bits(*shape):
    return codes(*shape, dtype=np.int32, below=2)


def ints(*values):
    return np.array(values, np.int32)


def scalar(value, dtype=np.float32):
    return np.array(value, dtype)


def scales(*shape):
    return np.random.default_rng(shape).uniform(0.01, 0.03, shape).astype(np.float32)


def skipped(count):
    return [None] * count
