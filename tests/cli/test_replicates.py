"""Each replicate gets the weights that it would get as the only design weights."""

import random
from collections.abc import Sequence

import pytest

from .command import margent, read, rows, write

PROBLEM = "sex.csv sums.csv --prior s.csv"
WITH_REPLICATES = f"{PROBLEM} --weight w --replicates rep*"


def write_sample(size: int, **more: Sequence[object]) -> None:
    """Every other record is a woman's. The replicates are a jackknife's, a half-sample's and a bootstrap's."""
    draw = random.Random(size)
    design = [draw.randint(5, 15) for _ in range(size)]
    columns = {
        "sex": ["fm"[r % 2] for r in range(size)],
        "x": [draw.randint(0, 20) for _ in range(size)],
        "y": [round(draw.gauss(0, 1), 1) for _ in range(size)],
        "w": design,
        "rep1": [w * (r % 7 > 0) for r, w in enumerate(design)],
        "rep2": [w * draw.choice([0.5, 1.5]) for w in design],
        "rep3": [w * draw.choice([0, 1, 1, 2]) for w in design],
        **more,
    }
    write("s.csv", "".join(",".join(map(str, row)) + "\n" for row in [columns, *zip(*columns.values(), strict=True)]))
    write("sex.csv", f"sex,count\nf,{6 * size}\nm,{5 * size}\n")
    write("sums.csv", f"variable,sum\nx,{115 * size}\ny,{size}\n")


def column(name: str, folder: str = "out") -> list[str]:
    return [row[name] for row in rows(read(f"{folder}/weights.csv"))]


def assert_as_alone(options: str) -> None:
    margent(f"fit {WITH_REPLICATES} {options} -o out", 0)
    for name in ("rep1", "rep2", "rep3"):
        margent(f"fit {PROBLEM} --weight {name} {options} -o {name}", 0)
        alone = [float(weight) for weight in column("fitted_weight", name)]
        assert [float(weight) for weight in column(f"fitted_{name}")] == pytest.approx(alone, rel=1e-5, abs=1e-6)
    margent(f"verify {WITH_REPLICATES} out {options}", 0)


@pytest.mark.parametrize("size", [120, 600])
@pytest.mark.parametrize(
    "options",
    [
        "",
        "--weight-bounds 0.65,1.5",
        "--distance linear",
        "--distance logit --weight-bounds 0.4,2",
        "--weight-limits 2,28",
    ],
)
def test_distances_and_bounds(size: int, options: str) -> None:
    write_sample(size)
    assert_as_alone(options)


@pytest.mark.parametrize("options", ["--rounded 10", "--rounded printed"])
def test_rounded_targets(options: str) -> None:
    write_sample(300)
    assert_as_alone(options)


def test_ranges() -> None:
    write_sample(300)
    write("sums.csv", "variable,sum\nx,34500-36000\ny,-900 to 900\n")
    assert_as_alone("")


def test_sums_without_a_total() -> None:
    write_sample(300)
    write("sex.csv", "variable,sum\nrep2,36000\n")
    assert_as_alone("")


def test_missing_answers() -> None:
    write_sample(300, sex=["f", "m", "f", "m", ""] * 60)
    assert_as_alone("")


def test_zones_with_their_own_records() -> None:
    write_sample(300, zone=["a", "b", "b"] * 100)
    write("sex.csv", "zone,sex,count\na,f,600\na,m,500\nb,f,900\nb,m,1100\n")
    write("sums.csv", "zone,sum(x)\na,11500\nb,19000\n")
    assert_as_alone("--by zone")


def test_replicates_meet_the_repaired_targets() -> None:
    write_sample(300)
    write("again.csv", "sex,count\nf,1700\nm,1600\n")
    margent(f"fit again.csv {WITH_REPLICATES} --repair -o out", 0)
    women = float(rows(read("out/tables/sex.csv"))[0]["count"])
    assert 1700 < women < 1800
    for name in ("fitted_weight", "fitted_rep1", "fitted_rep3"):
        assert sum(map(float, column(name)[::2])) == pytest.approx(women)
    margent(f"verify again.csv {WITH_REPLICATES} out", 0)


def test_a_replicate_that_cannot_be_calibrated_is_named() -> None:
    write_sample(300, rep_men=[r % 2 for r in range(300)])
    assert "rep_men (no weighting of its records has sex)" in margent(f"fit {WITH_REPLICATES} -o out", 3).stdout
    assert not any(column("fitted_rep_men"))
    assert all(column("fitted_rep3"))


def test_verify_sees_weights_of_another_replicate() -> None:
    write_sample(300, rep4=[1] * 300, rep5=[1, 1, 2] * 100)
    margent(f"fit {WITH_REPLICATES} -o out", 0)
    header, *lines = read("out/weights.csv").splitlines()
    copied = [",".join([*line.split(",")[:-1], line.split(",")[-2]]) for line in lines]
    write("out/weights.csv", "\n".join([header, *copied]) + "\n")
    found = margent(f"verify {WITH_REPLICATES} out", 1).stdout
    assert "FALSE  fitted_rep5" in found
    assert "fitted_rep4" not in found


@pytest.mark.parametrize(
    ("values", "words"),
    [([1, -1] * 5, "line 3"), (["one"] * 10, "line 2"), ([1, ""] * 5, "line 3"), ([0] * 10, "0 throughout")],
)
def test_bad_weights(values: list[object], words: str) -> None:
    write_sample(10, rep_bad=values)
    message = margent(f"fit {WITH_REPLICATES}", 2).stderr
    assert words in message
    assert "rep_bad" in message


def test_a_pattern_that_matches_nothing() -> None:
    write_sample(10)
    assert "matches no column" in margent(f"fit {PROBLEM} --replicates jk*", 2).stderr


def test_a_long_file_is_read_and_written_alike_on_any_threads() -> None:
    size = 17_001
    write_sample(size)
    for threads in (1, 3):
        margent(f"fit {WITH_REPLICATES} --threads {threads} -o out{threads}", 0)
    assert read("out1/weights.csv") == read("out3/weights.csv")
    for name in ("fitted_weight", "fitted_rep1", "fitted_rep3"):
        pairs = zip(column(name, "out3"), column("x", "out3"), strict=True)
        assert sum(float(weight) * int(x) for weight, x in pairs) == pytest.approx(115 * size, rel=1e-8)
    write_sample(size, rep_bad=[*[1] * (size - 2), "1e200", "one"])
    assert f"line {size}: 1e200 is beyond the limit" in margent(f"fit {WITH_REPLICATES} --threads 3", 2).stderr
