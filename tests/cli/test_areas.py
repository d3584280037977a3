"""Zones within larger areas, against one linear program with a column for each zone and household."""

import itertools
import json
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.optimize import linprog

from .command import contents, load, margent, read, rows, write

LEVELS = ["zone", "tract", "region"]
CONTROLS = [  # name, level, what it counts, condition, sigma
    ("ALL", 0, "households", "", 0),
    ("BIG", 0, "households", "size >= 3", 0.5),
    ("KIDS", 0, "persons", "age < 18", 1),
    ("POOR", 1, "households", "income < 2", 2),
    ("OLD", 1, "persons", "age > 60", 0.25),
    ("RICH", 2, "households", "income = 3", 0.1),
]
HOUSEHOLDS, ZONES = 14, 8
SEED = "--controls controls.csv --by zone --areas areas.csv --prior hh.csv --weight w --persons people.csv --key hh"


def sheet(path: str, header: list[str], lines: list[list[object]]) -> None:
    write(path, "".join(",".join(map(str, line)) + "\n" for line in [header, *lines]))


@dataclass
class Case:
    problem: str
    matrix: np.ndarray  # a row per figure, and a column for each zone and household
    figures: np.ndarray
    sigma: np.ndarray
    design: np.ndarray

    def least_distance(self) -> float:
        slack, price = np.eye(len(self.sigma))[:, self.sigma > 0], 1 / self.sigma[self.sigma > 0]
        cost = np.r_[np.zeros(self.matrix.shape[1]), price, price]
        return float(linprog(cost, A_eq=np.c_[self.matrix, slack, -slack], b_eq=self.figures).fun)

    def distance(self, weights: np.ndarray) -> float:
        miss = abs(self.matrix @ weights - self.figures)
        assert miss[self.sigma == 0].max() < 1e-6
        return float((miss[self.sigma > 0] / self.sigma[self.sigma > 0]).sum())


def make_case(seed: int, levels: int, noise: int) -> Case:
    """Areas are interleaved, and the first zone is empty in every third case."""
    draw = np.random.default_rng(seed)
    size, income, design = (draw.integers(1, top, HOUSEHOLDS) for top in (5, 4, 9))
    home = np.repeat(np.arange(HOUSEHOLDS), size)
    age = draw.choice([9, 40, 70], len(home))
    kids, old = np.bincount(home, age < 18), np.bincount(home, age > 60)
    adds = [np.ones(HOUSEHOLDS), size >= 3, kids, income < 2, old, income == 3]
    areas = [np.arange(ZONES) % count for count in (ZONES, 4, 2)]
    people = draw.integers(1, 4, (ZONES, HOUSEHOLDS))
    people[0] *= seed % 3 > 0
    sheet("hh.csv", ["hh", "size", "income", "w"], np.c_[range(HOUSEHOLDS), size, income, design].tolist())
    sheet("people.csv", ["hh", "age"], np.c_[home, age].tolist())
    sheet("areas.csv", LEVELS, np.array(areas).T.tolist())
    used = [(*control, add) for control, add in zip(CONTROLS, adds, strict=True) if control[1] < levels]
    sheet("controls.csv", ["column", "counts", "where", "sigma"], [[c[0], *c[2:5]] for c in used])
    matrix, figures, sigmas = [], [], []
    for level in range(levels):
        columns = {LEVELS[level]: np.unique(areas[level])}
        for name, _, _, _, sigma, add in (control for control in used if control[1] == level):
            matrix.append(np.kron(np.eye(areas[level].max() + 1)[areas[level]].T, add))
            counts = matrix[-1] @ people.ravel()
            error = draw.integers(-noise, noise + 1, len(counts)) * (sigma > 0) * (counts > 0)
            columns[name] = np.maximum(0, counts + error).astype(int)
            figures.extend(columns[name])
            sigmas.extend([sigma] * len(counts))
        sheet(f"{LEVELS[level]}.csv", list(columns), np.array(list(columns.values())).T.tolist())
    files = " ".join(f"{name}.csv" for name in LEVELS[:levels])
    return Case(f"{files} {SEED}", np.vstack(matrix), np.array(figures), np.array(sigmas), design)


def weights_in(path: str, column: str) -> np.ndarray:
    weights = np.zeros((ZONES, HOUSEHOLDS))
    for row in rows(read(path)):
        weights[int(row["zone"]), int(row["hh"])] = float(row[column])
    return weights.ravel()


