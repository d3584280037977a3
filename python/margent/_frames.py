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


def to_grid(frame: Handle) -> tuple[NDArray[np.float64], pd.DataFrame]:
    """A frame of labels and then numbers, which are one block. The labels become the index, and no number is copied."""
    rows, count = lib.margent_frame_row_count(frame), lib.margent_frame_column_count(frame)
    columns = [lib.margent_frame_column(frame, c).contents for c in range(count)]
    down = sum(1 for column in columns if column.codes)
    block: Any = (ctypes.c_double * (rows * (count - down))).from_address(columns[down].numbers)
    block.owner = frame
    names = [decode(column.name) for column in columns]
    labels = [pd.Index(_values_of(column, rows), name=names[c]) for c, column in enumerate(columns[:down])]
    index = pd.MultiIndex.from_arrays(labels) if down > 1 else next(iter(labels), None)
    values = np.frombuffer(block).reshape(rows, -1)
    grid = pd.DataFrame(values, index, names[down:], copy=False)
    if down and "\\" in names[down - 1]:
        names[down - 1], grid.columns.name = names[down - 1].split("\\", 1)
        grid.index.names = names[:down]
    return values, grid


def to_pandas(frame: Handle, *, ends_only: bool = False) -> pd.DataFrame:
    rows, count = lib.margent_frame_row_count(frame), lib.margent_frame_column_count(frame)
    columns = [lib.margent_frame_column(frame, c).contents for c in ((0, count - 1) if ends_only else range(count))]
    table = pd.DataFrame({c: _values_of(column, rows) for c, column in enumerate(columns)}, copy=False)
    return table.set_axis([decode(column.name) for column in columns], axis="columns")
