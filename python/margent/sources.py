"""What the tasks take as tables, and how it reaches the library's readers."""

from __future__ import annotations

import ctypes
import os
import pathlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from margent._calls import Context, Handle, choice, encode, texts
from margent._csv import csv_of, csv_of_cells, numbers, spell
from margent._dicts import from_dict
from margent._foreign import format_of, from_arrow, is_arrow, read_parquet, read_workbook
from margent._native import ROLES, UNITS, Array
from margent.errors import InputError

_LARGE_SEED = 1_000_000  # cells; a smaller one is copied, and gives a model too


@dataclass
class Table:
    """A NumPy array with named axes. `axes` maps each variable to its states, or only names the variables, whose
    states are then 0, 1, and so on. A masked or missing value is an unknown cell, and `sigma` is broadcast.
    With `high`, each cell is the range from its value to that, and a missing end is open."""

    values: ArrayLike
    axes: Mapping[str, Iterable[object]] | Sequence[str]
    unit: Literal["count", "p", "percent"] = "count"
    sigma: ArrayLike | None = None
    high: ArrayLike | None = None


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class LazyFrame(Protocol):
    def collect(self) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
Sheet: TypeAlias = pd.DataFrame | pd.Series | ArrowStream | LazyFrame | Path
Targets: TypeAlias = Mapping[Any, Mapping[Any, Any]]
Source: TypeAlias = Sheet | Table | Targets
Sources: TypeAlias = Source | Iterable[Source] | Mapping[Any, Source]
# A role, a name, and what it holds. Bytes are the CSV file of a workbook's sheet.
Entry: TypeAlias = tuple[str, str | None, pd.DataFrame | pd.Series | Table | Path | bytes]


class Reading(TypedDict, total=False):
    """The command's options of the same names."""

    total: float | str
    rounded: float | str
    proportions: bool
    hold: str | Sequence[str]
    by: str
    weight: str
    key: str
    replicates: str
    encoding: str
    separator: str
    decimal: str
    layout: str
    totals: str
    total_label: str | Sequence[str]
    value: str
    labels: str | Sequence[str]
    ignore: str | Sequence[str]
    columns: Mapping[str, Sequence[str]]


def _of_path(role: str, source: Path) -> Iterator[Entry]:
    path = pathlib.Path(source)
    form = None if source == "-" else format_of(path)
    if form is None:
        yield role, None, source
    elif form == "parquet":
        yield role, path.stem, read_parquet(path)
    else:
        sheets = read_workbook(path)
        if not sheets:
            raise InputError(f"{path}: the workbook is empty")
        if len(sheets) > 1 and role not in ("tables", "allowed", "forbidden", "correlations"):
            raise InputError(
                f"{path} has the sheets {', '.join(sheets)}, but only one can be the {role}; "
                "choose it with pandas.read_excel(path, sheet_name=...)"
            )
        for sheet, cells in sheets.items():
            yield role, f"{path.stem}_{sheet}" if len(sheets) > 1 else path.stem, csv_of_cells(cells, role)


def entries(role: str, sources: object, name: str | None = None) -> Iterator[Entry]:
    """Each source in one of the few forms that reach the library."""
    if isinstance(sources, pd.DataFrame | pd.Series | Table):
        yield role, name, sources
    elif is_arrow(sources):
        yield role, name, from_arrow(sources, name)
    elif isinstance(sources, str | os.PathLike):
        if name is not None:
            raise InputError(f"{sources} is named after its file; give paths in a list, not a dict")
        yield from _of_path(role, sources)
    elif isinstance(sources, Mapping):
        for key, source in sources.items():
            if isinstance(source, Mapping):
                yield role, *from_dict(key, source)
            else:
                yield from entries(role, source, str(key))
    elif name is not None:
        raise TypeError(
            f"cannot read {type(sources).__name__} as {role}, under {name!r}; "
            'a dict holds frames by name, or targets such as {"sex": {"f": 60, "m": 40}}'
        )
    elif isinstance(sources, Iterable) and not isinstance(sources, np.ndarray):
        for source in sources:
            yield from entries(role, source)
    elif sources is not None:
        raise TypeError(f"cannot read {type(sources).__name__} as {role}; an array goes in a margent.Table")


