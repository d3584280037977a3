"""Records with missing answers, answers without a target, and zones with their own records."""

import itertools
import random
from collections import Counter

import pytest

from .command import load, margent, read, rows, write

RACES = "id,race\n1,a\n2,a\n3,a\n4,b\n5,b\n6,b\n7,c\n8,c\n9,\n10,NA\n"
STATES = {"age": "ymo", "sex": "fg", "region": "ns"}
Record = dict[str, str]


def fitted(line: str) -> list[float]:
    margent(f"fit {line} -o out")
    margent(f"verify {line.removesuffix(' --repair')} out")
    return [float(row["fitted_weight"]) for row in rows(read("out/weights.csv"))]


def write_records(path: str, records: list[Record]) -> None:
    write(path, "\n".join([",".join(records[0])] + [",".join(r.values()) for r in records]) + "\n")


def survey(rng: random.Random, count: int) -> list[Record]:
    return [
        {"id": str(i)} | {v: rng.choice(s) if rng.random() < 0.85 else "" for v, s in STATES.items()}
        for i in range(count)
    ]


@pytest.mark.parametrize(
    "table,options,total",
    [
        ("count\na,400\nb,300\nc,300", "", 1000),
        ("count\na,400\nb,300\nc,300", " --weight-bounds 0.3,3", 1000),
        ("percent\na,40\nb,30\nc,30", "", 10),
        ("count\na,400\nb,290-310\nc,300", " --total 1000", 1000),
    ],
)
def test_those_who_answered_have_the_shares(table: str, options: str, total: float) -> None:
    write("s.csv", RACES)
    write("t.csv", f"race,{table}\n")
    weights = fitted("t.csv --prior s.csv" + options)
    answered = sum(weights[:8])
    assert sum(weights) == pytest.approx(total)
    assert [sum(weights[:3]) / answered, sum(weights[6:8]) / answered] == pytest.approx([0.4, 0.3])
    assert weights[8] == pytest.approx(total / 10, rel=0.02)
    assert "NA" not in read("out/balance.csv")
    assert "missing in 2 records (race in 2)" in " ".join(load("out/report.json")["notes"])


def test_a_listed_missing_state_is_a_state() -> None:
    write("s.csv", RACES)
    write("t.csv", "race,count\na,300\nb,300\nc,200\nNA,50\n")
    assert fitted("t.csv --prior s.csv") == pytest.approx([100] * 8 + [25] * 2)


@pytest.mark.parametrize("seed", range(3))
def test_a_record_is_spread_by_the_fit_of_a_cycle(seed: int) -> None:
    """A product of pairwise factors is the fit of its own pairs."""
    rng = random.Random(seed)
    pairs = list(itertools.combinations(STATES, 2))
    factors = {(a, b, x, y): rng.randint(2, 4) for a, b in pairs for x in STATES[a] for y in STATES[b]}
    joint = []
    for states in itertools.product(*STATES.values()):
        cell, mass = dict(zip(STATES, states, strict=True)), 1
        for a, b in pairs:
            mass *= factors[a, b, cell[a], cell[b]]
        joint.append((cell, mass))
    wanted: Counter[tuple[str, ...]] = Counter()
    for (cell, mass), (a, b) in itertools.product(joint, pairs):
        wanted[a, b, cell[a], cell[b]] += mass
    for a, b in pairs:
        lines = [f"{x},{y},{wanted[a, b, x, y]}\n" for x in STATES[a] for y in STATES[b]]
        write(f"t/{a}_{b}.csv", f"{a},{b},count\n" + "".join(lines))
    records = survey(rng, 200)
    write_records("s.csv", records)
    weights = fitted("t --prior s.csv")
    found = dict.fromkeys(wanted, 0.0)
    for record, weight in zip(records, weights, strict=True):
        possible = [(c, m) for c, m in joint if all(record[v] in ("", c[v]) for v in STATES)]
        for (cell, mass), (a, b) in itertools.product(possible, pairs):
            found[a, b, cell[a], cell[b]] += weight * mass / sum(m for _, m in possible)
    assert found == pytest.approx(dict(wanted), rel=1e-6)
    assert min(weights) > max(weights) / 30


def test_conflicting_tables_are_repaired_without_dropping_anyone() -> None:
    write("t/a.csv", "age,sex,count\ny,f,10\ny,g,20\nm,f,15\nm,g,15\no,f,20\no,g,20\n")
    write("t/b.csv", "age,region,count\ny,n,13\ny,s,20\nm,n,15\nm,s,15\no,n,17\no,s,20\n")
    write_records("s.csv", survey(random.Random(1), 200))
    margent("fit t --prior s.csv", 1)
    assert min(fitted("t --prior s.csv --repair")) > 0.1
    assert "NA" not in read("out/tables/a.csv")


def test_gaps_do_not_fill_a_level_without_respondents() -> None:
    write("s.csv", RACES)
    write("t.csv", "race,count\na,400\nb,300\nc,200\nd,100\n")
    margent("fit t.csv --prior s.csv -o out", 1)
    margent("verify t.csv out --prior s.csv")


