"""The instructions that are no plain arithmetic, one file per family."""

from . import crosslane, lds, matrix, system, vector_memory  # noqa: F401 - they register their decoders
