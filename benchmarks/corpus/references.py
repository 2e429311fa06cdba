"""Comparing a Triton implementation with its PyTorch reference."""

import torch


def close(got, expected, tolerance):
    """By the error's RMS, relative to the reference's."""
    got, expected = got.detach().double().cpu(), expected.detach().double().cpu()
    assert got.shape == expected.shape
    error = (got - expected).square().mean().sqrt() / expected.square().mean().sqrt().clamp_min(1e-12)
    assert error <= tolerance, f"relative error {error:.3g}"


def first(result):
    return result[0] if isinstance(result, tuple | list) else result


def same_with_gradients(function, reference, inputs, tolerance=2e-2):
    """The reference gets float32 copies."""
    ours = [each.clone().requires_grad_(each.is_floating_point()) for each in inputs]
    theirs = [each.float().clone().requires_grad_() if each.is_floating_point() else each for each in inputs]
    got, expected = first(function(*ours)), first(reference(*theirs))
    close(got, expected, tolerance)
    seed = torch.randn_like(got)
    got.backward(seed.clone())
    expected.backward(seed.to(expected.dtype))
    for own, other in zip(ours, theirs, strict=True):
        if other.grad is not None:
            close(own.grad, other.grad, 2 * tolerance)


def normal(*shape, dtype=torch.float16):
    return torch.randn(shape, device="cuda").to(dtype)
