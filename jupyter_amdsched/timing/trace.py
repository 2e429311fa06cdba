"""What the emulator tells the cycle model."""

from dataclasses import dataclass, field

LINE_BYTES = 128


@dataclass
class Trace:
    counts: list[float]
    """How often an average wave ran each block."""
    path: list[int] = field(default_factory=list)
    """The blocks that one wave ran, with each loop cut to its first iterations."""
    lds: dict[int, tuple[float, float]] = field(default_factory=dict)
    """By row of the listing: the cycles that an instruction keeps LDS busy, with and without its bank conflicts."""
    lines: dict[int, tuple[float, float]] = field(default_factory=dict)
    """By row: the cache lines that a wave's access touches, and how many of them miss L1."""
    footprint: float = 0
    """The distinct bytes that the whole grid reads and writes."""