@pytest.mark.parametrize("target", ["mean(x)\n3.5", "sum(x)\n350"])
def test_a_missing_number_is_left_out(target: str) -> None:
    write("s.csv", "id,x\n1,1\n2,2\n3,4\n4,6\n5,\n")
    write("t.csv", target + "\n")
    weights = fitted("t.csv --prior s.csv --total 100")
    assert sum(w * x for w, x in zip(weights[:4], [1, 2, 4, 6], strict=True)) / sum(weights[:4]) == pytest.approx(3.5)
    assert weights[4] == pytest.approx(20, rel=0.05)
    write("s.csv", "id,x\n1,1\n2,many\n")
    assert "line 3" in margent("fit t.csv --prior s.csv --total 100", 2).stderr


def test_an_unlisted_answer_is_refused_unless_shares_leave_room() -> None:
    write("s.csv", "id,region\n1,north\n2,south\n3,suoth\n")
    for table in ("count\nnorth,60\nsouth,40", "percent\nnorth,60\nsouth,39.9"):
        write("t.csv", f"region,{table}\n")
        assert 'line 4: no table lists the region "suoth"' in margent("fit t.csv --prior s.csv", 2).stderr
    write("t.csv", "region,count\nnorth,60\nsouth,40\nsuoth,0\n")
    assert fitted("t.csv --prior s.csv") == pytest.approx([60, 40, 0])
    write("t.csv", "region,percent\nnorth,60\n")
    assert fitted("t.csv --prior s.csv") == pytest.approx([1.8, 0.6, 0.6])


@pytest.mark.parametrize("unit", ["count", "percent"])
@pytest.mark.parametrize("gaps", [False, True])
def test_each_zone_is_weighted_as_if_alone(unit: str, gaps: bool) -> None:
    rng = random.Random(5)
    records = [r | {"zone": rng.choice("ABB"), "x": str(rng.randint(0, 9))} for r in survey(rng, 150)]
    records = [r for r in records if gaps or all(r.values())]
    tables = {
        f"age,{unit}": {"A": ["y,30", "m,30", "o,40"], "B": ["y,25", "m,45", "o,30"]},
        f"sex,{unit}": {"A": ["f,47", "g,53"], "B": ["f,55", "g,45"]},
        "mean(x)": {"A": ["4.4"], "B": ["4.7"]},
    }
    for t, (header, zones) in enumerate(tables.items()):
        write(f"all/{t}.csv", f"zone,{header}\n" + "".join(f"{z},{line}\n" for z in zones for line in zones[z]))
        for zone, lines in zones.items():
            write(f"{zone}/{t}.csv", "\n".join([header, *lines, ""]))
    write_records("s.csv", records)
    together = fitted("all --prior s.csv --by zone")
    assert [row["id"] for row in rows(read("out/weights.csv"))] == [r["id"] for r in records]
    for zone in "AB":
        write_records("own.csv", [r for r in records if r["zone"] == zone])
        own = [w for w, r in zip(together, records, strict=True) if r["zone"] == zone]
        assert own == pytest.approx(fitted(f"{zone} --prior own.csv"), rel=1e-5)


def test_a_zone_without_records_or_without_targets() -> None:
    write("t.csv", "zone,sex,count\nA,f,3\nA,g,5\nB,f,1\nB,g,1\n")
    write("s.csv", "zone,sex\nA,f\nA,g\n")
    margent("fit t.csv --prior s.csv --by zone -o out", None)
    assert [row["status"] for row in rows(read("out/zones.csv"))] == ["consistent", "undecided"]
    write("s.csv", "zone,sex\nA,f\nA,g\nC,f\n")
    assert 'the zone "C"' in margent("fit t.csv --prior s.csv --by zone", 2).stderr


def test_own_records_keep_their_scale_and_their_replicates() -> None:
    records = ["A,1,2,1", "B,1,50,70", "A,2,2,3", "B,3,50,40", "A,4,2,2", "B,5,50,50"]
    write("s.csv", "\n".join(["zone,x,w,rep1", *records, ""]))
    write("t.csv", "zone,sum(x)\nA,16\nB,480\n")
    options = "--weight w --replicates 'rep*'"
    fitted(f"t.csv --prior s.csv --by zone {options}")
    together = rows(read("out/weights.csv"))[::2]
    write("s.csv", "\n".join(["zone,x,w,rep1", *records[::2], ""]))
    write("t.csv", "sum(x)\n16\n")
    fitted(f"t.csv --prior s.csv {options}")
    for column in ("fitted_weight", "fitted_rep1"):
        alone = [float(row[column]) for row in rows(read("out/weights.csv"))]
        assert [float(row[column]) for row in together] == pytest.approx(alone, rel=1e-6)


@pytest.mark.parametrize("column", ["zone", "other"])
def test_a_population_is_of_those_who_answered(column: str) -> None:
    write("s.csv", f"{column},race\nA,a\nA,b\nA,\nB,\nB,b\nB,a\n")
    write("t.csv", "zone,race,count\nA,a,7\nA,b,4\nB,a,2\nB,b,9\n")
    margent("populate t.csv --prior s.csv --by zone -o out")
    margent("verify t.csv out --prior s.csv --by zone")
    found = {(row["zone"], row["race"]): row["count"] for row in rows(read("out/population.csv"))}
    assert found == {("A", "a"): "7", ("A", "b"): "4", ("B", "a"): "2", ("B", "b"): "9"}


