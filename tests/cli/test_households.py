"""Persons, controls and areas. Populations are counted again from the files, without the library."""

import random
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import pytest

from .command import contents, load, margent, read, rows, write

Row = dict[str, str]
SEED = "--prior hh.csv --weight w --persons people.csv --key hh"
OPTIONS = f"--controls controls.csv --by zone --areas areas.csv {SEED}"
INPUTS = "zones.csv tracts.csv regions.csv"
# The level, who is counted, the condition, and the same in Python.
CONTROLS: dict[str, tuple[str, str, str, Callable[[Row], bool]]] = {
    "HH": ("zone", "households", "", lambda _: True),
    "BIG": ("zone", "households", "size >= 3", lambda r: int(r["size"]) >= 3),
    "KIDS": ("zone", "persons", "age<18", lambda r: int(r["age"]) < 18),
    "RENT": ("tract", "households", "tenure = rent & size != 1", lambda r: r["tenure"] == "rent" and r["size"] != "1"),
    "RIDE": (
        "tract",
        "persons",
        "mode in 1|2 & tenure = own",
        lambda r: r["mode"] in ("1", "2") and r["tenure"] == "own",
    ),
    "HOME": ("region", "persons", "mode is missing", lambda r: not r["mode"]),
}


def write_rows(path: str, table: Iterable[Row]) -> None:
    table = list(table)
    write(path, "".join(",".join(line) + "\n" for line in [table[0], *(row.values() for row in table)]))


def counted(households: list[Row], persons: list[Row]) -> Counter[tuple[str, str]]:
    return Counter(
        (name, row[level])
        for name, (level, who, _, meets) in CONTROLS.items()
        for row in (persons if who == "persons" else households)
        if meets(row)
    )


def plant() -> Counter[tuple[str, str]]:
    """Writes the controls of a random population. Tracts interleave, and their first zone is empty."""
    draw = random.Random(3)
    seed = [
        {"hh": str(h), "w": str(draw.randint(1, 9)), "size": str(1 + h % 4), "tenure": draw.choice(["own", "rent"])}
        for h in range(60)
    ]
    people = [
        {"hh": home["hh"], "age": str(draw.randint(0, 70)), "mode": draw.choice(["", "1", "2", "3"])}
        for home in seed
        for _ in range(int(home["size"]))
    ]
    draw.shuffle(people)
    areas = [{"region": "R", "zone": f"z{z}", "tract": f"t{z % 2}"} for z in range(6)]
    homes = [area | home for area in areas[1:] for home in draw.choices(seed, k=25)]
    truth = counted(homes, [home | person for home in homes for person in people if person["hh"] == home["hh"]])
    for level in ("zone", "tract", "region"):
        names = [name for name, control in CONTROLS.items() if control[0] == level]
        labels = sorted({area[level] for area in areas})
        write_rows(f"{level}s.csv", ({level: a, "km2": "1.5", **{n: str(truth[n, a]) for n in names}} for a in labels))
    write_rows("hh.csv", seed)
    write_rows("people.csv", [*people, {"hh": "999", "age": "5", "mode": ""}])
    write_rows("areas.csv", areas)
    write_rows(
        "controls.csv",
        ({"column": n, "counts": c[1], "where": c[2], "sigma": str(int(n != "HH"))} for n, c in CONTROLS.items()),
    )
    return truth


def edit(path: str, old: str, new: str) -> None:
    assert old in read(path)
    write(path, read(path).replace(old, new, 1))


def test_the_lists_meet_controls_at_three_levels() -> None:
    truth = plant()
    assert "1 without a household left out" in margent(f"populate {INPUTS} {OPTIONS} -o out --threads 1").stdout
    homes = {home["household"]: home for home in rows(read("out/households.csv"))}
    persons = [homes[person["household"]] | person for person in rows(read("out/persons.csv"))]
    assert counted(list(homes.values()), persons) == truth
    assert Counter(p["household"] for p in persons) == {h: int(home["size"]) for h, home in homes.items()}
    members = {(m["zone"], m["hh"]): int(m["count"]) for m in rows(read("out/members.csv"))}
    assert members == Counter((home["zone"], home["hh"]) for home in homes.values())
    margent(f"verify {INPUTS} out {OPTIONS}")
    margent(f"populate {INPUTS} {OPTIONS} -o again --threads 2")
    assert contents("again")["persons.csv"] == contents("out")["persons.csv"]


@pytest.mark.parametrize("name", ["members.csv", "households.csv", "persons.csv"])
def test_verify_counts_each_list_again(name: str) -> None:
    plant()
    margent(f"populate {INPUTS} {OPTIONS} -o out")
    lines = read(f"out/{name}").splitlines(keepends=True)
    for changed in (lines[:-1], [*lines, lines[-1]], [*lines[:-1], lines[-1].replace("z5", "z4")]):
        write(f"out/{name}", "".join(changed))
        assert name in margent(f"verify {INPUTS} out {OPTIONS}", 1).stdout
    Path("out", name).unlink()
    margent(f"verify {INPUTS} out {OPTIONS}", 1)


