"""com.microsoft.nchwc. The channel counts suit both block sizes, so each side takes the CPU's."""

from functools import partial
from itertools import product

from contrib_cases.common import case
from contrib_cases.general import CONV_ACTIVATIONS, WINDOWS
from nn_samples import real


def cases():
    make = partial(case, domain="com.microsoft.nchwc")
    x = real(2, 32, 5, 6)
    yield make("ReorderInput", real(2, 28, 2, 3))
    yield make("ReorderInput", real(2, 2, 3, 28), channels_last=1)
    yield make("ReorderOutput", x, channels=27)
    yield make("ReorderOutput", x, channels=32, channels_last=1)

    for attrs in [*CONV_ACTIVATIONS, *WINDOWS]:
        yield make("Conv", x[:, :16], real(16, 16, 3, 3) / 8, real(16), **attrs)
    yield make("Conv", real(1, 3, 5, 6), real(32, 3, 2, 2))
    yield make("Conv", x, real(32, 1, 3, 3), group=32)
    yield make("Conv", x, real(32, 16, 1, 2), group=2)
    yield make("Conv", x, real(16, 32, 1, 1), None, real(2, 16, 5, 6), activation="Relu")

    for window in [*WINDOWS, {"strides": [2, 2], "ceil_mode": 1}]:
        window = {"kernel_shape": [3, 3]} | window
        yield make("MaxPool", x, storage_order=0, **window)
        for counts_pads in (0, 1):
            yield make("AveragePool", x, count_include_pad=counts_pads, **window)
    yield make("GlobalMaxPool", x)
    yield make("GlobalAveragePool", x)

    yield make("Upsample", x, scales=[1, 1, 3, 7])
    for mapping, factors in product(
        ("asymmetric", "align_corners", "half_pixel"), ([2, 3], [1, 2])
    ):
        yield make(
            "Upsample",
            x,
            scales=[1, 1, *factors],
            mode="linear",
            coordinate_transformation_mode=mapping,
        )
