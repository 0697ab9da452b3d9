import pytest

from assay.figures import decimals, dollars, duration, number, percent
from assay.results import Estimate


@pytest.mark.parametrize(
    ("write", "value", "text"),
    [
        (number, 22853.4, "22,853"),
        (number, 1200.0, "1,200"),
        (number, 3.14159, "3.142"),
        (number, -0.000012, "-0.000012"),
        (number, -1e-17, "0"),
        (number, 1e300, "1e+300"),
        (number, float("nan"), "nan"),
        (decimals, 0.5, "0.50"),
        (decimals, -1e-17, "0.00"),
        (decimals, -0.00123, "-0.0012"),
        (percent, 0, "0%"),
        (percent, 0.0004, "0.04%"),
        (percent, 0.998, "99.8%"),
        (percent, 1 - 1e-16, "100%"),
        (dollars, None, "unknown"),
        (dollars, 0, "$0.00"),
        (dollars, 0.5, "$0.50"),
        (dollars, 0.0012345, "$0.00123"),
        (dollars, 0.0000042, "$0.0000042"),
        (dollars, 1200, "$1,200.00"),
        (duration, 0.002, "0.002 s"),
        (duration, 1204, "1,204.0 s"),
    ],
)
def test_small_and_large_numbers_read_sensibly(write, value, text):
    assert write(value) == text


@pytest.mark.parametrize(
    ("bounds", "how", "text"),
    [
        ((0.62, 0.55, 0.68), {}, "0.62 [0.55, 0.68]"),
        ((0.001, -0.1, 0.1), {}, "0.00 [-0.10, 0.10]"),
        ((0.0012, 0.0009, 0.0015), {}, "0.0012 [0.0009, 0.0015]"),
        ((0.001, 0.0002, 0.08), {}, "0.001 [0.000, 0.080]"),
        ((0.001, 0.001, 0.001), {"digits": 2}, "0.001 [0.001, 0.001]"),
        ((0, -1e-17, 1e-17), {}, "0.00 [0.00, 0.00]"),
        ((22853.4, 21000.2, 24100.9), {}, "22,853 [21,000, 24,101]"),
        ((0.76, 0.7, 0.82), {"percent": True}, "76% [70, 82]"),
        ((0.997, 0.96, 0.9994), {"percent": True}, "99.7% [96.0, 99.9]"),
    ],
)
def test_an_estimate_has_the_digits_that_its_interval_needs(bounds, how, text):
    estimate = Estimate(*bounds, n=9)
    assert estimate.text(**how) == f"{text}, n = 9"
    assert tuple(estimate.as_json().values())[:3] == bounds
