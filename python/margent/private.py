"""An estimator for mbi (Private-PGM), and so for OpenDP's contingency tables. It needs the `mbi` extra."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from typing_extensions import Unpack

from margent._calls import Limits, check_keywords
from margent.errors import InputError
from margent.model import Model
from margent.sources import Table
from margent.tasks import fit

try:
    import jax.numpy as jnp
    import mbi
except ImportError as error:
    raise ImportError("margent.private needs mbi: pip install 'margent[mbi]'") from error

Floats: TypeAlias = NDArray[np.float64]
Scope: TypeAlias = tuple[int, ...]  # places in the domain; they name the variables, as mbi's names may be anything

_LOG_ZERO = -(2.0**100)  # mbi subtracts messages, which minus infinity does not survive


def _scope(domain: Any, clique: Iterable[object]) -> Scope:
    return tuple(domain.attributes.index(attribute) for attribute in clique)


def _cells_of_query(measurement: Any, domain: Any) -> tuple[NDArray[np.intp], Floats]:
    """The cell that each figure measures, and its multiple. A query is any function, so it is probed."""

    def ask(cells: Floats) -> Floats:
        return np.asarray(measurement.query(mbi.Factor(domain, cells.reshape(domain.shape))), float).ravel()

    size = math.prod(domain.shape)
    multiples, trial = ask(np.ones(size)), np.random.default_rng(0).uniform(1, 2, size)
    places = ask(np.arange(size, dtype=float)) / np.where(multiples, multiples, 1)
    cells = np.rint(np.nan_to_num(places)).clip(0, size - 1).astype(np.intp)
    if not np.allclose(ask(trial), multiples * trial[cells], rtol=1e-6, atol=0):
        raise InputError(
            f"the query on {measurement.clique} combines cells, but each figure must be a multiple of one cell; "
            "measure a sum as a smaller clique, or use one of mbi's estimators"
        )
    return cells, multiples


def _weigh(measurement: Any, domain: Any) -> Floats:
    """Each cell's precision, and its figure times that, with the axes in the domain's order. An exact measurement
    is weighed as if its deviation were 1."""
    clique, deviation = measurement.clique, float(measurement.stddev)
    if len(set(clique)) < len(clique) or not set(clique) <= set(domain.attributes):
        raise InputError(f"the clique {clique} must have distinct attributes of the domain")
    own = domain.project(clique)
    cells, multiples = _cells_of_query(measurement, own)
    figures = np.asarray(measurement.noisy_measurement, float).ravel()
    if len(figures) != len(cells) or not np.isfinite(figures).all() or not 0 <= deviation < math.inf:
        raise InputError(f"the measurement of {clique} needs {len(cells)} finite figures, and a stddev of 0 or more")
    sums = [np.bincount(cells, multiples * x, math.prod(own.shape)).reshape(own.shape) for x in (multiples, figures)]
    order = np.argsort(_scope(domain, clique))
    return np.array([x.transpose(order) / (deviation or 1) ** 2 for x in sums])


def _tables(domain: Any, measurements: Sequence[Any]) -> list[tuple[Scope, Floats, Floats]]:
    """Scopes, figures and sigmas. The noisy measurements of a clique are pooled, which keeps chi-square's minimum."""
    pooled: dict[tuple[Scope, int | None], Floats] = {}
    for number, measurement in enumerate(measurements):
        sums = _weigh(measurement, domain)
        key = tuple(sorted(_scope(domain, measurement.clique))), None if measurement.stddev else number
        pooled[key] = pooled.get(key, 0) + sums
    tables = []
    for (scope, exact), (precision, weighted) in pooled.items():
        known = np.where(precision > 0, precision, np.nan)
        tables.append((scope, weighted / known, np.nan_to_num(known**-0.5) * (exact is None)))
    return tables


