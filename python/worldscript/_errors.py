"""What the package raises, and what it warns of."""

import json
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Diagnostic:
    """One of the compiler's errors or warnings. Lines and columns count from 1, columns in characters."""

    file: str
    severity: str
    code: str | None
    line: int
    column: int
    end_line: int
    end_column: int
    message: str
    fix: str | None


class WorldScriptError(Exception):
    """Names the place, the cause and the fix. `kind` is stable: "name", "patch", "input", "limit" and so on."""

    def __init__(self, message: str, kind: str = "") -> None:
        super().__init__(message)
        self.kind = kind


class CompileError(WorldScriptError):
    """Its text is the diagnostics as `ws check` draws them."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message, "program")
        self.diagnostics = diagnostics


class WorldScriptWarning(UserWarning):
    """A compiler's warning, or rows and cells that gave no readings."""


def from_native(message: str, kind: str, diagnostics: str) -> WorldScriptError:
    if json.loads(kind) == "program":
        return CompileError(message, [Diagnostic(**found) for found in json.loads(diagnostics)])
    return WorldScriptError(message, json.loads(kind))


def warn(messages: Iterable[str]) -> None:
    """Blames the line that called the public function which calls this."""
    for message in filter(None, messages):
        warnings.warn(message, WorldScriptWarning, stacklevel=3)
