"""Calling the library: contexts, errors, Ctrl-C, and who frees what."""

from __future__ import annotations

import csv
import ctypes
import io
import signal
import threading
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from margent._native import SPELL_PYTHON, Progress, lib
from margent.errors import FileError, InputError, LimitError, MargentError

_ERRORS = (InputError, InputError, FileError, MemoryError, LimitError, LimitError, MargentError)


class Limits(TypedDict, total=False):
    time_limit: float  # seconds
    memory_limit: int  # bytes
    threads: int


class Handle:
    """An object of the library. It keeps alive the one that it borrows from."""

    def __init__(self, kind: str | None, owner: Handle | None = None, address: int | None = None) -> None:
        self._as_parameter_ = ctypes.c_void_p(address)
        self._free = getattr(lib, f"margent_{kind}_free") if kind else None
        self._owner = owner
        self.borrowed: object = None  # an array that the library reads in place

    def __bool__(self) -> bool:
        return bool(self._as_parameter_)

    def __del__(self) -> None:
        if self._free:
            self._free(self._as_parameter_)


class _Interrupt:
    """Notes Ctrl-C for the progress callback, in which an exception would be lost."""

    pending = False

    @classmethod
    def note(cls, *_: object) -> None:
        cls.pending = True


_POLL = Progress(lambda *_: _Interrupt.pending)


class Context:
    """Serves one thread, within a `with` block. Ctrl-C stops its work and is raised at the block's end."""

    def __init__(self, limits: Limits | None = None) -> None:
        self._handle = Handle("context", address=lib.margent_context_new())
        self._handler: Any = None
        if not self._handle:
            raise MemoryError
        lib.margent_context_set_spelling(self._handle, SPELL_PYTHON)
        for name in ("threads", "memory_limit", "time_limit"):
            value: Any = (limits or {}).get(name)
            if value is None:
                continue
            if not value >= 0:
                raise InputError(f"{name} must not be negative, but is {value}")
            getattr(lib, f"margent_context_set_{name}")(self._handle, value if name == "time_limit" else int(value))

    def __enter__(self) -> Context:
        if threading.current_thread() is threading.main_thread() and callable(signal.getsignal(signal.SIGINT)):
            self._handler = signal.signal(signal.SIGINT, _Interrupt.note)
            lib.margent_context_set_progress(self._handle, _POLL, None)
        return self

    def __exit__(self, *_: object) -> None:
        if self._handler is None:
            return
        signal.signal(signal.SIGINT, self._handler)
        if _Interrupt.pending:
            _Interrupt.pending = False
            self._handler(signal.SIGINT, None)

    def call(self, name: str, *arguments: object) -> None:
        error = getattr(lib, f"margent_{name}")(self._handle, *arguments)
        if error:
            raise _ERRORS[error - 1](decode(lib.margent_context_message(self._handle)))

    def make(self, kind: str, name: str, *arguments: object, owner: Handle | None = None) -> Handle:
        """Calls a function whose last argument is the place for a new object."""
        made = Handle(kind, owner)
        self.call(name, *arguments, ctypes.byref(made._as_parameter_))
        return made

    def text(self, name: str, *arguments: object) -> str:
        text = self.make("text", name, *arguments)
        return decode(ctypes.string_at(text._as_parameter_))


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def encode(label: object) -> bytes:
    text = str(label)
    if "\0" in text:
        raise InputError(f"{text!r} has a NUL character")
    return text.encode()


def texts(labels: Iterable[object]) -> ctypes.Array[ctypes.c_char_p]:
    encoded = [encode(label) for label in labels]
    return (ctypes.c_char_p * len(encoded))(*encoded)


def listed(items: str | Iterable[object]) -> bytes:
    """A list as the library takes it, a line of CSV. A single text is one item."""
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL, lineterminator="").writerow([items] if isinstance(items, str) else items)
    return encode(line.getvalue())


def choice(name: str, word: object, words: Sequence[str]) -> int:
    if word not in words:
        raise InputError(f"{name} must be one of {', '.join(words)}, but is {word!r}")
    return words.index(word)


def check_keywords(given: Iterable[str], known: type) -> None:
    for name in given:
        if name not in known.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
