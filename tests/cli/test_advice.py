"""A step is suggested only where it fits the cause, and `read` shows what was understood."""

import json

import pytest

from .command import margent, read, rows, write

SEX = "sex,count\nf,501\nm,499\n"


def write_all(**files: str) -> str:
    for name, text in files.items():
        write(f"{name}.csv", text)
    return " ".join(f"{name}.csv" for name in files)


def advice(line: str, code: int) -> tuple[list[str], str]:
    """The report's causes, and the summary, which must have the same steps."""
    steps = json.loads(margent(f"{line} --json", code).stdout)["advice"]
    summary = margent(line, code).stdout
    assert all(step["text"] in summary for step in steps)
    return [step["cause"] for step in steps], summary


@pytest.mark.parametrize("task", ["check", "fit"])
@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (SEX, "sex,count\nfemale,501\nmale,499\n", "labels"),
        ("age,count\n0-17,201\n18+,799\n", "age,count\n0-15,181\n16+,819\n", "bands"),
        (SEX, "age,count\na,31\nb,42\nc,904\nd,23\nsome,54\n", "subtotal"),
        (SEX, "size,count\none,131\nmore,272\n", "units"),
        (SEX, "region,count\nnorth,15200301\nsouth,17100402\n", "units"),
    ],
)
def test_tables_of_different_things_get_no_quick_remedy(task: str, first: str, second: str, cause: str) -> None:
    causes, summary = advice(f"{task} {write_all(a=first, b=second)}", 1)
    assert causes == [cause]
    assert "repair" not in summary
    assert "proportions" not in summary
    assert ("lookup" in summary) == (cause == "bands")


def test_records_with_other_labels() -> None:
    write_all(race="race,count\n1,900\n2,100\n", s="id,race\n1,white\n2,white\n3,black\n4,black\n")
    message = margent("fit race.csv --prior s.csv", 2).stderr
    assert '"white", "black"' in message
    assert "repair" not in message


def test_a_repair_of_a_mismatch_warns() -> None:
    causes, summary = advice("repair " + write_all(a=SEX, b="sex,count\nfemale,501\nmale,499\n"), 0)
    assert causes == ["labels"]
    assert "Do not trust" in summary


def test_near_totals_may_be_repaired_or_scaled() -> None:
    files = write_all(a=SEX, b="age,count\nyoung,402\nold,611\n")
    causes, summary = advice(f"fit {files}", 1)
    assert causes == ["totals"]
    for step in ("--repair", "--proportions"):
        assert step in summary
        margent(f"fit {files} {step}")


def test_wrong_figures_may_be_repaired() -> None:
    causes, summary = advice("fit " + write_all(a=SEX, b="sex,count\nf,511\nm,489\n"), 1)
    assert causes == ["figures"]
    assert "--repair" in summary
    assert "proportions" not in summary


def test_zones_share_their_cause() -> None:
    files = write_all(
        a="z,sex,count\nA,f,51\nA,m,52\nB,f,61\nB,m,63\n", b="z,cars,count\nA,0,21\nA,1,22\nB,0,23\nB,1,26\n"
    )
    assert advice(f"fit {files} --by z", 1)[0] == ["units"]


@pytest.mark.parametrize("names", [("cars", "workers"), ("cars", "workers", "children")])
def test_files_that_differ_only_in_an_unnamed_axis(names: tuple[str, ...]) -> None:
    files = write_all(**{name: f"zone,none,some\nA,{20 + i},{80 - i}\nB,11,7\n" for i, name in enumerate(names)})
    tables = json.loads(margent(f"read {files}").stdout)["tables"]
    assert [table["scope"] for table in tables] == [["zone", name] for name in names]


@pytest.mark.parametrize(("second", "third"), [("job", ""), ("age", "sex.csv")])
def test_unnamed_axes_that_are_one_variable(second: str, third: str) -> None:
    write_all(sex=SEX, a="age,f,m\nx,1,2\ny,3,7\n", b=f"{second},f,m\nx,2,1\ny,2,8\n")
    tables = json.loads(margent(f"read a.csv b.csv {third}").stdout)["tables"]
    assert tables[0]["scope"][1] == tables[1]["scope"][1]


def test_read_with_zones() -> None:
    write_all(t="zone\\sex,f,m\nA,1,2\nB,30,47\n")
    done = margent("read t.csv --by zone")
    (table,) = json.loads(done.stdout)["tables"]
    assert (table["scope"], table["count"]) == (["zone", "sex"], [1, 2, 30, 47])
    assert "t.csv" in done.stderr
    assert margent("read - --by zone", input=done.stdout).stdout == done.stdout
    assert not margent("read t.csv --by zone -o out").stdout
    assert rows(read("out/t.csv"))[-1] == {"zone": "B", "sex": "m", "count": "47"}


def test_one_of_many_states_may_equal_the_excess_by_chance() -> None:
    zones = "zone,count\n" + "".join(f"z{z},{20 + z * 7 % 41}\n" for z in range(82))  # 3,280 in all
    files = write_all(a="sex,count\nf,1600\nm,1643\n", b=zones)
    assert advice(f"check {files}", 1)[0] == ["totals"]
