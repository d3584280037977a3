"""Smoothed fits, against Newton's method on the primal over the whole joint."""

import itertools
import json
from typing import Any

import numpy as np
import pytest

from .command import load, margent, read, rows, write

Tables = dict[str, tuple[np.ndarray, Any]]  # by the letters of their variables: counts and sigmas
STATES = {"a": 3, "b": 2, "c": 4, "d": 2}
TOTAL = 2000
JOINT = np.indices(list(STATES.values())).reshape(len(STATES), -1)


def design(scope: str) -> np.ndarray:
    shape = [STATES[v] for v in scope]
    cells = np.ravel_multi_index([JOINT["abcd".index(v)] for v in scope], shape)
    return np.asarray(np.eye(np.prod(shape))[cells].T)


def release(sigmas: dict[str, Any], seed: int = 1) -> Tables:
    rng = np.random.default_rng(seed)
    truth = TOTAL * rng.dirichlet(np.full(JOINT.shape[1], 0.3))
    exact = {scope: design(scope) @ truth for scope in sigmas}
    return {
        scope: (exact[scope] + rng.normal(size=len(exact[scope])) * sigmas[scope], sigmas[scope]) for scope in sigmas
    }


def save(tables: Tables, *, with_sigmas: bool = True) -> None:
    for scope, (counts, sigma) in tables.items():
        cells = itertools.product(*([f"{v}{k}" for k in range(STATES[v])] for v in scope))
        lines = [[*scope, "count", "sigma"]] + [
            [*cell, "x" if np.isnan(count) else f"{count:.17g}", "" if np.isnan(count) else f"{s:g}"]
            for cell, count, s in zip(cells, counts, np.broadcast_to(sigma, counts.shape), strict=True)
        ]
        write(f"t/{scope}.csv", "".join(",".join(line if with_sigmas else line[:-1]) + "\n" for line in lines))


def independence(tables: Tables) -> np.ndarray:
    q = np.ones(JOINT.shape[1])
    for axis, v in enumerate(STATES):
        sums, variances = [], []
        for scope, (counts, sigma) in tables.items():
            if v in scope:
                states = design(v) @ design(scope).T > 0
                sums.append([counts[state].sum() for state in states])
                variances.append(states @ np.broadcast_to(np.square(sigma), counts.shape) + 1e-18)
        weights = np.where(np.isnan(sums), 0, 1 / np.array(variances))
        mean, floor = np.nansum(weights * sums, axis=0) / weights.sum(axis=0), 0.3 / np.sqrt(weights.sum(axis=0))
        q *= (mean / 2 + np.hypot(mean / 2, floor))[JOINT[axis]]
    return q / q.sum()


def optimum(tables: Tables, strength: float, q: np.ndarray) -> np.ndarray:
    """The counts with the least chi-square / 2 + strength x KL, that keep the held cells."""
    a = np.vstack([np.ones(len(q)), *map(design, tables)])[:, q > 0]
    y = np.concatenate([[TOTAL], *(counts for counts, _ in tables.values())])
    sigma = np.concatenate([[0], *(np.broadcast_to(s, counts.shape) for counts, s in tables.values())])
    held, soft = sigma == 0, (sigma > 0) & ~np.isnan(y)
    b, z, start = a[soft] / sigma[soft, None], y[soft] / sigma[soft], TOTAL * q[q > 0] / q.sum()
    x = start.copy()
    for _ in range(200):
        slope, root = b.T @ (b @ x - z) + strength * np.log(x / start), np.sqrt(x)
        curve, fixed = (b * root).T @ (b * root) + strength * np.eye(len(x)), a[held] * root
        system = np.block([[curve, fixed.T], [fixed, np.zeros((held.sum(),) * 2)]])
        step = np.linalg.lstsq(system, np.r_[-root * slope, y[held] - a[held] @ x], rcond=None)[0][: len(x)] / root
        x *= 1 + step / max(1, 2 * abs(step).max())
        if abs(step).max() < 1e-7:
            break
    assert abs(step).max() < 1e-7
    counts = np.zeros(len(q))
    counts[q > 0] = x
    return counts


