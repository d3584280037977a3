"""Zones on a Dask cluster.

The input is read once, here. The library packs the zones in batches, each with its own figures and records, and takes
their answers back into one result. A zone's random numbers depend on the seed and its label alone, so the answer does
not depend on the batches, and one that is run again gives the same.
"""

from __future__ import annotations

import ctypes
import itertools
from typing import TYPE_CHECKING, cast

from margent._calls import Context, Handle, Limits
from margent._native import lib

if TYPE_CHECKING:
    from distributed import Client, Future

BATCHES_PER_THREAD = 4  # enough to even out the load
ZONES_PER_BATCH = 500  # on average at most, so that a worker holds little at a time
WAITING_PER_THREAD = 2  # batches that are packed and not yet answered
USABLE_MEMORY = 0.6  # of a worker's limit; at 0.8 Dask pauses it


def _bytes(context: Context, function: str, *arguments: object) -> bytes:
    size = ctypes.c_size_t()
    data = context.make("text", function, *arguments, ctypes.byref(size))
    return bytes((ctypes.c_char * size.value).from_address(data._as_parameter_.value or 0))


def _solve_batch(batch: bytes, limits: Limits) -> bytes:
    from distributed import get_worker  # an optional dependency

    worker = get_worker()
    limits = {"threads": 1, **limits}  # a task has one thread of its worker
    if worker.memory_manager.memory_limit:
        share = int(USABLE_MEMORY * worker.memory_manager.memory_limit / worker.state.nthreads)
        limits["memory_limit"] = min(share, limits.get("memory_limit") or share)
    with Context(limits) as context:
        return _bytes(context, "batch_solve", batch, len(batch))


def solve_on_cluster(client: Client, problem: Handle, task: int, options: object, settings: Limits) -> Handle:
    """What the library's `solve` gives."""
    from distributed import as_completed

    limits = cast("Limits", {name: value for name, value in settings.items() if name in Limits.__annotations__})
    most = ctypes.c_size_t()
    with Context() as context:
        result = context.make("result", "batch_open", problem, task, options, ctypes.byref(most), owner=problem)
    threads = max(1, sum(client.nthreads().values()))
    zones = lib.margent_problem_zone_count(problem)
    parts = min(most.value, max(BATCHES_PER_THREAD * threads, zones // ZONES_PER_BATCH))
    unsent = iter(range(parts))
    waiting: set[Future[bytes]] = set()
    answers = as_completed(loop=client.loop)

    def send(count: int) -> None:
        for part in itertools.islice(unsent, count):
            with Context() as context:
                batch = _bytes(context, "batch_pack", result, part, parts)
            # An argument and not scattered data, so that Dask can run it again if its worker dies.
            future = client.submit(_solve_batch, batch, limits, pure=False)
            waiting.add(future)
            answers.add(future)

    try:
        send(WAITING_PER_THREAD * threads)
        for future in answers:
            answer = future.result()
            waiting.remove(future)
            send(1)
            with Context() as context:
                context.call("batch_take", result, answer, len(answer))
    finally:
        client.cancel(list(waiting))
    return result
