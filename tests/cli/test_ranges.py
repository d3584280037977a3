"""Cells given as ranges, rounded figures, and totals that are not exact."""

import json
import random
from typing import Any

import numpy as np
import pytest
from scipy.optimize import linprog

from .command import load, margent, read, rows, write

AGES = "age,count\nyoung,35\nmid,40\nold,30\n"
SEXES = "sex,count\nf,50\nm,50\n"


def report(line: str, code: int = 0) -> Any:
    return json.loads(margent(f"{line} --json", code).stdout)


def margin(variable: str, column: str = "count") -> list[float]:
    sums: dict[str, float] = {}
    for row in rows(read("out/joint.csv")):
        sums[row[variable]] = sums.get(row[variable], 0) + float(row[column])
    return list(sums.values())


@pytest.mark.parametrize(
    "text",
    [
        "g,count\na,1-4\nb,>49\nc,x\nd,10 to 40\n",
        "g,people\na,<5\nb,\u2265 50\nc,\nd,10\u201340\n",
        "g;count\na;<=4,0\nb;>=50\nc;x\nd;9,5-40\n",
        "g,min,max\na,1,4\nb,50,\nc,,\nd,10,40\n",
        '{"variables": [{"name": "g", "states": ["a", "b", "c", "d"]}], "version": 2,'
        ' "tables": [{"scope": ["g"], "count": [[null, 4], [50, null], null, [10, 40]]}]}',
    ],
)
def test_a_fit_is_as_even_as_the_ranges_allow(text: str) -> None:
    write("t.csv", text)
    margent("fit t.csv --total 100 -o out")
    assert margin("g") == pytest.approx([4, 50, 23, 23])
    margent("verify t.csv --total 100 out")


def test_bands_of_age_stay_labels() -> None:
    write("t.csv", "sex,age,2020,2021\nf,0-4,1,2\nf,5-9,3,1-4\nm,0-4,5,1-4\nm,5-9,7,1-4\n")
    assert "sex x age x the columns; 3 ranges" in margent("check t.csv").stdout


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("g,count\na,3\nb,9-4\n", "", "t.csv, line 3: the range 9-4 has its ends crossed"),
        ("g,min,max\na,5,2\n", "", "t.csv, line 2: the range 5 to 2 has its ends crossed"),
        ("g,count\na,>1e200\n", "", "line 2: the range >1e200 has an end beyond the limit"),
        ("g,count\na,>5\nb,3\n", "", "no complete table gives a total"),
        (AGES, "--total 105-95", "--total takes a positive number or a range"),
        (AGES, "--rounded random:0", "--rounded takes a positive number"),
    ],
)
def test_bad_ranges_are_refused(text: str, options: str, message: str) -> None:
    write("t.csv", text)
    assert message in margent(f"check t.csv {options}", 2).stderr


@pytest.mark.parametrize(("rounding", "reach"), [("5", 2), ("10", 5), ("random:5", 4), ("printed", 0.5)])
def test_how_far_a_rounded_count_reaches(rounding: str, reach: float) -> None:
    write("sex.csv", SEXES)
    for sign in (-1, 1):
        margent(f"check sex.csv --rounded {rounding} --total {100 + sign * 2 * reach}")
        margent(f"check sex.csv --rounded {rounding} --total {100 + sign * (2 * reach + 0.1)}", 1)
    margent(f"check sex.csv --rounded {rounding} --hold sex --total 100.1", 1)


def test_ranges_that_fall_short_of_a_total_conflict_with_its_table() -> None:
    write("t.csv", "g,count\na,120\nb,<5\nTotal,160\n")
    assert report("check t.csv -o out", 1)["conflict"] == ["t", "t_total"]
    margent("verify t.csv out")


def test_the_total_may_be_a_range() -> None:
    write("t.csv", "g,count\na,<5\nb,<5\nc,80\n")
    margent("check t.csv --total 88-105 -o out")
    assert load("out/report.json")["total"] == pytest.approx(88)
    margent("verify t.csv --total 88-105 out")
    margent("verify t.csv --total 89-105 out", 1)
    margent("check t.csv --total 89-105", 1)


