"""parameters.csv, and the test of a fit against its records."""

import itertools
import json
import math
import random
from pathlib import Path

import numpy as np
import pytest

from .command import load, margent, read, rows, write

# Two published tables, the first variable fastest, and what R 4 gives for them with
# options(contrasts = c("contr.sum", "contr.poly")); glm(Freq ~ .^2, poisson, as.data.frame(table)).
ADMISSIONS = (
    {"Admit": ["Admitted", "Rejected"], "Gender": ["Male", "Female"], "Dept": list("ABCDEF")},
    "512 313 89 19 353 207 17 8 120 205 202 391 138 279 131 244 53 138 94 299 22 351 24 317",
    (20.20427533, 5, 0.001144078451),
    {
        ("Admit", "Admitted"): (-0.32120580, 0.01982700),
        ("Gender", "Male"): (0.32874989, 0.02336485),
        ("Dept", "B"): (-0.76517252, 0.08802932),
        ("Dept", "E"): (-0.02881525, 0.04856337),
        ("Admit:Gender", "Admitted:Male"): (-0.02496752, 0.02021162),
        ("Admit:Dept", "Admitted:A"): (0.63719902, 0.03614324),
        ("Admit:Dept", "Admitted:D"): (-0.01010422, 0.03642956),
        ("Gender:Dept", "Male:B"): (1.23292200, 0.08721847),
        ("Gender:Dept", "Male:E"): (-0.70208113, 0.04305151),
    },
)
COLOURS = (
    {"Hair": ["Black", "Brown", "Red", "Blond"], "Eye": ["Brown", "Blue", "Hazel", "Green"], "Sex": ["Male", "Female"]},
    "32 53 10 3 11 50 10 30 10 25 7 5 3 15 7 8 36 66 16 4 9 34 7 64 5 29 7 5 2 14 7 8",
    (6.761250419, 9, 0.6619608081),
    {
        ("Hair", "Brown"): (0.96648937, 0.07825796),
        ("Eye", "Hazel"): (-0.27528144, 0.10860625),
        ("Sex", "Male"): (-0.04792798, 0.05246521),
        ("Hair:Eye", "Black:Brown"): (1.00038151, 0.15674173),
        ("Hair:Eye", "Red:Blue"): (-0.52175957, 0.17350953),
        ("Hair:Eye", "Brown:Hazel"): (0.12685609, 0.13691765),
        ("Hair:Sex", "Red:Male"): (0.02886306, 0.09785460),
        ("Eye:Sex", "Brown:Male"): (-0.15498790, 0.07205711),
    },
)
VOTES = "examples/votes/votes.csv"


def write_records(names, records) -> None:
    write("records.csv", "".join(",".join(map(str, line)) + "\n" for line in [names, *records]))


def parameters(line: str) -> dict[tuple[str, str], tuple[float, float]]:
    margent(f"fit {line} --threads 1 -o out")
    assert "FALSE  parameters" not in margent(f"verify {line} out", None).stdout
    return {
        (row["term"], row["level"]): (float(row["estimate"] or "nan"), float(row["se"] or "nan"))
        for row in rows(read("out/parameters.csv"))
    }


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(("axes", "counts", "test", "expected"), [ADMISSIONS, COLOURS])
def test_agrees_with_glm_in_any_order_of_states(axes, counts, test, expected, seed):
    cells = itertools.product(*reversed(axes.values()))
    records = [(*reversed(cell), count) for cell, count in zip(cells, counts.split(), strict=True)]
    random.Random(seed).shuffle(records)
    write_records([*axes, "n"], records)
    found = parameters("--data records.csv --weight n --all 2")
    for key, figures in expected.items():
        assert found[key] == pytest.approx(figures, abs=1e-7)
    report = load("out/report.json")
    assert (report["deviance"], report["df"], report["p_value"]) == pytest.approx(test)
    margent("verify --data records.csv --weight n --all 2 out")


@pytest.mark.parametrize("figure", ["deviance", "df", "p_value"])
def test_verify_recomputes_the_test(figure):
    margent(f"fit --data {VOTES} --all 2 -o out")
    report = load("out/report.json")
    write("out/report.json", json.dumps({**report, figure: report[figure] / 2}))
    assert "as stated" in margent(f"verify --data {VOTES} --all 2 out", 1).stdout


