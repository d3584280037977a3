"""Other tools on the benchmarks' problems. Each is timed on its solving call alone."""

from __future__ import annotations

import contextlib
import io
import itertools
import math
import subprocess
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.optimize
import scipy.sparse
import scipy.sparse.csgraph

import timing
from problems import Array, Problem, Scope

TOLERANCE = 1e-9
SWEEPS = 1000

LOGLIN = """
words <- strsplit(readLines("shape"), " ")
sizes <- as.integer(words[[1]])
table <- array(readBin("joint", "double", prod(sizes)), sizes)
margins <- lapply(words[-1], as.integer)
took <- system.time(made <- loglin(table, margins, fit = TRUE, print = FALSE, eps = %g, iter = %d))
writeBin(c(took[["elapsed"]], made$fit), "fitted")
"""


@dataclass
class Answer:
    tables: list[Array]  # as probabilities
    seconds: float

    def error(self, problem: Problem) -> float:
        return max(float(abs(got - p).max()) for got, p in zip(self.tables, problem.probabilities(), strict=True))

    def l2_distance(self, problem: Problem) -> float:
        changes = [(got - p).ravel() for got, p in zip(self.tables, problem.probabilities(), strict=True)]
        return float(np.linalg.norm(np.concatenate(changes))) / problem.sigma_as_probability()


def margins_of(joint: Array, problem: Problem) -> list[Array]:
    others = [tuple(set(range(joint.ndim)) - set(scope)) for scope in problem.scopes]
    ranks = [np.argsort(np.argsort(scope)) for scope in problem.scopes]
    return [np.transpose(joint.sum(axes), rank) for axes, rank in zip(others, ranks, strict=True)]


def loglin(problem: Problem, joint: Array) -> Answer:
    """R takes its targets from a joint table, which may be any that has them."""
    lines = [problem.states, *([v + 1 for v in scope] for scope in problem.scopes)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "shape").write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
        joint.T.tofile(Path(folder, "joint"))
        subprocess.run(["Rscript", "-e", LOGLIN % (TOLERANCE, SWEEPS)], cwd=folder, check=True, capture_output=True)
        written = np.fromfile(Path(folder, "fitted"))
    return Answer(margins_of(written[1:].reshape(problem.states, order="F"), problem), written[0])


def ipfn(problem: Problem) -> Answer:
    from ipfn.ipfn import ipfn as Fitter

    start = np.full(problem.states, 1 / math.prod(problem.states))
    scopes = [list(scope) for scope in problem.scopes]
    fitter = Fitter(
        start, problem.probabilities(), scopes, convergence_rate=TOLERANCE, max_iteration=SWEEPS, rate_tolerance=0
    )
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        joint, seconds = timing.timed(fitter.iteration)
    return Answer(margins_of(joint, problem), seconds)


def mbi(problem: Problem, *, compiled: bool = False) -> Answer:
    """Its default: 1,000 steps of mirror descent. It compiles them first, unless it may reuse an earlier call's."""
    with warnings.catch_warnings(action="ignore"):
        import jax

        jax.config.update("jax_enable_x64", True)
        from mbi import Domain, LinearMeasurement, estimation

    if not compiled:
        jax.clear_caches()
    names = [f"x{v}" for v in range(len(problem.states))]
    cliques = [tuple(names[v] for v in scope) for scope in problem.scopes]
    measured = [
        LinearMeasurement(table.ravel(), clique, problem.sigma or 1.0)
        for table, clique in zip(problem.tables, cliques, strict=True)
    ]
    total, domain = problem.total or 1.0, Domain(names, problem.states)
    model, seconds = timing.timed(
        lambda: jax.block_until_ready(estimation.MirrorDescent().estimate(domain, measured, known_total=total))
    )
    return Answer([np.asarray(model.project(clique).values) / total for clique in cliques], seconds)


def junction_tree(problem: Problem) -> list[Scope]:
    """Its cliques, by elimination in the order of least fill."""
    near: dict[int, set[int]] = {v: set() for v in range(len(problem.states))}
    for scope in problem.scopes:
        for v in scope:
            near[v] |= set(scope) - {v}

    def badness(v: int) -> tuple[int, int]:
        fill = sum(b not in near[a] for a, b in itertools.combinations(near[v], 2))
        return fill, math.prod(problem.states[u] for u in near[v])

    cliques: list[set[int]] = []
    while near:
        others = near.pop(v := min(near, key=badness))
        for u in others:
            near[u] = (near[u] | others) - {u, v}
        if not any(others | {v} <= clique for clique in cliques):
            cliques.append(others | {v})
    return [tuple(sorted(clique)) for clique in cliques]


def highs(problem: Problem, method: str) -> tuple[float, float]:
    """The l1 distance by one linear program over the junction tree's cliques, and the seconds."""
    cliques, states = junction_tree(problem), problem.states
    starts = np.cumsum([0, *(math.prod(states[v] for v in clique) for clique in cliques)])

    def summing(scope: Scope, k: int) -> scipy.sparse.coo_array:
        shape = [states[v] for v in scope]
        cells = np.indices([states[v] for v in cliques[k]]).reshape(len(cliques[k]), -1)
        rows = np.ravel_multi_index([cells[cliques[k].index(v)] for v in scope], shape) if scope else 0 * cells[0]
        entries = np.ones(len(rows)), (rows, np.arange(starts[k], starts[k + 1]))
        return scipy.sparse.coo_array(entries, (math.prod(shape), starts[-1]))

    def home(scope: Scope) -> int:
        return next(k for k, clique in enumerate(cliques) if set(scope) <= set(clique))

    overlaps = np.array([[-1 - len(set(a) & set(b)) for b in cliques] for a in cliques])
    links = [summing((), 0)]
    for j, k in zip(*scipy.sparse.csgraph.minimum_spanning_tree(np.triu(overlaps, 1)).nonzero(), strict=True):
        shared = tuple(v for v in cliques[j] if v in cliques[k])
        links.append(summing(shared, j) - summing(shared, k))
    tree = scipy.sparse.vstack(links)
    tables = scipy.sparse.vstack([summing(scope, home(scope)) for scope in problem.scopes])
    change = scipy.sparse.eye_array(tables.shape[0])
    matrix = scipy.sparse.block_array([[tables, change, -change], [tree, None, None]], format="csc")
    targets = np.concatenate([*(p.ravel() for p in problem.probabilities()), np.eye(1, tree.shape[0])[0]])
    costs = np.repeat([0, 1 / problem.sigma_as_probability()], [starts[-1], 2 * tables.shape[0]])
    found, seconds = timing.timed(lambda: scipy.optimize.linprog(costs, A_eq=matrix, b_eq=targets, method=method))
    return found.fun, seconds
