"""`margent verify` accepts what is true, and nothing else."""

import json
import os
import random
from collections import Counter
from collections.abc import Callable
from typing import Any

import pytest

from .command import load, margent, read, rows, write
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


@pytest.mark.parametrize("options", ["--weight-bounds 0.5,2", "--weight-bounds 2,3"])
def test_options_are_checked_as_by_the_other_commands(options: str) -> None:
    margent(f"check {CONFLICT} -o out", 1)
    assert margent(f"verify {CONFLICT} out {options}", 2).stderr == margent(f"check {CONFLICT} {options}", 2).stderr


def shift_end(column: str, by: float) -> Change:
    """Moves one end of the widest range."""

    def change(path: str) -> None:
        table = rows(read(path))
        widest = max(table, key=lambda row: float(row["max"]) - float(row["min"]))
        widest[column] = str(float(widest[column]) + by)
        write(path, "\n".join([",".join(table[0]), *(",".join(row.values()) for row in table), ""]))

    return change


def drop_last_line(path: str) -> None:
    write(path, "".join(read(path).splitlines(keepends=True)[:-1]))


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("bounds.csv", shift_end("max", -0.001)),
        ("bounds.csv", shift_end("min", 0.001)),
        ("bounds.csv", shift_end("max", 1)),
        ("bounds.csv", drop_last_line),
        ("bounds.csv", os.remove),
        ("bounds.json", put([], "ends")),
        ("bounds.json", put(1e18, "ends", 0, "weight", 0)),
        ("bounds.json", put(10**6, "ends", 0, "cells", 0)),
    ],
)
def test_tampered_ranges_are_rejected(file: str, change: Change) -> None:
    margent(f"bounds {CONSISTENT} --over hair,eye,sex -o out")
    change(f"out/{file}")
    assert "FALSE" in margent(f"verify {CONSISTENT} out", 1).stdout


def test_ranges_without_certificates_are_said_to_be_unchecked() -> None:
    margent(f"bounds {CONSISTENT} --over hair,eye,sex -o out")
    os.remove("out/bounds.json")
    assert "bounds.csv was not checked" in margent(f"verify {CONSISTENT} out").stdout


@pytest.mark.parametrize("seed", range(8))
def test_ranges_are_verified_whatever_the_order_of_the_input(seed: int) -> None:
    draw = random.Random(seed)
    people = [[draw.choice("0012") for _ in "abcdef"] for _ in range(30)]
    files = []
    for scope in ["ab", "bc", "ac", "cd", "de", "ef", "df"]:
        counts = Counter(",".join(one["abcdef".index(v)] for v in scope) for one in people)
        lines = [f"{x},{y},{counts[f'{x},{y}']}" for x in "012" for y in "012"]
        draw.shuffle(lines)
        write(f"{scope}.csv", "\n".join([f"{scope[0]},{scope[1]},count", *lines, ""]))
        files.append(f"{scope}.csv")
    margent(f"bounds {' '.join(files)} --over {','.join(draw.sample('abcdef', 3))} -o out")
    assert "leaves the ranges" in margent(f"verify {' '.join(reversed(files))} out").stdout


@pytest.mark.parametrize("command", ["check", "repair"])
def test_a_conflict_with_a_needless_table_is_rejected(command: str) -> None:
    write("other.csv", "other,count\nx,50\ny,50\n")
    margent(f"{command} {CONFLICT} other.csv -o out", None)
    assert "true   the conflict needs each" in margent(f"verify {CONFLICT} other.csv out").stdout
    put([*load("out/report.json")["conflict"], "other"], "conflict")("out/report.json")
    assert "FALSE  the conflict needs each" in margent(f"verify {CONFLICT} other.csv out", 1).stdout


def test_a_conflict_of_totals_is_irreducible() -> None:
    write("a.csv", "a,count\nx,4\ny,6\n")
    write("b.csv", "b,count\nu,5\nv,7\n")
    margent("check a.csv b.csv -o out", 1)
    assert "true   the conflict needs each" in margent("verify a.csv b.csv out").stdout


@pytest.mark.parametrize(
    ("second", "options", "irreducible"),
    [
        ("x,6\ny,6", "--weight-bounds 0.5,2", True),
        ("x,1\ny,11", "--weight-bounds 0.5,2", False),
        ("x,6\ny,6", "--weight-limits 0,5.5", False),  # two records cannot weigh 12
        ("x,3\ny,3", "--weight-limits 2.5,6", True),
        ("x,2 to 3\ny,2 to 3\nz,0 to 1", "", True),  # no record has z, so the total is not 7
        ("x,2 to 3\ny,2 to 3\nz,1 to 2", "", False),
    ],
)
def test_totals_are_irreducible_only_if_each_table_holds_alone(second: str, options: str, irreducible: bool) -> None:
    write("people.csv", "a\nx\ny\n")
    write("a.csv", "a,count\nx,5\ny,5\n" + "z,0\n" * ("z" in second))
    write("b.csv", f"a,count\n{second}\n")
    problem = f"a.csv b.csv --hold a --prior people.csv {options}"
    for command, code in ("check", 1), ("repair", 0):
        margent(f"{command} {problem} -o out", code)
        report = load("out/report.json")
        assert (report["conflict"] == ["a", "b"] and report["conflict_irreducible"]) == irreducible
        assert "b" in report["conflict"]
        margent(f"verify {problem} out")


@pytest.mark.parametrize("bounds", ["", "--weight-bounds 0.3,1.35"])
@pytest.mark.parametrize("shifts", [(-2, 2, 2, -1, -1), (0, 0, 0, -1, 1)])
def test_other_weights_with_the_same_tables_are_rejected(bounds: str, shifts: tuple[int, ...]) -> None:
    write("a.csv", "a,count\nx,65\ny,35\n")
    write("b.csv", "b,count\nu,65\nv,35\n")
    write("people.csv", "a,b,design\nx,u,30\nx,v,22\ny,u,22\ny,v,13\ny,v,13\n")
    problem = f"a.csv b.csv --prior people.csv --weight design {bounds}"
    margent(f"fit {problem} -o out")
    assert "true   the weights are the nearest" in margent(f"verify {problem} out").stdout
    header, *lines = read("out/weights.csv").splitlines()
    halves = [line.rsplit(",", 1) for line in lines]
    moved = [f"{record},{float(weight) + 0.01 * by}" for (record, weight), by in zip(halves, shifts, strict=True)]
    write("out/weights.csv", "\n".join([header, *moved, ""]))
    put(None, "entropy")("out/report.json")
    os.remove("out/joint.csv")
    assert "FALSE  the weights are the nearest" in margent(f"verify {problem} out", 1).stdout


@pytest.mark.parametrize("bounds", ["", "--weight-bounds 0.5,2"])
def test_one_weight_among_many_is_checked(bounds: str) -> None:
    write("a.csv", "a,count\nx,6000\ny,4000\n")
    write("people.csv", "a\n" + "x\n" * 5000 + "y\n" * 5000)
    problem = f"a.csv --prior people.csv {bounds}"
    margent(f"fit {problem} -o out")
    margent(f"verify {problem} out")
    header, _, _, *lines = read("out/weights.csv").splitlines()
    write("out/weights.csv", "\n".join([header, "x,1.2001", "x,1.1999", *lines, ""]))
    assert "FALSE  the weights are the nearest" in margent(f"verify {problem} out", 1).stdout