@pytest.mark.parametrize("by", ["", "--by E"])
@pytest.mark.parametrize("column", ["estimate", "se"])
def test_verify_recomputes_the_parameters(column, by):
    problem = f"--data {VOTES} --over A,B --over B,C --over A,C {by}"
    margent(f"fit {problem} -o out")
    assert "Not checked" not in margent(f"verify {problem} out").stdout
    table = rows(read("out/parameters.csv"))
    table[-1][column] = str(1.01 * float(table[-1][column]))
    write("out/parameters.csv", "".join(",".join(line) + "\n" for line in [table[0], *map(dict.values, table)]))
    assert "FALSE  parameters.csv" in margent(f"verify {problem} out", 1).stdout


def test_intervals_cover_the_true_couplings():
    spins = np.array(list(itertools.product([-1, 1], repeat=5)))
    rng = np.random.default_rng(16)
    couplings = np.triu(rng.uniform(-0.4, 0.4, (5, 5)), 1)
    p = np.exp(spins @ rng.uniform(-0.3, 0.3, 5) + ((spins @ couplings) * spins).sum(axis=1))
    samples = rng.multinomial(2000, p / p.sum(), 200)
    write_records(
        ["sample", *"01234", "n"], [(z, *s, n) for z, ns in enumerate(samples) for s, n in zip(spins, ns, strict=True)]
    )
    margent("fit --data records.csv --weight n --by sample --all 2 --threads 1 -o out")
    covered = [
        abs(float(row["estimate"]) - couplings[int(row["term"][0]), int(row["term"][2])]) <= 1.96 * float(row["se"])
        for row in rows(read("out/parameters.csv"))
        if row["level"] == "1:1"
    ]
    assert len(covered) == 2000
    assert 0.935 < np.mean(covered) < 0.965
    deviances = [zone["deviance"] for zone in load("out/zones.json")["zones"]]
    assert 15 < np.mean(deviances) < 17.5  # a chi-square on 16 degrees of freedom
    report = load("out/report.json")
    assert (report["deviance"], report["df"]) == pytest.approx((sum(deviances), 200 * 16))


@pytest.mark.parametrize("seed", range(20))
def test_the_boundary_against_the_design_matrix(seed):
    rng = random.Random(seed)
    tables = [["AB", "BC", "AC", "CD"], ["AB", "BC", "CD", "AD"], ["ABC", "CD"], ["AB", "AC", "AD", "BC", "BD", "CD"]]
    scopes = tables[seed % 4]
    records = [tuple(rng.choice(states) for states in ("ab", "abc", "ab", "abc")) for _ in range(8 + seed)]
    write_records("ABCD", records)
    found = parameters("--data records.csv " + " ".join(f"--over {','.join(scope)}" for scope in scopes))
    joint = {tuple(row[v] for v in "ABCD"): float(row["count"]) for row in rows(read("out/joint.csv"))}
    states = {v: sorted({record[i] for record in records}) for i, v in enumerate("ABCD")}

    # A column per parameter whose level has no last state, as contr.sum has them.
    def code(cell, term, level):
        return math.prod(
            (cell["ABCD".index(v)] == s) - (cell["ABCD".index(v)] == states[v][-1])
            for v, s in zip(term.split(":"), level.split(":"), strict=True)
        )

    free = [k for k in found if all(s != states[v][-1] for v, s in zip(k[0].split(":"), k[1].split(":"), strict=True))]
    design = np.array([[1] + [code(cell, *key) for key in free] for cell in joint], float)
    report = load("out/report.json")
    assert report["df"] == len(joint) - np.linalg.matrix_rank(design)
    deviance = 2 * sum(math.log(records.count(record) / joint[record]) for record in records)
    assert report["deviance"] == pytest.approx(deviance, abs=1e-6)

    counts = np.array(list(joint.values()))
    inverse = np.linalg.pinv(design, 1e-10)
    variances = np.diag(inverse @ design @ np.linalg.pinv(design.T * counts @ design, 1e-10))
    for j, key in enumerate(free, 1):
        if (inverse @ design)[j, j] > 1 - 1e-9:
            assert found[key] == pytest.approx((inverse[j] @ np.log(counts), math.sqrt(variances[j])), abs=1e-6)
        else:
            assert not math.isfinite(found[key][0])
            assert math.isnan(found[key][1])


