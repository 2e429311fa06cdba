"""Scalar and vector arithmetic: tables of pure functions, and one decoder that applies the modifiers around them."""

from . import conversions, floating, integer, scalar  # noqa: F401 - they fill the table
from .decoder import Arithmetic, decode_arithmetic
from .table import TABLE

__all__ = ["TABLE", "Arithmetic", "decode_arithmetic"]
