"""Random forests in each of the three tree operators, against onnxruntime."""

import collections

import numpy as np
import pytest
from onnx import numpy_helper

from newest_reference import run_newest
from post_transforms import transform_single_score
from sessions import SessionError, assert_same, node_model, run_ort, run_ours

MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]
MEMBER = 6


def samples(rows=140, dtype=np.float32):
    """Whole numbers, so that many equal a threshold, and some NaN."""
    rng = np.random.default_rng(0)
    x = rng.integers(-3, 4, (rows, 5)).astype(dtype)
    if x.dtype.kind == "f":
        x[rng.random(x.shape) < 0.1] = np.nan
    return x


def forest_by_ids(prefix, targets_of_tree, trees=11, low=-1.0, high=1.0, modes=6, deepest=5):
    rng = np.random.default_rng(trees)
    columns = collections.defaultdict(list)

    def add(**entries):
        for name, value in entries.items():
            columns[name].append(value)

    for tree in range(trees):
        waiting = [1]
        while waiting:
            node = waiting.pop()
            is_leaf = node >= 2**deepest or rng.random() < 0.2
            add(
                nodes_treeids=tree,
                nodes_nodeids=node - 1,
                nodes_modes="LEAF" if is_leaf else MODES[rng.integers(modes)],
                nodes_featureids=int(rng.integers(5)),
                nodes_values=float(rng.integers(-3, 4)),
                nodes_missing_value_tracks_true=int(rng.integers(2)),
                nodes_truenodeids=0 if is_leaf else 2 * node - 1,
                nodes_falsenodeids=0 if is_leaf else 2 * node,
            )
            if not is_leaf:
                waiting += [2 * node, 2 * node + 1]
                continue
            for target in targets_of_tree(tree):
                vote = {
                    "treeids": tree,
                    "nodeids": node - 1,
                    "ids": target,
                    "weights": rng.uniform(low, high),
                }
                add(**{f"{prefix}_{name}": value for name, value in vote.items()})
    return dict(columns)


def forest_by_positions(dtype, targets=3):
    rng = np.random.default_rng(2)
    count = 40
    modes = rng.integers(7, size=count).astype(np.uint8)
    sets = [[*rng.choice(7, 3, replace=False) - 3, np.nan] for mode in modes if mode == MEMBER]
    # Each ten nodes are a tree, laid out as a heap.
    heap = np.arange(count) % 10
    attrs = {
        "n_targets": targets,
        "tree_roots": list(range(0, count, 10)),
        "nodes_modes": numpy_helper.from_array(modes),
        "nodes_featureids": rng.integers(5, size=count).tolist(),
        "nodes_splits": numpy_helper.from_array(rng.integers(-3, 4, count).astype(dtype)),
        "nodes_missing_value_tracks_true": rng.integers(2, size=count).tolist(),
        "membership_values": numpy_helper.from_array(np.array(sets, dtype).ravel()),
        "leaf_targetids": rng.integers(targets, size=2 * count).tolist(),
        "leaf_weights": numpy_helper.from_array((rng.integers(-9, 9, 2 * count) / 8).astype(dtype)),
    }
    for side, name in enumerate(["true", "false"]):
        child = 2 * heap + 1 + side
        nodes = np.arange(count)
        attrs[f"nodes_{name}leafs"] = (child >= 10).astype(int).tolist()
        attrs[f"nodes_{name}nodeids"] = np.where(
            child >= 10, 2 * nodes + side, nodes - heap + child
        ).tolist()
    return attrs


def tree_model(op, x, attrs, opset=3):
    outputs = 2 if op == "TreeEnsembleClassifier" else 1
    return node_model(
        op, [x], outputs, opset=5 if op == "TreeEnsemble" else opset, domain="ai.onnx.ml", **attrs
    )


