"""The operators of ai.onnx.ml other than trees, against onnxruntime."""

import statistics

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from post_transforms import transform_single_score
from sessions import SessionError, assert_same, node_model, run_ort, run_ours

ML = {"domain": "ai.onnx.ml", "opset": 1}
CLOSE = {"rtol": 1e-4, "atol": 1e-5}
TYPES = [np.float32, np.float64, np.int32, np.int64]
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"]
KERNELS = ["LINEAR", "POLY", "RBF", "SIGMOID"]


def features(*shape, dtype=np.float32):
    return (np.random.default_rng(0).normal(size=shape) * 2).astype(dtype)


def floats(count, seed=1):
    return np.random.default_rng(seed).normal(size=count).tolist()


def strings(*values):
    return np.array(values, dtype=object)


def ours(op, inputs, outputs=1, **attrs):
    return run_ours(*node_model(op, inputs, outputs, **(ML | attrs)))


def check(op, inputs, outputs=1, oracle=run_ort, **attrs):
    model, feeds = node_model(op, inputs, outputs, **(ML | attrs))
    assert_same(run_ours(model, feeds), oracle(model, feeds), **CLOSE)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(3,), (5, 3), (0, 3)])
def test_preprocessors(dtype, shape):
    x = features(*shape, dtype=dtype)
    check("Scaler", [x], offset=floats(3), scale=floats(3, 2))
    check("Scaler", [x], offset=[1.5], scale=[0.25])
    check("ArrayFeatureExtractor", [x, np.array([[2, 0], [0, 1]])])
    for norm in ["MAX", "L1", "L2"]:
        check("Normalizer", [x], norm=norm)
    assert_same(ours("Binarizer", [x], threshold=1.0), [(x > 1).astype(dtype)])


def test_features_are_cut_and_padded():
    parts = [features(4, 3), features(4, 2), features(4, 1)]
    check("FeatureVectorizer", parts, inputdimensions=[2, 4, 1])
    check("FeatureVectorizer", [features(3, dtype=np.int64)], inputdimensions=[3])


def test_imputer():
    x = np.array([[np.nan, 1], [0, np.nan]], np.float32)
    check("Imputer", [x], imputed_value_floats=[7.0, 8.0], replaced_value_float=np.nan)
    check("Imputer", [x], imputed_value_floats=[7.0], replaced_value_float=1.0)
    big = np.array([[2**62, 2**62 + 1]])
    check("Imputer", [big], imputed_value_int64s=[3], replaced_value_int64=2**62 + 1)
    wide = ours(
        "Imputer", [x.astype(float)], imputed_value_floats=[7.0], replaced_value_float=np.nan
    )
    assert_same(wide, [np.array([[7.0, 1], [0, 7]])])


COLUMNS = {
    "strings": (["a", "", "é"], strings("é", "x", "", "a")),
    "int64s": ([5, -(2**63), 0], np.array([[0, 5], [-(2**63), 4]])),
    "floats": ([0.0, np.nan, 2.5], np.array([-0.0, -np.nan, 2.5, 1], np.float32)),
}


@pytest.mark.parametrize("opset", [2, 4])
@pytest.mark.parametrize("keys", COLUMNS)
@pytest.mark.parametrize("values", COLUMNS)
def test_label_encoder(opset, keys, values):
    attrs = {f"keys_{keys}": COLUMNS[keys][0], f"values_{values}": COLUMNS[values][0]}
    default = {"strings": "?", "int64s": -7, "floats": 0.5}[values]
    attrs[f"default_{values[:-1]}"] = default
    inputs = [COLUMNS[keys][1]]
    # Version 2 promises to find NaN as well, which onnxruntime does only from version 4 on.
    expected = run_ort(*node_model("LabelEncoder", inputs, domain="ai.onnx.ml", opset=4, **attrs))
    assert_same(ours("LabelEncoder", inputs, opset=opset, **attrs), expected)


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.float64])
def test_label_encoder_with_tensors(dtype):
    keys, values = (numpy_helper.from_array(np.array(v, dtype)) for v in ([1, 2, 1], [4, 5, 6]))
    got = ours(
        "LabelEncoder",
        [np.array([1, 2, 3], dtype)],
        opset=4,
        keys_tensor=keys,
        values_tensor=values,
    )
    assert_same(got, [np.array([6, 5, 0 if dtype == np.float64 else -1], dtype)])


@pytest.mark.parametrize("x", [strings("b", "z", "a"), np.array([[1, 7], [0, -1]])])
def test_two_way_mappers(x):
    defaults = {"default_string": "?", "default_int64": -5}
    check("LabelEncoder", [x], classes_strings=["a", "b"], **defaults)
    check("CategoryMapper", [x], cats_strings=["a", "b", "c"], cats_int64s=[7, 1, 7], **defaults)


