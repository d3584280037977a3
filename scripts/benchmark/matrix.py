#!/usr/bin/env python3
"""Times the balancing of a dense matrix from NumPy arrays beside POT's sinkhorn, to the same error."""

from __future__ import annotations

import argparse
import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import ot
from numpy.typing import NDArray

import margent
import timing

Array = NDArray[np.float64]
TOLERANCE = 1e-9  # of a row's or a column's share


def by_margent(seed: Array, rows: Array, columns: Array) -> Array:
    tables = margent.Table(rows, ["row"]), margent.Table(columns, ["column"])
    return np.asarray(margent.fit(*tables, prior=margent.Table(seed, ["row", "column"]), tol=TOLERANCE).balanced)


def by_pot(cost: Array, rows: Array, columns: Array) -> Array:
    return np.asarray(ot.sinkhorn(rows, columns, cost, 1.0, stopThr=TOLERANCE))


TOOLS: dict[str, Callable[[Array, Array, Array], Array]] = {"margent": by_margent, "POT": by_pot}


def measure(tool: str, size: int, decay: float) -> list[str]:
    """A gravity model's seed, exp(-cost), and totals of another pattern. Each tool is given the form that it takes."""
    rng = np.random.default_rng(0)
    places = rng.random((size, 2))
    matrix = np.empty((size, size))
    for row, place in zip(matrix, places, strict=True):
        cost = decay * np.hypot(*(places - place).T)
        row[:] = cost if tool == "POT" else np.exp(-cost)
    rows, columns = (side / side.sum() for side in rng.lognormal(size=(2, size)))
    before, cpu = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    balanced, seconds = timing.timed(lambda: TOOLS[tool](matrix, rows, columns))
    cpu = time.process_time() - cpu
    memory = 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / matrix.nbytes
    error = max(abs(balanced.sum(axis=1) - rows).max(), abs(balanced.sum(axis=0) - columns).max())
    return [timing.seconds(seconds), timing.seconds(cpu), f"{error:.0e}", f"{memory:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int, nargs="?", default=5000)
    parser.add_argument("--decay", type=float, nargs="+", default=[1, 10], help="the cost of crossing the map")
    args = parser.parse_args()
    timing.print_header(["Problem", "Tool", "Time", "CPU time", "Largest error", "Further memory, in matrices"])
    for decay in args.decay:
        for tool in TOOLS:
            # A process of its own has a peak of its own.
            with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
                figures = pool.submit(measure, tool, args.size, decay).result()
            timing.print_row([f"{args.size:,} x {args.size:,}, decay {decay:g}", tool, *figures])


if __name__ == "__main__":
    main()