def check(op, x, attrs, opset=3, oracle=run_ort):
    model, feeds = tree_model(op, x, attrs, opset)
    assert_same(run_ours(model, feeds), oracle(model, feeds), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("aggregate", ["SUM", "AVERAGE", "MIN", "MAX"])
@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize("transform", ["NONE", "LOGISTIC", "SOFTMAX"])
def test_regressor(aggregate, targets, transform):
    attrs = forest_by_ids("target", lambda tree: [tree % 2 % targets])
    attrs |= {"n_targets": targets, "aggregate_function": aggregate, "post_transform": transform}
    oracle = transform_single_score if targets == 1 else run_ort
    check("TreeEnsembleRegressor", samples(), attrs, 1, oracle)
    attrs |= forest_by_ids("target", lambda tree: [tree % targets])
    attrs["base_values"] = [0.5, 1.0, 2.0][:targets]
    check("TreeEnsembleRegressor", samples(), attrs, 3, oracle)


@pytest.mark.parametrize("rows", [1, 7, 300])
@pytest.mark.parametrize(("trees", "deepest"), [(600, 2), (41, 9)])
@pytest.mark.parametrize("modes", [1, 4])
def test_forests_that_only_order_have_a_compact_form(rows, trees, deepest, modes):
    attrs = forest_by_ids("target", lambda t: range(t % 3), trees, modes=modes, deepest=deepest)
    if modes == 1:
        del attrs["nodes_missing_value_tracks_true"]
    x = samples(rows)
    x[x == 3], x[x == -3] = np.inf, -np.inf
    check("TreeEnsembleRegressor", x, attrs | {"n_targets": 2})


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
@pytest.mark.parametrize("transform", ["NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO"])
@pytest.mark.parametrize("classes_of_tree", [lambda tree: [tree % 3], lambda _: range(3)])
def test_classifier(dtype, transform, classes_of_tree):
    attrs = forest_by_ids("class", classes_of_tree) | {"post_transform": transform}
    x = samples(dtype=dtype)
    check("TreeEnsembleClassifier", x, attrs | {"classlabels_strings": list("abc")}, opset=1)
    check(
        "TreeEnsembleClassifier",
        x,
        attrs | {"classlabels_int64s": [7, 5, 9], "base_values": [0.5, 0.0, 1.0]},
    )


@pytest.mark.parametrize("low", [0.0, -0.1])
@pytest.mark.parametrize(("column", "bases"), [(0, None), (0, [0.05]), (1, None)])
def test_binary_classifier_with_weights_for_one_class(low, column, bases):
    attrs = forest_by_ids("class", lambda _: [column], low=low, high=0.1)
    attrs |= {"classlabels_int64s": [5, 7], "base_values": bases}
    check("TreeEnsembleClassifier", samples(), attrs)


@pytest.mark.parametrize("transform", ["LOGISTIC", "SOFTMAX"])
@pytest.mark.parametrize("low", [0.0, -0.1])
@pytest.mark.parametrize("bases", [None, [0.05], [-0.2, -0.2]])
def test_the_transformed_score_of_a_binary_classifier_is_a_margin(transform, low, bases):
    # onnxruntime skips the softmax, and its label can contradict its probabilities.
    attrs = forest_by_ids("class", lambda _: [0], low=low, high=0.1)
    attrs |= {"classlabels_int64s": [5, 7], "post_transform": transform, "base_values": bases}
    x = np.nan_to_num(samples(40))
    check("TreeEnsembleClassifier", x, attrs, oracle=run_newest)
    if bases is None:
        labels = run_ours(*tree_model("TreeEnsembleClassifier", x, attrs))[0]
        attrs["class_ids"] = [1] * len(attrs["class_ids"])
        second = run_ours(*tree_model("TreeEnsembleClassifier", x, attrs))
        assert_same([second[0], np.array([5, 7])[second[1].argmax(1)]], [labels, labels])


def test_one_row_may_come_without_its_axis():
    attrs = forest_by_ids("target", lambda _: [0]) | {"n_targets": 1}
    got = run_ours(*tree_model("TreeEnsembleRegressor", samples(1)[0], attrs))
    assert_same(got, run_ort(*tree_model("TreeEnsembleRegressor", samples(1), attrs)))


def test_binary_classifier_with_weights_for_both_classes_picks_the_higher():
    # onnxruntime answers 1 whenever the second score is positive, whatever the labels are.
    attrs = forest_by_ids("class", lambda _: [0, 1], low=0) | {"classlabels_int64s": [5, 7]}
    model, feeds = tree_model("TreeEnsembleClassifier", samples(), attrs)
    scores = run_ort(model, feeds)[1]
    assert_same(run_ours(model, feeds), [np.array([5, 7])[scores.argmax(1)], scores], rtol=1e-5)


def stump(**changes):
    return {
        "n_targets": 1,
        "nodes_treeids": [0, 0, 0],
        "nodes_nodeids": [0, 1, 2],
        "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
        "nodes_featureids": [0, 0, 0],
        "nodes_values": [0.0, 0.0, 0.0],
        "nodes_truenodeids": [1, 0, 0],
        "nodes_falsenodeids": [2, 0, 0],
        "target_treeids": [0, 0],
        "target_nodeids": [1, 2],
        "target_ids": [0, 0],
        "target_weights": [1.0, 2.0],
    } | changes


def test_a_target_with_no_weights_scores_its_base_value():
    # onnxruntime leaves it at 0, against the specification.
    attrs = stump(n_targets=2, base_values=[0.5, 4.0])
    got = run_ours(*tree_model("TreeEnsembleRegressor", np.array([[-1], [1]], np.float32), attrs))
    assert_same(got, [np.array([[1.5, 4], [2.5, 4]], np.float32)])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("threshold", [np.nan, np.inf, -np.inf, 1 + 1e-12])
def test_unusual_thresholds(mode, threshold):
    attrs = stump(
        nodes_modes=[mode, "LEAF", "LEAF"],
        nodes_values=None,
        nodes_values_as_tensor=numpy_helper.from_array(np.array([threshold, 0, 0])),
        nodes_missing_value_tracks_true=[1, 0, 0],
    )
    check("TreeEnsembleRegressor", np.array([[np.nan, np.inf, -np.inf, 0, 1, 1 + 1e-12]]).T, attrs)


@pytest.mark.parametrize("mode", MODES[:4])
@pytest.mark.parametrize("threshold", [np.inf, -np.inf, 1e300, -1e300, 1, 1 + 1e-12, 1 - 1e-12])
def test_a_float_meets_a_threshold_of_double_as_a_double_would(mode, threshold):
    attrs = stump(
        nodes_modes=[mode, "LEAF", "LEAF"],
        nodes_values=None,
        nodes_values_as_tensor=numpy_helper.from_array(np.array([threshold, 0.0, 0.0])),
    )
    x = np.float32([[np.nan, np.inf, -np.inf, 3e38, -3e38, 1, 1 + 1e-7, 1 - 1e-7]]).T
    narrow, wide = (
        run_ours(*tree_model("TreeEnsembleRegressor", rows, attrs)) for rows in (x, np.float64(x))
    )
    assert_same(narrow, wide, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("aggregate", range(4))
def test_tree_ensemble(dtype, aggregate):
    attrs = forest_by_positions(dtype) | {"aggregate_function": aggregate}
    check("TreeEnsemble", samples(dtype=dtype), attrs)


def test_tree_ensemble_numbers_its_transforms_as_specified():
    # onnxruntime swaps these two.
    attrs = forest_by_positions(np.float32)
    [powers] = np.exp(run_ort(*tree_model("TreeEnsemble", samples(), attrs)))
    softmax, logistic = powers / powers.sum(1, keepdims=True), powers / (1 + powers)
    for number, expected in [(1, softmax), (2, logistic)]:
        got = run_ours(*tree_model("TreeEnsemble", samples(), attrs | {"post_transform": number}))
        assert_same(got, [expected])


def test_tree_ensemble_in_float16():
    [expected] = run_ort(*tree_model("TreeEnsemble", samples(), forest_by_positions(np.float32)))
    halves = tree_model("TreeEnsemble", samples(dtype=np.float16), forest_by_positions(np.float16))
    assert_same(run_ours(*halves), [expected.astype(np.float16)])


def test_a_very_deep_tree_needs_no_stack():
    depth = 50_000
    attrs = stump(
        nodes_treeids=[0] * (depth + 1),
        nodes_nodeids=list(range(depth + 1)),
        nodes_modes=["BRANCH_LEQ"] * depth + ["LEAF"],
        nodes_featureids=[0] * (depth + 1),
        nodes_values=[0.0] * (depth + 1),
        nodes_truenodeids=list(range(1, depth + 2)),
        nodes_falsenodeids=list(range(1, depth + 2)),
        target_nodeids=[depth, depth],
    )
    got = run_ours(*tree_model("TreeEnsembleRegressor", samples(2), attrs))
    assert_same(got, [np.full((2, 1), 3, np.float32)])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"nodes_truenodeids": [0, 0, 0]}, "cycle"),
        ({"nodes_modes": ["BRANCH_LEQ", "BRANCH_LT", "LEAF"]}, "cycle"),
        ({"nodes_truenodeids": [9, 0, 0]}, "tree 0 has no node 9"),
        ({"nodes_nodeids": [0, 1, 1]}, "two nodes with the id 1"),
        ({"nodes_featureids": [5, 0, 0]}, "feature 5 of an input that has 5"),
        ({"nodes_featureids": [-1, 0, 0]}, "nodes_featureids"),
        ({"nodes_values": [0.0]}, "nodes_values has 1 entries, not 3"),
        ({"nodes_modes": ["BRANCH", "LEAF", "LEAF"]}, 'unknown entry "BRANCH"'),
        ({"target_ids": [0, 1]}, "target or class 1"),
        ({"base_values": [1.0, 2.0]}, "base_values has 2"),
    ],
)
def test_rejected_by_ids(changes, message):
    with pytest.raises(SessionError, match=message):
        run_ours(*tree_model("TreeEnsembleRegressor", samples(2), stump(**changes)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"nodes_trueleafs": [0] * 40, "nodes_truenodeids": [0] * 40}, "cycle"),
        ({"tree_roots": [40]}, "no node 40"),
        ({"membership_values": None}, "has 0 sets"),
        ({"aggregate_function": 4}, "aggregate_function 4"),
        ({"n_targets": 0}, "n_targets"),
    ],
)
def test_rejected_by_positions(changes, message):
    with pytest.raises(SessionError, match=message):
        run_ours(*tree_model("TreeEnsemble", samples(2), forest_by_positions(np.float32) | changes))
