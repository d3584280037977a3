"""Zones on a Dask cluster.

Every batch reads the whole input, so that labels match as they do in one process, and solves its share of the zones.
A zone's random numbers depend on the seed and its label alone, so a batch that is run again gives the same answer.
"""

from __future__ import annotations

import contextlib
import dataclasses
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pandas.api.types import union_categoricals

from margent._calls import Context
from margent._job import Job
from margent._native import PARTS, lib
from margent.errors import InputError, MargentError
from margent.sources import Entry, is_path, make_input

if TYPE_CHECKING:
    from distributed import Client

BATCHES_PER_THREAD = 4  # enough to even out the load, and few enough that reading stays cheap
_WORST_FIRST = (
    "inconsistent",
    "no-population",
    "undecided",
    "approximate",
    "near",
    "smoothed",
    "repaired",
    "consistent",
)


@dataclasses.dataclass
class _Parcel:
    """A job with the contents of its files, since the workers may not share a disk."""

    job: Job
    files: dict[Path, bytes]  # by relative path, as the job's own paths are


def _pack(job: Job) -> _Parcel:
    files: dict[Path, bytes] = {}
    sources: list[Entry] = []
    for number, (role, name, source) in enumerate(job.sources):
        if is_path(source):
            path = Path(source)  # type: ignore[arg-type]
            source = Path(str(number), path.name or "tables")
            if path.is_dir():
                files |= {source / file.name: file.read_bytes() for file in path.iterdir() if file.is_file()}
            else:
                files[source] = path.read_bytes()
        sources.append((role, name, source))
    return _Parcel(dataclasses.replace(job, sources=sources), files)


@contextlib.contextmanager
def _unpack(parcel: _Parcel) -> Iterator[Job]:
    with tempfile.TemporaryDirectory(prefix="margent-") as folder:
        for path, content in parcel.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        sources = [(r, n, folder / s if isinstance(s, Path) else s) for r, n, s in parcel.job.sources]
        yield dataclasses.replace(parcel.job, sources=sources)


def _solve_batch(parcel: _Parcel, batch: int, batches: int) -> dict[str, Any]:
    with _unpack(parcel) as job:
        result = job.run((batch, batches))
    parts: dict[str, Any] = {}
    for name in (*PARTS[: PARTS.index("households")], "tables"):  # each batch would number its households from 1
        with contextlib.suppress(MargentError):  # the task has no such part
            parts[name] = getattr(result, name)
    statuses = parts["zones"].iloc[:, :2].itertuples(index=False)
    parts["conflicts"] = {zone: result.zone(zone).conflict for zone, status in statuses if status == "inconsistent"}
    return parts


def _join(frames: list[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(frames, ignore_index=frames[0].index.names == [None])
    for c, kind in enumerate(frames[0].dtypes):
        if isinstance(kind, pd.CategoricalDtype):
            joined.isetitem(c, union_categoricals([frame.iloc[:, c] for frame in frames]))
    return joined


class ClusterResult:
    """The tables that a Result with zones has. The proofs were checked on the workers, and stay there."""

    def __init__(self, batches: list[dict[str, Any]]) -> None:
        self._batches = batches

    def _pieces(self, name: str) -> list[Any]:
        pieces = [batch[name] for batch in self._batches if name in batch]
        if not pieces:
            raise MargentError(f"this result, which is {self.status}, has no {name}")
        return pieces

    @cached_property
    def status(self) -> str:
        return str(min(self.zones.iloc[:, 1], key=_WORST_FIRST.index))

    @cached_property
    def conflicts(self) -> dict[str, tuple[str, ...]]:
        """For each inconsistent zone, the names of the tables that clash."""
        return {zone: names for piece in self._pieces("conflicts") for zone, names in piece.items()}

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        pieces = self._pieces("tables")
        return {name: _join([piece[name] for piece in pieces]) for name in pieces[0]}

    def __getattr__(self, name: str) -> pd.DataFrame:
        """joint, support, population, weights, bounds, zones and balanced."""
        if name not in PARTS:
            raise AttributeError(name)
        frame = vars(self)[name] = _join(self._pieces(name))
        return frame

    def __repr__(self) -> str:
        counts = self.zones.iloc[:, 1].astype(str).value_counts()
        return f"{len(self.zones):,} zones: " + ", ".join(f"{count:,} {status}" for status, count in counts.items())


def run_on_cluster(job: Job, client: Client) -> ClusterResult:
    if "by" not in job.settings:
        raise InputError("a client shares out zones, so it needs `by`")
    with Context(job.settings) as context:  # bad input is reported here, with the files' own paths
        zones = lib.margent_problem_zone_count(
            context.make("problem", "input_read", make_input(context, job.sources, job.settings))
        )
    settings = job.settings.copy()
    settings.setdefault("threads", 1)  # a task has one thread of its worker
    batches = min(zones, BATCHES_PER_THREAD * max(1, sum(client.nthreads().values())))
    # The parcel is a task's result and not scattered data, so Dask can make it again if its worker dies.
    parcel = client.submit(_Parcel, *vars(_pack(dataclasses.replace(job, settings=settings))).values(), pure=False)
    futures = [client.submit(_solve_batch, parcel, batch, batches, pure=False) for batch in range(batches)]
    try:
        return ClusterResult(client.gather(futures))
    finally:
        client.cancel([parcel, *futures])
