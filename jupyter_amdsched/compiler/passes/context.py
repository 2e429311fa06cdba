"""What a pass works on."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ...isa.program import Program
from ...locations import users_frame
from ...report import Finding
from ..llvm import Module


@dataclass
class Context:
    module: Module
    ttir: str
    source_line: Callable[[str, int], str]
    """The text of a line of the user's code, by file and number."""
    stock: Callable[[], Program]
    """The machine code that this config has without the passes. Waits for that compile."""
    declined: list[Finding] = field(default_factory=list)

    def decline(self, message: str, instruction: str = "") -> None:
        """Say why an option left something as it was."""
        file, line, _ = users_frame(self.module.frames(instruction)) or (None, None, None)
        if (finding := Finding("declined", message, file, line)) not in self.declined:
            self.declined.append(finding)
