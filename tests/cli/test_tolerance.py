"""The tolerance follows the total, and a verdict means the same by every method."""

import pytest

from .command import load, margent, read, rows, write


def table(name: str, *values: float, unit: str = "count") -> None:
    write(f"{name}.csv", f"{name},{unit}\n" + "".join(f"s{i},{value}\n" for i, value in enumerate(values)))


@pytest.mark.parametrize("half", [10**3, 10**9, 5 * 10**11])
def test_one_person_is_never_lost(half: int) -> None:
    table("a", half, half)
    table("b", half, half - 1)
    table("c", half, half + 1, -1)
    for tables in "a.csv b.csv", "c.csv":
        margent(f"check {tables} -o out", 1)
        margent(f"verify {tables} out")


def test_each_zone_has_its_own_tolerance() -> None:
    write("a.csv", "zone,a,count\nsmall,x,5\nsmall,y,5\nlarge,x,5e10\nlarge,y,5e10\n")
    write("b.csv", "zone,b,count\nsmall,x,5\nsmall,y,5.000000001\nlarge,x,5e10\nlarge,y,50000000001\n")
    margent("check a.csv b.csv --by zone -o out", 1)
    margent("verify a.csv b.csv --by zone out")
    found = {row["zone"]: row["status"] for row in rows(read("out/zones.csv"))}
    assert found == {"small": "consistent", "large": "inconsistent"}


def test_the_summary_says_what_the_floor_amounts_to() -> None:
    table("a", 10**14, 2 * 10**14)
    assert "a count of 3." in margent("check a.csv -o out").stdout
    assert load("out/report.json")["tolerance"] == 1e-14


@pytest.mark.parametrize("how", ["", "--inference branch-and-cut", "--method ellipsoid"])
def test_a_shortfall_may_be_shared_among_the_cells(how: str) -> None:
    table("a", 0.5, 0.3, 0.1, 0.05, 0.04, unit="p")  # 0.002 short in each cell
    for task in "check", "repair", "support":
        margent(f"{task} a.csv --tol 0.002 {how} -o out")
        assert load("out/report.json")["status"] == "consistent"
    margent(f"check a.csv --tol 0.00199 {how}", 1)


def test_verify_accepts_only_the_verdict_of_its_own_tolerance() -> None:
    table("a", 0.5, 0.49, unit="p")
    margent("check a.csv --tol 0.006 -o loose")
    margent("check a.csv --tol 0.004 -o tight", 1)
    for tolerance, true, false in (0.006, "loose", "tight"), (0.004, "tight", "loose"):
        margent(f"verify a.csv {true} --tol {tolerance}")
        assert "made with --tol" in margent(f"verify a.csv {false} --tol {tolerance}", 1).stdout


def test_a_range_of_one_person_is_not_exact() -> None:
    table("a", 10**12 - 1, 1)
    table("b", 10**12 - 1, 1)
    done = margent("bounds a.csv b.csv --over a,b")
    ends = [float(row[side]) for row in rows(done.stdout) for side in ("min", "max")]
    assert ends == pytest.approx([10**12 - 2, 10**12 - 1, 0, 1, 0, 1, 0, 1], abs=0.01, rel=0)
    assert "settle 0 of the 4" in done.stderr


@pytest.mark.parametrize("mean", ["6.099999999999999", "6.1", "6.100000000000001"])
def test_a_mean_may_be_its_least_value_but_for_rounding(mean: str) -> None:
    write("r.csv", "g,y,w\nu,6.1,2\n")
    write("g.csv", "g,count\nu,13\n")
    write("m.csv", f"g,mean(y)\nu,{mean}\n")
    inputs = "g.csv m.csv --prior r.csv --weight w"
    margent(f"fit {inputs} -o out")
    assert [float(row["fitted_weight"]) for row in rows(read("out/weights.csv"))] == pytest.approx([13])
    margent(f"verify {inputs} out")
    margent(f"populate {inputs} -o people")


def test_smoothing_settles_misses_of_millions_of_sigmas() -> None:
    write("r.csv", "a,b,w\nu,p,1\nu,q,2\nv,p,3\nv,q,1\n")
    write("a.csv", "a,count,sigma\nu,40000000,0.5\nv,60000000,0.5\n")
    write("b.csv", "a,b,count,sigma\nu,p,13000000,0.5\nu,q,31000000,0.5\nv,p,35000000,0.5\nv,q,21000000,0.5\n")
    inputs = "a.csv b.csv --prior r.csv --weight w --hold a"
    margent(f"fit {inputs} --smoothing 1 -o out")
    # Equal sigmas share each held row's miss equally.
    weights = [float(row["fitted_weight"]) for row in rows(read("out/weights.csv"))]
    assert weights == pytest.approx([11e6, 29e6, 37e6, 23e6], abs=1)
    margent(f"verify {inputs} out")