def test_a_zero_makes_a_coupling_infinite():
    write_records("AB", ["yy", "yy", "yn", "nn"])
    found = parameters("--data records.csv --all 2")
    assert (found["A:B", "y:y"][0], found["A:B", "n:y"][0]) == (math.inf, -math.inf)


def test_zeros_that_no_table_states():
    """Haberman's table: with the two opposite corners empty, the fit is the data."""
    write_records("ABC", ["aab", "aba", "baa", "abb", "bab", "bba", "bba"])
    found = parameters("--data records.csv --all 2")
    report = load("out/report.json")
    assert (report["deviance"], report["df"]) == pytest.approx((0, 0), abs=1e-7)
    assert [found[term, "a:a"][0] for term in ("A:B", "A:C", "B:C")] == [-math.inf] * 3


def test_forbidden_cells_are_no_degrees_of_freedom():
    """Quasi-independence in a square table of side 4 has (4 - 1)^2 - 4 of them."""
    write_records(["A", "B", "n"], [(a, b, 1 + a * b) for a in range(4) for b in range(4) if a != b])
    write("diagonal.csv", "A,B\n" + "".join(f"{a},{a}\n" for a in range(4)))
    found = parameters("--data records.csv --weight n --all 1 --forbidden diagonal.csv")
    assert load("out/report.json")["df"] == 5
    assert all(math.isfinite(estimate + se) for estimate, se in found.values())


def test_the_joint_table_is_not_listed():
    rng = random.Random(1)
    names = [f"x{i}" for i in range(40)]
    write_records(names, [[rng.choice("ab") for _ in names] for _ in range(100)])
    chain = " ".join(f"--over {a},{b}" for a, b in itertools.pairwise(names))
    report = json.loads(margent(f"fit --data records.csv {chain} --json").stdout)
    assert report["df"] == 2**40 - 1 - 40 - 39
    assert report["deviance"] == pytest.approx(200 * (report["entropy"] - math.log(100)))


@pytest.mark.parametrize("states", ["0,1", "-1,1"])
def test_means_and_correlations_give_the_parameters_of_their_records(states):
    low, high = states.split(",")
    names = read(VOTES).split()[0].split(",")
    votes = np.array([[int(high if v == "yes" else low) for v in row.values()] for row in rows(read(VOTES))])
    write("means.csv", "variable,mean\n" + "".join(f"{v},{m}\n" for v, m in zip(names, votes.mean(0), strict=True)))
    write_records(["", *names], [(v, *r) for v, r in zip(names, np.corrcoef(votes.T), strict=True)])
    line = f"means.csv --correlations records.csv --states={states}"
    expected = parameters(f"--data {VOTES} --all 2")
    found = parameters(f"{line} --total 200")
    assert len(found) == len(expected)
    for (term, level), figures in expected.items():
        assert found[term, level.replace("yes", high).replace("no", low)] == pytest.approx(figures, abs=1e-6)
    assert all(math.isfinite(estimate) and math.isnan(se) for estimate, se in parameters(line).values())


def test_a_sampled_fit_has_parameters():
    line = f"--data {VOTES} --over A,C --over C,D --over A,D"
    expected = parameters(line)
    for key, (estimate, se) in parameters(f"{line} --method sampling --tol 0.01").items():
        assert estimate == pytest.approx(expected[key][0], abs=se / 2)
        assert se == pytest.approx(expected[key][1], rel=0.1)


@pytest.mark.parametrize(
    "text",
    [
        "A,B\nu,x\nv,c\n",
        "A,B\nyes,no\nyes,yes\n",
        "A,B\n0,1\n0,0\n1,1\n",
        "A,B,C,D\n" + "0,1,1,0\n1,0,0,1\n0,1,1,1\n" * 3,
    ],
)
def test_records_given_as_a_table(text):
    Path("records.csv").write_text(text)
    assert "--data" in margent("fit records.csv", 2).stderr


@pytest.mark.parametrize(
    ("line", "says"),
    [
        (f"--data {VOTES}", "--all 2"),
        (f"--data {VOTES} --all 0", "whole number"),
        ("examples/hair-eye-sex --all 2", "--data"),
        (f"examples/hair-eye-sex --data {VOTES} --all 2", "no other input"),
    ],
)
def test_misuse(line, says):
    assert says in margent(f"fit {line}", 2).stderr
