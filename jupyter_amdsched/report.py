"""Results: plain, immutable and free of tensor contents."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from .errors import AmdschedError
from .options import STOCK

STAGES = ("ttir", "ttgir", "llir", "amdgcn")

Check = Literal["match", "mismatch", "not-run"]
V = TypeVar("V")


class Frozen(Mapping[str, V], Generic[V]):
    """A read-only mapping that, unlike `MappingProxyType`, can be pickled and copied."""

    def __init__(self, items: Mapping[str, V] | None = None) -> None:
        self._items = dict(items or {})

    def __getitem__(self, key: str) -> V:
        return self._items[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __hash__(self) -> int:
        return hash(frozenset(self._items.items()))

    def __repr__(self) -> str:
        return repr(self._items)


@dataclass(frozen=True)
class Resources:
    vgprs: int
    agprs: int
    sgprs: int
    vgpr_spills: int
    sgpr_spills: int
    scratch_bytes: int
    lds_bytes: int
    occupancy: int
    """Waves per SIMD, given registers, LDS and the size of a workgroup."""
    waterfall_loops: int
    instructions: int


@dataclass(frozen=True)
class Timing:
    microseconds: float
    source: Literal["measured", "estimated"]
    uncertainty: float
    """In microseconds, either way, for comparing this time with another variant's."""
    samples: tuple[float, ...] = field(default=(), repr=False)
    """Each measured run, in microseconds."""

    def __str__(self) -> str:
        digits = 2 if self.microseconds < 10 else 1 if self.microseconds < 1000 else 0
        return f"{self.microseconds:,.{digits}f} µs {self.source}"


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Slot:
    """One entry of the ledger of SGPRs that are filled when a wave starts."""

    holds: str
    dwords: int
    register: int | None
    """The first SGPR, or None for an argument that the kernel has to load from memory."""
    is_argument: bool = False


@dataclass(frozen=True)
class Variant:
    options: Frozen[str]
    config: Frozen[Any]
    error: str | None = None
    ir: Frozen[str] = field(default_factory=Frozen, repr=False)
    resources: Resources | None = None
    check: Check = "not-run"
    coverage: float = 0.0
    reason: str | None = None
    """Why the check is `"not-run"`, or where a mismatch lies."""
    timing: Timing | None = None
    findings: tuple[Finding, ...] = ()
    code_hash: str | None = field(default=None, repr=False)
    """Equal for variants whose machine code is the same."""
    ledger: tuple[Slot, ...] = field(default=(), repr=False)
    recipe: str | None = field(default=None, repr=False)
    """The lines that reproduce it in a plain script."""
    code_object: bytes = field(default=b"", repr=False)

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write each stage and the code object as `kernel.ttir` to `kernel.hsaco`, and give the paths."""
        if not self.ir:
            raise AmdschedError(f"This variant did not compile, so it has nothing to save: {self.error}")
        contents = {stage: text.encode() for stage, text in self.ir.items()} | {"hsaco": self.code_object}
        Path(folder).mkdir(parents=True, exist_ok=True)
        for suffix, content in contents.items():
            Path(folder, f"kernel.{suffix}").write_bytes(content)
        return [Path(folder, f"kernel.{suffix}") for suffix in contents]

    @property
    def changes(self) -> dict[str, str]:
        """The options in which this variant departs from stock Triton."""
        return {name: value for name, value in self.options.items() if value != STOCK.get(name, value)}


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: tuple[int, ...]
    variants: tuple[Variant, ...]
    """The baseline comes first."""
    notes: tuple[str, ...] = ()

    @property
    def baseline(self) -> Variant:
        return self.variants[0]

    def speedup(self, variant: Variant) -> float | None:
        """The baseline's time over this variant's, where the two have the same target and source of time."""
        ours, theirs = variant.timing, self.baseline.timing
        if not ours or not theirs or ours.source != theirs.source:
            return None
        same_target = variant.options["arch"] == self.baseline.options["arch"]
        return theirs.microseconds / ours.microseconds if same_target else None

    def differs_clearly(self, variant: Variant) -> bool:
        """Whether its time and the baseline's lie further apart than their combined uncertainty."""
        ours, theirs = variant.timing, self.baseline.timing
        if not ours or not theirs or self.speedup(variant) is None:
            return False
        return abs(ours.microseconds - theirs.microseconds) > abs(complex(ours.uncertainty, theirs.uncertainty))

    @cached_property
    def best(self) -> Variant | None:
        """The fastest variant that passed its check: the baseline unless the gain is clear, None if nothing ran."""
        if self.baseline.check != "match":
            return None
        gains = [(self.speedup(v) or 0, v) for v in self.variants if v.check == "match" and self.differs_clearly(v)]
        return max([(1.0, self.baseline), *gains], key=lambda pair: pair[0])[1]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """A short name for each variant: what sets it apart from the baseline."""
        base = {"arch": self.baseline.options["arch"], **self.baseline.config}

        def label(variant: Variant) -> str:
            own = {"arch": variant.options["arch"], **variant.config}
            parts = {name: value for name, value in own.items() if base.get(name, ...) != value} | variant.changes
            parts |= {name: "default" for name in base if name not in own}
            return " ".join(f"{name}={value}" for name, value in parts.items()) or "stock"

        return tuple(map(label, self.variants))

    @cached_property
    def identical_to(self) -> tuple[int | None, ...]:
        """For each variant, the first earlier one with the same machine code."""
        first: dict[str | None, int] = {}
        found = [first.setdefault(variant.code_hash, n) for n, variant in enumerate(self.variants)]
        return tuple(None if at == n or not self.variants[n].code_hash else at for n, at in enumerate(found))


@dataclass(frozen=True, repr=False)
class Report:
    launches: tuple[Launch, ...] = ()
    triton_version: str = ""
    device: str | None = None
    """The target of the ROCm device that ran the launches, or None for the emulator."""
    notes: tuple[str, ...] = ()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a versioned JSON file, or a self-contained page if the path ends in `.html`."""
        from .storage import save

        save(self, path)

    def __str__(self) -> str:
        from .view.text import render

        return render(self)

    __repr__ = __str__