def fitted() -> np.ndarray:
    model = load("out/model.json")
    states = {variable["name"]: variable["states"] for variable in model["variables"]}
    logs = np.zeros(JOINT.shape[1])
    for factor in model["factors"]:
        table = np.array([-np.inf if x is None else x for x in factor["log"]])
        places = [[states[v].index(f"{v}{k}") for k in JOINT["abcd".index(v)]] for v in factor["scope"]]
        logs += table[np.ravel_multi_index(places, [STATES[v] for v in factor["scope"]])]
    counts = np.exp(logs - logs.max())
    return np.asarray(TOTAL * counts / counts.sum())


def smooth(problem: str = "", how: str = "--smooth") -> float:
    report = json.loads(margent(f"fit t --total {TOTAL} {problem} {how} -o out --json").stdout)
    assert report["status"] == "smoothed"
    margent(f"verify t out --total {TOTAL} {problem}")
    return float(report["smoothing"])


pytestmark = pytest.mark.usefixtures("work_folder")
LOOP = {"ab": 40, "bc": 40, "ca": 40, "cd": 40}
SIGMAS = {
    "even": LOOP,
    "by table": {"abc": 60, "cbd": 10, "da": 25},
    "by cell": {**LOOP, "ca": np.arange(5, 65, 5)},
    "held table": {**LOOP, "bc": 0},
    "held cell": {**LOOP, "ab": np.array([40, 0, 40, 40, 40, 40])},
}


@pytest.mark.parametrize("method", ["auto", "accelerated", "newton", "ellipsoid"])
@pytest.mark.parametrize("kind", SIGMAS)
def test_the_fit_is_the_optimum(kind: str, method: str) -> None:
    save(tables := release(SIGMAS[kind]))
    strength = smooth(how=f"--smooth --method {method}")
    assert fitted() == pytest.approx(optimum(tables, strength, independence(tables)), abs=1e-3)


def test_cells_of_zero_or_less_rule_nothing_out_and_forbidden_ones_stay_out() -> None:
    tables = release(LOOP)
    tables["ca"][0][:3] = 0, -50, np.nan
    save(tables)
    write("no.csv", "a,d\na1,d0\n")
    allowed = (JOINT[0] != 1) | (JOINT[3] != 0)
    assert smooth("--forbidden no.csv", "--smoothing 0.2") == 0.2
    assert np.array_equal(fitted() > 0, allowed)
    assert fitted() == pytest.approx(optimum(tables, 0.2, independence(tables) * allowed), abs=1e-3)


def test_a_prior_takes_the_place_of_independence() -> None:
    save(tables := release(LOOP))
    q = np.random.default_rng(2).integers(1, 9, JOINT.shape[1]).astype(float)
    lines = (f"a{a},b{b},c{c},d{d},{w}\n" for a, b, c, d, w in zip(*JOINT, q, strict=True))
    write("s.csv", "a,b,c,d,design\n" + "".join(lines))
    strength = smooth("--prior s.csv --weight design")
    weights = [float(row["fitted_weight"]) for row in rows(read("out/weights.csv"))]
    assert weights == pytest.approx(optimum(tables, strength, q), abs=1e-3)


def test_tables_without_sigmas_need_a_strength() -> None:
    save(tables := release(dict.fromkeys(LOOP, 1)), with_sigmas=False)
    assert "--smoothing" in margent("fit t --smooth", 2).stderr
    smooth(how="--smoothing 3")
    assert fitted() == pytest.approx(optimum(tables, 3, independence(tables)), abs=1e-3)


def test_a_sigma_that_equals_the_total_is_a_sigma() -> None:
    save(tables := release(dict.fromkeys(LOOP, TOTAL)))
    strength = smooth()
    assert fitted() == pytest.approx(optimum(tables, strength, independence(tables)), abs=1e-3)


