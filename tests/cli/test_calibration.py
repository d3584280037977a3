"""Calibration, against a plain solution of Deville and Särndal's equations with a row per record."""

from collections.abc import Callable

import numpy as np
import pytest

from .command import load, margent, read, rows, write

COUNT = 60
RNG = np.random.default_rng(5)
GROUP, SIZE = RNG.integers(3, size=COUNT), RNG.integers(-1, 4, size=COUNT)  # so that records share rows
DESIGN = RNG.integers(5, 40, size=COUNT).astype(float)
X = np.column_stack([GROUP == 0, GROUP == 1, GROUP == 2, SIZE]).astype(float)
TARGETS = np.array([800, 500, 700, 2900.0])
PROBLEM = "group.csv size.csv --prior s.csv --weight design"
Ratio = Callable[[np.ndarray], np.ndarray]


@pytest.fixture(autouse=True)
def survey(work_folder: None) -> None:
    lines = (f"{i},g{GROUP[i]},{SIZE[i]},{DESIGN[i]}\n" for i in range(COUNT))
    write("s.csv", "id,group,size,design\n" + "".join(lines))
    write("group.csv", "group,count\ng0,800\ng1,500\ng2,700\n")
    write("size.csv", "sum(size)\n2900\n")


def calibrate(x: np.ndarray, targets: np.ndarray, weigh: Ratio) -> np.ndarray:
    """Damped Newton steps, with slopes by differences."""
    y = np.zeros(len(targets))
    for _ in range(400):
        slopes = (weigh(x @ y + 1e-6) - weigh(x @ y - 1e-6)) / 2e-6
        y += np.clip(np.linalg.solve(x.T * slopes @ x, targets - weigh(x @ y) @ x) / 2, -0.1, 0.1)
    assert weigh(x @ y) @ x == pytest.approx(targets, rel=1e-11)
    return weigh(x @ y)


def logit(u: np.ndarray, low: float = 0.3, high: float = 3) -> np.ndarray:
    e = np.exp(u * (high - low) / (1 - low) / (high - 1))
    return np.asarray((low * (high - 1) + high * (1 - low) * e) / (high - 1 + (1 - low) * e))


RATIOS: dict[str, Ratio] = {
    "--distance raking": np.exp,
    "--distance linear": lambda u: np.maximum(0, 1 + u),
    "--distance linear --weight-bounds 0.4,1.8": lambda u: np.clip(1 + u, 0.4, 1.8),
    "--distance logit --weight-bounds 0.3,3": logit,
}


def fitted() -> list[float]:
    return [float(row["fitted_weight"]) for row in rows(read("out/weights.csv"))]


@pytest.mark.parametrize("limits", [(0, np.inf), (8, 60)])
@pytest.mark.parametrize("distance", RATIOS)
def test_each_distance_gives_its_nearest_weights(distance: str, limits: tuple[float, float]) -> None:
    problem = f"{PROBLEM} --weight-limits {limits[0]},{limits[1]}"
    margent(f"fit {problem} {distance} -o out")
    design = DESIGN * 2000 / DESIGN.sum()
    expected = calibrate(X, TARGETS, lambda u: np.clip(design * RATIOS[distance](u), *limits))
    assert fitted() == pytest.approx(expected, abs=1e-4)
    margent(f"verify {problem} {distance} out")
    margent(f"verify {problem} --distance {'linear' if 'raking' in distance else 'raking'} out", 1)


def test_linear_weights_stop_at_zero() -> None:
    write("size.csv", "sum(size)\n4800\n")
    margent(f"fit {PROBLEM} --distance linear -o out")
    expected = calibrate(X, np.array([800, 500, 700, 4800]), lambda u: DESIGN * np.maximum(0, 1 + u))
    assert min(fitted()) == 0
    assert fitted() == pytest.approx(expected, abs=1e-4)
    margent(f"verify {PROBLEM} --distance linear out")


@pytest.mark.parametrize("distance", RATIOS)
def test_a_range_is_met_at_its_nearer_end(distance: str) -> None:
    margent(f"fit {PROBLEM} {distance} -o out")
    exact = fitted()
    write("size.csv", "sum(size)\n2900-3500\n")
    margent(f"fit {PROBLEM} {distance} -o out")
    assert fitted() == pytest.approx(exact, abs=1e-4)
    margent(f"verify {PROBLEM} {distance} out")


@pytest.mark.parametrize("distance", ["", "--distance linear", "--distance logit --weight-bounds 0.1,9"])
def test_limits_out_of_reach_are_proved_and_repaired(distance: str) -> None:
    write("size.csv", "sum(size)\n5900\n")
    problem = f"{PROBLEM} {distance} --weight-limits 8,60"
    margent(f"fit {problem} -o out", 1)
    assert load("out/report.json")["conflict"] == ["size"]
    margent(f"verify {problem} out")
    margent(f"fit {problem} --repair -o out")
    assert 8 <= min(fitted()) < max(fitted()) <= 60
    margent(f"verify {problem} out")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--weight-limits 5,4", "LO <= HI"),
        ("--weight-limits 0,30", "at most 1800, but the total is 2000"),
        ("--weight-limits 0,40 --weight-bounds 0.9,2", "cross at record"),
        ("--distance logit", "needs --weight-bounds"),
    ],
)
def test_limits_that_cross_are_refused(options: str, words: str) -> None:
    assert words in margent(f"fit {PROBLEM} {options}", 2).stderr


