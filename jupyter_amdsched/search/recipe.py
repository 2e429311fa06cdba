"""The few lines that reproduce a variant in a plain script."""

from collections.abc import Mapping
from typing import Any

from ..capture.site import Replay
from ..compiler import triton_api
from ..compiler.binary import Binary
from ..compiler.features import ATTRIBUTES
from ..options import lines_in

_CONFIG_KEYWORDS = ("num_warps", "num_stages", "num_ctas", "maxnreg")


def recipe(replay: Replay, changes: Mapping[str, str], binary: Binary) -> str:
    """In the launch, `...` stands for the arguments that the user's own has."""
    name, lines = binary.specialisation.function.__name__, []
    values = {**(replay.tuned.all_kwargs() if replay.tuned else {}), **replay.overrides}
    if marked := sorted(lines_in(changes.get("guard", ""))):  # A script has other line numbers.
        lines += [f"# End the heading of the loop at line {each} with:  # amdsched: guard" for each in marked]
        changes = {**changes, "guard": "marked"}
    # Triton's own argument sets attributes on the kernel alone, so it will not do where that calls other functions.
    is_one_function = binary.stock_llir.count("\ndefine ") == 1
    if (
        changes
        and changes.keys() <= ATTRIBUTES.keys()
        and "llvm_fn_attrs" in triton_api.LAUNCH_OPTIONS
        and is_one_function
    ):
        attributes = dict(binary.specialisation.options.llvm_fn_attrs) | {ATTRIBUTES[k]: v for k, v in changes.items()}
        values["llvm_fn_attrs"] = ",".join(f"{key}={value}".rstrip("=") for key, value in attributes.items())
    elif changes:
        lines += ["from jupyter_amdsched import scheduled", "", f"{name} = scheduled({name}, {_keywords(changes)})"]
    if replay.tuned:
        own = {key: values.pop(key) for key in _CONFIG_KEYWORDS if key in values}
        hook = f", pre_hook={getattr(replay.tuned.pre_hook, '__name__', '')}" if replay.tuned.pre_hook else ""
        constants = ", ".join(f"{_source(key)}: {_source(value)}" for key, value in values.items())
        config = f"triton.Config({{{constants}}}, {_keywords(own)}{hook.replace('<lambda>', '...')})"
        lines.append(f"{name}{'.fn' * replay.tuner_depth}.configs = [{config}]")
        values = {}
    return "\n".join([*lines, f"{name}[grid]({', '.join(filter(None, ('...', _keywords(values))))})"])


def _keywords(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={_source(value)}" for name, value in values.items())


def _source(value: Any) -> str:
    text = repr(value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in text else text
