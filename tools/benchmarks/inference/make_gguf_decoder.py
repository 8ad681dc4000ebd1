"""Write a decoder for llama.cpp, with every matrix in Q4_0: make_gguf_decoder NAME FILE."""

import sys
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from inference.decoder_sizes import BLOCK, DECODERS, HEAD_SIZE, POSITIONS, Decoder, Matrix


def q4_0_rows(matrix: Matrix) -> NDArray[Any]:
    """Return blocks of a scale and 16 bytes, each with a code from either half of the block."""
    first, second = np.split(matrix.codes, 2, axis=-1)
    blocks = np.empty((*matrix.scales.shape, 2 + BLOCK // 2), np.uint8)
    blocks[..., :2] = matrix.scales[..., None].view(np.uint8)
    blocks[..., 2::2] = (first & 15) | (second << 4)
    blocks[..., 3::2] = (first >> 4) | (second & 240)
    return blocks.reshape(len(blocks), -1)


def interleaved(rows: NDArray[Any]) -> NDArray[Any]:
    """Reorder each head, since llama.cpp's Llama turns neighbours where ONNX's turns halves."""
    return rows.reshape(-1, 2, HEAD_SIZE // 2, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def write(decoder: Decoder, path: str) -> None:
    """Write the model, with no tokenizer."""
    architecture = "qwen2" if decoder.has_bias else "llama"
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_tokenizer_model("no_vocab")
    writer.add_vocab_size(decoder.vocabulary)
    writer.add_context_length(POSITIONS)
    writer.add_block_count(decoder.layers)
    writer.add_embedding_length(decoder.width)
    writer.add_feed_forward_length(decoder.inner_width)
    writer.add_head_count(decoder.heads)
    writer.add_head_count_kv(decoder.key_heads)
    writer.add_layer_norm_rms_eps(decoder.epsilon)
    writer.add_rope_freq_base(decoder.rope_base)
    for name, weights in decoder.weights():
        if not isinstance(weights, Matrix):
            writer.add_tensor(name, weights)
            continue
        rows = q4_0_rows(weights)
        if architecture == "llama" and name.endswith(("attn_q.weight", "attn_k.weight")):
            rows = interleaved(rows)
        writer.add_tensor(name, rows, raw_dtype=gguf.GGMLQuantizationType.Q4_0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    write(DECODERS[sys.argv[1]], sys.argv[2])
