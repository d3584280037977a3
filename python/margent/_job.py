"""One task on one set of inputs, from reading to the result."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from margent import _native
from margent._calls import Context, Handle, Limits, encode, listed
from margent._native import lib
from margent.cluster import solve_on_cluster
from margent.errors import MargentError
from margent.result import Result
from margent.sources import Entry, Reading, Sheet, Source, make_input

if TYPE_CHECKING:
    from distributed import Client


class Settings(Reading, Limits, total=False):
    """The command's options of the same names."""

    correlations: Sheet | Sequence[Sheet]
    states: str | Sequence[float]
    prior: Source
    persons: Sheet
    areas: Sheet
    controls: Sheet
    allowed: Sheet | Sequence[Sheet]
    forbidden: Sheet | Sequence[Sheet]
    weight_bounds: tuple[float, float]
    weight_limits: tuple[float, float]
    distance: Literal["raking", "linear", "logit"]
    repair: bool
    smooth: bool
    smoothing: float
    norm: Literal["l1", "l2"]
    ties: Literal["spread", "any"]
    method: str
    inference: str
    tol: float
    seed: int


@dataclass
class Job:
    task: str
    sources: list[Entry]
    settings: Settings  # without the sources
    over: Sequence[str] = ()
    whole: bool = False

    def _options(self, context: Context, problem: Handle) -> _native.Options:
        settings = self.settings
        options: _native.Options = lib.margent_options_default()
        for name in {"method", "inference", "norm", "ties", "distance"} & settings.keys():
            context.call("set", None, ctypes.byref(options), encode(name), encode(settings.get(name)))
        options.tolerance = settings.get("tol", options.tolerance)
        options.repair = settings.get("repair", False)
        options.smooth = settings.get("smooth", False)
        options.smoothing = settings.get("smoothing", 0)
        options.seed = settings.get("seed", 0)
        if "weight_bounds" in settings:
            options.weight_low, options.weight_high = settings["weight_bounds"]
        if "weight_limits" in settings:
            options.weight_min, options.weight_max = settings["weight_limits"]
        options.whole = self.whole
        if self.over:
            count = ctypes.c_int()
            options.over = (ctypes.c_int * _native.MOST_CROSSED)()
            context.call("problem_find_scope", problem, listed(self.over), options.over, ctypes.byref(count))
            options.over_count = count.value
        return options

    def run(self, client: Client | None = None) -> Result:
        with Context(self.settings) as context:
            copying = ("repair", "smooth", "smoothing", "method", "inference")
            borrow = self.task == "fit" and not any(map(self.settings.get, copying))
            source = make_input(context, self.sources, self.settings, borrow=borrow)
            problem = context.make("problem", "input_read", source)
            problem.borrowed = source.borrowed
            del source
            options = self._options(context, problem)
            task = _native.TASKS.index(self.task)
            if client is None:
                result = context.make("result", "solve", problem, task, ctypes.byref(options), owner=problem)
        if client is not None:  # outside the context, which would hold Ctrl-C back
            result = solve_on_cluster(client, problem, task, ctypes.byref(options), self.settings)
        answer = Result(result, problem, next((source for role, _, source in self.sources if role == "prior"), None))
        if problem.borrowed is not None:
            with contextlib.suppress(MargentError):  # a conflict has none
                _ = answer.balanced  # before the caller can change the seed
        return answer
