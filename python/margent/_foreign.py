"""Other libraries' frames, Parquet files and workbooks. They become pandas frames, so that one rule spells them all."""

from __future__ import annotations

import datetime
import importlib
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from margent.errors import InputError

_SIGNATURES: dict[bytes, Literal["parquet", "workbook"]] = {
    b"PAR1\x15": "parquet",  # with the first byte of its page header, as PAR1 could head a CSV file
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
}


def _require(module: str, what: object) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"reading {what} needs pyarrow: pip install 'margent[arrow]'") from error


def _is_lazy(source: object) -> bool:
    return hasattr(type(source), "collect") and hasattr(type(source), "collect_schema")


def is_arrow(source: object) -> bool:
    # The type is asked, since a frame may answer for its columns.
    exports = hasattr(type(source), "__arrow_c_stream__") or hasattr(type(source), "__arrow_c_array__")
    return (exports or _is_lazy(source)) and not isinstance(source, pd.DataFrame | pd.Series)


def from_arrow(source: Any, name: str | None = None) -> pd.DataFrame:
    """A series is a frame of one column, or of its fields. `name` serves for a column that has none."""
    pa = _require("pyarrow", f"a {type(source).__name__}")
    if _is_lazy(source):
        source = source.collect()
    elif hasattr(type(source), "to_frame"):
        source = source.to_frame()
    elif isinstance(source, pa.Array | pa.ChunkedArray):
        source = pa.table([source], [name or "values"])
    # Beside a null, pandas would make floats of integers.
    nullable = {pa.type_for_alias(t.lower()): t for bits in (8, 16, 32, 64) for t in (f"Int{bits}", f"UInt{bits}")}
    try:
        table = pa.table(source)
        if table.num_columns == 1 and pa.types.is_struct(table.schema.types[0]):
            table = pa.Table.from_struct_array(table.column(0))
            if name and table.column_names == ["values", "counts"]:  # from pyarrow's value_counts
                table = table.rename_columns([name, "counts"])
        for place, field in enumerate(table.schema):
            if pa.types.is_dictionary(field.type):  # older pyarrow converts none with unsigned codes, as polars has
                signed = pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered)
                table = table.set_column(place, field.name, table.column(place).cast(signed))
        gapped = {column.type for column in table.columns if column.null_count} & nullable.keys()
        types = {kind: pd.api.types.pandas_dtype(nullable[kind]) for kind in gapped}
        frame: pd.DataFrame = table.to_pandas(types_mapper=types.get)
    except pa.ArrowException as error:
        raise InputError(f"cannot convert the {type(source).__name__}: {error}") from error
    return frame


def format_of(path: Path) -> Literal["parquet", "workbook"] | None:
    """By its content. The library reads all else, and reports what cannot be opened."""
    try:
        if not path.is_file():  # a pipe can be read only once
            return "parquet" if path.suffix == ".parquet" and path.is_dir() else None
        with path.open("rb") as file:
            head = file.read(8)
    except OSError:
        return None
    return next((name for signature, name in _SIGNATURES.items() if head.startswith(signature)), None)


def read_parquet(path: Path) -> pd.DataFrame:
    parquet = _require("pyarrow.parquet", path)
    try:
        return from_arrow(parquet.read_table(path.resolve()))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read it as Parquet: {error}") from error


def _as_shown(cell: Any) -> Any:
    """A workbook stores a date as its midnight."""
    return cell.date() if isinstance(cell, datetime.datetime) and cell.time() == datetime.time() else cell


def read_workbook(path: Path) -> dict[str, pd.DataFrame]:
    """The cells of each sheet that has any. Titles, headers and marks such as NA are left to the library."""
    try:
        with path.open("rb") as file:
            sheets = pd.read_excel(file, sheet_name=None, header=None, dtype=object, na_filter=False)
    except ImportError as error:
        raise ImportError(f"{path} is a workbook, and pandas lacks its reader: {error}") from error
    except Exception as error:  # each reader has its own
        raise InputError(f"{path}: cannot read it as a workbook: {error}. Unpack a zip archive first") from error
    return {
        str(name): pd.DataFrame([list(map(_as_shown, row)) for row in cells.to_numpy()], dtype=object)
        for name, cells in sheets.items()
        if cells.size
    }