@pytest.mark.parametrize(("seed", "levels"), list(itertools.product(range(6), (2, 3))))
def test_verdicts_and_distances_are_those_of_the_full_program(seed: int, levels: int) -> None:
    case = make_case(seed, levels, noise=25 if seed else 0)
    least = case.least_distance()
    margent(f"check {case.problem} -o check", code=int(least > 1e-6))
    for task in ("repair", "fit --repair", "populate --repair"):
        folder = task.split()[0]
        report = json.loads(margent(f"{task} {case.problem} --json -o {folder}").stdout)
        if folder == "populate":
            assert least - 1e-4 <= report["lower_bound"] <= report["distance"] + 1e-6
        else:
            assert [report["distance"], report["lower_bound"]] == pytest.approx([least, least], rel=1e-5, abs=1e-6)
    assert case.distance(weights_in("fit/weights.csv", "fitted_weight")) == pytest.approx(least, abs=1e-4)
    for folder in ("check", "repair", "fit", "populate"):
        margent(f"verify {case.problem} {folder}")


@pytest.mark.parametrize("levels", [2, 3])
def test_the_fit_rakes_the_design_weights(levels: int) -> None:
    case = make_case(1, levels, noise=0)
    margent(f"fit {case.problem} -o out")
    weights = weights_in("out/weights.csv", "fitted_weight")
    assert case.distance(weights) < 1e-5
    for row in rows(read("out/balance.csv")):
        assert not row["target"] or float(row["after"]) == pytest.approx(float(row["target"]))
    tilt = np.log(weights / np.tile(case.design, ZONES))
    assert case.matrix.T @ np.linalg.lstsq(case.matrix.T, tilt, rcond=None)[0] == pytest.approx(tilt, abs=1e-6)


def test_threads_do_not_change_a_population() -> None:
    case = make_case(2, 2, noise=25)
    for threads in (1, 3):
        margent(f"populate {case.problem} --repair --threads {threads} -o out{threads}")
    sheets = [{name: text for name, text in contents(f"out{n}").items() if name.endswith(".csv")} for n in (1, 3)]
    assert sheets[0] == sheets[1]


def test_verify_refuses_an_answer_to_other_figures_of_an_area() -> None:
    case = make_case(1, 3, noise=0)
    margent(f"fit {case.problem} -o out")
    sheet("region.csv", ["region", "RICH"], [[row["region"], int(row["RICH"]) + 1] for row in rows(read("region.csv"))])
    assert "its zones together have the given tables" in margent(f"verify {case.problem} out", code=1).stdout


def write_network(rich: int) -> str:
    """No records. Only women can be rich, and the zones have 3, 1 and 2 of them."""
    write("sex.csv", "zone,sex,count\nA,f,3\nA,m,2\nB,f,1\nB,m,4\nC,f,2\nC,m,2\n")
    write("income.csv", f"tract,income,count\nS,rich,{rich}\nS,poor,{10 - rich}\nT,rich,1\nT,poor,3\n")
    write("age.csv", "region,age,count\nR,young,4\nR,old,10\n")
    write("areas.csv", "zone,tract,region\nA,S,R\nC,T,R\nB,S,R\n")
    write("never.csv", "sex,income\nm,rich\n")
    return "sex.csv income.csv age.csv --by zone --areas areas.csv --forbidden never.csv"


@pytest.mark.parametrize("task", ["check", "repair", "fit", "support", "populate"])
def test_areas_without_records(task: str) -> None:
    for rich in (3, 5):
        problem = write_network(rich)
        margent(f"{task} {problem} -o out{rich}", code=int(rich > 4 and task != "repair"))
        margent(f"verify {problem} out{rich}")
    if task == "repair":  # a person of the tract's ten moves from one cell to the other
        assert load("out5/report.json")["distance"] == pytest.approx(0.2)
    else:
        assert "the zones of region R cannot together meet its tables" in read("out5/zones.json")


def test_a_certificate_does_not_serve_for_tables_that_can_be_met() -> None:
    margent(f"check {write_network(5)} -o out", code=1)
    margent(f"verify {write_network(4)} out", code=1)


def test_the_zone_at_fault_is_named_before_its_neighbours() -> None:
    case = make_case(1, 2, noise=0)
    zones = [list(row.values()) for row in rows(read("zone.csv"))]
    zones[5][2:] = ["0", str(2 * int(zones[5][1]) + 1)]  # small households have at most two members
    sheet("zone.csv", ["zone", "ALL", "BIG", "KIDS"], zones)
    summary = margent(f"check {case.problem} -o out", code=1).stdout
    assert summary.index("Zone 5 wants more KIDS than its households can hold") < summary.index("zone=1.")
    assert "it shares tract 1 with zone 5, whose own tables conflict" in summary
    margent(f"verify {case.problem} out")


