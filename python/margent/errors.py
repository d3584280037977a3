"""What can go wrong. Bad input is also a ValueError, and a lack of memory is Python's MemoryError."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from margent.result import Result


class MargentError(Exception):
    """The base of margent's own exceptions."""


class InputError(MargentError, ValueError):
    """Bad tables or arguments. The message names the table, the line and the cause."""


class FileError(MargentError, OSError):
    """A file could not be read or written."""


class LimitError(MargentError):
    """The problem is too wide, or the time ran out before there was any result."""


class VerdictError(MargentError):
    """The task has no answer. `result` has the proofs and bounds."""

    result: Result | None = None


class InconsistentError(VerdictError, ValueError):
    """No distribution, or no whole-number population, has the tables. Those in `conflict` clash."""

    conflict: tuple[str, ...] = ()


class UndecidedError(VerdictError, LimitError):
    """A limit was reached before a proof."""
