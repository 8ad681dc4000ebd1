"""Models on which engines are known to go wrong, each with its right outputs.

Usage: hard_cases.py DIR

It writes them in ONNX's test layout, and needs the newest onnx. Those in DIR/run are for kernels
and sessions. Those in DIR/convert show a fault only when onnxruntime loads a file that `onnxlight
convert` wrote. Expected values are onnxruntime's, unless a case gives its own.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from numpy.typing import NDArray
from onnx import numpy_helper

Array = NDArray[Any]
STUMP = """nodes_treeids = [0, 0, 0], nodes_nodeids = [0, 1, 2], nodes_featureids = [0, 0, 0],
    nodes_values = [0.0, 0.0, 0.0], nodes_modes = ["BRANCH_LEQ", "LEAF", "LEAF"],
    nodes_truenodeids = [1, 0, 0], nodes_falsenodeids = [2, 0, 0]"""


@dataclass(frozen=True)
class Case:
    graph: str  # In ONNX's syntax, from the inputs on.
    inputs: Sequence[Array]
    weights: dict[str, Array] = field(default_factory=dict)
    opsets: str = '"": 17'
    expected: Sequence[Array] | None = None
    atol: float = 1e-5
    saved_by_onnxruntime: bool = False  # The case is the model as its default level leaves it.


CASES: dict[str, Callable[[], Case]] = {}


def run(make: Callable[[], Case]) -> Callable[[], Case]:
    return CASES.setdefault(f"run/{make.__name__}", make)


def convert(make: Callable[[], Case]) -> Callable[[], Case]:
    return CASES.setdefault(f"convert/{make.__name__}", make)


def reals(*shape: int, seed: int = 0) -> Array:
    return np.random.default_rng([seed, *shape]).uniform(-1, 1, shape).astype(np.float32)


def codes(*shape: int) -> Array:
    return (reals(*shape) * 60).astype(np.int8)


def floats(values: object) -> Array:
    return np.array(values, np.float32)


def logistic(margins: object) -> Array:
    return floats(1 / (1 + np.exp(-floats(margins))))


WITH_MICROSOFT = '"": 17, "com.microsoft": 1'


# Values that are easily got wrong.


@run
def attention_decodes_from_static_cache() -> Case:
    """The one query is the last of the 4 filled keys, and sees them all."""
    return Case(
        """(float[1,2,1,4] q, float[1,2,6,4] k, float[1,2,6,4] v, int64[1] filled)
        => (float[1,2,1,4] y) { y = Attention<is_causal = 1>(q, k, v, , , , filled) }""",
        [reals(1, 2, 1, 4), reals(1, 2, 6, 4), reals(1, 2, 6, 4, seed=1), np.array([4])],
        opsets='"": 24',
    )


@run
def resize_shrinks_with_aligned_corners() -> Case:
    """The corners of the input are the corners of the output."""
    return Case(
        """(float[1,1,5,5] x) => (float[1,1,2,2] y) {
          y = Resize<mode = "linear", coordinate_transformation_mode = "align_corners">(x, , by)
        }""",
        [floats(range(25)).reshape(1, 1, 5, 5)],
        {"by": floats([1, 1, 0.5, 0.5])},
        expected=[floats([[[[0, 4], [20, 24]]]])],
    )


@run
def tree_regressor_transforms_one_target() -> Case:
    """By the specification. onnxruntime skips the transform too."""
    return Case(
        f"""(float[2,1] x) => (float[2,1] y) {{
          y = ai.onnx.ml.TreeEnsembleRegressor<{STUMP}, n_targets = 1, post_transform = "LOGISTIC",
            target_treeids = [0, 0], target_nodeids = [1, 2], target_ids = [0, 0],
            target_weights = [-0.5, 2.0]>(x)
        }}""",
        [floats([[-1], [1]])],
        opsets='"ai.onnx.ml": 3',
        expected=[logistic([[-0.5], [2]])],
    )


@run
def binary_tree_classifier_with_two_base_values() -> Case:
    """By ONNX's reference. onnxruntime gives a third result."""
    return Case(
        f"""(float[2,1] x) => (int64[2] label, float[2,2] chances) {{
          label, chances = ai.onnx.ml.TreeEnsembleClassifier<{STUMP}, classlabels_int64s = [0, 1],
            class_treeids = [0, 0], class_nodeids = [1, 2], class_ids = [0, 0],
            class_weights = [-0.5, 2.0], base_values = [-1.0, -1.0], post_transform = "LOGISTIC">(x)
        }}""",
        [floats([[-1], [1]])],
        opsets='"ai.onnx.ml": 3',
        expected=[np.array([0, 1]), logistic([[1.5, -1.5], [-1, 1]])],
    )


