"""Tab completion of the magic's options and their values."""

import re
from typing import Any

from IPython.core.completer import CompletionContext, SimpleCompletion, context_matcher

from .options import FLAGS

_VALUES = FLAGS | {"-o": ()}


@context_matcher(identifier="jupyter_amdsched.options")
def complete(context: CompletionContext) -> Any:
    line, token = context.text_until_cursor, context.token
    if not line.startswith("%%amdsched "):
        return {"completions": []}
    flag = re.search(r"(-[\w-]+)[ =]+(?:\S*,)?$", line.removesuffix(token))
    choices, kind = (_VALUES.get(flag[1], ()), "value") if flag else (tuple(_VALUES), "option")
    found = [SimpleCompletion(each, type=kind) for each in choices if each.startswith(token)]
    return {"completions": found, "suppress": True, "ordered": True, "matched_fragment": token}
