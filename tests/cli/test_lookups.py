"""Zones as a variable, with a large lookup to regions, against proportional fitting in NumPy."""

import json
from pathlib import Path

import numpy as np
import pytest

from .command import load, margent, rows, write

ZONES, REGIONS = 512, 128
REGION = np.random.default_rng(0).permutation(ZONES) % REGIONS
PROBLEM = "t --allowed lookup.csv"


def sheet(path: str, header: str, lines) -> None:
    write(path, header + "\n" + "".join(",".join(map(str, line)) + "\n" for line in lines))


def margins(people):
    by_region = np.zeros((REGIONS, *people.shape[1:]))
    np.add.at(by_region, REGION, people)
    return {"zone,age": people.sum(axis=2), "zone,work": people.sum(axis=1), "region,age,work": by_region}


def write_problem(tables) -> None:
    for names, table in tables.items():
        sheet(f"t/{names.replace(',', '_')}.csv", f"{names},count", ((*i, int(n)) for i, n in np.ndenumerate(table)))
    sheet("lookup.csv", "region,zone", zip(REGION, range(ZONES), strict=True))


def draw(mean: float = 20):
    return np.random.default_rng(1).poisson(mean * np.random.default_rng(2).gamma(2, 0.5, (ZONES, 3, 2)))


def raked(tables):
    fit = np.ones((ZONES, 3, 2))
    for _ in range(300):
        fit *= (tables["zone,age"] / fit.sum(axis=2))[:, :, None]
        fit *= (tables["zone,work"] / fit.sum(axis=1))[:, None, :]
        fit *= (tables["region,age,work"] / margins(fit)["region,age,work"])[REGION]
    return fit


def answer(options: str) -> list[float]:
    found = rows(margent(f"query o/model.json {options}").stdout)
    return [float(row["p"]) for row in sorted(found, key=lambda row: [int(v) for v in list(row.values())[:-1]])]


def test_the_model_keeps_the_lookup_by_its_cells_and_answers_by_region():
    tables = margins(draw() + 1)
    write_problem(tables)
    margent(f"fit {PROBLEM} -o o")
    margent(f"verify {PROBLEM} o")
    assert not Path("o/model.uai").exists()
    assert len(load("o/model.json")["factors"][-1]["cells"]) == ZONES
    fit = raked(tables) / tables["zone,age"].sum()
    assert answer("--over zone,age,work") == pytest.approx(fit.ravel(), abs=1e-8)
    by_region = margins(fit)["region,age,work"][:, 1]
    assert answer("--over region,work --given age=1") == pytest.approx(by_region.ravel() / by_region.sum(), abs=1e-7)
    within = fit.sum(axis=(1, 2)) * np.equal(REGION, 5)
    assert answer("--over zone --given region=5") == pytest.approx(within / within.sum(), abs=1e-6)
    assert answer("--over region --given zone=9") == pytest.approx(np.arange(REGIONS) == REGION[9])
    margent(f"query o/model.json --over age --given zone=9,region={(REGION[9] + 1) % REGIONS}", 2)
    drawn = rows(margent("sample o/model.json -n 200 --seed 1").stdout)
    assert len(drawn) == 200
    assert all(REGION[int(row["zone"])] == int(row["region"]) for row in drawn)
    best = json.loads(margent("infer o/model.json --task map --json").stdout)
    ln_z = json.loads(margent("infer o/model.json --task pr --json").stdout)["ln_z"]
    assert np.exp(best["ln_map"] - ln_z) == pytest.approx(fit.max(), rel=1e-5)
    variables = load("o/model.json")["variables"]
    chosen = {v["name"]: int(v["states"][s]) for v, s in zip(variables, best["assignment"], strict=True)}
    assert chosen["region"] == REGION[chosen["zone"]]
    marginals = json.loads(margent("infer o/model.json --task mar --json").stdout)["marginals"]
    assert variables[0]["name"] == "region"
    assert marginals[0] == pytest.approx(np.bincount(REGION, fit.sum(axis=(1, 2))), abs=1e-8)


