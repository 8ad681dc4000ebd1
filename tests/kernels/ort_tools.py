"""onnxruntime's tools, as functions from a model file and its inputs to a new model file."""

from functools import partial

import onnx
import onnxruntime
from onnxruntime import quantization
from onnxruntime.quantization.matmul_bnb4_quantizer import MatMulBnb4Quantizer
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers import optimizer
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.fusion_options import FusionOptions

LEVELS = onnxruntime.GraphOptimizationLevel


def optimize(level, source, target, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.optimized_model_filepath = str(target)
    # Weights of 8 bits become unsigned on a CPU where their products would saturate.
    options.add_session_config_entry("session.x64quantprecision", "1")
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    onnxruntime.InferenceSession(source, options)


def fuse_transformer(source, target, feeds, multi_head=False):
    options = FusionOptions("bert")
    options.use_multi_head_attention = multi_head
    fused = optimizer.optimize_model(str(source), "bert", 0, 0, options, opt_level=0)
    fused.save_model_to_file(str(target))


# Without VNNI, onnxruntime's products of uint8 and int8 saturate unless the weights have 7 bits.
WEIGHTS = {"reduce_range": True, "extra_options": {"DefaultTensorType": onnx.TensorProto.FLOAT}}


def quantize_dynamically(source, target, feeds):
    quantization.quantize_dynamic(source, target, **WEIGHTS)


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.left = iter([feeds])

    def get_next(self):
        return next(self.left, None)


def quantize_statically(form, source, target, feeds):
    signed = form == quantization.QuantFormat.QDQ
    activations = quantization.QuantType.QInt8 if signed else quantization.QuantType.QUInt8
    quantization.quantize_static(
        source, target, Calibration(feeds), form, activation_type=activations, **WEIGHTS
    )


def quantize_to_4_bits(source, target, feeds):
    model = onnx.load(source)
    # For a Gather the tool raises the opset and converts nothing, which breaks an old model.
    is_recent = any(not each.domain and each.version >= 18 for each in model.opset_import)
    operators = ("MatMul", "Gather") if is_recent else ("MatMul",)
    quantizer = MatMulNBitsQuantizer(model, block_size=16, op_types_to_quantize=operators)
    quantizer.process()
    quantizer.model.save_model_to_file(str(target))


def quantize_to_nf4(source, target, feeds):
    quantizer = MatMulBnb4Quantizer(onnx.load(source), MatMulBnb4Quantizer.NF4, 16)
    quantizer.process()
    quantizer.model.save_model_to_file(str(target))


def halve(source, target, feeds):
    onnx.save(convert_float_to_float16(onnx.load(source), keep_io_types=True), target)


TOOLS = {
    "basic": partial(optimize, LEVELS.ORT_ENABLE_BASIC),
    "extended": partial(optimize, LEVELS.ORT_ENABLE_EXTENDED),
    "layout": partial(optimize, LEVELS.ORT_ENABLE_LAYOUT),
    "all": partial(optimize, LEVELS.ORT_ENABLE_ALL),
    "transformers": fuse_transformer,
    "multi_head": partial(fuse_transformer, multi_head=True),
    "dynamic": quantize_dynamically,
    "qdq": partial(quantize_statically, quantization.QuantFormat.QDQ),
    "qoperator": partial(quantize_statically, quantization.QuantFormat.QOperator),
    "int4": quantize_to_4_bits,
    "nf4": quantize_to_nf4,
    "float16": halve,
}


def apply_tools(chain, source, feeds, folder):
    """`chain` is names of tools, joined by "+". Return the path of the last one's result."""
    for name in chain.split("+"):
        target = folder / f"{name}.onnx"
        TOOLS[name](source, target, feeds)
        source = target
    return source
