"""Registers, LDS and occupancy."""

import math

from ..compiler.binary import Binary
from ..isa.flow import waterfall_loops
from ..isa.targets import SIMDS_PER_UNIT
from ..report import Resources

_WAVES_BY_SGPRS = ((80, 10), (88, 9), (100, 8))
"""Before RDNA, SGPRs limit occupancy too: up to so many allow so many waves, and more allow 7."""
_LDS_GRANULE = 512


def waves_by_registers(binary: Binary) -> int:
    """Per SIMD. This is LLVM's `; Occupancy:` figure, which knows nothing of Triton's LDS."""
    target, metadata = binary.target, binary.program.metadata
    granules = math.ceil(max(metadata["vgpr_count"], 1) / target.vgpr_granule)
    limits = [target.max_waves, target.vgprs_per_simd // (granules * target.vgpr_granule)]
    if target.family != "rdna":
        limits.append(next((waves for sgprs, waves in _WAVES_BY_SGPRS if metadata["sgpr_count"] <= sgprs), 7))
    # To honour `waves_per_eu`, LLVM claims more registers in the descriptor than the code uses.
    claimed = binary.program.descriptor["next_free_vgpr"]
    if claimed.isdigit() and int(claimed):
        limits.append(target.vgprs_per_simd // (math.ceil(int(claimed) / target.vgpr_granule) * target.vgpr_granule))
    return min(limits)


def resident_workgroups(binary: Binary) -> int:
    """Per CU, or on RDNA per WGP. 0 if the kernel does not fit."""
    target = binary.target
    if binary.lds_bytes > target.lds_per_workgroup:
        return 0
    by_registers = waves_by_registers(binary) * SIMDS_PER_UNIT // binary.waves
    lds = math.ceil(binary.lds_bytes / _LDS_GRANULE) * _LDS_GRANULE
    return min(by_registers, target.lds_per_unit // lds) if lds else by_registers


def resources(binary: Binary) -> Resources:
    program = binary.program
    metadata = program.metadata
    agprs = metadata.get("agpr_count", 0)
    return Resources(
        # Where the two kinds share one file, the metadata counts both as VGPRs.
        vgprs=metadata["vgpr_count"] - (agprs if binary.target.family == "cdna" else 0),
        agprs=agprs,
        sgprs=metadata["sgpr_count"],
        vgpr_spills=metadata["vgpr_spill_count"],
        sgpr_spills=metadata["sgpr_spill_count"],
        scratch_bytes=metadata["private_segment_fixed_size"],
        lds_bytes=binary.lds_bytes,
        occupancy=math.ceil(resident_workgroups(binary) * binary.waves / SIMDS_PER_UNIT),
        waterfall_loops=len(waterfall_loops(program)),
        instructions=len(program.instructions),
    )