def test_one_hot_encoder():
    check("OneHotEncoder", [strings(["b", "z"], ["a", "b"])], cats_strings=["a", "b"])
    for dtype in [np.float32, np.float64, np.int64]:
        check(
            "OneHotEncoder", [np.array([[4.7, 0], [3, -2]]).astype(dtype)], cats_int64s=[0, 4, -2]
        )
    check("OneHotEncoder", [np.array([np.nan, 0], np.float32)], cats_int64s=[0])


@pytest.mark.parametrize("transform", TRANSFORMS[:-1])
@pytest.mark.parametrize("width", [1, 2, 4])
def test_linear_models(transform, width):
    attrs = {
        "coefficients": floats(3 * width),
        "intercepts": floats(width),
        "post_transform": transform,
        "oracle": transform_single_score if width == 1 else run_ort,
    }
    x = features(20, 3) / 8
    check("LinearRegressor", [x], targets=width, **attrs)
    check("LinearClassifier", [x], 2, classlabels_strings=list("wxyz")[: max(width, 2)], **attrs)
    for dtype in TYPES:
        labels = list(range(5, 5 + max(width, 2)))
        check("LinearClassifier", [features(3, dtype=dtype)], 2, classlabels_ints=labels, **attrs)


@pytest.mark.parametrize("width", [1, 2])
def test_probit(width):
    def case(op, *chances, outputs=1, **attrs):
        attrs |= {"coefficients": np.eye(width).ravel().tolist(), "intercepts": [0.0] * width}
        x = np.array(chances, np.float32).reshape(-1, width)
        return node_model(op, [x], outputs, **ML, post_transform="PROBIT", **attrs)

    regression = case("LinearRegressor", 0.001, 0.2, 0.4, 0.7, 0.99, 1.5, targets=width)
    assert_same(run_ours(*regression), run_ort(*regression), **CLOSE)
    # Close to a half, onnxruntime's float cancels, so the exact quantile judges.
    chances = [0.4972, 0.5028]
    exact = np.array([statistics.NormalDist().inv_cdf(p) for p in chances], np.float32)
    given = chances[2 - width :]
    _, scores = run_ours(*case("LinearClassifier", *given, outputs=2, classlabels_ints=[0, 1]))
    assert_same(scores, exact[None], rtol=1e-4, atol=0)


def svm_classifier(classes, kernel="RBF", probabilities=False):
    counts = [2, 3, 1, 2][:classes]
    pairs = classes * (classes - 1) // 2
    attrs = {
        "classlabels_ints": list(range(5, 5 + classes)),
        "vectors_per_class": counts,
        "support_vectors": floats(3 * sum(counts)),
        "coefficients": floats((classes - 1) * sum(counts), 2),
        "rho": [rho / 4 for rho in floats(pairs, 3)],
        "kernel_type": kernel,
        "kernel_params": [0.2, 0.5, 3.0],
    }
    return attrs | (
        {"prob_a": floats(pairs, 4), "prob_b": floats(pairs, 5)} if probabilities else {}
    )


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize("probabilities", [False, True])
def test_svm_classifier(kernel, classes, probabilities):
    for transform in TRANSFORMS[:3]:
        attrs = svm_classifier(classes, kernel, probabilities)
        attrs["oracle"] = transform_single_score if classes == 2 and not probabilities else run_ort
        check("SVMClassifier", [features(30, 3) / 2], 2, post_transform=transform, **attrs)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("one_class", [0, 1])
def test_svm_regressor(kernel, one_class):
    attrs = {
        "kernel_type": kernel,
        "kernel_params": [0.2, 0.5, 2.0],
        "rho": [0.1],
        "one_class": one_class,
    }
    x = features(30, 3)
    check(
        "SVMRegressor",
        [x],
        n_supports=4,
        support_vectors=floats(12),
        coefficients=floats(4),
        **attrs,
    )
    check("SVMRegressor", [x], coefficients=floats(3), **attrs)


def test_svm_classifier_without_support_vectors():
    attrs = {"coefficients": floats(9), "rho": [0.5], "kernel_params": [0.0, 0.0, 0.0]}
    check("SVMClassifier", [features(9, 3)], 2, classlabels_strings=list("abc"), **attrs)