def write_small(zones: str, tracts: str = "", where: str = "age < 18", sigma: float = 0.5) -> str:
    """The households have 0 or 2 children. Zones A and B make the tract S, and C the tract T."""
    write("hh.csv", "hh,size,tenure,w\n1,1,own,1\n2,3,rent & board,1\n")
    write("people.csv", "hh,age\n1,40\n2,40\n2,9\n2,7\n")
    write("areas.csv", "zone,tract\nA,S\nB,S\nC,T\n")
    write("zone.csv", "zone,ALL,KIDS\n" + zones.replace(" ", "\n"))
    write("tract.csv", "tract,BIG\n" + tracts.replace(" ", "\n"))
    controls = f"column,counts,where,sigma\nALL,households,,0\nKIDS,persons,{where},{sigma}\n"
    write("controls.csv", controls + "BIG,households,size > 1,0.25\n" * bool(tracts))
    return f"zone.csv {'tract.csv' * bool(tracts)} {SEED}"


@pytest.mark.parametrize(
    ("zones", "tracts", "place", "distance"),
    [
        ("A,2,2 B,0,3 C,1,0", "", "zone B", 6),
        ("A,2,2 B,0,3 C,1,0", "S,1 T,0", "zone B", 6),
        ("A,0,3 B,2,2 C,1,0", "S,1 T,0", "zone A", 6),
        ("A,2,2 B,1,0 C,0,0", "S,1 T,2", "tract T", 8),
        ("A,0,0 B,0,3 C,1,0", "S,2 T,0", "zone B", 14),
    ],
)
def test_counts_where_nobody_lives_are_missed(zones: str, tracts: str, place: str, distance: float) -> None:
    problem = write_small(zones, tracts)
    assert f"nobody lives in {place}, but" in margent(f"check {problem} -o check", code=1).stdout
    for task in ("repair", "fit --repair", "populate --repair"):
        report = json.loads(margent(f"{task} {problem} --json -o {task.split()[0]}").stdout)
        assert [report["distance"], report["lower_bound"]] == pytest.approx([distance, distance])
    folders = ("check", "repair", "fit", "populate")
    for folder in folders:
        margent(f"verify {problem} {folder}")
    problem = write_small(zones.replace("0,3", "0,0"), tracts.replace(",2", ",0"))
    for folder in folders:
        margent(f"verify {problem} {folder}", code=1)


@pytest.mark.parametrize("tracts", ["", "S,1 T,0"])
def test_a_held_count_where_nobody_lives_has_no_repair(tracts: str) -> None:
    margent(f"populate {write_small('A,2,2 B,0,0 C,1,0', tracts, sigma=0)} -o before")
    problem = write_small("A,2,2 B,0,3 C,1,0", tracts, sigma=0)
    margent(f"verify {problem} before", code=1)
    margent(f"repair {problem} -o out", code=1)
    margent(f"verify {problem} out")


@pytest.mark.parametrize("tracts", ["", "S,1 T,0"])
def test_a_table_that_counts_households_where_none_live_is_missed(tracts: str) -> None:
    problem = write_small("A,2,2 B,0,0 C,1,0", tracts) + " t.csv"
    write("t.csv", 'zone,tenure,count,sigma\nA,own,1,2\nA,"rent & board",1,2\nB,own,3,2\nC,own,1,2\n')
    for task in ("repair", "fit --repair", "populate --repair"):
        report = json.loads(margent(f"{task} {problem} --json -o out").stdout)
        assert [report["distance"], report["lower_bound"]] == pytest.approx([1.5, 1.5])
        margent(f"verify {problem} out")


def test_persons_settle_a_blank_number_of_households() -> None:
    problem = write_small("A,2,2 B,,4 C,1,0")
    margent(f"populate {problem} -o out")
    margent(f"verify {problem} out")
    assert sum(row["zone"] == "B" and row["size"] == "3" for row in rows(read("out/households.csv"))) == 2


@pytest.mark.parametrize("zones", ["A,2,2 B,1,1", "A,2,2 B,1.5,0"])
def test_the_zone_without_a_population_is_named(zones: str) -> None:
    problem = write_small(zones, "S,")
    assert "The reason: in zone B, " in margent(f"populate {problem} -o out", code=1).stdout
    margent(f"verify {problem} out")


