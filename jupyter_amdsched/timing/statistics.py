"""Measured samples → a time."""

import math
import statistics
from collections.abc import Sequence

from ..report import Timing


def summarise(samples: Sequence[float]) -> Timing:
    """The median, and the reach of its 95% confidence interval, which order statistics give for any distribution."""
    ordered, middle = sorted(samples), statistics.median(samples)
    rank = max(0, math.floor(len(ordered) / 2 - 0.98 * math.sqrt(len(ordered))))
    return Timing(middle, "measured", max(middle - ordered[rank], ordered[-1 - rank] - middle), tuple(samples))