def test_held_cells_give_the_others_no_sigmas() -> None:
    write("t/a.csv", "a,count,sigma\nx,30,0\ny,40,\nz,30,\n")
    write("t/ab.csv", "a,b,count\nx,u,30\ny,u,45\nz,u,25\n")
    assert "(10 in counts)" in margent("repair t -o out").stdout
    assert [row["sigma"] for row in rows(read("out/tables/a.csv"))] == ["0", "", ""]
    assert read("out/tables/ab.csv").startswith("a,b,count\n")
    write("p.json", margent("read t").stdout)
    for again in ("out/tables", "p.json"):
        assert "--smoothing" in margent(f"fit {again} --smooth", 2).stderr


def test_the_zeros_of_a_table_without_figures_can_be_read_again_beside_sigmas() -> None:
    write("t/a.csv", "a,count,sigma\nx,30,2\ny,40,2\n")
    write("t/ab.csv", "a,b,count\nx,u,NA\ny,v,NA\n")
    write("p.json", margent("read t").stdout)
    assert json.loads(margent("read p.json").stdout) == load("p.json")


def test_sampling_finds_the_same_fit() -> None:
    save(tables := release(LOOP))
    assert "Approximate" in margent(f"fit t --total {TOTAL} --smoothing 0.1 --method sampling -o out").stdout
    assert fitted() == pytest.approx(optimum(tables, 0.1, independence(tables)), abs=0.003 * TOTAL)


@pytest.mark.parametrize("dependent", [False, True])
def test_the_chosen_strength_is_about_as_good_as_the_best(dependent: bool) -> None:
    rng = np.random.default_rng(3)
    truth = np.outer(*rng.uniform(3, 20, (2, 30))) * np.exp(dependent * rng.normal(size=(30, 30)))
    lines = (f"r{i},c{j},{x:.2f},50\n" for (i, j), x in np.ndenumerate(rng.normal(truth, 50)))
    write("t.csv", "r,c,count,sigma\n" + "".join(lines))

    def error(how: str) -> float:
        margent(f"fit t.csv {how} -o out")
        return float(np.linalg.norm([float(row["count"]) for row in rows(read("out/tables/t.csv"))] - truth.ravel()))

    assert error("--smooth") < 1.05 * min(error(f"--smoothing {t}") for t in np.geomspace(1e-3, 100, 11))


def test_verify_rejects_the_fit_of_another_strength_or_other_tables() -> None:
    save(tables := release(LOOP))
    smooth(how="--smoothing 0.1")
    report = load("out/report.json")
    write("out/report.json", json.dumps({**report, "smoothing": 0.11}))
    assert "FALSE  the fit is the best" in margent(f"verify t out --total {TOTAL}", 1).stdout
    write("out/report.json", json.dumps(report))
    tables["cd"][0][0] += 5
    save(tables)
    assert "FALSE  the fit is the best" in margent(f"verify t out --total {TOTAL}", 1).stdout


def test_a_conflict_within_noise_offers_smoothing_first() -> None:
    save(release(LOOP))
    for task in ("check", "fit"):
        said = margent(f"{task} t", 1).stdout
        assert said.index("--smooth") < said.index("repair")
    assert "hold fewer" in margent("fit t --smooth --hold ab --hold bc", 1).stdout
    assert "--repair" in margent("fit t --smooth --repair", 2).stderr


def test_each_zone_is_smoothed_as_it_would_be_alone() -> None:
    cells = {"n": [50, -4, 20, 90], "s": [300, 200, 0, 40]}
    lines = {z: [f"a{i // 2},b{i % 2},{x},9\n" for i, x in enumerate(counts)] for z, counts in cells.items()}
    write("z.csv", "z,a,b,count,sigma\n" + "".join(f"{z},{line}" for z in lines for line in lines[z]))
    margent("fit z.csv --by z --smooth -o zones")
    margent("verify z.csv zones --by z")
    write("s.csv", "a,b,count,sigma\n" + "".join(lines["s"]))
    margent("fit s.csv --smooth -o alone")
    among = [float(row["count"]) for row in rows(read("zones/joint.csv")) if row["z"] == "s"]
    assert among == pytest.approx([float(row["count"]) for row in rows(read("alone/joint.csv"))])


