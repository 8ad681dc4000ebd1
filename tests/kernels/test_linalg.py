"""Matrix products, Einsum and Det, against onnxruntime and numpy."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

from samples import INTEGERS, REALS, assert_rejected, assert_values, compute, sample, whole
from sessions import check_node

TYPES = [*REALS, np.int32, np.int64, np.uint32, np.uint64]


@pytest.mark.parametrize("dtype", TYPES)
def test_mat_mul(dtype):
    make = whole if dtype in REALS else sample
    for left, right in [
        ((3,), (3,)),
        ((3,), (2, 3, 4)),
        ((2, 4, 3), (3,)),
        ((2, 1, 9, 20), (3, 20, 33)),
        ((2, 0), (0, 3)),
        ((0, 2, 3), (3, 4)),
    ]:
        a, b = make(left, dtype), make(right, dtype, 1)
        assert_values(compute("MatMul", [a, b]), (a @ b).astype(dtype))


def test_gemm():
    for trans_a, trans_b, bias in itertools.product(
        (0, 1), (0, 1), [None, (), (5,), (3, 1), (3, 5)]
    ):
        a, b = sample((4, 3) if trans_a else (3, 4)), sample((5, 4) if trans_b else (4, 5), seed=1)
        inputs = [a, b] if bias is None else [a, b, sample(bias, seed=2)]
        check_node("Gemm", inputs, opset=13, transA=trans_a, transB=trans_b, alpha=0.5, beta=-2.0)
    check_node("Gemm", [sample((2, 3)), sample((3, 2)), np.float32([np.nan])], opset=13, beta=0.0)


@pytest.mark.parametrize("dtype", TYPES)
def test_gemm_types(dtype):
    make = whole if dtype in REALS else sample
    for k in (0, 4):
        a, b, c = make((3, k), dtype), make((k, 5), dtype, 1), make(5, dtype, 2)
        assert_values(compute("Gemm", [a, b, c], alpha=2.0), (2 * (a @ b) + c).astype(dtype))


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ii", [(3, 3)]),
        ("ba", [(2, 3)]),
        ("aB", [(2, 3)]),
        ("->", [()]),
        (",i", [(), (3,)]),
        ("iji->j", [(3, 2, 3)]),
        ("i...i", [(3, 2, 4, 3)]),
        (" ... ij, ...jk -> k...i ", [(2, 1, 3, 4), (5, 4, 2)]),
        ("ij,jk", [(2, 1), (3, 4)]),
        ("ij,jk", [(2, 0), (0, 4)]),
        ("ij,jk", [(0, 2), (2, 4)]),
        ("i,i,i->", [(4,)] * 3),
        ("ab,cd,bc,de", [(2, 3), (4, 5), (3, 4), (5, 2)]),
    ],
)
def test_einsum(equation, shapes):
    for dtype in (np.float32, np.float16, np.int8, np.uint64):
        xs = [
            (sample if dtype in INTEGERS else whole)(shape, dtype, i)
            for i, shape in enumerate(shapes)
        ]
        assert_values(compute("Einsum", xs, equation=equation), np.einsum(equation, *xs))


def test_random_equations():
    rng = np.random.default_rng(0)
    for _ in range(80):
        sizes = dict(zip("abcdeF", rng.integers(1, 4, 6), strict=True))
        terms = [
            "".join(rng.choice(list(sizes), rng.integers(0, 5))) for _ in range(rng.integers(1, 5))
        ]
        output = [
            letter for letter in rng.permutation(sorted(set("".join(terms)))) if rng.random() < 0.5
        ]
        equation = ",".join(terms) + "->" + "".join(output)
        xs = [
            whole([sizes[letter] for letter in term], np.int64, i) for i, term in enumerate(terms)
        ]
        assert_values(compute("Einsum", xs, equation=equation), np.einsum(equation, *xs))


def test_einsum_avoids_a_huge_outer_product():
    x = np.ones(300_000)
    assert_values(compute("Einsum", [x] * 4, equation="a,b,a,b->"), 9e10)


def exact_det(rows):
    """By cofactors, in fractions. numpy's goes by way of a logarithm, and loses digits."""
    if not rows:
        return 1
    minors = ([row[:j] + row[j + 1 :] for row in rows[1:]] for j in range(len(rows)))
    return sum((-1) ** j * Fraction(rows[0][j]) * exact_det(m) for j, m in enumerate(minors))


@pytest.mark.parametrize("dtype", REALS)
def test_det(dtype):
    for x in [
        sample((2, 3, 4, 4), dtype),
        whole((30, 3, 3), dtype),
        sample((2, 0, 0), dtype),
        sample((0, 2, 2), dtype),
    ]:
        batch = x.shape[:-2]
        wanted = [float(exact_det(x[at].astype(np.float64).tolist())) for at in np.ndindex(batch)]
        assert_values(compute("Det", [x]), np.reshape(wanted, batch).astype(dtype), 16)


def test_det_with_a_wide_range_of_pivots():
    assert_values(compute("Det", [np.diag([2.0**900, 2.0**900, 2.0**-900, 2.0**-899])]), 2.0)


X = np.ones((2, 3), np.float32)


@pytest.mark.parametrize(
    ("message", "op", "inputs", "attrs"),
    [
        ("inner dimensions", "Gemm", [X, X], {}),
        ("broadcast", "Gemm", [X, X, X], {"transB": 1}),
        ("B", "MatMul", [X, X.T.astype(np.float64)], {}),
        ("square", "Det", [X], {}),
        ("only letters", "Einsum", [X], {"equation": "i.j"}),
        ("one ellipsis", "Einsum", [X], {"equation": "......"}),
        ("2 terms for 1", "Einsum", [X], {"equation": "ij,j"}),
        ("rank 2", "Einsum", [X], {"equation": "ijk..."}),
        ("twice", "Einsum", [X], {"equation": "ij->ii"}),
        ("no input", "Einsum", [X], {"equation": "ij->k"}),
        ("sizes 1 and 3", "Einsum", [X[:1]], {"equation": "ii"}),
        ("sizes 3 and 2", "Einsum", [X, X], {"equation": "ij,jk"}),
    ],
)
def test_rejected(message, op, inputs, attrs):
    assert_rejected(message, op, inputs, **attrs)