def _total(tables: Sequence[tuple[Scope, Floats, Floats]]) -> float:
    """The complete tables' totals, weighted by inverse variance. As in mbi, it is at least 1."""
    complete = [(figures.sum(), np.square(sigma).sum()) for _, figures, sigma in tables if not np.isnan(figures).any()]
    if tables and not complete:
        raise InputError("no clique is measured in every cell, so the total is unknown; give known_total")
    totals, variances = np.array(complete or [(1, 0)]).T
    return max(1.0, float(np.average(totals, weights=1 / variances if variances.all() else variances == 0)))


def _structural_zeros(domain: Any, potentials: Any) -> Iterable[pd.DataFrame]:
    for clique in () if potentials is None else potentials.cliques:
        factor = potentials[clique]
        cells = np.argwhere(np.asarray(factor.values) <= _LOG_ZERO)
        if cells.size:
            yield pd.DataFrame(cells, columns=[f"v{v}" for v in _scope(domain, factor.domain.attributes)])


def _dense(domain: Any, frame: pd.DataFrame, scope: Scope, absent: float) -> Floats:
    """The frame's last column, with an axis for each variable of the scope: of length 1 if the frame lacks it."""
    cells = np.full([domain.shape[v] if f"v{v}" in frame else 1 for v in scope], absent)
    places = (frame[f"v{v}"].astype(int) if f"v{v}" in frame else np.zeros(len(frame), int) for v in scope)
    cells[tuple(places)] = frame.iloc[:, -1]
    return cells


def _random_field(domain: Any, model: Model, total: float, limits: Limits) -> Any:
    """Like mbi's own, it has potentials and marginals on the maximal cliques."""
    logs: dict[Scope, Floats] = {}
    for factor in sorted(model.factors, key=lambda factor: -factor.shape[1]):
        own = tuple(sorted(int(name[1:]) for name in factor.columns[:-1]))
        scope = next((scope for scope in logs if set(own) <= set(scope)), own)
        logs[scope] = logs.get(scope, 0) + _dense(domain, factor, scope, -np.inf)

    def vector(arrays: Iterable[Floats]) -> Any:
        cliques = [tuple(domain.attributes[v] for v in scope) for scope in logs]
        factors = {c: mbi.Factor(domain.project(c), jnp.asarray(x)) for c, x in zip(cliques, arrays, strict=True)}
        return mbi.CliqueVector(domain, cliques, factors)

    potentials = vector(np.maximum(log - log.max(), _LOG_ZERO) for log in logs.values())
    marginals = vector(total * _dense(domain, model.query([f"v{v}" for v in s], **limits), s, 0.0) for s in logs)
    return mbi.MarkovRandomField(potentials=potentials, marginals=marginals, total=total)


def estimator(
    domain: Any,
    measurements: Sequence[Any],
    *,
    known_total: float | None = None,
    potentials: Any = None,
    smoothing: float = 0,
    **limits: Unpack[Limits],
) -> Any:
    """The smoothed fit of a list of `mbi.LinearMeasurement` over an `mbi.Domain`, as an `mbi.MarkovRandomField`.

    The fit is unique, so starting `potentials` matter only where they are minus infinity: those cells stay impossible.
    `smoothing` is the strength, which is otherwise chosen from the noise.
    """
    check_keywords(limits, Limits)
    if not isinstance(measurements, Sequence):
        raise TypeError(f"the estimator needs a list of LinearMeasurement, not a {type(measurements).__name__}")
    measured = _tables(domain, measurements)
    total = _total(measured) if known_total is None else float(known_total)
    measured = [table for table in measured if table[0]]
    tables = [Table(figures, [f"v{v}" for v in scope], sigma=sigma) for scope, figures, sigma in measured]
    unmeasured = set(range(len(domain.shape))).difference(*(scope for scope, _, _ in measured))
    tables += [Table(np.full(domain.shape[v], np.nan), [f"v{v}"], sigma=0) for v in sorted(unmeasured)]
    noisy = any(sigma.any() for _, _, sigma in measured)
    zeros = list(_structural_zeros(domain, potentials))
    result = fit(tables, total=total, forbidden=zeros, smooth=noisy, smoothing=smoothing, **limits)
    return _random_field(domain, result.model, total, limits)