def idle_loop(scanned: str) -> Case:
    return Case(
        f"""(int64 trips, int64[2] x) => (int64[2] last, int64[?,2] all) {{
          last, all = Loop(trips, , x)<body = body (int64 i, bool go, int64[2] v)
            => (bool again, int64[2] w, {scanned}) {{
            again = Identity(go)
            w = Add(v, v)
            step = Identity(w)
          }}>
        }}""",
        [np.array(0), np.array([1, 2])],
    )


@run
def idle_loop_with_undeclared_type() -> Case:
    return idle_loop("step")


@run
def early_layer_norm_takes_type_of_scale() -> Case:
    """Before opset 17 it is onnxruntime's own operator, whose optimizer writes this form."""
    return Case(
        "(float16[2,4] x) => (float[2,4] y) { y = LayerNormalization(x, scale) }",
        [reals(2, 4).astype(np.float16)],
        {"scale": reals(4)},
        opsets='"": 12',
        atol=2e-3,
    )


@run
def group_query_attention_with_smoothing_unset() -> Case:
    """-1, which onnxruntime writes into the files it saves, means off: one key has all weight."""
    zeros, empty = np.zeros((1, 1, 8), np.float32), np.zeros((1, 1, 0, 8), np.float32)
    return Case(
        """(float[1,1,8] q, float[1,1,8] k, float[1,1,8] v, float[1,1,0,8] keys,
            float[1,1,0,8] values, int32[1] last, int32 total)
        => (float[1,1,8] y) {
          y, new_keys, new_values = com.microsoft.GroupQueryAttention<num_heads = 1,
            kv_num_heads = 1, smooth_softmax = -1>(q, k, v, keys, values, last, total)
        }""",
        [zeros, zeros, zeros + 10, empty, empty, np.array([0], np.int32), np.array(1, np.int32)],
        opsets=WITH_MICROSOFT,
    )


@run
def max_unpool_with_output_shape() -> Case:
    """The indices count in the shape that is given, so 3 starts the second row of three."""
    return Case(
        """(float[1,1,1,1] x, int64[1,1,1,1] at) => (float[1,1,3,3] y) {
          y = MaxUnpool<kernel_shape = [2, 2], strides = [2, 2]>(x, at, shape)
        }""",
        [floats([[[[7]]]]), np.array([[[[3]]]])],
        {"shape": np.array([1, 1, 3, 3])},
    )


@run
def multi_head_attention_unidirectional_with_one_query() -> Case:
    """onnxruntime masks nothing from a single query, so equal scores give the mean, 25."""
    return Case(
        """(float[1,1,1] q, float[1,4,1] k, float[1,4,1] v) => (float[1,1,1] y) {
          y = com.microsoft.MultiHeadAttention<num_heads = 1, unidirectional = 1>(q, k, v)
        }""",
        [floats([[[0]]]), floats([[[0]] * 4]), floats([[[10], [20], [30], [40]]])],
        opsets=WITH_MICROSOFT,
    )


@run
def log_softmax_of_a_near_certainty() -> Case:
    """-log1p(exp(-18)) is -1.5e-8, as in ONNX's reference. onnxruntime rounds it to 0 too."""
    return Case(
        "(float[2] x) => (float[2] y) { y = LogSoftmax(x) }",
        [floats([0, -18])],
        expected=[floats(np.array([0, -18]) - np.log1p(np.exp(-18)))],
        atol=0,
    )


@run
def hamming_window_of_opset_29() -> Case:
    """From opset 29 the coefficients are 0.54 and 0.46, where they were 25/46 and 21/46."""
    return Case(
        "(int64 size) => (float[4] y) { y = HammingWindow(size) }",
        [np.array(4)],
        opsets='"": 29',
        expected=[floats([0.08, 0.54, 1, 0.54])],
    )


@run
def domain_imported_twice() -> Case:
    """By onnx.proto the highest version counts, also for a node whose inputs are constants."""
    return Case(
        """(float[1,2,2] x) => (float[1,2,2] y) {
          shares = Softmax<axis = 1>(scores)
          y = Add(x, shares)
        }""",
        [reals(1, 2, 2)],
        {"scores": floats([[[1, 2], [3, 4]]])},
        opsets='"": 11, "": 21',
    )


