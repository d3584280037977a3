"""The questions that can be put to tables.

Tables are frames of pandas or of any library with the Arrow interface, Table objects or paths: one by one, in a list,
or in a dict by name. A dict may also hold targets, as in {"sex": {"f": 60, "m": 40}}. The keywords are the command's
options; see Settings.
"""

from __future__ import annotations

import builtins
import ctypes
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol, cast

import pandas as pd
from typing_extensions import Unpack

from margent._calls import Context, Handle, Limits, check_keywords, decode, listed
from margent._frames import to_pandas
from margent._job import Job, Settings
from margent._native import lib
from margent.errors import InconsistentError, UndecidedError, VerdictError
from margent.result import Result, table_names
from margent.sources import Entry, Reading, Sheet, Sources, entries, make_input

if TYPE_CHECKING:
    from distributed import Client

_SIDE_INPUTS = ("prior", "allowed", "forbidden", "correlations", "persons", "areas", "controls")


class Task(Protocol):
    def __call__(self, *tables: Sources, client: Client | None = None, **settings: Unpack[Settings]) -> Result: ...


def _require_answer(result: Result) -> None:
    error: VerdictError
    if result.status in ("inconsistent", "no-population"):
        error = InconsistentError(result.summary)
        error.conflict = result.conflict
    elif result.status == "undecided":
        error = UndecidedError(result.summary)
    else:
        return
    error.result = result
    raise error


def _sources(tables: Iterable[Sources], settings: Settings) -> list[Entry]:
    sources = [entry for group in tables for entry in entries("tables", group)]
    return sources + [entry for role in _SIDE_INPUTS for entry in entries(role, settings.get(role))]


def _run(
    task: str,
    tables: Iterable[Sources],
    client: Client | None,
    settings: Settings,
    over: Sequence[str] = (),
    *,
    whole: bool = False,
    data: Sheet | None = None,
    counting: Mapping[str, object] | None = None,
) -> Result:
    check_keywords(settings, Settings)
    rest = {name: value for name, value in settings.items() if name not in _SIDE_INPUTS and value is not None}
    sources = [*_sources(tables, settings), *entries("records", data)]
    job = Job(task, sources, cast("Settings", {**rest, **(counting or {})}), over, whole)
    result = job.run(client)
    if task not in ("check", "repair") and "by" not in rest:
        _require_answer(result)
    return result


def _task(name: str, description: str) -> Task:
    def task(*tables: Sources, client: Client | None = None, **settings: Unpack[Settings]) -> Result:
        return _run(name, tables, client, settings)

    task.__name__ = task.__qualname__ = name
    task.__doc__ = description
    return task


check = _task("check", "Can one distribution have all these tables? See the result's `status` and `conflict`.")
repair = _task("repair", "The closest consistent tables, as the result's `tables`.")
support = _task("support", "A distribution with few rows, as the result's `support`. Raises InconsistentError.")
populate = _task("populate", "A whole-number `population` with exactly these counts. Raises InconsistentError.")


def fit(
    *tables: Sources,
    data: Sheet | None = None,
    over: str | Sequence[str | Sequence[str]] = (),
    all: int = 0,
    client: Client | None = None,
    **settings: Unpack[Settings],
) -> Result:
    """The maximum-entropy `model` and its `parameters` or, with records as the prior, `weights`.

    In place of tables, the records in `data` are counted over each list of columns in `over`, or over that one list,
    and over every `all` columns. The result then has their `deviance`. Raises InconsistentError.
    """
    is_one_list = builtins.all(isinstance(item, str) for item in over)
    scopes: Iterable[Iterable[object]] = [over] if len(over) and is_one_list else over
    counting = {"over": [decode(listed(scope)) for scope in scopes], "all": all or None}
    return _run("fit", tables, client, settings, data=data, counting=counting)


def bounds(
    *tables: Sources,
    over: str | Sequence[str] = (),
    whole: bool = False,
    client: Client | None = None,
    **settings: Unpack[Settings],
) -> Result:
    """The range of each unknown or ranged cell, or of each cell of the variables in `over`, as the result's `bounds`.

    With `whole`, only whole numbers of people count. Raises InconsistentError.
    """
    return _run("bounds", tables, client, settings, [over] if isinstance(over, str) else over, whole=whole)


class Tables(dict[str, pd.DataFrame]):
    """Plain tables by name, ready to be input. `notes` says how each source was read."""

    notes: tuple[str, ...] = ()


def _tables_of(context: Context, problem: Handle) -> Tables:
    names = enumerate(table_names(problem))
    tables = Tables({name: to_pandas(context.make("frame", "problem_table", problem, t)) for t, name in names})
    notes = range(lib.margent_problem_note_count(problem))
    tables.notes = tuple(decode(lib.margent_problem_note(problem, note)) for note in notes)
    return tables


def read(*tables: Sources, **settings: Unpack[Settings]) -> Tables:
    """The tables as a task with these arguments would understand them."""
    check_keywords(settings, Settings)
    with Context(settings) as context:
        source = make_input(context, _sources(tables, settings), settings)
        return _tables_of(context, context.make("problem", "input_read", source))


class TabulateSettings(Reading, Limits, total=False):
    mean: str | Sequence[str]
    sum: str | Sequence[str]


def tabulate(records: Sheet, *over: str | Sequence[str], all: int = 0, **settings: Unpack[TabulateSettings]) -> Tables:
    """Counts records: a table for each list of columns in `over`, and one for every `all` columns. `mean` and
    `sum` add those figures within each list."""
    check_keywords(settings, TabulateSettings)
    lists = (ctypes.c_char_p * len(over))(*map(listed, over))
    with Context(settings) as context:
        source = make_input(context, entries("records", records), settings)
        return _tables_of(context, context.make("problem", "tabulate", source, lists, len(over), all))
