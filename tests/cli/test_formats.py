"""The files that margent writes carry a version, and read back as what they stand for."""

import itertools
import json
import math
from collections import Counter

import pytest

from .command import load, margent, read, rows, write
from .problems import BAD_ZONE, CONFLICT, CONSISTENT, NOISY, write_complete_graph


def probabilities(line: str) -> list[float]:
    return [float(row["p"]) for row in rows(margent(line).stdout)]


@pytest.mark.parametrize(
    ("file", "kind", "reader", "code"),
    [
        ("marginals.json", "problem", "check out/marginals.json", 2),
        ("model.json", "model", "sample out/model.json -n 1", 2),
        ("certificate.json", "certificate", f"verify {NOISY} out", 1),
        ("report.json", "report", f"verify {NOISY} out", 1),
    ],
)
def test_files_have_a_version_and_a_newer_one_is_refused(file: str, kind: str, reader: str, code: int) -> None:
    margent(f"fit {NOISY} --repair -o out")
    document = load(f"out/{file}")
    assert (document["format"], document["version"]) == (f"margent-{kind}", 1)
    write(f"out/{file}", json.dumps({**document, "version": 3}))
    done = margent(reader, code)
    assert "use a newer margent" in done.stdout + done.stderr


def test_a_model_is_not_taken_for_a_problem() -> None:
    margent(f"fit {CONSISTENT} -o out")
    assert "margent-model" in margent("check out/model.json", 2).stderr


@pytest.mark.parametrize("options", ["", "--norm l2", "--ties any", "--proportions"])
@pytest.mark.parametrize("problem", [NOISY, CONFLICT, BAD_ZONE])
def test_repaired_tables_are_consistent(problem: str, options: str) -> None:
    margent(f"repair {problem} {options} -o out")
    again = " --by ward" * (problem == BAD_ZONE) + " --proportions" * (options == "--proportions")
    assert json.loads(margent(f"check out/tables {again} --json").stdout)["status"] == "consistent"


def test_a_certificate_can_be_checked_without_margent() -> None:
    margent(f"check {CONFLICT} -o out", 1)
    certificate = load("out/certificate.json")
    states = {variable["name"]: variable["states"] for variable in certificate["variables"]}
    claimed, weights = 0.0, []
    for table in certificate["tables"]:
        scope = table["scope"]
        weight = dict(zip(itertools.product(*(states[v] for v in scope)), table["weight"], strict=True))
        weights.append((scope, weight))
        for row in rows(read(f"{CONFLICT}/{table['name']}.csv")):
            claimed += weight[tuple(row[v] for v in scope)] * float(row["count"]) / 100
    assignments = (dict(zip(states, values, strict=True)) for values in itertools.product(*states.values()))
    best = max(sum(weight[tuple(a[v] for v in scope)] for scope, weight in weights) for a in assignments)
    norm = max(abs(w) for _, weight in weights for w in weight.values())
    assert (claimed - best) / norm == pytest.approx(certificate["bound"])


@pytest.mark.parametrize("problem", [CONSISTENT, f"{CONFLICT} --repair", f"{NOISY} --repair"])
def test_the_uai_file_is_the_same_distribution(problem: str) -> None:
    margent(f"fit {problem} -o out")
    names = ",".join(variable["name"] for variable in load("out/model.json")["variables"])
    joint = probabilities(f"query out/model.json --over {names}")
    assert probabilities("query out/model.uai --over 0,1,2") == pytest.approx(joint, abs=1e-12)
    assert -sum(p * math.log(p) for p in joint if p) == pytest.approx(load("out/report.json")["entropy"])


@pytest.mark.parametrize("given", ["", "--given sex=Male"])
def test_sampling_estimates_the_exact_marginal(given: str) -> None:
    margent(f"fit {CONSISTENT} -o out")
    question = f"out/model.json --over hair {given}"
    exact = {row["hair"]: float(row["p"]) for row in rows(margent(f"query {question}").stdout)}
    assert probabilities(f"query {question} --method sampling") == pytest.approx(list(exact.values()), abs=0.01)
    line = f"sample {question} --method sampling -n 20000 --seed 3"
    draws = margent(line).stdout
    counts = Counter(row["hair"] for row in rows(draws))
    assert {hair: count / 20000 for hair, count in counts.items()} == pytest.approx(exact, abs=0.02)
    assert margent(f"{line} --threads 1").stdout == draws


def test_a_model_too_wide_for_exact_answers_can_be_sampled() -> None:
    pairs = list(itertools.combinations(range(50), 2))
    scopes = "".join(f"2 {a} {b}\n" for a, b in pairs)
    write("m.uai", f"MARKOV\n50\n{'2 ' * 50}\n{len(pairs)}\n{scopes}" + "4 1.01 1 1 1.01\n" * len(pairs))
    for line in ("query m.uai --over 0", "sample m.uai -n 5"):
        assert "--method sampling" in margent(line, 3).stderr
    assert probabilities("query m.uai --over 0 --method sampling") == pytest.approx([0.5, 0.5], abs=0.02)
    assert len(rows(margent("sample m.uai -n 5 --method sampling").stdout)) == 5


def test_a_sampled_fit_says_that_it_is_an_estimate() -> None:
    write_complete_graph("p.json", 6, 0.02)
    assert "no proof" in margent("fit p.json --method sampling -o out").stdout
    report = load("out/report.json")
    assert report["status"] == "approximate"
    assert 0 < report["standard_error"] < 0.01