@pytest.mark.parametrize("task", ["fit", "fit --repair", "support", "populate"])
def test_rounded_tables_stay_nearest_to_the_printed_figures(task: str) -> None:
    write("age.csv", AGES)
    write("sex.csv", SEXES)
    assert "--rounded 5" in margent("check age.csv sex.csv", 1).stdout
    found = report(f"{task} age.csv sex.csv --rounded 5 -o out")
    assert found["status"] == "consistent"
    margent("verify age.csv sex.csv --rounded 5 out")
    if task != "populate":
        assert found["total"] == pytest.approx(102)
    if task == "fit":
        assert margin("age") + margin("sex") == pytest.approx([34, 39, 29, 51, 51])
        assert load("out/model.json")["total"] == pytest.approx(102)


def test_verify_refuses_a_fit_that_strays_from_the_printed_figures() -> None:
    write("age.csv", AGES)
    write("wide/age.csv", "age,min,max\nyoung,33,37\nmid,38,42\nold,28,32\n")
    margent("fit wide -o out")
    assert "FALSE  the tables are the nearest" in margent("verify age.csv --rounded 5 out", 1).stdout


def test_each_zone_has_its_own_total() -> None:
    write("age.csv", "z,age,count\nA,young,35\nA,old,70\nB,young,10\nB,old,<5\nC,young,0\nC,old,0\n")
    write("sex.csv", "z,sex,count\nA,f,50\nA,m,50\nB,f,5\nB,m,5\nC,f,0\nC,m,0\n")
    margent("fit age.csv sex.csv --rounded 5 --by z -o out")
    assert margin("z")[:2] == pytest.approx([102.5, 10])
    margent("verify age.csv sex.csv --rounded 5 --by z out")


def test_repaired_tables_keep_their_ranges() -> None:
    write("t.csv", "g,count\na,<5\nb,>20\nc,10\n")
    write("u.csv", "g,percent\na,10-12.5\nb,\nc,<5\n")
    options = "--total 40 --hold t"
    done = margent(f"repair t.csv u.csv {options} -o out")
    assert "0% to 5% becomes 25%" in done.stdout
    assert read("out/tables/t.csv") == "g,count\na,0 to 4\nb,>=21\nc,10\n"
    assert read("out/tables/u.csv") == "g,percent\na,10 to 12.5\nb,\nc,25\n"
    assert load("out/marginals.json")["version"] == 2
    assert "0 to 4" in read("out/report.html")
    margent("check out/tables --total 40")
    margent("check out/marginals.json")
    margent(f"verify t.csv u.csv {options} out")
    write("out/tables/t.csv", "g,count\na,0 to 3\nb,>=21\nc,10\n")
    margent(f"verify t.csv u.csv {options} out", 1)


def test_shares_that_miss_by_their_rounding() -> None:
    write("thirds.csv", "age,percent\nyoung,33.3\nmid,33.3\nold,33.3\n")
    write("finer.csv", "age,percent\nyoung,33.30\nmid,33.30\nold,33.30\n")
    write("coarse.csv", "sex,p\nf,0.5\nm,0.4\n")
    assert report("check thirds.csv", 1)["within_rounding"]
    assert "--rounded printed" in margent("check thirds.csv", 1).stdout
    margent("check thirds.csv --rounded printed")
    for task in ("fit", "support", "populate --total 3000"):
        assert report(f"{task} thirds.csv")["status"] == "repaired"
    for refused in ("finer.csv", "coarse.csv", "thirds.csv --hold thirds"):
        assert "within_rounding" not in report(f"fit {refused}", 1)


