"""`--direction` and `--strategy`: function attributes, which reach no other compile."""

from .context import Context


def apply_direction(context: Context, value: str) -> None:
    _set(context, "amdgpu-post-ra-direction", value)


def apply_strategy(context: Context, value: str) -> None:
    _set(context, "amdgpu-sched-strategy", value)


def _set(context: Context, attribute: str, value: str) -> None:
    for function in context.module.functions:
        if not function.name.startswith("__oc"):  # The device libraries are not the user's code.
            context.module.set_attribute(function, attribute, value)
