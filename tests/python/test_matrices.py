import pickle

import numpy as np
import pandas as pd
import pytest

import margent
from margent import Table


def ras(seed, rows, columns):
    for _ in range(60):
        seed = seed * (rows / seed.sum(axis=1))[:, None]
        seed *= columns / seed.sum(axis=0)
    return seed


def problem(height, width, filled=1.0):
    rng = np.random.default_rng(0)
    seed = rng.lognormal(size=(height, width)) * (rng.random((height, width)) < filled)
    truth = seed * rng.uniform(0.5, 2, seed.shape) * rng.uniform(0.5, 2, width)
    return seed, truth.sum(axis=1), truth.sum(axis=0)


def fit(seed, rows, columns, **settings):
    """The tables have the variables, and the rows' states, in another order than the seed."""
    backwards = Table(rows[::-1], {"r": range(len(rows))[::-1]})
    return margent.fit(Table(columns, ["c"]), backwards, prior=Table(seed, ["r", "c"]), **settings)


@pytest.mark.parametrize(
    ("height", "width", "filled", "inference"),
    [(4, 5, 1, None), (1100, 950, 0.9, "matrix"), (1100, 950, 0.05, "rows")],
)
def test_an_array_comes_back_as_one(height, width, filled, inference):
    seed, rows, columns = problem(height, width, filled)
    expected = ras(seed, rows, columns)
    result = fit(seed, rows, columns, tol=1e-12)
    assert inference in (None, result.report["inference"])
    assert result.model.query("c")["p"].to_numpy() == pytest.approx(columns / columns.sum())
    places = tuple(result.joint[name].astype(int) for name in "rc")
    np.testing.assert_allclose(result.joint["count"], expected[places], rtol=1e-6)
    seed[:] = 0
    np.testing.assert_allclose(result.balanced, expected, rtol=1e-6)


def test_a_large_array_that_has_changed_is_not_used_again(tmp_path):
    seed, rows, columns = problem(1100, 950)
    result = fit(seed, rows, columns)
    seed[0] = 0
    with pytest.raises(margent.MargentError, match="has changed"):
        result.write(tmp_path / "out")


def test_a_large_array_can_conflict():
    seed, rows, columns = problem(1100, 950)
    with pytest.raises(margent.InconsistentError, match="has both c and r"):
        fit(seed, rows, 2 * columns)
    seed[0] = 0
    with pytest.raises(margent.InconsistentError) as caught:
        fit(seed, rows, columns)
    assert caught.value.result.conflict == ("r",)


def test_a_large_array_may_be_tiny_throughout():
    seed, rows, columns = problem(1100, 950)
    np.testing.assert_allclose(fit(1e-200 * seed, rows, columns, tol=1e-12).balanced, ras(seed, rows, columns), 1e-6)


def test_a_frame_keeps_its_labels():
    seed, rows, columns = problem(3, 4)
    frame = pd.DataFrame(seed, pd.Index([30, 10, 20], name="r"), pd.Index(list("wxyz"), name="c"))
    tables = pd.Series(rows, frame.index), pd.Series(columns, frame.columns)
    expected = ras(seed, rows, columns)
    result = margent.fit(*tables, prior=frame)
    for one in (result, pickle.loads(pickle.dumps(result))):
        pd.testing.assert_frame_equal(one.balanced, pd.DataFrame(expected, frame.index, frame.columns))
    plain = margent.fit(*tables, prior=frame.stack().rename("trips").reset_index()).balanced
    assert list(plain) == ["r", "c", "trips"]
    assert plain["trips"].to_numpy() == pytest.approx(expected.ravel())


def test_an_unknown_cell_is_refused():
    with pytest.raises(margent.InputError, match="a cell of the prior is unknown"):
        fit(np.array([[1, np.nan]]), np.ones(1), np.ones(2) / 2)