def _add_array(context: Context, target: Handle, role: str, name: str | None, table: Table, *, borrow: bool) -> None:
    values: Any = table.values
    is_ready = type(values) is np.ndarray and values.dtype == np.float64
    values = np.require(values if is_ready else numbers(values), requirements=["C", "A"])
    axes = table.axes
    states = [spell(labels) for labels in (axes.values() if isinstance(axes, Mapping) else map(range, values.shape))]
    shape = tuple(map(len, states))
    if len(axes) != values.ndim or shape != values.shape:
        raise InputError(f"the axes {list(axes)} with {shape} states do not fit an array of shape {values.shape}")
    sigma = None if table.sigma is None else np.array(np.broadcast_to(numbers(table.sigma), shape), order="C")
    array = Array(
        name=None if name is None else encode(name),
        arity=len(shape),
        variables=texts(axes),
        state_counts=(ctypes.c_int * len(shape))(*shape),
        states=texts(state for labels in states for state in labels),
        values=values.ctypes.data,
        sigma=None if sigma is None else sigma.ctypes.data,
        unit=choice("unit", table.unit, UNITS),
    )
    if role == "prior":
        if table.high is not None:
            raise InputError("a prior cannot have ranges")
        array.name = encode(name or role)
        borrow &= values.size > _LARGE_SEED
        context.call("input_add_seed", target, ctypes.byref(array), borrow)
        target.borrowed = values if borrow else None
    elif table.high is None:
        context.call("input_add_table", target, ctypes.byref(array))
    else:
        high = np.array(np.broadcast_to(numbers(table.high), shape), order="C")
        context.call("input_add_ranges", target, ctypes.byref(array), high.ctypes.data)


def _add(context: Context, target: Handle, entry: Entry, number: int, *, borrow: bool) -> None:
    role, name, source = entry
    if isinstance(source, pd.DataFrame | pd.Series | bytes):
        text, axes = (source, []) if isinstance(source, bytes) else csv_of(source, role)
        if role != "tables":
            name = name or role
        elif not name:
            name = "_".join(map(str, axes)) if axes and all(axes) else f"table{number}"
        context.call("input_add_frame_text", target, ROLES.index(role), encode(name), text, len(text))
    elif isinstance(source, Table) and role in ("tables", "prior"):
        _add_array(context, target, role, name, source, borrow=borrow)
    elif isinstance(source, str | os.PathLike):
        context.call("input_add", target, ROLES.index(role), os.fsencode(source))
    else:
        raise TypeError(f"cannot read {type(source).__name__} as {role}")


def _line(names: Iterable[object]) -> str:
    return ",".join('"' + str(name).replace('"', '""') + '"' for name in names)


def make_input(
    context: Context, sources: Iterable[Entry], settings: Mapping[str, Any], *, borrow: bool = False
) -> Handle:
    """With `borrow`, the problem may use a large seed where it lies, and must keep `borrowed` alive."""
    target = context.make("input", "input_new")
    for number, entry in enumerate(sources, 1):
        _add(context, target, entry, number, borrow=borrow)
    for name, value in settings.items():
        if name not in (*Reading.__annotations__, "states", "mean", "sum", "over", "all") or value is None:
            continue
        if name == "proportions":
            value = "true" if value else "false"
        if name == "states" and not isinstance(value, str):
            value = ",".join(map(str, value))
        if name in ("labels", "ignore") and not isinstance(value, str):
            value = _line(value)
        if isinstance(value, Mapping):
            value = [f"{variable}={_line(states)}" for variable, states in value.items()]
        repeats = name in ("hold", "mean", "sum", "over", "total_label", "columns") and not isinstance(value, str)
        for item in value if repeats else [value]:
            context.call("input_set", target, encode(name.replace("_", "-")), encode(item))
    return target
