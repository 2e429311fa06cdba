"""One row of facts per target.

Register files, granules and wave limits are LLVM's (`AMDGPUBaseInfo.cpp`), and the tests hold them against its
occupancy figure. Unit counts, clocks and bandwidths are the data-sheet figures of the product that a row names.
"""

from dataclasses import dataclass, replace

GIB = 1 << 30


@dataclass(frozen=True)
class Product:
    """The board that stands for a target in device properties and estimates."""

    name: str
    compute_units: int
    clock_mhz: int
    bandwidth_gb_s: int
    memory_bytes: int


@dataclass(frozen=True)
class Target:
    name: str
    family: str
    wave_size: int
    vgprs_per_simd: int
    vgpr_granule: int
    max_waves: int
    """Per SIMD."""
    lds_per_workgroup: int = 64 << 10
    lds_per_unit: int = 64 << 10
    """A unit is four SIMDs that share LDS: a CU on CDNA, a WGP on RDNA."""
    product: Product | None = None

    @property
    def has_ids_in_ttmp(self) -> bool:
        """Whether workgroup ids arrive in the trap handler's registers, and not after the user SGPRs."""
        return self.name.startswith("gfx12")

    def register_budget(self, waves: int) -> int:
        """The most vector registers per lane at which so many waves fit a SIMD."""
        return self.vgprs_per_simd // waves // self.vgpr_granule * self.vgpr_granule


SIMDS_PER_UNIT = 4

_GCN = Target("", "gcn", 64, 256, 4, 10)
_CDNA = Target("", "cdna", 64, 512, 8, 8)
_RDNA = Target("", "rdna", 32, 1024, 16, 16, lds_per_unit=128 << 10)
_BIG_RDNA = replace(_RDNA, vgprs_per_simd=1536, vgpr_granule=24)

TARGETS = {
    target.name: target
    for target in (
        replace(_GCN, name="gfx906"),
        replace(_GCN, name="gfx908"),
        replace(_CDNA, name="gfx90a", product=Product("AMD Instinct MI210", 104, 1700, 1638, 64 * GIB)),
        replace(_CDNA, name="gfx942", product=Product("AMD Instinct MI300X", 304, 2100, 5300, 192 * GIB)),
        replace(
            _CDNA,
            name="gfx950",
            lds_per_workgroup=160 << 10,
            lds_per_unit=160 << 10,
            product=Product("AMD Instinct MI355X", 256, 2400, 8000, 288 * GIB),
        ),
        *(replace(_RDNA, name=f"gfx101{n}", vgpr_granule=8, max_waves=20) for n in range(4)),
        *(replace(_RDNA, name=f"gfx103{n}") for n in range(7)),
        replace(_BIG_RDNA, name="gfx1100", product=Product("AMD Radeon RX 7900 XTX", 48, 2500, 960, 24 * GIB)),
        *(replace(_BIG_RDNA, name=f"gfx{n}") for n in (1101, 1151, 1200)),
        *(replace(_RDNA, name=f"gfx{n}") for n in (1102, 1103, 1150, 1152, 1153, 1170, 1171, 1172)),
        replace(_BIG_RDNA, name="gfx1201", product=Product("AMD Radeon RX 9070 XT", 32, 2970, 640, 16 * GIB)),
        replace(_RDNA, name="gfx1250", lds_per_workgroup=320 << 10, lds_per_unit=320 << 10),
    )
}

DEFAULT_TARGET = "gfx942"

PRODUCT_NAMES = {
    "mi50": "gfx906",
    "mi100": "gfx908",
    **dict.fromkeys(("mi210", "mi250", "mi250x"), "gfx90a"),
    **dict.fromkeys(("mi300a", "mi300x", "mi308x", "mi325x"), "gfx942"),
    **dict.fromkeys(("mi350x", "mi355x"), "gfx950"),
    **dict.fromkeys(("rx7900xt", "rx7900xtx", "w7900"), "gfx1100"),
    **dict.fromkeys(("rx9070", "rx9070xt", "r9700"), "gfx1201"),
}