def test_a_noisy_mean_gives_way_by_its_multiplier() -> None:
    """With held shares of x, the fit is uniform in y tilted by exp(theta y), and the miss is -t N sigma^2 theta."""
    write("x.csv", "x,count,sigma\nu,60,0\nv,40,0\n")
    write("s.csv", "x,y\n" + "".join(f"{x},{y}\n" for x in "uv" for y in range(3)))
    write("m.csv", "mean(y),sigma\n1.6,0.1\n")
    margent("fit x.csv m.csv --prior s.csv --smoothing 0.5 -o out")
    margent("verify x.csv m.csv out --prior s.csv")
    weights = np.array([float(row["fitted_weight"]) for row in rows(read("out/weights.csv"))])
    theta = np.log(weights[1] / weights[0])
    assert weights @ [0, 1, 2, 0, 1, 2] / 100 == pytest.approx(1.6 - 0.5 * 100 * 0.1**2 * theta)


def test_a_small_release_is_not_smoothed_too_little() -> None:
    """Stein's estimate alone chooses a strength at which some of the real people are all but impossible."""
    rng = np.random.default_rng(4)
    losses = []
    for _ in range(20):
        chances = np.exp(sum(rng.normal(0, 1.5, len(design(scope))) @ design(scope) for scope in LOOP))
        truth = rng.multinomial(TOTAL, chances / chances.sum())
        save({scope: (rng.normal(design(scope) @ truth, 10), 10) for scope in LOOP})
        scores = []
        for how in ("--smooth", "--smoothing 0.05"):
            margent(f"fit t --total {TOTAL} {how} -o out")
            scores.append(truth @ np.log(np.maximum(fitted(), 1e-300)))
        losses.append(scores[1] - scores[0])
    assert np.mean(losses) < 0.01 * TOTAL


def test_means_within_groups_have_no_sigmas_of_their_own() -> None:
    write("t/g.csv", "g,count\na,40\nb,60\n")
    write("t/m.csv", "g,mean(x)\na,0.5\nb,1.9\n")
    assert "--smoothing" in margent("fit t --states 0,1,2 --smooth", 2).stderr


@pytest.mark.parametrize(
    ("scopes", "with_sigmas", "how"),
    [(LOOP, True, "--smooth"), (LOOP, False, "--smoothing 1"), (LOOP, False, "--repair"), ({"ab": 1}, True, "")],
)
def test_only_exact_counts_give_standard_errors(scopes: dict[str, int], with_sigmas: bool, how: str) -> None:
    save({scope: (np.abs(counts) + 50, 9) for scope, (counts, _) in release(scopes).items()}, with_sigmas=with_sigmas)
    margent(f"fit t {how} -o out")
    assert {(bool(row["estimate"]), row["se"]) for row in rows(read("out/parameters.csv"))} == {(True, "")}


def test_a_distance_as_small_as_rounding_is_verified() -> None:
    write("r.csv", "a,x,w\nu,700001,1\nv,20000,2\nw,9000,3\n")
    write("a.csv", "a,count,sigma\nu,7,0\nv,11,0\nw,19,0\n")
    write("x.csv", "a,sum(x),sigma\nu,4900007,0.5\nv,220000,0.5\nw,171000,2\n")
    problem = "a.csv x.csv --prior r.csv --weight w"
    margent(f"fit {problem} --smooth -o out")
    report = load("out/report.json")
    assert report["distance"] == pytest.approx(0, abs=0.01)
    margent(f"verify {problem} out")
    write("out/report.json", json.dumps({**report, "distance": report["distance"] + 1e-6}))
    assert "FALSE  the distance" in margent(f"verify {problem} out", 1).stdout
