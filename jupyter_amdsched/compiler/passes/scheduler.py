"""`--direction` and `--strategy`: function attributes, which reach no other compile."""

from ..features import ATTRIBUTES
from .context import Context


def apply(option: str, context: Context, value: str) -> None:
    for function in context.module.own_functions:
        context.module.set_attribute(function, ATTRIBUTES[option], value)