def long_dequantized_sum(operator: str, x: list[int], w: list[int], y: list[int]) -> Case:
    terms = int(np.prod(x))
    return Case(
        f"""(uint8{x} x) => (float{y} y) {{
          a = DequantizeLinear(x, scale, zero)
          b = DequantizeLinear(w, scale, signed_zero)
          y = {operator}(a, b)
        }}""",
        [np.full(x, 200, np.uint8)],
        {
            "w": np.full(w, 120, np.int8),
            "scale": floats(1 / 8),
            "zero": np.array(0, np.uint8),
            "signed_zero": np.array(0, np.int8),
        },
        expected=[floats(np.full(y, terms * (200 / 8) * (120 / 8)))],
    )


@run
def dequantized_mat_mul_beyond_int32() -> Case:
    """The model adds floats, so it does not matter that the codes' products sum to over 2**31."""
    return long_dequantized_sum("MatMul", [1, 100352], [100352, 2], [1, 2])


@run
def conv_beside_a_huge_fill_value() -> Case:
    """A 3x3 window on row 7 reads rows 6 to 8, and so not the fill value in row 5."""
    image = reals(1, 64, 32, 32)
    image[0, 0, 5, 5] = 9.96921e36
    return Case(
        """(float[1,64,32,32] x) => (float[1,1,1,4] y) {
          whole = Conv<pads = [1, 1, 1, 1]>(x, w)
          y = Slice(whole, starts, ends)
        }""",
        [image],
        {
            "w": reals(64, 64, 3, 3) / 16,
            "starts": np.array([0, 0, 7, 4]),
            "ends": np.array([1, 1, 8, 8]),
        },
        atol=1e-4,
    )


@run
def half_chain() -> Case:
    """The mean square, 289, fits a float16. onnxruntime keeps the sum, which does not, in float."""
    return Case(
        """(float16[512] x) => (float16[1] y) {
          squares = Mul(x, x)
          total = ReduceSum(squares)
          y = Div(total, count)
        }""",
        [np.full(512, 17, np.float16)],
        {"count": np.array(512, np.float16)},
    )


@run
def stft_phase() -> Case:
    """PyTorch's atan2 gives pi for a negative bin 0. Taken literally, its export gives -pi."""
    return Case(
        """(float[1,20,1] x) => (float[1] y) {
          spectrum = STFT(x, step, window, length)
          parts = Reshape(spectrum, flat)
          real = Gather(parts, first)
          imaginary = Gather(parts, second)
          slope = Div(imaginary, real)
          angle = Atan(slope)
          up = Add(angle, pi)
          down = Sub(angle, pi)
          is_above = Greater(imaginary, zero)
          is_left = Less(real, zero)
          turned = Where(is_above, up, down)
          y = Where(is_left, turned, angle)
        }""",
        [np.full((1, 20, 1), -0.1, np.float32)],
        {
            "step": np.array(5),
            "window": floats(np.hanning(21)[:20]),
            "length": np.array(20),
            "flat": np.array([-1]),
            "first": np.array([0]),
            "second": np.array([1]),
            "pi": floats(np.pi),
            "zero": floats(0),
        },
    )


# Forms that are easily refused.


@run
def rotary_embedding_with_a_wide_cache() -> Case:
    """onnxruntime also takes caches of half a head's width, though less of the head turns."""
    return Case(
        """(float[1,1,4] x, int64[1] position) => (float[1,1,4] y) {
          y = com.microsoft.RotaryEmbedding<num_heads = 1, rotary_embedding_dim = 2>(
            x, position, cosines, sines)
        }""",
        [reals(1, 1, 4), np.array([0])],
        {"cosines": floats([[0.6, 0.28]]), "sines": floats([[0.8, 0.96]])},
        WITH_MICROSOFT,
    )


@run
def scalar_input_given_as_one_element() -> Case:
    """C++ callers give Silero VAD its sample rate so."""
    return Case(
        """(int64 rate, float[2] x) => (float[2] y) {
          factor = Cast<to = 1>(rate)
          y = Div(x, factor)
        }""",
        [np.array([16000]), reals(2)],
    )


