#!/usr/bin/env python3
"""Times fits beside R's loglin, ipfn and mbi, with the largest error in a cell that each reached."""

from __future__ import annotations

import argparse
import math
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import peers
import problems
import timing

PROBLEMS = ["k8-exact", "k12-exact", "k16-exact", "k18-exact", "k20-exact", "k24-exact"]
PROBLEMS += ["k7x6-exact", "triples12-exact", "k12-rows30", "grid10-exact"]
LARGE = ["k28-rows10000", "grid16-exact", "ladder1000-exact", "ladder10000-exact"]
MOST_CELLS = {"loglin": 2**19, "ipfn": 2**16, "mbi": 2**18}  # of a joint; beyond these a run takes many minutes


def any_joint(margent: Path, path: Path, problem: problems.Problem) -> problems.Array:
    folder = path.with_suffix("")
    timing.run_once([margent, "support", path, "--tol", "1e-12", "-o", folder])
    rows = np.loadtxt(folder / "support.csv", delimiter=",", skiprows=1, ndmin=2)
    joint = np.zeros(problem.states)
    joint[tuple(rows[:, :-1].astype(int).T)] = rows[:, -1]
    return joint


def run_peer(name: str, margent: Path, path: Path, problem: problems.Problem) -> peers.Answer | None:
    scopes = peers.junction_tree(problem) if name == "mbi" else [range(len(problem.states))]
    if max(math.prod(problem.states[v] for v in scope) for scope in scopes) > MOST_CELLS[name]:
        return None
    if name == "loglin":
        return peers.loglin(problem, any_joint(margent, path, problem))
    return peers.ipfn(problem) if name == "ipfn" else peers.mbi(problem)


def compare(margent: Path, path: Path, problem: problems.Problem) -> dict[str, float]:
    ours = timing.run([margent, "fit", problem.write(path), "--json"])
    times = {"margent": ours.seconds}
    cells = [problem.name, f"{timing.seconds(ours.seconds)}, {ours.report['max_error']:.0e}"]
    for name in MOST_CELLS:
        answer = run_peer(name, margent, path, problem)
        if answer is None:
            cells.append("not run")
            continue
        times[name] = answer.seconds
        ratio = timing.ratio(answer.seconds / ours.seconds)
        cells.append(f"{timing.seconds(answer.seconds)}, {answer.error(problem):.0e} ({ratio})")
    timing.print_row(cells)
    return times


def plot(times: dict[int, dict[str, float]], path: Path) -> None:
    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name in ("margent", *MOST_CELLS):
        sizes = [size for size in sorted(times) if name in times[size]]
        axes.semilogy(sizes, [times[size][name] for size in sizes], "o-", label=name)
    axes.set(xlabel="binary variables, with a table for every pair", ylabel="seconds", xticks=sorted(times))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, metadata={"Date": None})


def measure_large(margent: Path, path: Path, seed: int) -> None:
    timing.print_header(["Problem", "Time", "On one thread", "Largest error", "Peak memory"])
    for name in LARGE:
        command: list[str | Path] = [margent, "fit", problems.make(name, seed).write(path), "--json"]
        run, memory = timing.run(command), timing.peak_mebibytes(command)
        alone = timing.run([*command, "--threads", "1"]).seconds
        times = [timing.seconds(run.seconds), f"{timing.seconds(alone)} ({timing.ratio(alone / run.seconds)})"]
        timing.print_row([name, *times, f"{run.report['max_error']:.0e}", f"{memory:.0f} MiB"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", help="names such as k16-exact, or JSON files")
    parser.add_argument("--command", type=Path, default=timing.DEFAULT_COMMAND)
    parser.add_argument("--plot", type=Path, help="an SVG file for time against size")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    by_size = {}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "problem.json")
        timing.print_header(["Problem", "margent", *MOST_CELLS])
        for name in args.problems or PROBLEMS:
            problem = problems.load(name, args.seed)
            times = compare(args.command, path, problem)
            if name == f"k{len(problem.states)}-exact":
                by_size[len(problem.states)] = times
        if not args.problems:
            measure_large(args.command, path, args.seed)
    if args.plot:
        plot(by_size, args.plot)


if __name__ == "__main__":
    main()
