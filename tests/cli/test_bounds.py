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


def ranges(arguments: str) -> list[tuple[float, float]]:
    """The ends that a run proves, attains, and passes verification with."""
    inputs = arguments.partition(" --over")[0]
    found = rows(margent(f"bounds {arguments} --time-limit 10 -o out").stdout)
    margent(f"verify {inputs} out")
    return [(float(row["min"]), float(row["max"])) for row in found]


@pytest.mark.parametrize("most", [10**7, 10**8, 10**11, 10**12])
@pytest.mark.parametrize("figure", ["sum", "mean"])
def test_the_rounding_of_a_sum_rules_out_nobody(most: int, figure: str) -> None:
    for seed in range(8):
        draw = random.Random(seed).randrange
        counts = {age: draw(most // 10, most) for age in (17, 30, 43)}
        years = sum(age * count for age, count in counts.items())
        write("a.csv", "age,count\n" + "".join(f"{age},{count}\n" for age, count in counts.items()))
        write("s.csv", f"{figure}(age)\n{years if figure == 'sum' else years / sum(counts.values())}\n")
        for ends, count in zip(ranges("a.csv s.csv --over age --whole"), counts.values(), strict=True):
            assert ends == pytest.approx((count, count), abs=0.01)


def test_the_rounding_of_a_mean_rules_out_no_population() -> None:
    counts = {10952: 15053599586, 42150: 8174315102, 66867: 7933470171, 89038: 15079592552}
    write("a.csv", "pay,count\n" + "".join(f"{pay},{count}\n" for pay, count in counts.items()))
    write("m.csv", f"mean(pay)\n{sum(pay * count for pay, count in counts.items()) / sum(counts.values())}\n")
    margent("populate a.csv m.csv -o out")


def test_a_whole_mean_may_miss_by_the_tolerance() -> None:
    write("a.csv", "g,x,count\nu,3,20\nu,9,0\nv,3,5\nv,9,5\n")
    write("m.csv", "g,mean(x)\nu,2.9999999999\nv,6\n")
    assert ranges("a.csv m.csv --over x --whole") == [(25, 25), (5, 5)]


def test_whole_ranges_are_sharp_among_millions() -> None:
    draw = random.Random(0).randrange
    counts = {(a, b, c): draw(10**6, 10**7) for a in "uvw" for b in "pqr" for c in "xyz"}
    ab = {(a, b): sum(counts[a, b, c] for c in "xyz") for a in "uvw" for b in "pqr"}
    bc = {(b, c): sum(counts[a, b, c] for a in "uvw") for b in "pqr" for c in "xyz"}
    written = {**bc, ("p", "x"): f">={bc['p', 'x'] - 5}", ("r", "z"): f">={bc['r', 'z'] - 5}"}
    write("ab.csv", "a,b,count\n" + "".join(f"{a},{b},{count}\n" for (a, b), count in ab.items()))
    write("bc.csv", "b,c,count\n" + "".join(f"{b},{c},{count}\n" for (b, c), count in written.items()))
    sizes = {b: sum(ab[a, b] for a in "uvw") for b in "pqr"}
    split = [f"{b},s,{n // 3}\n{b},t,{n - n // 3 - 2} to {n - n // 3 + 4}\n" for b, n in sizes.items()]
    write("bd.csv", "b,d,count\n" + "".join(split))
    frechet = [(0, sum(min(ab[a, b], bc[b, c]) for b in "pqr")) for a in "uvw" for c in "xyz"]
    assert ranges("ab.csv bc.csv bd.csv --over a,c --whole") == frechet


def test_the_moments_of_years_leave_sharp_ranges() -> None:
    cells = [(year, y) for year in range(2001, 2005) for y in (0, 1)]
    counts = dict(zip(cells, [25, 12, 10, 17, 28, 14, 37, 47], strict=True))
    shown = {cell: count if cell in ((2002, 1), (2003, 0)) else "NA" for cell, count in counts.items()}
    write("n.csv", "year,y,count\n" + "".join(f"{year},{y},{count}\n" for (year, y), count in shown.items()))
    moments = "variable,mean,sd\n"
    for i, name in enumerate(["year", "y"]):
        mean = sum(cell[i] * count for cell, count in counts.items()) / 190
        sd = (sum((cell[i] - mean) ** 2 * count for cell, count in counts.items()) / 190) ** 0.5
        moments += f"{name},{mean},{sd}\n"
    write("m.csv", moments)
    # Two moments leave the years one direction, (1, -3, 3, -1), and each shown cell ends it.
    low, high = zip(*ranges("n.csv m.csv --total 190 --over year"), strict=True)
    assert low == pytest.approx([97 / 3, 17, 28, 242 / 3])
    assert high == pytest.approx([121 / 3, 41, 52, 266 / 3])


def test_means_of_a_few_people_are_searched_by_group() -> None:
    write("ac.csv", "a,c,count\n" + "".join(f"{a},x,0\n{a},y,0\n{a},z,{n}\n" for a, n in [(4, 5), (11, 5), (38, 0)]))
    write(
        "bc.csv", "b,c,count\n" + "".join(f"{b},x,0\n{b},y,0\n{b},z,{n}\n" for b, n in [("p", 5), ("q", 5), ("r", 0)])
    )
    write("m.csv", "b,mean(a)\np,4.0\nq,11.0\nr,4.0\n")
    # Only q could hold someone of 38, and no group of its size that does has the mean 11.
    assert ranges("ac.csv bc.csv m.csv --rounded 5 --over a,c --whole") == [(0, 2), (0, 2), (3, 7)] * 2 + [(0, 0)] * 3


def test_a_rounded_sum_of_millions_reaches_its_ends() -> None:
    write("a.csv", "age,count\n17,41000000\n30,52000000\n43,37000000\n")
    write("s.csv", "sum(age)\n3848000000\n")
    found = rows(margent("bounds a.csv s.csv --rounded 10 --whole --time-limit 10").stdout)
    assert float(found[-1]["min"]) == pytest.approx(3847999995, abs=0.5)
    assert float(found[-1]["max"]) == pytest.approx(3848000005, abs=0.5)