@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.parametrize("options", ["fit", "fit --norm l2", "support", "populate --total 2000"])
def test_a_repair_of_shares_stays_within_their_rounding(seed: int, options: str) -> None:
    draw = random.Random(seed).random
    truth = np.array([draw() for _ in range(25)])
    marginals = np.vstack([np.eye(25), np.kron(np.eye(5), np.ones(5)), np.kron(np.ones(5), np.eye(5))])
    printed = np.round(100 * marginals @ truth / truth.sum())
    write("t/ab.csv", "a,b,percent\n" + "".join(f"a{c // 5},b{c % 5},{printed[c]:g}\n" for c in range(25)))
    for name, first in (("a", 25), ("b", 30)):
        write(f"t/{name}.csv", f"{name},percent\n" + "".join(f"{name}{c},{printed[first + c]:g}\n" for c in range(5)))
    found = report(f"{options} t -o out")
    assert (found["status"], found["within_rounding"]) == ("repaired", True)
    repaired = [float(row["percent"]) for name in ("ab", "a", "b") for row in rows(read(f"out/tables/{name}.csv"))]
    assert np.abs(repaired - printed).max() <= 0.5 + 1e-7
    margent("verify t out --total 2000" if "total" in options else "verify t out")
    if "l2" not in options:
        least = linprog(
            np.r_[np.zeros(25), np.ones(70)],
            A_eq=np.block([[marginals, np.eye(35), -np.eye(35)], [np.ones((1, 25)), np.zeros((1, 70))]]),
            b_eq=np.r_[printed, 100],
            bounds=[(0, None)] * 25 + [(0, 0.5)] * 70,
        )
        assert found["distance"] == pytest.approx(least.fun / 100, rel=1e-6)


@pytest.mark.parametrize("shares", ["f,25\nm,75\n", "f,20-25\nm,\n"])
def test_shares_scale_with_a_total_that_is_not_exact(shares: str) -> None:
    write("sex.csv", f"sex,percent\n{shares}")
    write("t.csv", "sex,count\nf,10\nm,0-1000\n")
    margent("fit t.csv sex.csv -o out")
    assert margin("sex") == pytest.approx([10, 30])
    margent("verify t.csv sex.csv out")
    write("t.csv", "sex,count\nf,10\nm,41-1000\n")
    margent("check t.csv sex.csv", 1)
    margent("repair t.csv sex.csv --hold t -o out")
    assert rows(read("out/tables/sex.csv"))[0]["percent"].startswith("19.6078")
    margent("verify t.csv sex.csv --hold t out")


def test_an_audit_is_not_read_as_a_table() -> None:
    write("t.csv", "sex,count\nf,<5\nm,1-9\n")
    margent("bounds t.csv --total 10 -o out")
    assert "cells of an audit" in margent("check t.csv out/bounds.csv", 2).stderr


def test_a_zone_of_rounded_zeros_is_empty_but_has_bounds() -> None:
    write("t.csv", "zone,age,count\nA,19,10\nA,31,20\nB,19,0\nB,31,0\n")
    write("s.csv", "zone,sum(age)\nA,810\nB,0\n")
    for tables in ("t.csv", "t.csv s.csv"):
        problem = f"{tables} --by zone --rounded 5"
        for task, file in (("populate", "population"), ("fit", "joint")):
            margent(f"{task} {problem} -o out")
            margent(f"verify {problem} out")
            assert {row["zone"] for row in rows(read(f"out/{file}.csv"))} == {"A"}
    margent("bounds t.csv --by zone --rounded 5 -o out")
    assert [(row["min"], row["max"]) for row in rows(read("out/bounds.csv")) if row["zone"] == "B"] == [("0", "2")] * 2


@pytest.mark.parametrize(("cell", "distance"), [("2", 2), ("1 to 4", 1)])
def test_held_zeros_empty_a_zone(cell: str, distance: int) -> None:
    write("a.csv", "zone,a,count\nA,x,5\nA,y,6\nB,x,0\nB,y,0\n")
    write("b.csv", f"zone,b,count\nA,p,5\nA,q,6\nB,p,{cell}\nB,q,0\n")
    problem = "a.csv b.csv --by zone --hold a"
    assert "nobody lives in zone B, but b is not 0" in margent(f"check {problem}", 1).stdout
    assert report(f"repair {problem} -o out")["distance"] == distance
    assert [row["count"] for row in rows(read("out/tables/b.csv"))] == ["5", "6", "0", "0"]
    margent(f"verify {problem} out")


def test_exact_zeros_beside_rounded_ones_count_nobody() -> None:
    write("a.csv", "a,count\nx,0\n")
    write("b.csv", "b,count\np,0\nq,0\n")
    assert "add up to 0" in margent("check a.csv b.csv --hold a --rounded 5", 2).stderr