@run
def batch_norm_not_spatial_with_channel_weights() -> Case:
    """MXNet wrote this, as in the zoo's ArcFace. onnxruntime refuses it too."""
    x, one, zero = reals(1, 2, 3, 3), floats([1, 1]), floats([0, 0])
    return Case(
        """(float[1,2,3,3] x) => (float[1,2,3,3] y) {
          y = BatchNormalization<spatial = 0, epsilon = 0.0>(x, scale, bias, mean, variance)
        }""",
        [x],
        {"scale": floats([2, 3]), "bias": zero, "mean": zero, "variance": one},
        opsets='"": 8',
        expected=[x * floats([[[2]], [[3]]])],
    )


@run
def multi_head_attention_with_shared_cache() -> Case:
    return Case(
        """(float[1,1,8] q, float[1,1,8] k, float[1,1,8] v, float[1,2,4,4] keys,
            float[1,2,4,4] values, int32[1] past, int32[1,1,4] beams)
        => (float[1,1,8] y) {
          y, new_keys, new_values = com.microsoft.MultiHeadAttention<num_heads = 2>(
            q, k, v, , , , keys, values, past, beams)
        }""",
        [
            *(reals(1, 1, 8, seed=seed) for seed in range(3)),
            *(reals(1, 2, 4, 4, seed=seed) for seed in range(2)),
            np.array([0], np.int32),
            np.zeros((1, 1, 4), np.int32),
        ],
        opsets=WITH_MICROSOFT,
    )


# onnxruntime's own operators.


@run
def microsoft_attention() -> Case:
    return Case(
        """(float[1,3,4] x, int32[1] length) => (float[1,3,4] y) {
          y = com.microsoft.Attention<num_heads = 2>(x, w, bias, length)
        }""",
        [reals(1, 3, 4), np.array([2], np.int32)],
        {"w": reals(4, 12), "bias": reals(12)},
        WITH_MICROSOFT,
    )


@run
def microsoft_embed_layer_norm() -> Case:
    return Case(
        """(int32[1,3] ids) => (float[1,3,4] y) {
          y, length = com.microsoft.EmbedLayerNormalization(ids, , words, places, , scale, bias)
        }""",
        [np.array([[4, 0, 2]], np.int32)],
        {"words": reals(5, 4), "places": reals(3, 4), "scale": reals(4), "bias": reals(4, seed=1)},
        WITH_MICROSOFT,
    )


@run
def microsoft_dynamic_quantize_lstm() -> Case:
    return Case(
        """(float[4,2,4] x) => (float[4,1,2,3] y) {
          y = com.microsoft.DynamicQuantizeLSTM<hidden_size = 3>(
            x, w, r, , , , , , scale, zero, scale, zero)
        }""",
        [reals(4, 2, 4)],
        {
            "w": codes(1, 4, 12),
            "r": codes(1, 3, 12),
            "scale": floats([0.01]),
            "zero": np.zeros(1, np.int8),
        },
        WITH_MICROSOFT,
        atol=5e-3,
    )


@run
def microsoft_tokenizer() -> Case:
    return Case(
        """(string[2] x) => (string[2,?] y) {
          y = com.microsoft.Tokenizer<mark = 0, mincharnum = 1, pad_value = "#",
            tokenexp = "[a-z]+">(x)
        }""",
        [np.array(["red fox, runs", "bird"], object)],
        opsets=WITH_MICROSOFT,
    )


@run
def microsoft_cdist() -> Case:
    return Case(
        '(float[2,3] x) => (float[2,4] y) { y = com.microsoft.CDist<metric = "euclidean">(x, b) }',
        [reals(2, 3)],
        {"b": reals(4, 3)},
        WITH_MICROSOFT,
    )


@run
def microsoft_channels_last_max_pool() -> Case:
    """MaxPool with the channels last, which onnxruntime puts between quantized convolutions."""
    return Case(
        """(uint8[1,5,5,3] x) => (uint8[1,3,3,3] y) {
          y = com.microsoft.NhwcMaxPool<kernel_shape = [3, 3], strides = [2, 2],
            pads = [1, 1, 1, 1]>(x)
        }""",
        [codes(1, 5, 5, 3).astype(np.uint8)],
        opsets=WITH_MICROSOFT,
    )


