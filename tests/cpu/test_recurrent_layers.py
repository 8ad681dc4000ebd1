"""LSTM and GRU with packed weights."""

import numpy as np

from backend import Graph, seeds


@seeds(80)
def test_recurrent_layer(seed):
    g = Graph(seed)
    op, gates, outputs = g.pick(("LSTM", 4, 3), ("GRU", 3, 2))
    direction, count = g.pick(("forward", 1), ("reverse", 1), ("bidirectional", 2))
    steps, batch, depth, size = g.size(9), g.size(9), g.size(), g.size(100)
    if seed % 16 == 2:  # Weights that are walked back and forth.
        batch, size = g.size(3), 227
    x = g.random(steps, batch, depth)
    if seed % 8 == 1:
        x.flat[g.rng.integers(x.size)] = np.nan
    weights = [g.random(count, gates * size, k) / np.float32(k**0.5) for k in (depth, size)]
    bias = g.pick(None, g.random(count, 2 * gates * size))
    lengths = g.pick(None, None, np.full(batch, steps), g.rng.integers(0, steps + 1, batch))
    is_ragged = lengths is not None and (lengths != steps).any()
    lengths = None if lengths is None else g.input(lengths.astype(np.int32))
    states = [g.pick(None, g.input(g.random(count, batch, size))) for _ in range(outputs - 1)]
    attrs = {"hidden_size": size, "direction": direction}
    if op == "GRU":
        attrs["linear_before_reset"] = g.pick(0, 1)
    layer = getattr(g, op)
    results = layer(g.input(x), *weights, bias, lengths, *states, outputs=outputs, **attrs)
    g.check(*results, tuned=None if is_ragged else op)


def test_a_state_of_the_wrong_shape():
    g = Graph()
    weights, state = g.random(1, 6, 2), g.input(g.random(1, 4, 2))
    y = g.GRU(g.input(g.random(5, 3, 2)), weights, weights, None, None, state)
    g.check_refused(y, cause="initial_h")
