"""Whole households over nested areas against an integer program, and the status `near`."""

import itertools
import json
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

from .command import contents, margent, read, rows, write

OPTIONS = "--controls controls.csv --by zone --areas areas.csv --prior homes.csv --persons people.csv --key home"
# The level, what is counted, the condition and sigma.
CONTROLS = {
    "all": ("zone", "households", "", 0),
    "alone": ("zone", "households", "size = 1", 0.5),
    "large": ("zone", "households", "size = 3", 0.5),
    "pupils": ("zone", "persons", "pupil = 1", 1),
    "owned": ("tract", "households", "owner = 1", 1),
    "people": ("tract", "persons", "", 2),
    "no_car": ("region", "households", "cars = 0", 1),
    "two_cars": ("region", "households", "cars = 2", 0.25),
}


@dataclass
class Case:
    command: str
    matrix: np.ndarray  # control of an area x (zone, household)
    targets: np.ndarray
    sigma: np.ndarray
    homes: int

    def distance(self) -> float:
        """That of members.csv, counted again."""
        counts = np.zeros(self.matrix.shape[1])
        for row in rows(read("out/members.csv")):
            counts[int(row["zone"]) * self.homes + int(row["home"])] += int(row["count"])
        miss = abs(self.matrix @ counts - self.targets)
        assert not miss[self.sigma == 0].any()
        return float((miss[self.sigma > 0] / self.sigma[self.sigma > 0]).sum())

    def least_distance(self) -> float:
        slack, price = np.eye(len(self.sigma))[:, self.sigma > 0], 1 / self.sigma[self.sigma > 0]
        cost = np.r_[np.zeros(self.matrix.shape[1]), price, price]
        sums = LinearConstraint(np.c_[self.matrix, slack, -slack], self.targets, self.targets)
        return float(milp(cost, constraints=sums, integrality=cost == 0, bounds=Bounds(0, np.inf)).fun)


def write_columns(path: str, columns: dict[str, np.ndarray]) -> None:
    write(path, "".join(",".join(map(str, row)) + "\n" for row in [columns, *zip(*columns.values(), strict=True)]))