@pytest.mark.parametrize("method", ["auto", "newton", "accelerated"])
@pytest.mark.parametrize("scale", [1, 1000])
def test_without_a_total_the_weights_keep_their_own_scale(method: str, scale: int) -> None:
    write("size.csv", f"sum(size),sum(size^2)\n{2000 * scale},{6000 * scale}\n")
    problem = "size.csv --prior s.csv --weight design"
    margent(f"fit {problem} --method {method} -o out")
    x = np.column_stack([SIZE, SIZE**2])
    assert fitted() == pytest.approx(
        calibrate(x, scale * np.array([2000, 6000]), lambda u: DESIGN * np.exp(u)), rel=1e-5
    )
    margent(f"verify {problem} out")


def test_the_balance_table_and_the_design_effect() -> None:
    margent(f"fit {PROBLEM} -o out")
    balance = rows(read("out/balance.csv"))
    assert [(row["table"], row["cell"]) for row in balance[:2]] == [("group", "group=g0"), ("group", "group=g1")]
    for column, expected in ("target", TARGETS), ("after", TARGETS), ("before", DESIGN @ X * 2000 / DESIGN.sum()):
        assert [float(row[column]) for row in balance] == pytest.approx(expected)
    weights = np.array(fitted())
    assert load("out/report.json")["design_effect"] == pytest.approx(1 + weights.var() / weights.mean() ** 2)
    assert 'class="balance"' in read("out/report.html")


def test_the_balance_of_means_within_groups() -> None:
    write("size.csv", "group,mean(size)\ng0,1\ng1,1.5\ng2,2\n")
    margent(f"fit {PROBLEM} -o out")
    for g, row in enumerate(rows(read("out/balance.csv"))[3:]):
        before = np.average(SIZE[g == GROUP], weights=DESIGN[g == GROUP])
        assert [float(row[c]) for c in ("target", "before", "after")] == pytest.approx([1 + g / 2, before, 1 + g / 2])


@pytest.mark.parametrize("method", ["auto", "newton", "accelerated"])
@pytest.mark.parametrize("sums", [(2000, 6000), (2e6, 6e6), (300, 3000), (20, 60)])
def test_linear_weights_need_no_total(method: str, sums: tuple[float, float]) -> None:
    write("size.csv", f"sum(size),sum(size^2)\n{sums[0]},{sums[1]}\n")
    problem = "size.csv --prior s.csv --weight design"
    margent(f"fit {problem} --distance linear --method {method} -o out")
    x, free = np.column_stack([SIZE, SIZE**2]), np.ones(COUNT)
    for _ in range(20):  # the regression estimator, on the records that keep a weight
        ratios = 1 + x @ np.linalg.solve(x.T * (DESIGN * free) @ x, sums - (DESIGN * free) @ x)
        free = ratios > 0
    assert fitted() == pytest.approx(DESIGN * free * ratios, rel=1e-5, abs=1e-4)
    margent(f"verify {problem} --distance linear out")
    margent(f"verify {problem} out", 1)


def test_linear_sums_out_of_reach_are_proved_and_repaired() -> None:
    write("size.csv", "sum(size),sum(size^2)\n2000,1000\n")
    problem = "size.csv --prior s.csv --weight design --distance linear"
    for options, code in ("", 1), ("--repair", 0):
        margent(f"fit {problem} {options} -o out", code)
        margent(f"verify {problem} out")


@pytest.mark.parametrize("options", ["--weight-limits 8,60", "--weight-bounds 0.5,2"])
def test_bounds_need_an_exact_total_in_every_zone(options: str) -> None:
    write("size.csv", "group,sum(size)\ng0,700\ng1,600\ng2,800\n")
    assert "exact total" in margent(f"fit size.csv --by group --prior s.csv --weight design {options}", 2).stderr


def test_sums_as_json_keep_their_own_scale() -> None:
    margent("fit size.csv --prior s.csv --weight design --repair -o out")
    margent("verify size.csv --prior s.csv --weight design out")
    weights = fitted()
    write("again.json", read("out/marginals.json"))
    margent("fit again.json --prior s.csv --weight design -o out")
    assert fitted() == pytest.approx(weights)


@pytest.mark.parametrize("options", ["--weight-limits 0,45", "--weight-bounds 0,3"])
def test_an_empty_cell_is_verified_within_bounds(options: str) -> None:
    write("s.csv", "group,design\ng0,1\ng1,1\ng1,3\ng2,1\ng2,1\n")
    write("group.csv", "group,count\ng0,0\ng1,40\ng2,60\n")
    problem = f"group.csv --prior s.csv --weight design {options}"
    margent(f"fit {problem} -o out")
    assert fitted() == pytest.approx([0, 10, 30, 30, 30])
    assert "true   the weights are the nearest" in margent(f"verify {problem} out").stdout


@pytest.mark.parametrize("distance", ["raking", "linear"])
def test_a_fit_with_huge_multipliers_is_verified(distance: str) -> None:
    write("s.csv", "group,size,design\ng0,1,1\ng0,1.0000001,1\ng1,0,1\n")
    write("group.csv", "group,count\ng0,50\ng1,50\n")
    write("size.csv", "sum(size)\n50.0000045\n")
    margent(f"fit {PROBLEM} --distance {distance} -o out")
    assert fitted() == pytest.approx([5, 45, 50], abs=1)  # as near as the tolerance tells them apart
    assert "true   the weights are the nearest" in margent(f"verify {PROBLEM} --distance {distance} out").stdout