def map_model(op, key, value, **attrs):
    scalar = helper.make_tensor_type_proto(value, [])
    graph = helper.make_graph(
        [helper.make_node(op, ["x"], ["y"], domain="ai.onnx.ml", **attrs)],
        "map",
        [helper.make_value_info("x", helper.make_map_type_proto(key, scalar))],
        [helper.make_empty_tensor_value_info("y")],
    )
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("ai.onnx.ml", 1)], ir_version=10
    )


@pytest.mark.parametrize(
    ("op", "value", "entries", "attrs"),
    [
        (
            "DictVectorizer",
            TensorProto.FLOAT,
            {"b": 2.5, "q": 1.0},
            {"string_vocabulary": list("abc")},
        ),
        ("DictVectorizer", TensorProto.FLOAT, {7: 2.5, 1: 1.0}, {"int64_vocabulary": [1, 3, 7]}),
        *[
            (
                "CastMap",
                TensorProto.FLOAT,
                {3: -2.5, 0: 1.0},
                {"cast_to": to, "map_form": form, "max_map": 5},
            )
            for to in ["TO_FLOAT", "TO_STRING", "TO_INT64"]
            for form in ["DENSE", "SPARSE"]
        ],
    ],
)
def test_maps_to_tensors(op, value, entries, attrs):
    key = TensorProto.STRING if "string_vocabulary" in attrs else TensorProto.INT64
    model = map_model(op, key, value, **attrs)
    floats32 = {name: np.float32(number) for name, number in entries.items()}
    assert_same(run_ours(model, {"x": floats32}), run_ort(model, {"x": entries}))


def test_cast_map_parses_strings():
    model = map_model(
        "CastMap", TensorProto.INT64, TensorProto.STRING, cast_to="TO_INT64", map_form="DENSE"
    )
    assert_same(
        run_ours(model, {"x": {2: str(2**62 + 1), 1: "-2.5"}}), [np.array([[-2, 2**62 + 1]])]
    )
    with pytest.raises(SessionError, match='"two" is not a number'):
        run_ours(model, {"x": {1: "two"}})


@pytest.mark.parametrize(
    "labels", [{"classlabels_int64s": [9, 4]}, {"classlabels_strings": ["y", "n"]}]
)
@pytest.mark.parametrize("shape", [(2,), (3, 2), (0, 2)])
def test_zip_map(labels, shape):
    x = features(*shape)
    [keys] = labels.values()
    assert ours("ZipMap", [x], **labels) == [
        [dict(zip(keys, row, strict=True)) for row in x.reshape(-1, 2)]
    ]


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("ArrayFeatureExtractor", [features(2, 3), np.array([3])], {}, "index 3 is outside"),
        ("Scaler", [features(2, 3)], {"offset": [1.0, 2.0]}, "offset has 2 entries for 3"),
        ("Imputer", [features(2, 3)], {"imputed_value_int64s": [1]}, "imputed_value_floats has 0"),
        (
            "FeatureVectorizer",
            [features(2, 3), features(1, 3)],
            {"inputdimensions": [3, 3]},
            "1 rows",
        ),
        (
            "OneHotEncoder",
            [np.array([1, 2])],
            {"cats_int64s": [1], "zeros": 0},
            "element 1 is of no",
        ),
        ("OneHotEncoder", [np.array([1])], {"cats_strings": ["a"]}, "cannot look up"),
        (
            "LabelEncoder",
            [np.array([1])],
            {"opset": 2, "keys_int64s": [1, 2], "values_floats": [1.0]},
            "2 keys",
        ),
        ("ZipMap", [features(2, 3)], {"classlabels_int64s": [1, 2]}, "2 labels for 3 columns"),
        ("LinearRegressor", [features(2, 3)], {"coefficients": floats(4)}, "4 coefficients"),
        (
            "LinearClassifier",
            [features(3)],
            {"coefficients": floats(9), "classlabels_ints": [1, 2]},
            "2 labels",
        ),
        ("SVMClassifier", [features(2, 4)], svm_classifier(3), "takes 3 features, not 4"),
        ("SVMClassifier", [features(3)], svm_classifier(3) | {"rho": [1.0]}, "rho has 1 entries"),
        (
            "SVMClassifier",
            [features(3)],
            svm_classifier(3) | {"vectors_per_class": [7, -1, 0]},
            "negative",
        ),
        (
            "SVMClassifier",
            [features(3)],
            svm_classifier(3) | {"prob_a": [1.0], "prob_b": [1.0]},
            "prob_a",
        ),
        (
            "SVMRegressor",
            [features(3)],
            {"n_supports": 2**40, "support_vectors": [1.0]},
            "do not make",
        ),
    ],
)
def test_rejected(op, inputs, attrs, message):
    with pytest.raises(SessionError, match=message):
        ours(op, inputs, **attrs)
