"""The estimator, as mbi calls for it. This file runs on both of mbi's major versions."""

import mbi
import numpy as np
import pytest

import margent
from margent.private import estimator

DOMAIN = mbi.Domain(["a", "A", "c"], [2, 3, 4])
TRUTH = np.random.default_rng(0).multinomial(2000, np.random.default_rng(1).dirichlet(np.ones(24))).reshape(2, 3, 4)


def margin(cells, clique):
    return np.einsum(cells, range(3), [DOMAIN.attributes.index(name) for name in clique])


def measure(clique, stddev, seed=0):
    exact = margin(TRUTH, clique)
    return mbi.LinearMeasurement(np.random.default_rng(seed).normal(exact, stddev).ravel(), clique, stddev)


def joint(model):
    """By brute force from the potentials."""
    logs = sum(np.asarray(model.potentials[c].expand(DOMAIN).values, float) for c in model.cliques)
    return model.total * np.exp(logs) / np.exp(logs).sum()


def margents_own(measurements, total, **settings):
    tables = [
        margent.Table(
            m.noisy_measurement.reshape(DOMAIN.project(m.clique).shape),
            [f"x{DOMAIN.attributes.index(name)}" for name in m.clique],
            sigma=m.stddev,
        )
        for m in measurements
    ]
    model = margent.fit(tables, total=total, smooth=True, **settings).model
    return total * model.query(["x0", "x1", "x2"]).p.to_numpy().reshape(TRUTH.shape)


def test_the_marginals_are_margents_own():
    measurements = [measure(c, 20, seed) for seed, c in enumerate([("A", "a"), ("A", "c"), ("c", "a"), ("c",)])]
    model = estimator(DOMAIN, measurements)
    assert isinstance(model, mbi.MarkovRandomField)
    assert model.total == pytest.approx(mbi.estimation.minimum_variance_unbiased_total(measurements))
    expected = margents_own(measurements, model.total)
    np.testing.assert_allclose(joint(model), expected, rtol=1e-4)
    for clique in (("c", "A"), ("a",), ("c", "a", "A")):
        np.testing.assert_allclose(model.project(clique).values, margin(expected, clique), rtol=1e-4)


def test_repeated_measurements_count_by_their_precision():
    measurements = [measure(("a", "c"), 10), measure(("c", "a"), 30, 1), measure(("A",), 5)]
    model = estimator(DOMAIN, measurements, known_total=1990, smoothing=0.1)
    np.testing.assert_allclose(joint(model), margents_own(measurements, 1990, smoothing=0.1), rtol=1e-4)


def test_a_query_may_choose_and_scale_cells():
    weights = np.array([2.0, -0.5, 0.0])
    part = mbi.LinearMeasurement(np.array([600, -50, 77]), ("c",), 0.01, lambda f: f.datavector()[:0:-1] * weights)
    model = estimator(DOMAIN, [part, mbi.LinearMeasurement(np.array([1000]), (), 3)])
    np.testing.assert_allclose(margin(joint(model), ("c",)), [300, 300, 100, 300], atol=0.1)
    np.testing.assert_allclose(margin(joint(model), ("a", "A")), 1000 / 6, rtol=1e-6)
    with pytest.raises(margent.InputError, match="give known_total"):
        estimator(DOMAIN, [part])


@pytest.mark.parametrize(
    ("figures", "clique", "query", "cause"),
    [
        ([1, 2, 3], ("A",), lambda f: np.cumsum(f.datavector()), "combines cells"),
        ([1], ("A",), lambda f: f.datavector()[:1] - f.datavector()[1:2], "combines cells"),
        ([1], ("A",), lambda f: f.datavector().mean(), "combines cells"),
        ([1, 2], ("A",), mbi.Factor.datavector, "needs 3 finite figures"),
        ([1, np.nan], ("a",), mbi.Factor.datavector, "needs 2 finite figures"),
        ([1, 2], ("z",), mbi.Factor.datavector, "attributes of the domain"),
    ],
)
def test_what_is_no_table_is_refused(figures, clique, query, cause):
    with pytest.raises(margent.InputError, match=cause):
        estimator(DOMAIN, [mbi.LinearMeasurement(np.array(figures), clique, 1, query)])


def test_exact_measurements_and_structural_zeros_hold_through_a_second_call():
    measurements = [mbi.LinearMeasurement(np.array([700, 0, 1200]), ("A",), 0), measure(("A", "c"), 20)]
    start = mbi.CliqueVector.zeros(DOMAIN, [("c", "a")])
    start[("c", "a")] = mbi.Factor(DOMAIN.project(("c", "a")), start[("c", "a")].values.at[3, 0].set(-np.inf))
    first = estimator(DOMAIN, measurements, potentials=start)
    second = estimator(DOMAIN, measurements, potentials=first.potentials)
    for model in (first, second):
        np.testing.assert_allclose(margin(joint(model), ("A",)), [700, 0, 1200], rtol=1e-5)
        assert np.argwhere(margin(joint(model), ("c", "a")) == 0).tolist() == [[3, 0]]
    drawn = second.synthetic_data().to_dict()
    assert np.bincount(drawn["A"]).tolist() == pytest.approx([700, 0, 1200], abs=10)
    assert not ((drawn["c"] == 3) & (drawn["a"] == 0)).any()


@pytest.mark.parametrize("figures", [None, [-3, -3]])
def test_no_information_gives_one_uniform_record(figures):
    model = estimator(DOMAIN, [mbi.LinearMeasurement(np.array(figures), ("a",))] if figures else [])
    np.testing.assert_allclose(joint(model), 1 / 24, rtol=1e-5)