@run
def microsoft_blocked_channels() -> Case:
    """Saved in com.microsoft.nchwc, with the block size of this CPU, it is still the same net."""
    return Case(
        """(float[1,3,8,8] x) => (float[1,20,4,4] y) {
          a = Conv<pads = [1, 1, 1, 1]>(x, first, bias)
          b = Relu(a)
          c = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(b)
          y = Conv<pads = [1, 1, 1, 1]>(c, second)
        }""",
        [reals(1, 3, 8, 8)],
        {"first": reals(32, 3, 3, 3), "bias": reals(32), "second": reals(20, 32, 3, 3) / 16},
        atol=1e-4,
        saved_by_onnxruntime=True,
    )


@run
def experimental_image_scaler() -> Case:
    return Case(
        """(float[1,2,2,2] x) => (float[1,2,2,2] y) {
          y = ImageScaler<scale = 0.5, bias = [1.0, 2.0]>(x)
        }""",
        [reals(1, 2, 2, 2)],
        opsets='"": 8',
    )


# Files that are hard to write so that onnxruntime takes them.


@convert
def ort_file_with_sizes_of_minus_one() -> Case:
    """In an .ort file, onnxruntime takes -1 for a size, and the two inputs for equally large."""
    return Case(
        """(float[-1,3] few, float[-1,3] many) => (float[-1,3] y) {
          a = Relu(few)
          b = Neg(a)
          total = ReduceSum<keepdims = 0>(b)
          c = Relu(many)
          d = Mul(c, total)
          y = Neg(d)
        }""",
        [reals(2, 3), reals(5, 3)],
    )


@convert
def optimize_keeps_names_in_a_search() -> Case:
    """onnxruntime finds the inputs of a decoder by name. We have no kernel for the search."""
    return Case(
        """(int32[1,2] input_ids) => (int32[1,?] y) {
          most = Constant<value = int32[1] {5}>()
          y = com.microsoft.GreedySearch<eos_token_id = 3, pad_token_id = 3, model_type = 0,
            decoder = decoder (int32[b,s] input_ids, int32[b,s] position_ids,
                               int32[b,t] attention_mask, float[2,b,1,p,2] past_0)
              => (float[b,s,4] logits, float[2,b,1,p,2] present_0) {
              table = Constant<value = float[4,4] {0,1,0,0, 0,0,1,0, 1,0,0,0, 0,0,0,1}>()
              logits = Gather(table, input_ids)
              present_0 = Identity(past_0)
            }>(input_ids, most)
        }""",
        [np.array([[0, 1]], np.int32)],
        opsets=WITH_MICROSOFT,
    )


@convert
def ort_file_needs_casts_without_standard_opset() -> Case:
    return Case(
        "(float16[2,4] x) => (float16[2,4] y) { y = com.microsoft.FastGelu(x) }",
        [reals(2, 4).astype(np.float16)],
        opsets='"com.microsoft": 1',
        atol=2e-3,
    )


def model_of(case: Case) -> onnx.ModelProto:
    model = onnx.parser.parse_model(
        f"<ir_version: 10, opset_import: [{case.opsets}]> main {case.graph}"
    )
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in case.weights.items())
    return model


def run_in_onnxruntime(model: onnx.ModelProto, inputs: Sequence[Array]) -> Sequence[Array]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    feeds = {port.name: value for port, value in zip(model.graph.input, inputs, strict=True)}
    outputs: Sequence[Array] = session.run(None, feeds)
    return outputs


def save(model: onnx.ModelProto, path: Path, *, by_onnxruntime: bool) -> None:
    if not by_onnxruntime:
        onnx.save(model, path)
        return
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(path)
    options.log_severity_level = 3
    onnxruntime.InferenceSession(model.SerializeToString(), options)


def write(case: Case, folder: Path) -> None:
    model = model_of(case)
    outputs = case.expected or run_in_onnxruntime(model, case.inputs)
    data = folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    save(model, folder / "model.onnx", by_onnxruntime=case.saved_by_onnxruntime)
    (folder / "data.json").write_text(json.dumps({"atol": case.atol}))
    for prefix, values in (("input", case.inputs), ("output", outputs)):
        for index, value in enumerate(values):
            onnx.save_tensor(numpy_helper.from_array(value), data / f"{prefix}_{index}.pb")


def main(usage: str | None) -> None:
    if len(sys.argv) != 2:
        raise SystemExit(usage)
    for name, make in CASES.items():
        write(make(), Path(sys.argv[1]) / name)


if __name__ == "__main__":
    main(__doc__)
