"""Seeded inputs and one-node runs for the tests of neural-network kernels."""

import functools

import numpy as np

from sessions import check_node, node_model, run_ort, run_ours


def real(*shape, seed=0, dtype=np.float32):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def check_and_run(**defaults):
    """Return a function that compares a node with an oracle, and one that gives our outputs."""

    def check(op, inputs, oracle=run_ort, tolerance=1e-4, **node):
        check_node(op, inputs, oracle, tolerance, tolerance, **node)

    def run(op, inputs, **node):
        return run_ours(*node_model(op, inputs, **node))

    return functools.partial(check, **defaults), functools.partial(run, **defaults)