def test_verify_takes_the_lookup_as_a_table_too_and_refuses_another():
    write_problem(margins(draw()))
    margent(f"fit {PROBLEM} -o o")
    Path("o/parameters.csv").unlink()
    model = load("o/model.json")
    lookup = model["factors"].pop()
    possible = set(lookup["cells"])
    table = {"scope": lookup["scope"], "log": [0 if c in possible else None for c in range(ZONES * REGIONS)]}
    moved = {**lookup, "cells": [(lookup["cells"][0] + 1) % REGIONS, *lookup["cells"][1:]]}
    for last, code in ([table], 0), ([moved], 1), ([], 1):
        write("o/model.json", json.dumps({**model, "factors": model["factors"] + last}))
        margent(f"verify {PROBLEM} o", code)


@pytest.mark.parametrize(("task", "mean"), [("populate", 20), ("populate", 0.7), ("support", 20)])
def test_rows_keep_to_the_lookup_and_have_the_tables(task, mean):
    tables = margins(draw(mean))
    write_problem(tables)
    margent(f"{task} {PROBLEM} -o o")
    margent(f"verify {PROBLEM} o")
    people = np.zeros((ZONES, 3, 2))
    for row in rows(Path("o", "population.csv" if task == "populate" else "support.csv").read_text(encoding="utf-8")):
        assert REGION[int(row["zone"])] == int(row["region"])
        count = float(row["count"]) if task == "populate" else float(row["p"]) * tables["zone,age"].sum()
        people[int(row["zone"]), int(row["age"]), int(row["work"])] += count
    for names, table in margins(people).items():
        assert table == pytest.approx(tables[names], abs=1e-3)


@pytest.mark.parametrize("task", ["repair", "repair --norm l2", "fit --repair"])
def test_a_person_in_the_wrong_region_is_a_conflict_that_two_changes_repair(task):
    tables = margins(draw() + 1)
    tables["region,age,work"][:2, 0, 0] += [1, -1]
    write_problem(tables)
    margent(f"check {PROBLEM} -o c", 1)
    margent(f"verify {PROBLEM} c")
    margent(f"{task} {PROBLEM} -o o")
    margent(f"verify {PROBLEM} o")
    report = load("o/report.json")
    assert report["status"] == "repaired"
    if "l2" not in task:
        assert report["distance"] == pytest.approx(2 / tables["zone,age"].sum(), rel=1e-5)


def test_a_zone_that_the_lookup_lacks_is_impossible_and_one_in_two_regions_is_free():
    tables = margins(draw() + 1)
    write_problem(tables)
    sheet("lookup.csv", "zone,region", enumerate(REGION[1:], 1))
    margent(f"check {PROBLEM}", 1)
    sheet("lookup.csv", "region,zone", [*zip(REGION, range(ZONES), strict=True), ((REGION[0] + 1) % REGIONS, 0)])
    margent(f"check {PROBLEM} -o o")
    assert all("cells" not in factor for factor in load("o/model.json")["factors"])


def test_smoothing_moves_potentials_between_zones_and_regions():
    write_problem(margins(draw() + 1))
    for path in Path("t").iterdir():
        header, *lines = path.read_text(encoding="utf-8").split()
        sheet(str(path), header + ",sigma", ((line, 1) for line in lines))
    margent(f"fit {PROBLEM} --smoothing 1 -o o")
    margent(f"verify {PROBLEM} o")
    assert load("o/report.json")["oracle_calls"] < 1000


def test_a_sampled_fit_does_not_take_the_lookup_for_forced_zeros():
    write_problem(margins(draw() + 1))
    report = json.loads(margent(f"fit {PROBLEM} --method sampling --json", None).stdout)
    assert report["forced_zeros"] == 0


def test_bounds_see_the_lookup():
    people = draw() + 1
    write_problem(margins(people))
    margent(f"bounds {PROBLEM} --over region -o o")
    totals = np.bincount(REGION, people.sum(axis=(1, 2)))
    for row in rows(Path("o/bounds.csv").read_text(encoding="utf-8")):
        assert [float(row["min"]), float(row["max"])] == pytest.approx([totals[int(row["region"])]] * 2)