@pytest.mark.parametrize("tracts", ["", "S,1 T,0"])
@pytest.mark.parametrize("key", ["distance", "lower_bound"])
def test_verify_adds_up_the_figures_of_the_report(tracts: str, key: str) -> None:
    problem = write_small("A,2,2 B,1,0 C,1,5", tracts)
    margent(f"populate {problem} --repair -o out")
    margent(f"verify {problem} out")
    report, zones = load("out/report.json"), load("out/zones.json")
    write("out/report.json", json.dumps({**report, key: report[key] + 1}))
    margent(f"verify {problem} out", code=1)
    zones["zones"][2][key] += 1
    write("out/zones.json", json.dumps(zones))
    margent(f"verify {problem} out", code=1)
    del zones["zones"][2][key]
    write("out/zones.json", json.dumps(zones))
    write("out/report.json", json.dumps({**report, key: 0}))
    margent(f"verify {problem} out", code=1)


def test_a_zone_cannot_pass_its_distance_to_its_neighbour() -> None:
    problem = write_small("A,1,5 B,1,0", "S,1")
    margent(f"repair {problem} -o out")
    zones = load("out/zones.json")
    first, second = zones["zones"]
    assert [first["distance"], second["distance"]] == pytest.approx([6, 0])
    first["distance"], second["distance"] = 0, 6
    write("out/zones.json", json.dumps(zones))
    assert "B: the distance is 6 as stated" in margent(f"verify {problem} out", code=1).stdout


def test_the_texts_of_conditions_are_checked_against_the_records() -> None:
    margent("check " + write_small("A,1,3", where="tenure in 'a|b'|'rent & board' & age > 1"))
    assert "which no record has" in margent("repair " + write_small("A,1,3", where="tenure = rnt")).stdout
    assert "line 3" in margent("repair " + write_small("A,1,3", where="age in 7 9"), code=2).stderr


def test_a_table_for_many_zones_is_fitted_and_repaired() -> None:
    count = 600
    write("hh.csv", "hh,sex,income\n1,f,low\n2,f,high\n3,m,low\n4,m,high\n")
    sheet("sex.csv", ["zone", "sex", "count"], [[z, s, 1 + (z + len(s)) % 5] for z in range(count) for s in "fm"])
    sheet("areas.csv", ["zone", "region"], [[z, "R"] for z in range(count)])
    write("income.csv", "region,income,count\nR,low,2700\nR,high,900\n")
    margent("fit sex.csv income.csv --by zone --areas areas.csv --prior hh.csv -o out")
    for row in rows(read("out/weights.csv")):
        share = 0.75 if row["income"] == "low" else 0.25
        assert float(row["fitted_weight"]) == pytest.approx(share * (1 + (int(row["zone"]) + 1) % 5), rel=1e-5)
    write("income.csv", "region,income,count,sigma\nR,low,2700,1\nR,high,930,2\n")
    report = json.loads(
        margent("repair sex.csv income.csv --hold sex --by zone --areas areas.csv --prior hh.csv --json").stdout
    )
    assert [report["distance"], report["lower_bound"]] == pytest.approx([15, 15])


def test_a_sum_over_persons_needs_no_table_of_its_column() -> None:
    write("hh.csv", "hh,w\n1,1\n2,1\n")
    write("people.csv", "hh,age\n1,40\n2,30.5\n2,9\n2,\n")
    write("all.csv", "zone,count\nA,5\n")
    write("years.csv", "zone,sum(age)\nA,198.5\n")
    problem = "all.csv years.csv --by zone --prior hh.csv --weight w --persons people.csv --key hh"
    margent(f"fit {problem} -o out")
    assert [float(row["fitted_weight"]) for row in rows(read("out/weights.csv"))] == pytest.approx([2, 3], abs=1e-4)
    margent(f"verify {problem} out")
    write("people.csv", "hh,age\n1,40\n2,old\n")
    assert '"old" in the column "age" is not a number' in margent(f"fit {problem}", code=2).stderr


