"""`margent verify` accepts what is true, and nothing else."""

import json
import os
from collections.abc import Callable
from typing import Any

import pytest

from .command import load, margent, read, write
from .problems import BAD_ZONE, CONFLICT, CONSISTENT, NOISY, SURVEY, ZONES

Change = Callable[[str], None]


@pytest.mark.parametrize(
    ("command", "problem", "code"),
    [
        ("check", CONSISTENT, 0),
        ("check", CONFLICT, 1),
        ("check --inference branch-and-cut", CONFLICT, 1),
        ("check", BAD_ZONE, 1),
        ("repair", CONSISTENT, 0),
        ("repair", NOISY, 0),
        ("repair --norm l2", NOISY, 0),
        ("repair --method ellipsoid", CONFLICT, 0),
        ("repair", f"{CONFLICT} --hold budget_roads", 0),
        ("repair", BAD_ZONE, 0),
        ("fit", CONSISTENT, 0),
        ("fit", CONFLICT, 1),
        ("fit --repair", CONFLICT, 0),
        ("fit", SURVEY, 0),
        ("fit", f"{SURVEY} --weight-bounds 0.5,2", 0),
        ("fit", f"{SURVEY} --weight-bounds 0.99,1.01", 1),
        ("fit", f"{ZONES} --forbidden examples/town/impossible.csv", 0),
        ("support", CONSISTENT, 0),
        ("support --repair", NOISY, 0),
        ("populate", CONSISTENT, 0),
        ("populate --repair", CONFLICT, 0),
        ("populate", BAD_ZONE, 1),
        ("bounds --over hair,eye,sex", CONSISTENT, 0),
    ],
)
def test_a_true_folder_is_accepted(command: str, problem: str, code: int) -> None:
    margent(f"{command} {problem} -o out", code)
    assert margent(f"verify {problem} out").stdout.startswith("Verified")


def put(value: Any, *keys: str | int) -> Change:
    def change(path: str) -> None:
        document = part = load(path)
        for key in keys[:-1]:
            part = part[key]
        part[keys[-1]] = value
        write(path, json.dumps(document))

    return change


def swap_values(path: str) -> None:
    """Exchanges the least and the greatest value in the last column, which keeps their sum."""
    header, *lines = read(path).splitlines()
    cells = [line.rsplit(",", 1) for line in lines]
    low, high = (pick(cells, key=lambda cell: float(cell[1])) for pick in (min, max))
    low[1], high[1] = high[1], low[1]
    write(path, "\n".join([header, *map(",".join, cells), ""]))


def change_last_number(path: str) -> None:
    write(path, read(path).rsplit(None, 1)[0] + " 123\n")


def cut_short(path: str) -> None:
    write(path, read(path)[: len(read(path)) // 2])


@pytest.mark.parametrize(
    ("command", "problem", "file", "change"),
    [
        ("check", CONFLICT, "report.json", put("consistent", "status")),
        ("check", CONFLICT, "report.json", put(5, "lower_bound")),
        ("check", CONFLICT, "report.json", put(["budget_roads"], "conflict")),
        ("check", CONFLICT, "certificate.json", put([0, 0, 0, 0], "tables", 0, "weight")),
        ("check", CONFLICT, "certificate.json", cut_short),
        ("check", CONFLICT, "certificate.json", os.remove),
        ("check", CONSISTENT, "report.json", put("inconsistent", "status")),
        ("check", BAD_ZONE, "zones.json", put("consistent", "zones", 2, "status")),
        ("check", BAD_ZONE, "zones.csv", lambda path: write(path, read(path).replace("inconsistent", "consistent"))),
        ("check", BAD_ZONE, "report.json", put("consistent", "status")),
        ("check", BAD_ZONE, "report.json", put([], "unanswered_zones")),
        ("check", BAD_ZONE, "report.json", put(["001"], "unanswered_zones")),
        ("check", BAD_ZONE, "report.json", put({"consistent": 4}, "zones")),
        ("repair", BAD_ZONE, "report.json", put("consistent", "status")),
        ("repair", CONFLICT, "report.json", put(0.1, "distance")),
        ("repair", CONFLICT, "tables/budget_roads.csv", swap_values),
        ("repair", CONFLICT, "marginals.json", put([25, 25, 25, 25], "tables", 0, "count")),
        ("repair", CONFLICT, "certificate.json", os.remove),
        ("fit", CONSISTENT, "model.json", put(3, "factors", 0, "log", 0)),
        ("fit", CONSISTENT, "model.json", os.remove),
        ("fit", CONSISTENT, "model.uai", change_last_number),
        ("fit", CONSISTENT, "joint.csv", swap_values),
        ("fit", CONSISTENT, "report.json", put(1, "entropy")),
        ("fit", SURVEY, "weights.csv", swap_values),
        ("support", CONSISTENT, "support.csv", swap_values),
        ("populate", CONSISTENT, "population.csv", swap_values),
        ("populate", ZONES, "population.csv", swap_values),
    ],
)
def test_a_tampered_folder_is_rejected(command: str, problem: str, file: str, change: Change) -> None:
    margent(f"{command} {problem} -o out", None)
    change(f"out/{file}")
    assert "FALSE" in margent(f"verify {problem} out", 1).stdout


def test_the_folder_of_another_problem_is_rejected() -> None:
    margent(f"fit {CONSISTENT} -o out")
    assert "FALSE" in margent(f"verify {CONFLICT} out", 1).stdout
    swap_values(f"{CONSISTENT}/hair_sex.csv")
    assert "FALSE" in margent(f"verify {CONSISTENT} out", 1).stdout


def test_an_estimate_is_not_verified_and_no_option_is_blamed() -> None:
    margent(f"fit {CONSISTENT} --method sampling --tol 0.01 -o out")
    text = margent(f"verify {CONSISTENT} out", 1).stdout
    assert "claims no proof" in text
    assert "--hold" not in text


def test_a_population_for_a_fractional_total_is_verified() -> None:
    write("a.csv", "a,count\nx,4.3\ny,6.1\n")
    write("b.csv", "b,count\nu,2.2\nv,8.2\n")
    margent("populate a.csv b.csv --repair -o out")
    assert sum(int(row.split(",")[-1]) for row in read("out/population.csv").split()[1:]) == 10
    margent("verify a.csv b.csv out")


@pytest.mark.parametrize("options", ["--weight-bounds 0.5,2", "--tol 0.5"])
def test_options_are_checked_as_by_the_other_commands(options: str) -> None:
    margent(f"check {CONFLICT} -o out", 1)
    assert margent(f"verify {CONFLICT} out {options}", 2).stderr == margent(f"check {CONFLICT} {options}", 2).stderr
