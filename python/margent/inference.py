"""ln Z, marginals and best assignments of a Markov network."""

from __future__ import annotations

import ctypes
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd
from typing_extensions import Unpack

from margent import _native
from margent._calls import Context, Limits, check_keywords, choice
from margent._native import lib
from margent.errors import InputError
from margent.model import Model
from margent.sources import Path

_LEVELS = {"loc": "level:2", "tri": "level:3"}


class InferSettings(Limits, total=False):
    inference: str
    tol: float
    iterations: int
    starts: int
    seed: int
    size: int


@dataclass(frozen=True)
class Inference:
    """What does not apply is None. Logarithms are natural, and the bounds are on ln Z or on the best score."""

    exact: bool  # proved
    finished: bool  # no limit cut the method short
    impossible: bool  # proved: nothing that agrees with the evidence has any weight
    ln_z: float | None
    ln_map: float | None
    lower_bound: float | None
    upper_bound: float | None
    marginals: pd.DataFrame | None  # variable, state and p
    assignment: dict[str, str] | None
    root: int | None


def _evidence(context: Context, model: Model, evidence: Mapping[Any, object] | Path) -> ctypes.Array[ctypes.c_int]:
    states = (ctypes.c_int * len(model.variables))()
    if not isinstance(evidence, Mapping):
        context.call("evidence_read", model._handle, os.fsencode(evidence), states)
        return states
    observed = model._observe(evidence)
    states[:] = [observed.get(v, -1) for v in range(len(states))]
    return states


def _options(task: str, method: str, root: int | str, settings: InferSettings) -> _native.InferOptions:
    options: _native.InferOptions = lib.margent_infer_options_default()
    algorithm, _, level = _LEVELS.get(method, method).partition(":")
    options.question = choice("task", task, _native.QUESTIONS)
    options.algorithm = choice("method", algorithm, _native.ALGORITHMS)
    options.level = int(level or options.level)
    if isinstance(root, int) and root >= 0:
        options.root = root
    else:
        choice("root, unless it is a variable's number,", root, tuple(_native.ROOTS))
        options.root = _native.ROOTS[str(root)]
    options.inference = choice("inference", settings.get("inference", "auto"), _native.INFERENCES)
    options.tolerance = settings.get("tol", options.tolerance)
    if "size" in settings and (settings["size"] < 1 or method != "buckets"):
        raise InputError('size must be at least 1, and needs method="buckets"')
    for name in ("iterations", "starts", "seed", "size"):
        setattr(options, name, settings.get(name, getattr(options, name)))
    return options


def _read_answer(answer: _native.Answer, variables: dict[str, list[str]]) -> Inference:
    marginals = assignment = None
    if answer.marginals:
        states = [(variable, state) for variable, labels in variables.items() for state in labels]
        marginals = pd.DataFrame(states, columns=["variable", "state"]).assign(p=answer.marginals[: len(states)])
    if answer.assignment:
        assignment = {name: labels[answer.assignment[v]] for v, (name, labels) in enumerate(variables.items())}
    figures = {name: getattr(answer, name) for name in ("ln_z", "ln_map", "lower_bound", "upper_bound")}
    return Inference(
        answer.exact,
        answer.finished,
        answer.impossible,
        **{name: None if math.isnan(value) else value for name, value in figures.items()},
        marginals=marginals,
        assignment=assignment,
        root=answer.root if answer.root >= 0 else None,
    )


def infer(
    model: Model | Path,
    task: Literal["pr", "mar", "map"],
    *,
    evidence: Mapping[Any, object] | Path | None = None,
    method: str = "exact",
    root: int | str = "auto",
    **settings: Unpack[InferSettings],
) -> Inference:
    """As `margent infer`. `evidence` maps variables to states, or is the path of a UAI evidence file."""
    check_keywords(settings, InferSettings)
    network = model if isinstance(model, Model) else Model.load(model)
    options, answer = _options(task, method, root, settings), _native.Answer()
    try:
        with Context(settings) as context:
            if evidence is not None:
                options.evidence = _evidence(context, network, evidence)
            context.call("infer", network._handle, ctypes.byref(options), ctypes.byref(answer))
        return _read_answer(answer, network.variables)
    finally:
        lib.margent_answer_free(ctypes.byref(answer))
