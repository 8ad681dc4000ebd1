"""Rotary embeddings and skip norms."""

import numpy as np
import pytest

from backend import Graph, seeds

MICROSOFT = {"domain": "com.microsoft"}
TABLE_ROWS = 40


def graph_for(seed):
    return Graph(seed, opset=23, dtype=np.float16 if seed % 5 == 0 else np.float32)


def rotary_input(g):
    """Return it, the shape of its tokens, the pairs that are turned, and the attributes."""
    batch, length, heads, pairs = g.pick(1, 2), g.size(17), g.pick(1, 3), g.size(33)
    size = 2 * pairs + g.pick(0, 0, 2, 6)
    x = g.random(*g.pick((batch, heads, length, size), (batch, length, heads * size)))
    attrs = {"num_heads": heads, "interleaved": g.pick(0, 1)}
    if size > 2 * pairs or g.pick(True, False):
        attrs["rotary_embedding_dim"] = 2 * pairs
    return g.input(g.pick(x, x, g.spoiled(x))), (batch, length), pairs, attrs


@seeds(30)
def test_rotary_embedding(seed):
    g = graph_for(seed)
    x, (batch, length), pairs, attrs = rotary_input(g)
    tokens = g.pick(batch, 1), length
    positions = g.pick(None, g.rng.integers(TABLE_ROWS, size=tokens))
    rows = tokens if positions is None else (TABLE_ROWS,)
    tables = [g.either(g.random(*rows, pairs)) for _ in range(2)]
    g.check(g.RotaryEmbedding(x, *tables, positions, **attrs), tuned="RotaryEmbedding")


@seeds(30)
def test_rotary_embedding_of_onnxruntime(seed):
    g = graph_for(seed)
    x, tokens, pairs, attrs = rotary_input(g)
    positions = g.input(g.pick(np.array([7]), g.rng.integers(TABLE_ROWS, size=tokens)))
    tables = [g.random(TABLE_ROWS, pairs) for _ in range(2)]
    y = g.RotaryEmbedding(x, positions, *tables, **attrs, **MICROSOFT)
    g.check(y, tuned="RotaryEmbedding")


@pytest.mark.parametrize("first", [-1, TABLE_ROWS - 1, 2**63 - 1])
def test_a_position_outside_the_tables(first):
    g = graph_for(1)
    tables = [g.random(TABLE_ROWS, 4) for _ in range(2)]
    y = g.RotaryEmbedding(g.input(g.random(1, 2, 8)), np.array([first]), *tables, **MICROSOFT)
    g.check_refused(y, cause="outside|too large")


@seeds(30)
def test_skip_norms(seed):
    g = graph_for(seed)
    op = g.pick("SkipLayerNormalization", "SkipSimplifiedLayerNormalization")
    batch, length, width = g.pick(1, 2), g.size(17), g.pick(8, 17, 64, 100, 576)
    x = g.random(batch, length, width)
    skip = g.random(*g.pick((batch,), (1,), ()), length, width)
    terms = [g.pick(None, g.random(width)) for _ in range(1 if "Simplified" in op else 2)]
    inputs = g.input(g.pick(x, x, g.spoiled(x))), g.input(skip), g.random(width), *terms
    y, _, _, total = getattr(g, op)(*inputs, outputs=4, epsilon=1e-5, **MICROSOFT)
    g.nodes[-1].output[1] = g.nodes[-1].output[2] = ""
    g.check(*g.pick([y], [y, total]), tuned=op)
