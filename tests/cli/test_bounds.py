"""Audits, and bounds on tables that lie on a face of the marginal polytope or a hair outside."""

import json
import random

import pytest

from .command import load, margent, read, rows, write

SIDE = 7


def frustrated_grid(seed: int) -> str:
    agreement = random.Random(seed).random
    sites = range(SIDE * SIDE)
    edges = [(v, v + 1) for v in sites if (v + 1) % SIDE] + [(v - SIDE, v) for v in sites[SIDE:]]
    tables = [{"scope": [f"x{a}", f"x{b}"], "p": [(p := agreement() / 2), 0.5 - p, 0.5 - p, p]} for a, b in edges]
    return json.dumps({"variables": [{"name": f"x{v}", "states": ["0", "1"]} for v in sites], "tables": tables})


@pytest.mark.parametrize("seed", [0, 32])
def test_rounding_on_a_face_leaves_the_bounds_sharp(seed: int) -> None:
    write("grid.json", frustrated_grid(seed))
    rows = [
        line.split(",") for line in margent("bounds grid.json --repair --hold x0_x1 --over x0,x3").stdout.split()[1:]
    ]
    low, high = ([float(row[side]) for row in rows] for side in (2, 3))
    # Both variables are fair coins, so one cell settles the table.
    assert low == pytest.approx([low[0], 0.5 - high[0], 0.5 - high[0], low[0]], abs=1e-8)
    assert high == pytest.approx([high[0], 0.5 - low[0], 0.5 - low[0], high[0]], abs=1e-8)


RELEASE = "a\\b,p,q,r,Total\nu,52,<5,<5,60\nv,x,x,9,48\nw,x,x,6,71\nTotal,140,20,19,179\n"


@pytest.mark.parametrize("whole", ["", "--whole"])
def test_an_audit_names_what_is_given_away(whole: str) -> None:
    write("t.csv", RELEASE)
    done = margent(f"bounds t.csv {whole} -o out")
    found = {row["cell"]: (row["min"], row["max"]) for row in rows(done.stdout)}
    assert len(found) == 6
    assert (found["a=u, b=q"], found["a=v, b=p"]) == (("4", "4"), ("23", "39"))
    assert "a=u, b=r in t is 4" in done.stderr
    assert load("out/report.json")["disclosed"] == 2
    assert "23 to 39" in read("out/report.html")
    margent("verify t.csv out")
    honest = read("out/bounds.csv")
    for changed in (honest.replace("23,39", "24,39"), honest[: honest.rindex("t,")]):
        write("out/bounds.csv", changed)
        margent("verify t.csv out", 1)


def test_the_page_shows_crossed_ranges() -> None:
    write("a.csv", "a,count\nu,70\nv,30\n")
    write("b.csv", "b,count\np,60\nq,40\n")
    margent("bounds a.csv b.csv --over a,b -o out")
    assert "30 to 60" in read("out/report.html")


def test_fractions_may_fit_where_no_whole_numbers_do() -> None:
    for a, b in ("ab", "bc", "cd", "ac", "bd", "ad"):
        write(f"t/{a}{b}.csv", f"{a},{b},count\nn,n,1\nn,y,1\ny,n,1\ny,y,1\n")
    margent("bounds t --over a,b,c")
    assert "No population" in margent("bounds t --over a,b,c --whole -o out", 1).stderr
    margent("verify t out")
