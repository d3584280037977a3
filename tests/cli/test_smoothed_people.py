"""populate --smooth: whole people who follow a smoothed fit."""

import itertools
import random
from collections import Counter

import pytest

from .command import load, margent, read, rows, write

PEOPLE = 3000
Person = dict[str, str]


def write_release(variables: int, states: int) -> list[tuple[str, str]]:
    """Noisy tables round a cycle with one chord, and exact ones of v0 and of v2."""
    draw = random.Random(variables)
    people = []
    for _ in range(PEOPLE):
        person = [draw.randrange(states)]
        while len(person) < variables:
            person.append(person[-1] if draw.random() < 0.4 else draw.randrange(states))
        people.append(person)
    pairs = [(v, v + 1) for v in range(variables - 1)] + [(0, variables - 1), (0, 2)]
    for a, b in pairs:
        counts = Counter((person[a], person[b]) for person in people)
        cells = itertools.product(range(states), repeat=2)
        lines = "".join(f"s{x},s{y},{counts[x, y] + draw.gauss(0, 15):.1f},15\n" for x, y in cells)
        write(f"noisy/t{a}_{b}.csv", f"v{a},v{b},count,sigma\n{lines}")
    for v in (0, 2):
        margin = Counter(person[v] for person in people)
        write(f"v{v}.csv", f"v{v},count\n" + "".join(f"s{x},{count}\n" for x, count in margin.items()))
    return [(f"v{a}", f"v{b}") for a, b in pairs]


def tabulate(people: list[Person], scope: tuple[str, ...]) -> Counter[tuple[str, ...]]:
    counts: Counter[tuple[str, ...]] = Counter()
    for person in people:
        counts[tuple(person[name] for name in scope)] += int(person.get("count", 1))
    return counts


def misses(people: list[Person], pairs: list[tuple[str, str]]) -> list[float]:
    """Of each cell of the fit in `fit`, in people."""
    found = []
    for a, b in pairs:
        counts = tabulate(people, (a, b))
        for cell in rows(margent(f"query fit/model.json --over {a},{b}").stdout):
            found.append(abs(counts[cell[a], cell[b]] - PEOPLE * float(cell["p"])))
    return found


@pytest.mark.parametrize(("variables", "states"), [(4, 4), (7, 5)], ids=["listed", "by cliques"])
def test_people_follow_the_fit_far_more_closely_than_draws(variables: int, states: int) -> None:
    pairs = write_release(variables, states)
    problem = f"noisy --total {PEOPLE}"
    margent(f"fit {problem} --smooth -o fit")
    margent(f"populate {problem} --smooth -o out")
    margent(f"verify {problem} out")
    assert load("out/report.json")["status"] == "smoothed"
    people = rows(read("out/population.csv"))
    assert tabulate(people, ())[()] == PEOPLE
    ours = misses(people, pairs)
    drawn = misses(rows(margent(f"sample fit/model.json -n {PEOPLE} --seed 1").stdout), pairs)
    assert max(ours) < 3
    assert sum(ours) < sum(drawn) / 10


@pytest.mark.parametrize(("variables", "states"), [(4, 4), (7, 5)], ids=["listed", "by cliques"])
def test_held_tables_and_forbidden_combinations_stay_exact(variables: int, states: int) -> None:
    write_release(variables, states)
    write("never.csv", "v1,v3\ns0,s1\ns2,s2\n")
    problem = "noisy v0.csv v2.csv --hold v0 --hold v2 --forbidden never.csv"
    margent(f"populate {problem} --smooth -o out")
    margent(f"verify {problem} out")
    people = rows(read("out/population.csv"))
    for name in ("v0", "v2"):
        assert tabulate(people, (name,)) == tabulate(rows(read(f"{name}.csv")), (name,))
    assert not {("s0", "s1"), ("s2", "s2")} & set(tabulate(people, ("v1", "v3")))


def test_a_total_that_the_noise_left_fractional_is_rounded() -> None:
    write("t/a.csv", "a,count,sigma\nx,30.3,3\ny,70.1,3\n")
    write("t/b.csv", "b,count,sigma\nu,-1.5,3\nv,102.3,3\n")
    margent("populate t --smooth -o out")
    margent("verify t out")
    assert tabulate(rows(read("out/population.csv")), ())[()] == 101


def test_a_held_fraction_leaves_no_population() -> None:
    write("t/a.csv", "a,count\nx,30.5\ny,69.5\n")
    write("t/b.csv", "b,count,sigma\nu,-1.5,3\nv,102.3,3\n")
    assert "30.5 people" in margent("populate t --hold a --smooth -o out", 1).stdout
    margent("verify t --hold a out")


@pytest.mark.parametrize(("variables", "cell", "status"), [(7, 2, 0), (4, 1, 1)])
def test_held_cells_that_resist_rounding_are_searched(variables: int, cell: int, status: int) -> None:
    """Even pairs make an orthogonal array. Eight rows have seven columns, but four rows only three."""
    pairs = list(itertools.combinations([f"v{v}" for v in range(variables)], 2))
    for a, b in pairs:
        write(f"t/{a}{b}.csv", f"{a},{b},count,sigma\n" + "".join(f"s{i // 2},s{i % 2},{cell},0\n" for i in range(4)))
    write("t/noisy.csv", "v0,w,count,sigma\ns0,p,3.4,2\ns0,q,-1,2\ns1,p,0.2,2\ns1,q,2.5,2\n")
    said = margent("populate t --smooth -o out", status).stdout
    margent("verify t out")
    if status:
        assert "branch and bound" in said
    else:
        people = rows(read("out/population.csv"))
        assert all(list(tabulate(people, pair).values()) == [cell] * 4 for pair in pairs)


def test_verify_refuses_other_people() -> None:
    write_release(4, 4)
    margent(f"populate noisy --total {PEOPLE} --smooth -o out")
    header, first, *others = read("out/population.csv").splitlines()
    write("out/population.csv", "\n".join([header, first.replace("s0", "s1", 1), *others, ""]))
    assert "FALSE" in margent(f"verify noisy --total {PEOPLE} out", 1).stdout
