"""Input far from the usual: each result, and not only the largest, must be near the plain one."""

import numpy as np
import pytest

from backend import SETTINGS, Graph
from samples import ints, sample
from sessions import assert_same, run_ours, run_reported


def each_instruction_set(g, *outputs):
    """Yield the tuned outputs, the plain ones, and the report."""
    model = g.model(*outputs)
    plain = run_ours(model, g.feeds)
    for name, threads in SETTINGS:
        got, report = run_reported(model, g.feeds, "cpu", threads, {"ONNXLIGHT_CPU": name})
        yield got, plain, report


def check_convolution(x, weights, *, fallback):
    """Each result may be off by 3e-5 of the sizes of its own terms."""
    g = Graph()
    pads = [size // 2 for size in weights.shape[2:]] * 2
    attrs = {"pads": pads, "group": x.shape[1] // weights.shape[1]}
    y = g.Conv(g.input(x), weights, **attrs)
    sizes = Graph()
    scale = sizes.Conv(sizes.input(np.abs(x)), np.abs(weights), **attrs)
    (bound,) = run_ours(sizes.model(scale), sizes.feeds)
    for (got,), (plain,), report in each_instruction_set(g, y):
        finite = np.isfinite(bound)
        assert (np.abs(got[finite] - plain[finite]) <= 3e-5 * bound[finite]).all()
        np.testing.assert_array_equal(np.isfinite(got), np.isfinite(plain))
        assert fallback in report.only("Convolution").fallback_reason
        assert bool(fallback) == bool(report.only("Convolution").fallbacks)


# The shapes of an image and of weights.
FILTERS = pytest.mark.parametrize(
    ("image", "filters"),
    [
        pytest.param((1, 40, 14, 15), (24, 40, 3, 3), id="squares"),
        pytest.param((1, 200, 14, 15), (176, 200, 3, 3), id="large squares"),
        pytest.param((1, 64, 14, 15), (64, 32, 3, 3), id="groups"),
        pytest.param((1, 32, 3, 12, 11), (32, 32, 3, 3, 3), id="volume"),
        pytest.param((1, 80, 120), (64, 80, 3), id="lines of 6"),
        pytest.param((1, 48, 120), (48, 48, 7), id="lines of 5"),
        pytest.param((1, 48, 9, 16), (48, 48, 5, 5), id="lines of 4"),
    ],
)


@FILTERS
@pytest.mark.parametrize("value", [1e5, -1e12, 9.96921e36, np.inf, np.nan])
def test_a_huge_pixel_stays_in_its_windows(image, filters, value):
    g = Graph()
    x = g.random(*image)
    pixels = x.reshape(image[1], -1)
    pixels[0, 80] = pixels[-1, 14] = pixels[7, -27] = value
    check_convolution(x, g.random(*filters) / 32, fallback="some tiles")


@FILTERS
def test_zeros_beside_an_image_stay_zeros(image, filters):
    g = Graph()
    x = g.random(*image)
    x[..., 7:] = 0
    check_convolution(x, g.random(*filters), fallback="some tiles")


@FILTERS
@pytest.mark.parametrize("value", [1e7, 1e30])
def test_a_huge_weight_spares_the_results_where_it_meets_padding(image, filters, value):
    g = Graph()
    weights = g.random(*filters)
    weights[3, 2].flat[0] = value
    check_convolution(g.random(*image), weights, fallback="the weights")


@FILTERS
def test_usual_images_keep_winograds_method(image, filters):
    g = Graph()
    brightness = np.exp(g.random(1, 1, *image[2:]) / 2)
    x = np.maximum(g.random(*image), 0) * brightness
    check_convolution(x, g.random(*filters), fallback="")


@pytest.mark.parametrize(
    ("mean", "deviation", "epsilon"),
    [(0, 1e25, 1e-5), (1e5, 1, 1e-5), (0, 1e-25, 0.0), (1234.567, 0, 1e-5), (2e38, 1e37, 1e-5)],
)
def test_normalizations_of_any_scale(mean, deviation, epsilon):
    rng = np.random.default_rng(0)
    values = [rng.normal(mean, deviation, (2, 4, 100)), rng.normal(size=100), rng.normal(size=4)]

    def normalize(dtype):
        g = Graph(opset=23)
        x, row, channel = (g.input(np.float32(value).astype(dtype)) for value in values)
        return g, [
            g.LayerNormalization(x, row, row, epsilon=epsilon),
            g.RMSNormalization(x, row, epsilon=epsilon),
            g.InstanceNormalization(x, channel, channel, epsilon=epsilon),
            g.GroupNormalization(x, channel, channel, num_groups=2, epsilon=epsilon),
        ]

    wide, outputs = normalize(np.float64)
    exact = [np.float32(y) for y in run_ours(wide.model(*outputs), wide.feeds)]
    g, outputs = normalize(np.float32)
    for got, _, report in each_instruction_set(g, *outputs):
        assert_same(got, exact, rtol=1e-5, atol=1e-5)
        assert all(node.backend == "cpu" and not node.fallbacks for node in report.nodes)


def test_means_whose_sums_overflow():
    g = Graph()
    x = g.input(np.full((1, 3, 40), 3e38, np.float32))
    for got, plain, _ in each_instruction_set(g, g.ReduceMean(x, ints(2)), g.GlobalAveragePool(x)):
        assert_same(got, plain)
        assert np.isfinite(got).all()


@pytest.mark.parametrize("row", [[0, -18], [5, 5, -13], [-30] * 40 + [3]])
def test_log_softmax_of_a_near_certainty(row):
    g = Graph()
    x = np.array(row, np.float64) - max(row)
    expected = x - np.log1p(np.exp(np.delete(x, x.argmax())).sum())
    for (got,), _, _ in each_instruction_set(g, g.LogSoftmax(g.input(np.float32(row)))):
        assert_same(got, np.float32(expected), atol=0)


@pytest.mark.parametrize("spoiled", range(3))
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_attention_spreads_no_further_than_the_plain_one(spoiled, value):
    g = Graph(opset=23)
    inputs = [g.random(1, 2, 20, 8) for _ in range(3)]
    inputs[spoiled][0, 1, 15, 3] = value
    y = g.Attention(*map(g.input, inputs), is_causal=1)
    for got, plain, _ in each_instruction_set(g, y):
        assert_same(got, plain)
        assert spoiled == 2 or np.isfinite(got[0][:, :, :15]).all()


@pytest.mark.parametrize("rows", [1, 2, 5])
def test_a_huge_value_that_meets_quantized_zeros(rows):
    g = Graph()
    codes = sample((20, 2, 16), np.uint8)
    codes[:, 0, 0] = 0x88
    x = g.random(rows, 64)
    x[-1, 1] = 1e12
    attrs = {"K": 64, "N": 20, "block_size": 32, "domain": "com.microsoft"}
    g.check(g.MatMulNBits(g.input(x), codes, g.random(40), **attrs), tuned="MatMulNBits")
