"""The decoders of the language benchmark: the sizes of real models, with seeded random weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

BLOCK = 32
HEAD_SIZE = 64
POSITIONS = 2048


@dataclass(frozen=True)
class Matrix:
    """A weight is (code - 8) * scale. The scales are float16 numbers, so any format holds them."""

    codes: NDArray[np.uint8]  # [outputs, blocks, BLOCK / 2], with neighbours in one byte.
    scales: NDArray[np.float16]  # [outputs, blocks]


@dataclass(frozen=True)
class Decoder:
    """A decoder whose embedding is tied to the product that gives its logits."""

    title: str
    layers: int
    width: int
    inner_width: int
    heads: int
    key_heads: int
    vocabulary: int
    has_bias: bool  # On queries, keys and values.
    epsilon: float
    rope_base: float

    def weights(self) -> Iterator[tuple[str, Matrix | NDArray[Any]]]:
        """Yield them under the names that GGUF uses."""
        random = np.random.default_rng(0)

        def matrix(outputs: int, inputs: int, gain: float = 1) -> Matrix:
            shape = (outputs, inputs // BLOCK)
            codes = np.frombuffer(random.bytes(outputs * inputs // 2), np.uint8)
            # Uniform codes have a deviation of 4.6.
            scales = random.standard_normal(shape, np.float32) * (gain / 4.6 / inputs**0.5)
            return Matrix(codes.reshape(*shape, -1), scales.astype(np.float16))

        def vector(length: int, mean: float) -> NDArray[Any]:
            return random.normal(mean, 0.1, length).astype(np.float32)

        yield "token_embd.weight", matrix(self.vocabulary, self.width, self.width**0.5)
        for layer in (f"blk.{index}" for index in range(self.layers)):
            yield f"{layer}.attn_norm.weight", vector(self.width, 1)
            for part, heads in (("q", self.heads), ("k", self.key_heads), ("v", self.key_heads)):
                yield f"{layer}.attn_{part}.weight", matrix(heads * HEAD_SIZE, self.width)
                if self.has_bias:
                    yield f"{layer}.attn_{part}.bias", vector(heads * HEAD_SIZE, 0)
            yield f"{layer}.attn_output.weight", matrix(self.width, self.heads * HEAD_SIZE, 0.5)
            yield f"{layer}.ffn_norm.weight", vector(self.width, 1)
            yield f"{layer}.ffn_gate.weight", matrix(self.inner_width, self.width)
            yield f"{layer}.ffn_up.weight", matrix(self.inner_width, self.width)
            yield f"{layer}.ffn_down.weight", matrix(self.width, self.inner_width, 0.5)
        yield "output_norm.weight", vector(self.width, 1)


# The sizes of SmolLM2-135M and of Qwen2.5-0.5B.
DECODERS = {
    "decoder_135m": Decoder("135M", 30, 576, 1536, 9, 3, 49152, False, 1e-5, 1e5),
    "decoder_500m": Decoder("0.5B", 24, 896, 4864, 14, 2, 151936, True, 1e-6, 1e6),
}
