"""Markov networks."""

from __future__ import annotations

import ctypes
import os
import textwrap
import uuid
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from typing_extensions import Unpack

from margent._calls import Context, Handle, Limits, check_keywords, choice, decode, listed
from margent._csv import find
from margent._frames import to_pandas
from margent._native import FORMATS, Query, lib
from margent.errors import InputError

Method = Literal["exact", "sampling"]


def _some(labels: Iterable[str]) -> str:
    return textwrap.shorten(", ".join(labels), 200, placeholder=" ...")


def _parse(text: bytes) -> Model:
    with Context() as context:
        return Model(context.make("model", "model_parse", b"model", text, len(text)))


class Model:
    """A fitted or loaded Markov network. It never changes, so threads may share it; it can be pickled."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        """Reads a model.json or a UAI file, gzipped or not."""
        with Context() as context:
            return cls(context.make("model", "model_read", os.fsencode(path)))

    def _text(self, form: str) -> bytes:
        with Context() as context:
            return context.text("model_text", self._handle, FORMATS.index(form)).encode()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes UAI, which has no labels, if the name ends in .uai, and otherwise JSON. The file appears whole."""
        target = Path(path).resolve()
        draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
        try:
            draft.write_bytes(self._text("uai" if target.suffix.lower() == ".uai" else "json"))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    @cached_property
    def variables(self) -> dict[str, list[str]]:
        """Each variable's states."""
        model = self._handle
        return {
            decode(lib.margent_model_variable_name(model, v)): [
                decode(lib.margent_model_state_name(model, v, s))
                for s in range(lib.margent_model_state_count(model, v))
            ]
            for v in range(lib.margent_model_variable_count(model))
        }

    @property
    def factors(self) -> list[pd.DataFrame]:
        """Each factor's variables and `log`."""
        with Context() as context:
            count = lib.margent_model_factor_count(self._handle)
            return [to_pandas(context.make("frame", "model_factor", self._handle, f)) for f in range(count)]

    def _observe(self, given: Mapping[Any, object]) -> dict[int, int]:
        """The numbers of the variables and of their states."""
        names = {name: v for v, name in enumerate(self.variables)}
        listing = list(self.variables.items())
        observed: dict[int, int] = {}
        for variable, state in given.items():
            if (v := find(variable, names)) is None:
                raise InputError(f"the model has no variable {str(variable)!r}; it has {_some(names)}")
            name, states = listing[v]
            if (s := find(state, {label: s for s, label in enumerate(states)})) is None:
                raise InputError(f"{name} has no state {str(state)!r}; it has {_some(states)}")
            if observed.setdefault(v, s) != s:
                raise InputError(f"{name} is given two states")
        return observed

    def _query(
        self, over: str | Iterable[str] | None, given: Mapping[str, object] | None, method: Method, seed: int
    ) -> Query:
        conditions = None
        if given:
            listing = list(self.variables.items())
            conditions = listed(f"{listing[v][0]}={listing[v][1][s]}" for v, s in self._observe(given).items())
        return Query(
            over=None if over is None else listed(over),
            given=conditions,
            approximate=choice("method", method, ("exact", "sampling")),
            seed=seed,
        )

    def query(
        self,
        over: str | Iterable[str],
        given: Mapping[str, object] | None = None,
        *,
        method: Method = "exact",
        seed: int = 0,
        **limits: Unpack[Limits],
    ) -> pd.DataFrame:
        """The marginal of the variables in `over`, given some states: a column for each, and `p`."""
        check_keywords(limits, Limits)
        query = self._query(over, given, method, seed)
        with Context(limits) as context:
            return to_pandas(context.make("frame", "model_query", self._handle, ctypes.byref(query)))

    def sample(
        self,
        n: int,
        given: Mapping[str, object] | None = None,
        *,
        over: str | Iterable[str] | None = None,
        method: Method = "exact",
        seed: int = 0,
        **limits: Unpack[Limits],
    ) -> pd.DataFrame:
        """`n` independent draws, a row each. They depend on the seed alone."""
        check_keywords(limits, Limits)
        if n < 0:
            raise InputError(f"n must not be negative, but is {n}")
        query = self._query(over, given, method, seed)
        with Context(limits) as context:
            sampler = context.make("sampler", "sampler_new", self._handle, ctypes.byref(query))
            return to_pandas(context.make("frame", "sampler_draw", sampler, n))

    def __reduce__(self) -> tuple[object, ...]:
        return _parse, (self._text("json"),)

    def __repr__(self) -> str:
        variables, factors = len(self.variables), lib.margent_model_factor_count(self._handle)
        return f"<margent.Model of {variables} variables and {factors} factors>"
