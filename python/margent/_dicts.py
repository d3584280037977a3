"""Targets that are written as dicts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import pandas as pd

from margent._csv import spell
from margent.errors import InputError


def _parts(key: object) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def _rows(cells: Mapping[Any, object]) -> Iterator[tuple[Any, ...]]:
    for key, value in cells.items():
        for rest in _rows(value) if isinstance(value, Mapping) else [(value,)]:
            yield (*_parts(key), *rest)


def _spelt(column: Sequence[Any]) -> list[str]:
    present = iter(spell([item for item in column if not pd.isna(item)]))
    return ["NA" if pd.isna(item) else next(present) for item in column]


def _are_shares(figures: Sequence[Any]) -> bool:
    known = [figure for figure in figures if not pd.isna(figure)]
    if not all(isinstance(figure, Real | Decimal) and 0 <= float(figure) <= 1 for figure in known):
        return False
    is_certain = sum(known) == 1 and any(isinstance(x, Real) and not isinstance(x, Integral) for x in known)
    return is_certain or any(0 < figure < 1 for figure in known)


def from_dict(variables: object, cells: Mapping[Any, object]) -> tuple[str, pd.DataFrame]:
    """A table's name and its plain form. A cell's labels are a tuple, nested keys, or some of each."""
    names = [str(name) for name in _parts(variables)]
    name, rows = "_".join(names), list(_rows(cells))
    if not rows:
        raise InputError(f"{name}: the dict is empty")
    for *labels, figure in rows:
        if len(labels) != len(names):
            raise InputError(
                f"{name}: the cell {tuple(labels)} needs one label for each variable of {tuple(names)}; "
                'write a crossed table as {("sex", "age"): {("f", "young"): 30, ...}}'
            )
        if any(map(pd.api.types.is_list_like, (*labels, figure))):
            raise InputError(f'{name}: the cell {tuple(labels)} needs single labels, and a number or text such as "<5"')
    columns = list(zip(*rows, strict=True))
    units = ("p", "probability", "proportion") if _are_shares(columns[-1]) else ("count", "frequency", "counts")
    unit = min(units, key=[name.lower() for name in names].count)
    return name, pd.DataFrame(dict(enumerate(map(_spelt, columns)))).set_axis([*names, unit], axis="columns")