def test_a_stored_folder_that_dropped_the_gaps_verifies() -> None:
    write("s.csv", RACES)
    write("t.csv", "race,count\na,400\nb,300\nc,300\n")
    write("old/t.csv", read("t.csv") + "NA,0\n")
    margent("fit old/t.csv --prior s.csv -o out")
    assert "takes a missing answer for a state" in margent("verify t.csv out --prior s.csv").stdout
    write("t.csv", "race,count\na,300\nb,400\nc,300\n")
    margent("verify t.csv out --prior s.csv", 1)


@pytest.mark.parametrize("cell", ["300", "290-310"])
def test_tables_as_json_keep_the_records_with_gaps(cell: str) -> None:
    write("s.csv", RACES)
    write("t.csv", f"race,count\na,400\nb,{cell}\nc,300\n")
    weights = fitted("t.csv --total 1000 --prior s.csv --repair")
    write("repaired.json", read("out/marginals.json"))
    write("read.json", margent("read t.csv --total 1000 --prior s.csv").stdout)
    for name in ("repaired", "read"):
        assert fitted(f"{name}.json --prior s.csv") == pytest.approx(weights)


def test_labels_that_come_late_in_many_records() -> None:
    labels = ["long label a", "long-label a", "b"] * 12000 + ["c", "", "B"] * 6000
    write("s.csv", "id,race\n" + "".join(f"{i},{label}\n" for i, label in enumerate(labels)))
    write("t.csv", "race,count\nlong label a,12000\nlong-label a,24000\nb,54000\nc,24000\n")
    weights = fitted("t.csv --prior s.csv")
    expected = {"long label a": 1, "long-label a": 2, "b": 3, "B": 3, "c": 4}
    for label, weight in set(zip(labels, weights, strict=True)):
        assert not label or weight / weights[0] == pytest.approx(expected[label])


def test_rounding_leaves_no_room_for_members_without_an_answer() -> None:
    write("r.csv", "a,w\nx,1\ny,1\n,1\n")
    write("t.csv", "a,count\nx,10\ny,10\n")
    problem = "t.csv --prior r.csv --weight w --rounded 10"
    margent(f"populate {problem} --total 33 -o out", 1)
    margent(f"populate {problem} --total 30 -o out")
    assert read("out/population.csv") == "a,count\nx,15\ny,15\n"
    margent(f"populate {problem} --total 40 --repair -o out")
    margent(f"verify {problem} --total 40 out")


@pytest.mark.parametrize("column", ["zone", "other"])
def test_a_population_with_a_sum_is_of_those_who_answered(column: str) -> None:
    draw = random.Random(4)
    records = [(zone, draw.choice("xyz"), draw.randint(18, 90)) for zone in "AB" for _ in range(40)]
    people = [record for record in records[::2] for _ in range(draw.randint(1, 30))]
    lines = (f"{zone},{'' if i % 8 == 1 else a},{age}\n" for i, (zone, a, age) in enumerate(records))
    write("r.csv", f"{column},a,age\n" + "".join(lines))
    counts = Counter((zone, a) for zone, a, _ in people)
    sums = {zone: sum(age for z, _, age in people if z == zone) for zone in "AB"}
    write("t.csv", "zone,a,count\n" + "".join(f"{zone},{a},{n}\n" for (zone, a), n in counts.items()))
    write("s.csv", "zone,sum(age)\n" + "".join(f"{zone},{n}\n" for zone, n in sums.items()))
    problem = "t.csv s.csv --prior r.csv --by zone"
    margent(f"populate {problem} -o out")
    margent(f"verify {problem} out")
    found, ages = Counter(), Counter()
    for row in rows(read("out/members.csv")):
        found[row["zone"], row["a"]] += int(row["count"])
        ages[row["zone"]] += int(row["count"]) * int(row["age"])
    assert (found, ages) == (counts, sums)


def test_a_repair_shows_the_members_without_an_answer_that_it_needs() -> None:
    write("r.csv", "a,b\nx,u\ny,\n")
    write("a.csv", "a,count\nx,6\ny,4\n")
    write("b.csv", "b,count\nu,10\n")
    problem = "a.csv b.csv --prior r.csv --hold a"
    margent(f"populate {problem} --repair -o out")
    assert read("out/tables/b.csv") == "b,count\nu,6\nNA,4\n"
    assert load("out/report.json")["distance"] == pytest.approx(0.8)
    margent(f"verify {problem} out")


def test_a_zone_without_records_keeps_its_sums() -> None:
    write("r.csv", "zone,a,x\nA,u,2\nA,v,3\n")
    write("t.csv", "zone,a,count\nA,u,3\nA,v,4\nB,u,1\n")
    write("s.csv", "zone,sum(x)\nA,18\nB,3\n")
    margent("read t.csv s.csv --prior r.csv --by zone -o out")
    assert read("out/s.csv") == read("s.csv")
