"""Totals, codes and captions are found from the figures, under labels that mean nothing."""

import json
import random
from typing import Any

import pytest

from .command import margent, write

Rows = list[tuple[str, list[int]]]  # a label, and the plain states that it sums


def word(rng: random.Random) -> str:
    return "".join(rng.choice("bdfgkmpz") + rng.choice("aeiou") for _ in range(4))


def axis(rng: random.Random, sums: bool, nested: bool) -> tuple[Rows, list[str]]:
    """The rows of an axis, and the labels of its plain states."""
    rows: Rows = []
    plain: list[str] = []
    before = rng.random() < 0.5
    groups = rng.randint(2, 3) if nested else 1
    for _ in range(groups):
        first = len(plain)
        plain += [word(rng) for _ in range(rng.randint(2, 4))]
        parts = [(plain[i], [i]) for i in range(first, len(plain))]
        subtotal = [(word(rng), list(range(first, len(plain))))] if sums and nested else []
        rows += subtotal + parts if before else parts + subtotal
    if sums and (not nested or rng.random() < 0.7):
        rows.insert(rng.choice([0, len(rows)]), (rng.choice([word(rng), "Total"]), list(range(len(plain)))))
    return rows, plain


def publish(rng: random.Random, sums: bool) -> tuple[str, list[list[str]], list[int]]:
    """A file, with the states and the cells that it stands for."""
    down, down_states = axis(rng, sums, rng.random() < 0.5)
    across, across_states = axis(rng, sums and rng.random() < 0.7, rng.random() < 0.2)
    most = rng.choice([300, 5000, 100000])
    cells = [[rng.randint(1, most) for _ in across_states] for _ in down_states]
    caption, coded = rng.random() < 0.5, rng.random() < 0.5

    def stub(number: int | None, label: str) -> list[str]:
        code = "place code" if number is None else f"X{number}"
        return ["source" if number is None else "census"] * caption + [code] * coded + [label]

    def figure(rows: list[int], columns: list[int]) -> str:
        return str(sum(cells[r][c] for r in rows for c in columns))

    if rng.random() < 0.5:
        lines = [stub(None, "place") + [label for label, _ in across]]
        lines += [stub(i, a) + [figure(r, c) for _, c in across] for i, (a, r) in enumerate(down)]
    else:
        lines = [[*stub(None, "place"), "kind", "OBS_VALUE"]]
        lines += [[*stub(i, a), b, figure(r, c)] for i, (a, r) in enumerate(down) for b, c in across]
    return "".join(",".join(line) + "\n" for line in lines), [down_states, across_states], [n for r in cells for n in r]


def understood(text: str, options: str = "") -> Any:
    write("t.csv", text)
    return json.loads(margent(f"read t.csv {options}").stdout)


@pytest.mark.parametrize("sums", [True, False])
def test_random_layouts(sums: bool) -> None:
    trials, refused = 150, 0
    for seed in range(trials):
        text, states, cells = publish(random.Random(seed), sums)
        write("t.csv", text)
        done = margent("read t.csv", None)
        if done.returncode:
            assert any(option in done.stderr for option in ("--total-label", "--layout", "--columns")), done.stderr
            refused += 1
            continue
        problem = json.loads(done.stdout)
        assert [variable["states"] for variable in problem["variables"]] == states, text
        assert problem["tables"][0]["count"] == pytest.approx(cells), text
        assert sums or len(problem["tables"]) == 1, text
    assert refused <= 0.05 * trials


@pytest.mark.parametrize("noise", [0, 2])
def test_random_tables_side_by_side(noise: int) -> None:
    trials, refused = 40, 0
    for seed in range(trials):
        rng = random.Random(seed)
        groups = [[word(rng) for _ in range(rng.randint(2, 4))] for _ in range(rng.randint(2, 3))]
        zones = [word(rng) for _ in range(rng.randint(4, 9))]
        text = ",".join(["zone", *(state for group in groups for state in group)]) + "\n"
        for zone in zones:
            size, row = rng.randint(2000, 9000), [zone]
            for group in groups:
                cuts = [0, *sorted(rng.sample(range(50, size - 50, 7), len(group) - 1)), size]
                row += [str(cuts[i + 1] - cuts[i] + rng.randint(-noise, noise)) for i in range(len(group))]
            text += ",".join(row) + "\n"
        write("t.csv", text)
        done = margent("read t.csv", None)
        if done.returncode:
            assert "--columns" in done.stderr, text
            refused += 1
        else:
            assert [variable["states"] for variable in json.loads(done.stdout)["variables"]] == [zones, *groups], text
    assert refused <= 0.05 * trials


def test_one_equality_is_chance_or_a_question() -> None:
    assert understood("band,count\nlow,25\nmid,25\nhigh,50\n")["total"] == 100
    write("t.csv", "sex,count\nmiehet,2731\nnaiset,2802\nkaikki,5533\n")
    assert "--total-label kaikki" in margent("read t.csv", 2).stderr
    assert json.loads(margent("read t.csv --total-label kaikki").stdout)["total"] == 5533
    assert json.loads(margent("read t.csv --totals states").stdout)["total"] == 11066


def test_a_subtotal_is_a_target() -> None:
    table = "place,m,f\nNorth,{},348\nA,120,131\nB,97,88\nC,114,129\nSouth,205,222\nD,142,150\nE,63,72\nTotal,536,570\n"
    write("t.csv", table.format(331))
    margent("check t.csv")
    write("t.csv", table.format(333))
    margent("check t.csv", 1)
    write("again.json", margent("read t.csv").stdout)
    margent("check again.json", 1)


def test_a_state_is_no_subtotal_of_one_that_is_merely_like_it() -> None:
    text = "place,m,f\nNorth,331,348\nA,120,131\nB,211,217\nSouth,205,222\nD,142,150\nE,63,72\n"
    assert understood(text)["variables"][0]["states"] == ["A", "B", "D", "E"]


def test_tables_side_by_side() -> None:
    text = "zone,young,old,f,m\nA,41,63,51,53\nB,127,88,94,121\nC,311,172,262,221\n"
    for options in ("", "--columns age=young,old --columns sex=f,m"):
        states = [variable["states"] for variable in understood(text, options)["variables"]]
        assert states == [["A", "B", "C"], ["young", "old"], ["f", "m"]]


def test_a_margin_of_error_is_a_sigma() -> None:
    table = understood("tenure,estimate,moe\nown,1500,329\nrent,900,164.5\n")["tables"][0]
    assert table["sigma"] == pytest.approx([200, 100])


def test_options_choose_the_columns() -> None:
    text = "size,rooms,homes,rent\n1,2,30,410\n2,3,50,620\n2,4,20,700\n"
    assert understood(text, "--value homes --ignore rent")["total"] == 100
    assert understood(text, "--labels size,rooms --ignore rent")["total"] == 100


def test_a_long_list_is_not_cut_where_its_halves_nearly_agree() -> None:
    for seed in range(8):
        rng = random.Random(seed)
        text = "zone,count\n" + "".join(f"{zone},{rng.randint(700, 3300)}\n" for zone in range(3000))
        assert [len(variable["states"]) for variable in understood(text)["variables"]] == [3000]