def test_zones_as_a_variable_are_fitted_as_by_raking() -> None:
    zones, regions = 1500, 50
    people = np.random.default_rng(0).poisson(3, (zones, 2, 3)) + 1
    region = np.arange(zones) % regions
    both = np.array([people[region == r].sum(axis=0) for r in range(regions)])
    for name, header, table in [
        ("sex", ["zone", "sex"], people.sum(axis=2)),
        ("work", ["zone", "work"], people.sum(axis=1)),
        ("both", ["region", "sex", "work"], both),
    ]:
        sheet(f"t/{name}.csv", [*header, "count"], [[*cell, count] for cell, count in np.ndenumerate(table)])
    sheet("areas.csv", ["zone", "region"], np.c_[range(zones), region].tolist())
    fit = np.ones(people.shape)
    for _ in range(100):
        fit *= (people.sum(axis=2) / fit.sum(axis=2))[:, :, None]
        fit *= (people.sum(axis=1) / fit.sum(axis=1))[:, None, :]
        fit *= (both / fit.reshape(-1, regions, 2, 3).sum(axis=0))[region]
    p = fit / fit.sum()
    report = json.loads(margent("fit t --allowed areas.csv --json -o out").stdout)
    assert report["entropy"] == pytest.approx(-(p * np.log(p)).sum(), abs=1e-6)
    assert report["oracle_calls"] < 40
    margent("verify t --allowed areas.csv out")


@pytest.mark.parametrize("zones", ["A,2,2 B,,4 C,1,0", "A,,4 B,2,2 C,1,0"])
def test_a_blank_total_is_left_to_the_area(zones: str) -> None:
    """The other zone has one large household, so this one must have two."""
    problem = write_small(zones, "S,3 T,0")
    margent(f"fit {problem} -o out")
    weights = {(row["zone"], row["hh"]): float(row["fitted_weight"]) for row in rows(read("out/weights.csv"))}
    assert weights["A" if "A,," in zones else "B", "2"] == pytest.approx(2, abs=1e-5)
    margent(f"verify {problem} out")
    problem = write_small(zones, "S,4 T,0")
    margent(f"check {problem} -o check", code=1)
    report = json.loads(margent(f"repair {problem} --json -o repair").stdout)
    assert [report["distance"], report["lower_bound"]] == pytest.approx([4, 4])
    for folder in ("check", "repair"):
        margent(f"verify {problem} {folder}")


def test_a_sum_where_nobody_lives_is_missed() -> None:
    write("hh.csv", "income,w\n10,1\n30,1\n")
    write("all.csv", "zone,count\nA,2\nB,0\n")
    write("income.csv", "zone,sum(income),sigma\nA,40,1\nB,70,10\n")
    problem = "all.csv income.csv --hold all --by zone --prior hh.csv --weight w"
    assert "nobody lives in zone B, but" in margent(f"check {problem} -o check", code=1).stdout
    assert json.loads(margent(f"repair {problem} --json -o repair").stdout)["distance"] == pytest.approx(7)
    for folder in ("check", "repair"):
        margent(f"verify {problem} {folder}")
    write("income.csv", "zone,sum(income)\nA,40\nB,0\n")
    margent(f"fit {problem}")


def test_a_fit_that_empties_a_range_is_verified() -> None:
    write("hh.csv", "size,w\n1,5\n2,1\n4,3\n")
    write("areas.csv", "zone,tract\nA,T\nB,T\n")
    write("c.csv", "column,counts,where\nALL,households,\nBIG,households,size >= 3\nONE,households,size = 1\n")
    write("z.csv", "zone,ALL,BIG\nA,10,0 to 3\nB,0,0 to 3\n")
    write("t.csv", "tract,ONE\nT,10\n")
    problem = "z.csv t.csv --prior hh.csv --weight w --controls c.csv --areas areas.csv --by zone --hold ALL"
    margent(f"fit {problem} --repair -o out")
    weights = [float(row["fitted_weight"]) for row in rows(read("out/weights.csv")) if row["zone"] == "A"]
    assert weights == pytest.approx([10, 0, 0], abs=1e-7)
    margent(f"verify {problem} out")


def test_a_blank_total_may_settle_at_zero() -> None:
    write("hh.csv", "size,w\n2,1\n")
    write("areas.csv", "zone,tract,region\nA,T,R\nB,T,R\nC,U,R\nD,U,R\n")
    write("c.csv", "column,counts,where\nALL,households,\n")
    write("z.csv", "zone,ALL\nA,30\nB,\nC,50\nD,\n")
    write("t.csv", "tract,sum(size)\nT,60\nU,150\n")
    write("r.csv", "region,sum(size)\nR,210\n")
    problem = "r.csv z.csv t.csv --prior hh.csv --weight w --controls c.csv --areas areas.csv --by zone"
    margent(f"fit {problem} -o out")
    assert [zone["total"] for zone in load("out/zones.json")["zones"]] == pytest.approx([30, 0, 50, 25], abs=1e-6)
    margent(f"verify {problem} out")
