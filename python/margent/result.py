"""What the tasks return. Each part is converted when it is first asked for."""

from __future__ import annotations

import contextlib
import ctypes
import html
import json
import math
import os
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from margent._calls import Context, Handle, decode, encode
from margent._csv import find, numbers_rows
from margent._frames import to_grid, to_pandas
from margent._native import DOCUMENTS, PARTS, lib
from margent.errors import FileError, MargentError
from margent.model import Model
from margent.sources import Table


def table_names(problem: Handle) -> list[str]:
    return [decode(lib.margent_problem_table_name(problem, t)) for t in range(lib.margent_problem_table_count(problem))]


class _AbsentError(MargentError):
    """The result has no such part."""


class Result:
    """A verdict with its proofs. A figure that does not apply is None; asking for a part that does not raises."""

    def __init__(self, result: Handle, problem: Handle, prior: object = None) -> None:
        self._result, self._problem = result, problem
        self._records = prior.copy(deep=False) if isinstance(prior, pd.DataFrame) else None
        self._seed_shape = np.shape(prior.values) if isinstance(prior, Table) else None

    @cached_property
    def status(self) -> str:
        """consistent, inconsistent, repaired, smoothed, near, approximate, no-population or undecided.

        With zones, it is the worst of theirs.
        """
        return decode(lib.margent_status_name(lib.margent_result_status(self._result)))

    def _figure(self, name: str) -> float | None:
        value: float = lib.margent_result_figure(self._result, encode(name))
        return None if math.isnan(value) else value

    @cached_property
    def entropy(self) -> float | None:
        return self._figure("entropy")

    @cached_property
    def distance(self) -> float | None:
        return self._figure("distance")

    @cached_property
    def lower_bound(self) -> float | None:
        return self._figure("lower_bound")

    @cached_property
    def smoothing(self) -> float | None:
        """The strength of a smoothed fit."""
        return self._figure("smoothing")

    @cached_property
    def max_error(self) -> float | None:
        return self._figure("max_error")

    @cached_property
    def deviance(self) -> float | None:
        """Of a fit against its `data`, as are `df` and `p_value`."""
        return self._figure("deviance")

    @cached_property
    def df(self) -> float | None:
        return self._figure("df")

    @cached_property
    def p_value(self) -> float | None:
        return self._figure("p_value")

    @cached_property
    def within_rounding(self) -> bool:
        """Whether shares conflict as written, but not within their last printed digit."""
        return bool(self._figure("within_rounding"))

    @cached_property
    def conflict(self) -> tuple[str, ...]:
        """The names of tables that are inconsistent together."""
        count = ctypes.c_int()
        tables = lib.margent_result_conflict(self._result, ctypes.byref(count))
        return tuple(decode(lib.margent_problem_table_name(self._problem, tables[i])) for i in range(count.value))

    @cached_property
    def conflicts(self) -> dict[str, tuple[str, ...]]:
        """For each inconsistent zone, the names of the tables that clash."""
        zones = ((label, self._zone(number)) for label, number in self._zone_numbers.items())
        return {label: zone.conflict for label, zone in zones if zone.status == "inconsistent"}

    def _text(self, document: str) -> str:
        with Context() as context:
            return context.text("result_text", self._result, DOCUMENTS.index(document))

    @cached_property
    def summary(self) -> str:
        """What the command prints."""
        return self._text("summary").rstrip()

    @cached_property
    def report(self) -> dict[str, Any]:
        """What report.json holds."""
        return dict(json.loads(self._text("report")))

    def _lacks(self, what: str) -> MargentError:
        return _AbsentError(f"this result, which is {self.status}, has no {what}")

    def _frame(self, function: str, index: int, *, ends_only: bool = False) -> pd.DataFrame | None:
        with Context() as context:
            frame = context.make("frame", function, self._result, index)
            return to_pandas(frame, ends_only=ends_only) if frame else None

    def _part(self, name: str, *, ends_only: bool = False) -> pd.DataFrame:
        frame = self._frame("result_frame", PARTS.index(name), ends_only=ends_only)
        if frame is None:
            raise self._lacks(name)
        return frame

    def _per_table(self, function: str, what: str, names: tuple[str, ...] | None = None) -> dict[str, pd.DataFrame]:
        wanted = ((t, name) for t, name in enumerate(table_names(self._problem)) if names is None or name in names)
        frames = {name: frame for t, name in wanted if (frame := self._frame(function, t)) is not None}
        if not frames:
            raise self._lacks(what)
        return frames

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The repaired tables, each in its own unit and ready to be input again."""
        return self._per_table("result_table", "repaired tables")

    @cached_property
    def certificate(self) -> dict[str, pd.DataFrame]:
        """The weight of each cell of the tables in the conflict."""
        return self._per_table("result_certificate", "conflict", self.conflict)

    @cached_property
    def joint(self) -> pd.DataFrame:
        """A seed's fit, or one of up to 100,000 cells: the variables, `p` and, if the total is known, `count`."""
        return self._part("joint")

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """A fit's `estimate` and `se` for each `term` and `level`, in sum-to-zero coding."""
        return self._part("parameters")

    def _grid(self) -> tuple[NDArray[np.float64], pd.DataFrame]:
        with Context() as context:
            frame = context.make("frame", "result_frame", self._result, PARTS.index("balanced"))
        if not frame:
            raise self._lacks("balanced seed")
        return to_grid(frame)

    @cached_property
    def balanced(self) -> Any:
        """The fit in the seed's layout: an array for a Table, and otherwise a DataFrame. Zones add an outer index."""
        (values, grid), seed = self._grid(), self._records
        if self._zone_numbers:
            return grid
        if self._seed_shape is not None:
            return values.reshape(self._seed_shape)
        if seed is not None and seed.shape == grid.shape:
            return pd.DataFrame(values, seed.index, seed.columns, copy=False)
        return grid.reset_index() if seed is not None and numbers_rows(seed.index) else grid

    @cached_property
    def support(self) -> pd.DataFrame:
        return self._part("support")

    @cached_property
    def population(self) -> pd.DataFrame:
        return self._part("population").astype({"count": "int64"})

    @cached_property
    def members(self) -> pd.DataFrame:
        """The prior's records that are in the population, with the `count` of each."""
        frame = self._part("members")
        return frame.astype({frame.columns[-1]: "int64"})

    @cached_property
    def households(self) -> pd.DataFrame:
        """With `persons`, a row for each household. `write` streams them instead."""
        return self._part("households").astype({"household": "int64"})

    @cached_property
    def persons(self) -> pd.DataFrame:
        """A row for each member of each `household`."""
        return self._part("persons").astype({"household": "int64"})

    @cached_property
    def weights(self) -> pd.DataFrame:
        """The prior's records with `fitted_weight`; once for each zone that they serve. A DataFrame keeps its types."""
        if self._records is None:
            return self._part("weights")
        ends, records = self._part("weights", ends_only=True), self._records
        if self._zone_numbers and isinstance(ends.dtypes.iloc[0], pd.CategoricalDtype):  # every zone has them all
            rows = np.arange(len(ends)) % len(records)
            records = records.take(rows).reset_index(drop=numbers_rows(records.index))
            records.insert(0, ends.columns[0], ends.iloc[:, 0])
        elif len(ends) < len(records):  # a share of the zones, with their own records
            return self._part("weights")
        return records.assign(**{ends.columns[1]: ends.iloc[:, 1].to_numpy()})

    @cached_property
    def balance(self) -> pd.DataFrame:
        """For each cell its `target`, and what the records give `before` and `after` they are weighted."""
        return self._part("balance")

    @cached_property
    def bounds(self) -> pd.DataFrame:
        return self._part("bounds")

    @cached_property
    def zones(self) -> pd.DataFrame:
        """Each zone's status and distance."""
        return self._part("zones")

    def _model(self) -> Handle | None:
        with Context() as context:
            return context.make("model", "result_model", self._result)

    @cached_property
    def model(self) -> Model:
        model = self._model()
        if not model:
            raise self._lacks("model")
        return Model(model)

    @cached_property
    def _zone_numbers(self) -> dict[str, int]:
        count = lib.margent_problem_zone_count(self._problem)
        return {decode(lib.margent_problem_zone_label(self._problem, z)): z for z in range(count)}

    def _zone(self, number: int) -> Result:
        address = lib.margent_result_zone(self._result, number)
        zone = Result(Handle(None, self._result, address), self._problem, self._records)
        zone._zone_numbers, zone._seed_shape = {}, self._seed_shape
        return zone

    def zone(self, label: object) -> Result:
        """One zone's own result, with its conflict or its model."""
        number = find(label, self._zone_numbers)
        if number is None:
            raise KeyError(label)
        return self._zone(number)

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Writes the result folder, as `-o` does."""
        with Context() as context:
            context.call("result_write", self._result, os.fsencode(folder))

    def _copy(self, *, whole: bool) -> _Copy:
        """Zones leave out their pages and folders, which would be most of the work."""
        copy = _Copy.__new__(_Copy)
        for name, member in vars(Result).items():
            if isinstance(member, cached_property):
                with contextlib.suppress(_AbsentError):
                    setattr(copy, name, getattr(self, name))
        copy._zones = [self._zone(z)._copy(whole=False) for z in self._zone_numbers.values()]
        if whole:
            copy._page = self._text("page")
            with tempfile.TemporaryDirectory(prefix="margent-") as scratch:
                self.write(folder := Path(scratch, "result"))
                copy._files = {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}
        return copy

    def __reduce__(self) -> tuple[object, ...]:
        copy = self if isinstance(self, _Copy) else self._copy(whole=True)
        return object.__new__, (_Copy,), vars(copy)

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        page = html.escape(self._text("page"))
        return f'<iframe sandbox srcdoc="{page}" style="width: 100%; height: 36em; border: 0"></iframe>'


class _Copy(Result):
    """A result that was pickled. It holds every part that there was, and nothing of the library's."""

    _records = None
    _zones: list[_Copy]
    _page: str | None = None
    _files: dict[str, bytes] | None = None

    def _text(self, _: str) -> str:
        return self._page or f"<pre>{html.escape(self.summary)}</pre>"

    def _part(self, name: str, **_: object) -> pd.DataFrame:
        raise self._lacks(name)

    def _grid(self) -> tuple[NDArray[np.float64], pd.DataFrame]:
        raise self._lacks("balanced seed")

    def _per_table(self, _: str, what: str, *__: object) -> dict[str, pd.DataFrame]:
        raise self._lacks(what)

    def _model(self) -> Handle | None:
        return None

    def _zone(self, number: int) -> Result:
        return self._zones[number]

    def write(self, folder: str | os.PathLike[str]) -> None:
        """The folder appears whole, and must be new or empty: only the library can tell what is safe to replace."""
        if self._files is None:
            raise self._lacks("folder of its own; write the whole result")
        target = Path(folder).resolve()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".margent-", dir=target.parent) as scratch:
                for name, content in self._files.items():
                    path = Path(scratch, "result", name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("wb") as file:
                        file.write(content)
                        file.flush()
                        os.fsync(file.fileno())
                Path(scratch, "result").rename(target)
        except OSError as error:
            raise FileError(f"{folder}: {error.strerror}; a pickled result needs a new or empty folder") from error
