"""A seed comes back in its own layout, and is judged by the textbook iterations RAS and GRAS."""

import json
import math
import random
from pathlib import Path

import pytest

from .command import load, margent, read, rows, write

Matrix = list[list[float]]


def gras(seed: Matrix, down: list[float], across: list[float]) -> Matrix:
    """Each line in turn has its positive cells multiplied, and its negative ones divided, by one factor."""

    def scale(line: list[float], total: float) -> list[float]:
        plus, minus = sum(x for x in line if x > 0), -sum(x for x in line if x < 0)
        factor = (total + math.sqrt(total**2 + 4 * plus * minus)) / (2 * plus) if plus else -minus / total
        return [x * factor if x > 0 else x / factor for x in line]

    for totals in [down, across] * 500:
        seed = [list(line) for line in zip(*map(scale, seed, totals), strict=True)]
    return seed


def write_totals(name: str, totals: list[float]) -> None:
    write(f"t/{name}.csv", f"{name},count\n" + "".join(f"{name}{i},{x!r}\n" for i, x in reversed([*enumerate(totals)])))


def write_problem(seed: Matrix, truth: Matrix) -> Matrix:
    """The totals list their states in another order than the seed. Returns the right answer."""
    down, across = [*map(sum, truth)], [*map(sum, zip(*truth, strict=True))]
    write_totals("r", down)
    write_totals("c", across)
    header = "r\\c," + ",".join(f"c{j}" for j in range(len(across)))
    write("seed.csv", "\n".join([header, *(f"r{i}," + ",".join(map(repr, line)) for i, line in enumerate(seed))]))
    return gras(seed, down, across)


def random_problem(number: int, negative: float) -> Matrix:
    rng = random.Random(number)
    signs = [[0 if i == j else -1 if rng.random() < negative else 1 for j in range(5)] for i in range(6)]
    seed, truth = ([[s * rng.uniform(1, 9) for s in line] for line in signs] for _ in range(2))
    return write_problem(seed, truth)


@pytest.mark.parametrize("negative", [0, 0.2, 0.5, 0.8, 1])
@pytest.mark.parametrize("number", range(3))
def test_a_cross_tab_comes_back_with_its_signs(number: int, negative: float) -> None:
    expected = random_problem(number, negative)
    margent("fit t --prior seed.csv -o out")
    assert read("out/balanced.csv").splitlines()[0] == read("seed.csv").splitlines()[0]
    for i, line in enumerate(rows(read("out/balanced.csv"))):
        assert line.pop("r\\c") == f"r{i}"
        assert [*map(float, line.values())] == pytest.approx(expected[i], abs=1e-5)
    for line in rows(read("out/joint.csv")):
        assert float(line["count"]) == pytest.approx(expected[int(line["r"][1:])][int(line["c"][1:])], abs=1e-5)
    assert "true   balanced.csv" in margent("verify t out --prior seed.csv").stdout


@pytest.mark.parametrize("negative", [0, 0.3])
def test_verify_checks_the_balanced_cells(negative: float) -> None:
    random_problem(0, negative)
    margent("fit t --prior seed.csv -o out")
    lines = read("out/balanced.csv").splitlines()
    write("out/balanced.csv", "\n".join([lines[0], lines[1].replace("r0,0,", "r0,0.001,"), *lines[2:]]))
    assert "FALSE  balanced.csv" in margent("verify t out --prior seed.csv", 1).stdout
    write("out/balanced.csv", "\n".join(lines[:-1]))
    assert "FALSE  balanced.csv" in margent("verify t out --prior seed.csv", 1).stdout


def test_a_total_against_the_signs_is_a_conflict() -> None:
    write("seed.csv", "r\\c,c0,c1\nr0,1,2\nr1,-3,-1\n")
    write_totals("r", [3, 2])
    write_totals("c", [1, 4])
    margent("fit t --prior seed.csv -o out", 1)
    margent("verify t out --prior seed.csv")


def test_signed_totals_that_disagree_are_repaired() -> None:
    write("seed.csv", "r\\c,c0,c1\nr0,5,2\nr1,-3,1\n")
    write_totals("r", [8, -2])
    write_totals("c", [3, 4])
    margent("fit t --prior seed.csv --repair --hold r -o out")
    sums = [float(line["c0"]) + float(line["c1"]) for line in rows(read("out/balanced.csv"))]
    assert sums == pytest.approx([8, -2])
    margent("verify t out --prior seed.csv --hold r")