def make_case(seed: int, levels: int, zones: int, homes: int, most: int, noise: int) -> Case:
    """Controls counted from households drawn from the seed, each then moved by up to `noise`."""
    draw = np.random.default_rng(seed)
    size, owner, cars = draw.integers(1, 4, homes), draw.integers(0, 2, homes), draw.integers(0, 3, homes)
    home = np.repeat(np.arange(homes), size)
    pupil = draw.integers(0, 2, len(home))
    write_columns("homes.csv", {"home": np.arange(homes), "size": size, "owner": owner, "cars": cars})
    write_columns("people.csv", {"home": home, "pupil": pupil})
    adds = [size > 0, size == 1, size == 3, np.bincount(home, pupil), owner, size, cars == 0, cars == 2]
    areas = dict(
        list({"zone": np.arange(zones), "tract": np.arange(zones) // 2, "region": np.arange(zones) // 4}.items())[
            :levels
        ]
    )
    write_columns("areas.csv", areas)
    planted = np.concatenate(
        [draw.multinomial(draw.integers(1, most + 1), np.ones(homes) / homes) for _ in range(zones)]
    )
    tables = {level: {level: np.unique(area)} for level, area in areas.items()}
    lines, blocks, targets, sigmas = ["column,counts,where,sigma\n"], [], [], []
    for (name, (level, counted, where, sigma)), added in zip(CONTROLS.items(), adds, strict=True):
        if level not in areas:
            continue
        blocks.append(np.kron(areas[level] == tables[level][level][:, None], added.astype(int)))
        moved = draw.integers(-noise, noise + 1, len(blocks[-1])) if sigma else 0
        tables[level][name] = np.maximum(0, blocks[-1] @ planted + moved)
        targets.append(tables[level][name])
        sigmas.append(np.full(len(blocks[-1]), sigma))
        lines.append(f"{name},{counted},{where},{sigma}\n")
    write("controls.csv", "".join(lines))
    for level, table in tables.items():
        write_columns(f"{level}.csv", table)
    files = " ".join(f"{level}.csv" for level in tables)
    return Case(files, np.vstack(blocks), np.concatenate(targets), np.concatenate(sigmas), homes)


@pytest.mark.parametrize(("seed", "levels"), list(itertools.product(range(6), (2, 3))))
def test_small_cases_reach_the_optimum_of_an_integer_program(seed: int, levels: int) -> None:
    case = make_case(seed, levels, zones=4, homes=10, most=4, noise=1)
    report = json.loads(margent(f"populate {case.command} {OPTIONS} --repair --json -o out").stdout)
    least = case.least_distance()
    assert case.distance() == pytest.approx(least)
    assert report.get("distance", 0) == pytest.approx(least)
    assert report.get("lower_bound", 0) <= least + 1e-6
    margent(f"verify {case.command} out {OPTIONS}")


@pytest.mark.parametrize(("seed", "levels"), list(itertools.product(range(3), (2, 3))))
def test_controls_that_can_be_met_are_met_on_any_threads(seed: int, levels: int) -> None:
    case = make_case(seed, levels, zones=16, homes=200, most=3 + 20 * seed, noise=0)
    margent(f"populate {case.command} {OPTIONS} --threads 1 -o out")
    assert case.distance() == 0
    margent(f"populate {case.command} {OPTIONS} --threads 2 -o again")
    assert contents("again")["members.csv"] == contents("out")["members.csv"]


def test_a_mean_that_no_whole_people_have_is_near_and_its_figures_are_checked() -> None:
    write("people.csv", "sex,age\n" + "".join(f"{'fm'[i % 2]},{20 + i / 8}\n" for i in range(600)))
    write("sex.csv", "sex,count\nf,3\nm,4\n")
    write("age.csv", "mean(age)\n40.01\n")
    problem = "sex.csv age.csv --prior people.csv"
    report = json.loads(margent(f"populate {problem} --repair --time-limit 600 --json -o out").stdout)
    assert report["status"] == "near"
    assert report["lower_bound"] < report["distance"]
    members = rows(read("out/members.csv"))
    # With four men the sum is a whole number of quarters, and 280 is the nearest to 7 x 40.01.
    assert sum(float(row["age"]) * int(row["count"]) for row in members) == 280
    margent("verify sex.csv age.csv out --prior people.csv")
    for figure, false in (("lower_bound", report["distance"]), ("distance", report["distance"] / 2)):
        write("out/report.json", json.dumps({**report, figure: false}))
        margent("verify sex.csv age.csv out --prior people.csv", code=1)


def test_one_zone_that_only_fractions_can_meet_rules_out_its_tract() -> None:
    """A household has 0, 2 or 3 pupils, and one zone wants 1."""
    homes, zones = np.arange(60), np.arange(30)
    write_columns("homes.csv", {"home": homes, "owner": homes % 2})
    write_columns("people.csv", {"home": np.repeat(homes, 3), "pupil": np.tile([1, 1, 0, 1, 1, 1, 0, 0, 0], 20)})
    write_columns("areas.csv", {"zone": zones, "tract": 0 * zones})
    write_columns("zone.csv", {"zone": zones, "all": 5 + 0 * zones, "pupils": np.where(zones == 17, 1, 7)})
    write("tract.csv", "tract,owned\n0,70\n")
    write(
        "controls.csv",
        "column,counts,where,sigma\nall,households,,0\npupils,persons,pupil = 1,1\nowned,households,owner = 1,1\n",
    )
    assert (
        json.loads(margent(f"populate zone.csv tract.csv {OPTIONS} --json", code=1).stdout)["status"] == "no-population"
    )
    assert json.loads(margent(f"populate zone.csv tract.csv {OPTIONS} --json --repair").stdout)[
        "distance"
    ] == pytest.approx(1)
