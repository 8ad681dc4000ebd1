"""Write a decoder as onnxruntime-genai's builder does for int4 on a CPU, with prune_lm_head."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper

from inference.decoder_sizes import BLOCK, HEAD_SIZE, POSITIONS, Decoder, Matrix

MICROSOFT = "com.microsoft"
Operand = str | NDArray[Any]


class Builder:
    """Collects the nodes and the constants of one decoder."""

    def __init__(self, decoder: Decoder) -> None:
        """Draw the weights."""
        self.decoder = decoder
        self.weights: dict[str, Any] = dict(decoder.weights())
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[int, onnx.TensorProto] = {}  # By the identity of the array.
        self.arrays: list[NDArray[Any]] = []  # Kept, so that no identity is used twice.
        embedding = self.weights["token_embd.weight"]
        self.embedding = embedding.codes, embedding.scales.astype(np.float32)
        frequencies = decoder.rope_base ** (-np.arange(0, HEAD_SIZE, 2) / HEAD_SIZE)
        angles = np.outer(np.arange(POSITIONS), frequencies)
        self.rotations = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)

    def name_of(self, operand: Operand) -> str:
        """Make an array a constant, once."""
        if isinstance(operand, str):
            return operand
        if id(operand) not in self.constants:
            name = f"constant{len(self.constants)}"
            self.constants[id(operand)] = onnx.numpy_helper.from_array(operand, name)
            self.arrays.append(operand)
        return self.constants[id(operand)].name

    def add(self, op: str, *inputs: Operand, more: tuple[str, ...] = (), **attributes: Any) -> str:
        """Add a node and return its first output; `more` names the others."""
        name = f"{op}{len(self.nodes)}"
        names = [self.name_of(operand) for operand in inputs]
        self.nodes.append(helper.make_node(op, names, [name, *more], name, **attributes))
        return name

    def multiply(self, x: str, codes: NDArray[Any], scales: NDArray[Any]) -> str:
        """Add a product with 4-bit weights."""
        outputs, blocks = scales.shape
        sizes = {"K": blocks * BLOCK, "N": outputs, "bits": 4, "block_size": BLOCK}
        attributes: dict[str, Any] = sizes | {"accuracy_level": 4, "domain": MICROSOFT}
        return self.add("MatMulNBits", x, codes, scales, **attributes)

    def project(self, x: str, *names: str) -> str:
        """Add one product with these matrices side by side."""
        matrices: list[Matrix] = [self.weights[f"{name}.weight"] for name in names]
        codes = np.concatenate([matrix.codes for matrix in matrices])
        scales = np.concatenate([matrix.scales for matrix in matrices]).astype(np.float32)
        y = self.multiply(x, codes, scales)
        if f"{names[0]}.bias" not in self.weights:
            return y
        return self.add("Add", y, np.concatenate([self.weights[f"{name}.bias"] for name in names]))

    def skip_norm(
        self, stream: str, term: str, name: str, *, last: bool = False
    ) -> tuple[str, str]:
        """Return the normalized sum, and the sum."""
        total = f"{name}.sum"
        normalized = self.add(
            "SkipSimplifiedLayerNormalization",
            *(stream, term, self.weights[f"{name}.weight"]),
            more=() if last else ("", "", total),
            epsilon=self.decoder.epsilon,
            domain=MICROSOFT,
        )
        return normalized, total

    def lengths(self) -> tuple[str, str]:
        """Return the last position of each sequence, and the length of the mask."""
        one = np.array([1])
        count = self.add("ReduceSum", "attention_mask", one, keepdims=0)
        last = self.add("Cast", self.add("Sub", count, one), to=TensorProto.INT32)
        total = self.add("Gather", self.add("Shape", "attention_mask"), np.array(1), axis=0)
        return last, self.add("Cast", total, to=TensorProto.INT32)

    def attend(self, x: str, index: int, lengths: tuple[str, str]) -> str:
        """Add a layer's attention with its projections."""
        packed = self.project(x, *(f"blk.{index}.attn_{part}" for part in "qkv"))
        pasts = f"past_key_values.{index}.key", f"past_key_values.{index}.value"
        heads = self.add(
            "GroupQueryAttention",
            *(packed, "", "", *pasts, *lengths, *self.rotations),
            more=(f"present.{index}.key", f"present.{index}.value"),
            num_heads=self.decoder.heads,
            kv_num_heads=self.decoder.key_heads,
            scale=HEAD_SIZE**-0.5,
            local_window_size=-1,
            softcap=0.0,
            do_rotary=1,
            rotary_interleaved=0,
            domain=MICROSOFT,
        )
        return self.project(heads, f"blk.{index}.attn_output")

    def feed_forward(self, x: str, index: int) -> str:
        """Add a layer's gated SiLU with its projections."""
        gate, up = (self.project(x, f"blk.{index}.ffn_{part}") for part in ("gate", "up"))
        silu = self.add("Mul", gate, self.add("Sigmoid", gate))
        return self.project(self.add("Mul", silu, up), f"blk.{index}.ffn_down")

    def build(self) -> None:
        """Add all nodes."""
        decoder, (codes, scales) = self.decoder, self.embedding
        lengths = self.lengths()
        stream = self.add(
            "GatherBlockQuantized",
            *(
                self.add("Reshape", codes, np.array([len(codes), codes[0].size])),
                "input_ids",
                scales,
            ),
            bits=4,
            block_size=BLOCK,
            gather_axis=0,
            quantize_axis=1,
            domain=MICROSOFT,
        )
        gain = self.weights["blk.0.attn_norm.weight"]
        x = self.add("SimplifiedLayerNormalization", stream, gain, epsilon=decoder.epsilon, axis=-1)
        for index in range(decoder.layers):
            term = self.attend(x, index, lengths)
            x, stream = self.skip_norm(stream, term, f"blk.{index}.ffn_norm")
            last = index + 1 == decoder.layers
            norm = "output_norm" if last else f"blk.{index + 1}.attn_norm"
            x, stream = self.skip_norm(stream, self.feed_forward(x, index), norm, last=last)
        newest = self.add("Unsqueeze", self.add("Gather", x, np.array(-1), axis=1), np.array([1]))
        self.multiply(newest, codes, scales)
        self.nodes[-1].output[0] = "logits"


def write(decoder: Decoder, path: Path) -> None:
    """Write the model, and its data file beside it."""
    builder = Builder(decoder)
    builder.build()
    port = helper.make_tensor_value_info

    def caches(name: str, length: str) -> list[onnx.ValueInfoProto]:
        shape: list[str | int] = ["batch_size", decoder.key_heads, length, HEAD_SIZE]
        return [
            port(f"{name}.{layer}.{part}", TensorProto.FLOAT, shape)
            for part in ("key", "value")
            for layer in range(decoder.layers)
        ]

    inputs = [
        port("input_ids", TensorProto.INT64, ["batch_size", "sequence_length"]),
        port("attention_mask", TensorProto.INT64, ["batch_size", "total_sequence_length"]),
        *caches("past_key_values", "past_sequence_length"),
    ]
    logits = port("logits", TensorProto.FLOAT, ["batch_size", 1, decoder.vocabulary])
    outputs = [logits, *caches("present", "total_sequence_length")]
    constants = list(builder.constants.values())
    graph = helper.make_graph(builder.nodes, "decoder", inputs, outputs, constants)
    opsets = [helper.make_opsetid("", 22), helper.make_opsetid(MICROSOFT, 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
    data = path.with_name(f"{path.name}.data")
    data.unlink(missing_ok=True)  # onnx would append to it.
    onnx.save(model, path, save_as_external_data=True, location=data.name)
