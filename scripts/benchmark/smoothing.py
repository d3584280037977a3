#!/usr/bin/env python3
"""Times smoothed fits beside mbi's default fit at several levels of noise, with each one's distance from the truth."""

from __future__ import annotations

import argparse
import dataclasses
import json
import tempfile
from pathlib import Path

import numpy as np

import peers
import problems
import timing

PROBLEMS = ["k5x8-rows50000", "ladder20-rows50000"]
SIGMAS = [10.0, 30.0, 100.0]


def total_variation(tables: list[problems.Array], truth: problems.Problem) -> str:
    """The mean over the tables."""
    misses = [abs(got.ravel() - p.ravel()).sum() / 2 for got, p in zip(tables, truth.probabilities(), strict=True)]
    return f"{np.mean(misses):.4f}"


def compare(margent: Path, truth: problems.Problem, sigma: float, seed: int) -> None:
    rng = np.random.default_rng(seed)
    noisy = dataclasses.replace(
        truth, tables=[rng.normal(table, sigma).round(3) for table in truth.tables], sigma=sigma
    )
    with tempfile.TemporaryDirectory() as scratch:
        command: list[str | Path] = [margent, "fit", noisy.write(Path(scratch, "problem.json")), "--smooth", "--json"]
        run = timing.run(command)
        timing.run_once([*command, "-o", Path(scratch, "out")])
        counts = [
            np.array(table["count"]) for table in json.loads(Path(scratch, "out/marginals.json").read_text())["tables"]
        ]
    theirs, again = peers.mbi(noisy), peers.mbi(noisy, compiled=True)
    ours = [total_variation([table / table.sum() for table in counts], truth), timing.seconds(run.seconds)]
    times = [f"{timing.seconds(t)} ({timing.ratio(t / run.seconds)})" for t in (theirs.seconds, again.seconds)]
    timing.print_row([truth.name, f"{sigma:g}", *ours, total_variation(theirs.tables, truth), *times])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=PROBLEMS, help="true counts: names, or JSON files")
    parser.add_argument("--sigmas", type=float, nargs="+", default=SIGMAS)
    parser.add_argument("--command", type=Path, default=timing.DEFAULT_COMMAND)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    timing.print_header(["Problem", "Sigma", "From the truth", "margent", "mbi's", "mbi", "mbi, compiled"])
    for name in args.problems:
        for sigma in args.sigmas:
            compare(args.command, problems.load(name, args.seed), sigma, args.seed)


if __name__ == "__main__":
    main()
