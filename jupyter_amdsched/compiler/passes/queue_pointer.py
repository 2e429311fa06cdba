"""`--queue-ptr sgpr`: have the queue pointer passed in an SGPR pair, though the kernel may not need it."""

from .context import Context


def apply(context: Context, value: str) -> None:
    context.module.set_attribute(context.module.kernel, "amdgpu-no-queue-ptr", None)
