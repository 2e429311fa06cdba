"""Runs variants on a ROCm device, through Triton's HIP driver."""
