"""The operators on strings, and TfIdfVectorizer."""

import itertools

import numpy as np
import pytest

from sessions import SessionError, assert_same, node_model, run_ort, run_ours, run_reference


def strings(*values):
    return np.array(values, dtype=object)


def ours(op, inputs, outputs=1, **attrs):
    return run_ours(*node_model(op, inputs, outputs, opset=20, **attrs))


def check(op, inputs, outputs=1, oracle=run_ort, **attrs):
    model, feeds = node_model(op, inputs, outputs, opset=20, **attrs)
    assert_same(run_ours(model, feeds), oracle(model, feeds), rtol=1e-6)


@pytest.mark.parametrize("shapes", [((), ()), ((2, 1, 3), (4, 1)), ((3,), ()), ((0, 2), (1, 2))])
def test_concat_broadcasts(shapes):
    a, b = (strings(*(f"é{i}" for i in range(int(np.prod(s))))).reshape(s) for s in shapes)
    check("StringConcat", [a, b])


@pytest.mark.parametrize("delimiter", [None, "", ",", " ", ",,", "é"])
@pytest.mark.parametrize("maxsplit", [None, 0, 1, 2])
def test_split(delimiter, maxsplit):
    x = strings(["a,b,,c,", "  one  two three  "], ["", ",,,"], [" ", "xéyé"])
    check("StringSplit", [x], 2, delimiter=delimiter, maxsplit=maxsplit)


def test_split_at_any_whitespace():
    # onnxruntime knows only the space.
    check("StringSplit", [strings("\ta\nb \r\n c\f", "d")], 2, oracle=run_reference)


@pytest.mark.parametrize("pattern", ["", "a.", r"\p{Greek}+", "(?i)AB|é", "(a+)+b"])
def test_regex(pattern):
    check("RegexFullMatch", [strings(["", "ab", "aé"], ["αβ", "É", "a" * 5000])], pattern=pattern)


@pytest.mark.parametrize(
    ("attrs", "expected"),
    [
        ({"case_change_action": "UPPER"}, ["GRÜßE", "ПРИВЕТ", "", "ÉTÉ IL"]),
        ({"case_change_action": "LOWER", "stopwords": ["пРИВЕТ"]}, ["grüße", "", "été il"]),
        ({"is_case_sensitive": 1, "stopwords": ["привет", "Grüße", ""]}, ["Привет", "Été il"]),
        (
            {
                "case_change_action": "UPPER",
                "locale": "tr_TR",
                "stopwords": ["grüße", "привет", ""],
            },
            ["ÉTÉ İL"],
        ),
        ({"stopwords": ["grüße", "привет", "", "été il"]}, [""]),
    ],
)
def test_normalizer(attrs, expected):
    words = ["Grüße", "Привет", "", "Été il"]
    assert_same(ours("StringNormalizer", [strings(*words)], **attrs), [strings(*expected)])
    assert_same(ours("StringNormalizer", [strings(words)], **attrs), [strings(expected)])


def n_grams(as_text=False, **changes):
    rng = np.random.default_rng(0)
    grams = [list(itertools.product(range(4), repeat=n))[::n] for n in (1, 2, 3)]
    pool = [item for group in grams for gram in group for item in gram]
    count = sum(map(len, grams))
    return {
        **({"pool_strings": list(map(str, pool))} if as_text else {"pool_int64s": pool}),
        "ngram_counts": [0, 4, 20],
        "ngram_indexes": rng.permutation(count).tolist(),
        "weights": rng.random(count).tolist(),
        "mode": "TF",
        "min_gram_length": 1,
        "max_gram_length": 3,
        "max_skip_count": 0,
    } | changes


@pytest.mark.parametrize("mode", ["TF", "IDF", "TFIDF"])
@pytest.mark.parametrize("lengths", [(1, 1), (1, 3), (2, 2), (3, 3)])
@pytest.mark.parametrize("skips", [0, 2, 100])
def test_tf_idf(mode, lengths, skips):
    x = np.random.default_rng(1).integers(5, size=(3, 25))
    attrs = {
        "mode": mode,
        "min_gram_length": lengths[0],
        "max_gram_length": lengths[1],
        "max_skip_count": skips,
    }
    for tokens in [x, x[0].astype(np.int32), x[:, :0]]:
        check("TfIdfVectorizer", [tokens], **n_grams(**attrs))
    check("TfIdfVectorizer", [x.astype(str).astype(object)], **n_grams(as_text=True, **attrs))


def test_tf_idf_skips_end_with_the_row():
    x = [np.arange(8) % 4]
    assert_same(
        ours("TfIdfVectorizer", x, **n_grams(max_skip_count=2**63 - 1)),
        ours("TfIdfVectorizer", x, **n_grams(max_skip_count=8)),
    )


def test_tf_idf_weights_follow_the_pool():
    attrs = n_grams(
        mode="TFIDF", pool_int64s=[7, 8], ngram_counts=[0], ngram_indexes=[3, 0], weights=[0.5, 4.0]
    )
    assert_same(
        ours("TfIdfVectorizer", [np.array([7, 8, 7])], **attrs),
        [np.array([4, 0, 0, 1], np.float32)],
    )


@pytest.mark.parametrize(
    ("op", "x", "attrs", "message"),
    [
        ("RegexFullMatch", strings("a"), {"pattern": "(a"}, "is not valid"),
        ("StringNormalizer", strings(["a"], ["b"]), {}, "must have the shape"),
        ("StringNormalizer", strings("a"), {"stopwords": [b"a\xff"]}, "not UTF-8 at byte 1"),
        ("TfIdfVectorizer", np.array([1]), n_grams(ngram_counts=[0, 5, 20]), "whole 2-grams"),
        ("TfIdfVectorizer", np.array([1]), n_grams(ngram_counts=[0, 4, 2000]), "whole 2-grams"),
        (
            "TfIdfVectorizer",
            np.array([1]),
            n_grams(ngram_indexes=[0], weights=None),
            "1 ngram_indexes",
        ),
        ("TfIdfVectorizer", np.array([1]), n_grams(min_gram_length=0), "from 0 to 3"),
        ("TfIdfVectorizer", strings("a"), n_grams(), "cannot look up"),
    ],
)
def test_rejected(op, x, attrs, message, capfd):
    with pytest.raises(SessionError, match=message):
        ours(op, [x], **attrs)
    assert capfd.readouterr() == ("", "")
