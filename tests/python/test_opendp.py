"""The estimator within OpenDP. Its noise takes no seed, so the budget is one that makes a failure by chance absurd."""

import re

import numpy as np
import opendp.prelude as dp
import polars as pl
import pytest

from margent.private import estimator

dp.enable_features("contrib")
COUNTS = np.array([[900, 100], [200, 800]])
KEYS = {"a": ["x", "y"], "b": ["u", "v"]}


@pytest.mark.parametrize(
    ("algorithm", "keys", "least_calls"),
    [
        (lambda **given: dp.mbi.Fixed(queries=[dp.mbi.Count(("a", "b")), dp.mbi.Count(("b", "a"))], **given), KEYS, 1),
        (dp.mbi.MST, {}, 2),  # keys that are found leave a cell unmeasured, and the total is measured apart
        (lambda **given: dp.mbi.AIM(queries=2, rounds=3, **given), KEYS, 3),
    ],
    ids=["Fixed", "MST", "AIM"],
)
def test_a_contingency_table_is_near_the_truth(algorithm, keys, least_calls):
    starts = []

    def watched(domain, measurements, *, potentials):
        starts.append(potentials)
        return estimator(domain, measurements, potentials=potentials)

    cell = np.repeat(np.arange(4), COUNTS.ravel())
    context = dp.Context.compositor(
        data=pl.LazyFrame({"a": np.take(KEYS["a"], cell // 2), "b": np.take(KEYS["b"], cell % 2)}),
        privacy_unit=dp.unit_of(contributions=1),
        privacy_loss=dp.loss_of(rho=2.0, delta=1e-7),
    )
    query = context.query(rho=2.0, delta=0.0 if keys else 1e-7).select("a", "b")
    table = query.contingency_table(keys=keys, algorithm=algorithm(estimator=watched)).release()
    assert len(starts) >= least_calls and all(start is not None for start in starts[1:])
    np.testing.assert_allclose(table.project(("a", "b"))[:2, :2], COUNTS, atol=40)
    drawn = table.synthesize().drop_nulls().group_by("a", "b").len().sort("a", "b")
    np.testing.assert_allclose(drawn["len"], COUNTS.ravel(), atol=40)


def test_the_guides_python_runs(examples, monkeypatch, capsys):
    monkeypatch.chdir(examples.parent)
    (block,) = re.findall(r"```python\n(.*?)```", (examples.parent / "docs/guides/release.md").read_text(), re.DOTALL)
    exec(block, {})
    assert "sex" in capsys.readouterr().out
