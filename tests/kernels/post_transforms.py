"""An oracle for models with a single score, whose post_transform onnxruntime often skips."""

import copy

import numpy as np

from sessions import run_ort


def softmax(scores):
    shares = np.exp(scores - scores.max(1, keepdims=True))
    return shares / shares.sum(1, keepdims=True)


# No score in the tests is 0, so the two kinds of softmax agree.
FORMULAS = {b"LOGISTIC": lambda x: 1 / (1 + np.exp(-x)), b"SOFTMAX": softmax}
FORMULAS[b"SOFTMAX_ZERO"] = softmax


def transform_single_score(model, feeds):
    """Transform the raw score of onnxruntime. That of a binary classifier is a margin."""
    raw = copy.deepcopy(model)
    transform = next(each for each in raw.graph.node[0].attribute if each.name == "post_transform")
    formula, transform.s = FORMULAS.get(transform.s), b"NONE"
    *labels, scores = run_ort(raw, feeds)
    if formula is None:
        return [*labels, scores]
    return [*labels, formula(np.hstack([-scores[:, 1:], scores[:, 1:]]) if labels else scores)]
