"""The core's errors, warnings, notes and progress, in Python's forms and spelling."""

import re
import sys
import time
import warnings
from collections.abc import Mapping
from types import FrameType, TracebackType

from ._extension import core

_PROGRESS, _NOTE, _WARNING = -1, 0, 1
_SECONDS_BEFORE_PROGRESS = 0.5
_BAR_WIDTH = 20
# By cof_status.
_ERRORS: dict[int, type[Exception]] = {1: ValueError, 2: ValueError, 3: OSError, 4: MemoryError}
_OPTION = re.compile(
    r"(?<![\w-])--([a-z][a-z0-9-]*)"
    r"(?: [A-Z]+\b| (auto|spatial|trifase|lp-fnmtf|standard|shift|range|log|total|none|kl)\b)?"
)


class CofactorWarning(UserWarning):
    """Something about the data or the fit deserves a look."""


def _is_watched() -> bool:
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


def _warn(text: str) -> None:
    """Point at the nearest line of the user's own code."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith(("cofactor.", "sklearn.")):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, CofactorWarning, stacklevel=level)


class Reporter:
    """The listener of one call to the core, and the context that translates its failure."""

    def __init__(self, verbose: int | None = None, words: Mapping[str, str] = {}) -> None:
        self.verbose = verbose
        self.words = words  # Python's name for an option, where it is not the core's
        self.started = time.monotonic()
        self.drawn = 0

    def __enter__(self) -> "Reporter":
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._clear()
        if isinstance(error, core.Failure):
            text = self._respell(error.args[1])
            usual = _ERRORS.get(error.args[0], RuntimeError)
            raise (FileNotFoundError if "No such file" in text else usual)(text) from None

    def __call__(self, kind: int, text: bytes, fraction: float) -> None:
        if kind == _PROGRESS:
            self._draw(text.decode(errors="replace"), fraction)
        elif kind == _WARNING:
            self._clear()
            _warn(self._respell(text))
        elif self.verbose:
            self._clear()
            print(self._respell(text), file=sys.stderr)

    def _respell(self, message: bytes) -> str:
        def spell(option: re.Match[str]) -> str:
            name = option[1].replace("-", "_")
            return self.words.get(name, name) + (f"='{option[2]}'" if option[2] else "")

        return _OPTION.sub(spell, message.decode(errors="replace"))

    def _draw(self, stage: str, fraction: float) -> None:
        seconds = time.monotonic() - self.started
        wanted = _is_watched() if self.verbose is None else self.verbose
        if not wanted or seconds < _SECONDS_BEFORE_PROGRESS:
            return
        bar = ("#" * int(fraction * _BAR_WIDTH)).ljust(_BAR_WIDTH, ".")
        done = f"[{bar}] {min(fraction, 1):4.0%} " if fraction >= 0 else ""
        line = f"{stage[:36]} {done}{seconds:.0f} s".ljust(self.drawn)
        print("\r" + line, end="", file=sys.stderr, flush=True)
        self.drawn = len(line)

    def _clear(self) -> None:
        if self.drawn:
            print("\r" + " " * self.drawn, end="\r", file=sys.stderr, flush=True)
        self.drawn = 0