def test_the_plain_form_keeps_its_rows_in_each_zone() -> None:
    write("seed.csv", "c,r,count\nc1,r0,3\nc0,r0,1\nc0,r1,0\nc1,r1,2\n")
    write("t/r.csv", "year,r,count\na,r0,8\na,r1,1\nb,r0,4\nb,r1,6\n")
    margent("fit t --by year --prior seed.csv -o out")
    assert read("out/balanced.csv").split() == [
        "year,c,r,count",
        *["a,c1,r0,6", "a,c0,r0,2", "a,c0,r1,0", "a,c1,r1,1"],
        *["b,c1,r0,3", "b,c0,r0,1", "b,c0,r1,0", "b,c1,r1,6"],
    ]
    margent("verify t out --by year --prior seed.csv")


@pytest.mark.parametrize(("size", "band", "listed"), [(320, 320, False), (1010, 30, True)])
def test_a_large_seed_is_written_whole(size: int, band: int, listed: bool) -> None:
    cells = [(i, (i + 7 * k) % size) for i in range(size) for k in range(band)]
    write("seed.csv", "r,c,count\n" + "".join(f"r{i},c{j},{1 + i % 3}\n" for i, j in cells))
    write_totals("r", [5 * band] * size)
    write_totals("c", [5 * band] * size)
    margent("fit t --prior seed.csv --tol 1e-12 -o out")
    assert (load("out/report.json")["inference"] == "rows") == listed != Path("out/model.uai").exists()
    for name in ("balanced", "joint"):
        counts = [float(line.rpartition(",")[2]) for line in read(f"out/{name}.csv").split()[1:]]
        assert (len(counts), min(counts), max(counts)) == pytest.approx((len(cells), 5, 5))
    margent("verify t out --prior seed.csv")
    shares = [
        float(line.split(",")[1]) for line in margent("query out/model.json --over c --given r=r1").stdout.split()[1:]
    ]
    assert (max(shares), sum(share > 0 for share in shares)) == pytest.approx((1 / band, band))
    if listed:
        model = load("out/model.json")
        model["factors"][0]["log"][0] += 1
        write("out/model.json", json.dumps(model))
        margent("verify t out --prior seed.csv", 1)


def test_the_totals_of_a_signed_seed_can_be_read_again() -> None:
    write("seed.csv", "r\\c,c0,c1\nr0,5,-2\nr1,1,4\n")
    write_totals("r", [2, 6])
    write_totals("c", [7, 1])
    margent("fit t --prior seed.csv --repair -o out")
    margent("verify t out --prior seed.csv")
    margent("fit out/marginals.json --prior seed.csv -o again")
    assert read("again/balanced.csv") == read("out/balanced.csv")


SIGNED = "a,b,count\nx,p,-20\nx,q,30\ny,p,-10\ny,q,50\n"


@pytest.mark.parametrize(("figure", "options"), [("-30", "--rounded 10"), ("-35 to -25", "")])
def test_a_negative_total_may_be_a_range(figure: str, options: str) -> None:
    write("seed.csv", SIGNED)
    write("a.csv", "a,count\nx,10\ny,40\n")
    write("b.csv", f"b,count\np,{figure}\nq,{80 if options else 'x'}\n")
    margent(f"fit a.csv b.csv --prior seed.csv {options} -o out")
    assert [float(row["count"]) for row in rows(read("out/balanced.csv"))] == pytest.approx([-20, 30, -10, 50])


def test_a_zone_of_zeros_is_empty_under_a_seed_with_signs() -> None:
    write("seed.csv", SIGNED)
    write("a.csv", "zone,a,count\nA,x,10\nA,y,40\nB,x,0\nB,y,0\n")
    write("b.csv", "zone,b,count\nA,p,-30\nA,q,80\nB,p,0\nB,q,0\n")
    assert "2 are consistent" in margent("fit a.csv b.csv --prior seed.csv --by zone -o out").stdout
    margent("verify a.csv b.csv --prior seed.csv --by zone out")
