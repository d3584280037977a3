"""How pandas and NumPy objects reach the library. There is one rule: a value is what `to_csv` writes for it."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from margent._calls import texts
from margent._foreign import from_arrow, is_arrow
from margent._native import lib
from margent.errors import InputError

_UNIT_NAMES = {"count", "counts", "n", "freq", "frequency", "percent", "per cent", "percentage", "pct", "%"}
_UNIT_NAMES |= {"p", "prob", "probability", "prop", "proportion", "share", "count(*)", "count_star()", "count_all"}
_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal")


def _to_csv(frame: pd.DataFrame, **options: Any) -> str:
    # In one chunk, as each chooses its own form for dates; and with CRLF, so that either character is quoted.
    with np.errstate(invalid="ignore"):  # NumPy 1.24 warns as it spells NaN
        text = str(frame.to_csv(chunksize=len(frame) + 1, lineterminator="\r\n", **options))
    if "\0" in text:
        raise InputError("a label has a NUL character")
    return text


def spell(labels: Iterable[object]) -> list[str]:
    """The labels as the CSV file of a column of them has them."""
    if is_arrow(labels):
        labels = from_arrow(labels).iloc[:, 0]
    column: Any = labels if hasattr(labels, "dtype") else list(labels)
    if all(isinstance(label, str) for label in column):
        return list(column)
    text = _to_csv(pd.DataFrame({"label": column}), index=False, header=False)
    return [row[0] for row in csv.reader(io.StringIO(text, newline=""))]


def find(label: object, places: Mapping[str, int]) -> int | None:
    """A label's place, given those of all in order. Midnight has its time only in a column with other times."""
    spellings = [str(label)] if isinstance(label, str | int) else [*spell([label]), str(label)]
    for text in spellings:
        if text in places:
            return places[text]
    known = texts(places)
    return next((at for text in texts(spellings) if (at := lib.margent_label_find(known, len(known), text)) >= 0), None)


def numbers(values: ArrayLike) -> NDArray[np.float64]:
    """With NaN for what is masked or missing. A float32 is the decimal that it prints as, not its binary expansion."""
    if is_arrow(values):
        frame = from_arrow(values)
        return numbers(frame if hasattr(values, "columns") else frame.iloc[:, 0])
    if isinstance(values, pd.DataFrame):  # whose columns may differ in type
        return np.column_stack([numbers(column) for _, column in values.items()])
    masked: np.ma.MaskedArray[Any, Any] = np.ma.asarray(values)
    known = ~(np.ma.getmaskarray(masked) | pd.isna(masked.data))
    cells = np.asarray(masked.data)[known]
    result = np.full(masked.shape, np.nan)
    result[known] = cells.astype(str) if cells.dtype.kind == "f" and cells.itemsize < result.itemsize else cells
    return result


def numbers_rows(index: pd.Index) -> bool:
    return index.name is None and index.dtype.kind in "iu"


def _holds_shares(series: pd.Series) -> bool:
    """Whether it sums to 1, as a whole or for each value of some leading levels."""
    if series.dtype.kind != "f" or not (series >= 0).all():
        return False
    groups = (series.groupby(level=list(range(n)), observed=True).sum() for n in range(1, series.index.nlevels))
    return bool(np.isclose(series.sum(), 1)) or any(np.allclose(sums.to_numpy(float), 1) for sums in groups)


def _of_series(series: pd.Series) -> pd.DataFrame:
    name: Any = series.name
    if pd.__version__.startswith("1.") and str(name).lower() not in _UNIT_NAMES and _holds_shares(series):
        # There value_counts(normalize=True) names its result after the variable, and leaves the index without a name.
        return (series.rename_axis(name) if series.index.names == [None] else series).to_frame("proportion")
    return series.to_frame(name if isinstance(name, str) and name not in series.index.names else "count")


def _of_nested_header(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each cell, since the file does not always show where such a header ends."""
    height, width = frame.shape
    down = [frame.index.get_level_values(n).take(np.tile(np.arange(height), width)) for n in range(frame.index.nlevels)]
    across = [frame.columns.get_level_values(n).repeat(height) for n in range(frame.columns.nlevels)]
    pivoted = across[0].name is None and across[0].nunique() == 1  # that level only says which values these are
    name = across.pop(0)[0] if pivoted else None
    cells: pd.Series = pd.concat([column for _, column in frame.items()]).set_axis(
        pd.MultiIndex.from_arrays(down + across)
    )
    return cells.to_frame(name if str(name).lower() in _UNIT_NAMES else "count")


def _holds_groups(frame: pd.DataFrame) -> bool:
    """Whether it is all labels and figures, as a query gives them: no blank lines, notes or flags of a spreadsheet."""
    numeric = [pd.api.types.infer_dtype(column) in _NUMERIC for _, column in frame.items()]
    if not numeric or not (numeric[-1] or str(frame.columns[0]).lower() in _UNIT_NAMES):
        return False
    present = frame.notna().to_numpy()
    return bool(present[:, numeric].any(axis=1).all() and present.any(axis=0).all())


def _to_csv_of_groups(frame: pd.DataFrame, **options: Any) -> str:
    """A missing or empty label is the group NA, where a blank would repeat the label above."""
    text = _to_csv(frame, **options)
    if not any(blank in text for blank in ("\n,", ",,", ",\r")):
        return text
    rows, filled = csv.reader(io.StringIO(text, newline="")), io.StringIO()
    writer = csv.writer(filled)
    writer.writerow(next(rows))
    writer.writerows([field or "NA" for field in row] for row in rows)
    return filled.getvalue()


def csv_of_cells(cells: pd.DataFrame, role: str) -> bytes:
    """A sheet's CSV file. Only tables use blank rows, to tell titles and notes."""
    return _to_csv(cells if role == "tables" else cells[cells.ne("").any(axis=1)], index=False, header=False).encode()


def csv_of(table: pd.DataFrame | pd.Series, role: str) -> tuple[bytes, list[Any]]:
    """The table's CSV file, and the names that are known to be those of variables."""
    long = isinstance(table, pd.Series) or table.columns.nlevels > 1
    frame = _of_series(table) if isinstance(table, pd.Series) else _of_nested_header(table) if long else table
    names, across = list(frame.index.names), frame.columns.name
    unnamed = all(name is None for name in names)
    numbered = numbers_rows(frame.index) and (across is None or role == "prior")
    write = _to_csv_of_groups if role == "tables" and (long or _holds_groups(frame)) else _to_csv
    if not long and (numbered or (unnamed and role == "records")):
        return write(frame, index=False).encode(), []
    header = ["" if name is None else str(name) for name in names]
    if across is not None:  # which the file would lose
        header[-1] += f"\\{across}"
    return write(frame, index_label=header).encode(), names if long else [] if across is None else [*names, across]
