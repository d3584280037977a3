"""Turns the library's frames into DataFrames."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from margent._calls import Handle, decode
from margent._native import Column, lib


def _strided(address: int, kind: Any, rows: int, stride: int) -> NDArray[Any]:
    if not rows:
        return np.empty(0, kind)
    return np.array(np.ctypeslib.as_array((kind * ((rows - 1) * stride + 1)).from_address(address))[::stride])


def _values_of(column: Column, rows: int) -> Any:
    if column.numbers or not (column.codes or column.levels):
        return _strided(column.numbers, ctypes.c_double, rows, column.stride)
    if not column.codes:
        return [decode(text) for text in column.levels[: rows * column.stride : column.stride]]
    # The levels of records repeat.
    merged, levels = pd.Index([decode(text) for text in column.levels[: column.level_count]]).factorize()
    return pd.Categorical.from_codes(
        merged[_strided(column.codes, ctypes.c_int, rows, column.stride)], pd.Index(levels)
    )


def to_pandas(frame: Handle, *, ends_only: bool = False) -> pd.DataFrame:
    rows, count = lib.margent_frame_row_count(frame), lib.margent_frame_column_count(frame)
    columns = [lib.margent_frame_column(frame, c).contents for c in ((0, count - 1) if ends_only else range(count))]
    table = pd.DataFrame({c: _values_of(column, rows) for c, column in enumerate(columns)}, copy=False)
    return table.set_axis([decode(column.name) for column in columns], axis="columns")