def test_a_repaired_table_is_by_its_own_areas() -> None:
    plant()
    write("regions.csv", "region,HOME\nR,9000\n")
    margent(f"repair {INPUTS} {OPTIONS} -o out")
    assert [row["tract"] for row in rows(read("out/tables/RENT.csv"))] == ["t0", "t1"]
    (region,) = rows(read("out/tables/HOME.csv"))
    assert 0 < float(region["count"]) <= 4 * 125
    margent(f"verify {INPUTS} out {OPTIONS}")


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("controls.csv", "size >= 3", "size => 3", "controls.csv, line 3"),
        ("controls.csv", "size >= 3", "size >= 3 &", "controls.csv, line 3"),
        ("controls.csv", "size >= 3", "size > many", "controls.csv, line 3"),
        ("controls.csv", "size >= 3", "rooms >= 3", 'line 3: BIG names the column "rooms"'),
        ("controls.csv", "size >= 3", "age >= 3", "only persons have"),
        ("controls.csv", "size >= 3", "tenure >= 3", "is not a number"),
        ("controls.csv", "BIG,households", "BIG,dogs", "controls.csv, line 3"),
        ("controls.csv", "BIG,", "HUGE,", 'line 3: no input has the column "HUGE"'),
        ("zones.csv", "km2", "RENT", "is in zones.csv already"),
        ("hh.csv", "\n1,", "\n0,", "hh = 0 is given twice"),
        ("areas.csv", "R,z3,t1\n", "", "no row for the zone z3"),
        ("areas.csv", "R,z3,t1\n", "R,z3,t1\nR,z3,t0\n", "zone z3 lies in two areas"),
        ("areas.csv", "R,z3", "S,z3", "must nest"),
        ("tracts.csv", "t1", "t7", "in the tract t7"),
    ],
)
def test_bad_input_is_named(path: str, old: str, new: str, message: str) -> None:
    plant()
    edit(path, old, new)
    assert message in margent(f"check {INPUTS} {OPTIONS}", 2).stderr


def test_a_table_of_persons_may_cross_households_and_have_totals() -> None:
    write("hh.csv", "hh,w,tenure\n1,1,own\n2,1,own\n3,1,rent\n")
    write("people.csv", "hh,SEX,sex\n1,1,m\n2.0,2,f\n2,2,f\n3,1,m\n3,2,f\n")
    write("tenure.csv", "tenure,count\nown,7\nrent,5\n")
    write("sex.csv", "tenure\\sex,m,f,Total\nown,3,8,11\nrent,5,5,10\nTotal,8,13,21\n")
    margent(f"fit tenure.csv sex.csv {SEED} -o out")
    assert [float(row["fitted_weight"]) for row in rows(read("out/weights.csv"))] == pytest.approx([3, 4, 5])
    margent(f"populate tenure.csv sex.csv {SEED} -o out")
    assert "sex" not in rows(read("out/population.csv"))[0]
    margent(f"verify tenure.csv sex.csv out {SEED}")
    margent(f"bounds tenure.csv sex.csv {SEED} --over sex", 2)


def test_records_serve_their_own_area() -> None:
    write("hh.csv", "id,tract,sex\n1,A,f\n2,B,m\n3,A,m\n4,B,f\n5,C,f\n")
    write("areas.csv", "zone,tract\n1,A\n2,B\n3,A\n")
    write("sex.csv", "zone,tract,sex,count\n1,A,f,2\n1,A,m,1\n2,B,f,3\n2,B,m,4\n3,A,f,0\n3,A,m,5\n")
    options = "--by zone --areas areas.csv --prior hh.csv"
    margent(f"populate sex.csv {options} -o out")
    found = [(row["zone"], row["id"], row["count"]) for row in rows(read("out/members.csv"))]
    assert found == [("1", "1", "2"), ("1", "3", "1"), ("2", "2", "4"), ("2", "4", "3"), ("3", "3", "5")]
    margent(f"verify sex.csv out {options}")
    edit("out/members.csv", "1,1,A,f", "1,4,B,f")
    margent(f"verify sex.csv out {options}", 1)


def test_small_zones_together_keep_the_design_weights() -> None:
    """Independent draws would miss the largest count by about 15."""
    write("hh.csv", "id,sex,w\n1,f,1\n2,f,2\n3,f,0\n4,f,7\n")
    write("sex.csv", "zone,sex,count\n" + "".join(f"z{z},f,1\n" for z in range(1000)))
    margent("populate sex.csv --by zone --prior hh.csv --weight w -o out")
    copies = Counter(row["id"] for row in rows(read("out/members.csv")))
    assert copies == pytest.approx({"1": 100, "2": 200, "4": 700}, abs=3)


def test_read_prints_a_table_by_its_areas() -> None:
    write("hh.csv", "sex,income\nf,low\nm,high\nf,high\nm,low\n")
    write("areas.csv", "zone,tract\n1,A\n2,A\n3,B\n")
    write("sex.csv", "zone,sex,count\n1,f,2\n1,m,1\n2,f,3\n2,m,4\n3,f,1\n3,m,5\n")
    write("income.csv", "tract,income,count\nB,low,2\nB,high,4\nA,low,3\nA,high,7\n")
    options = "--by zone --areas areas.csv --prior hh.csv"
    write("all.json", margent(f"read sex.csv income.csv {options}").stdout)
    assert load("all.json")["tables"][1] == {"name": "income", "scope": ["tract", "income"], "count": [3, 7, 2, 4]}
    margent(f"check all.json {options}")
