"""Means, sums and correlations, from the file to the result folder and back."""

import json
import math
from itertools import pairwise
from pathlib import Path

import pytest

from .command import load, margent, read, rows, write

RECORDS = "id,sex,income\n1,f,10\n2,f,40\n3,m,10\n4,m,40\n5,m,25\n6,m,25\n"
GROUPS = "size.csv tenure.csv"


@pytest.fixture(autouse=True)
def files(work_folder):
    write("size.csv", "size,count\n1,30\n2,35\n3,20\n4,15\n")
    write("tenure.csv", "tenure,count\nrent,40\nown,60\n")
    write("sex.csv", "sex,count\nf,50\nm,50\n")
    write("records.csv", RECORDS)


def mean(table, value, weight="p", **where):
    chosen = [row for row in table if where.items() <= row.items()]
    return sum(float(row[weight]) * value(row) for row in chosen) / sum(float(row[weight]) for row in chosen)


def of(name):
    return lambda row: float(row[name])


def solve(task, problem, extra=""):
    margent(f"{task} {problem} {extra} -o out")
    margent(f"verify {problem} out")
    return load("out/report.json")


def test_a_mean_alone_gives_a_geometric_law():
    write("m.csv", "variable,mean\ndie,-0.5\n")
    solve("fit", "m.csv --states=-2,-1,0,1,2,3")
    joint = rows(read("out/joint.csv"))
    assert mean(joint, of("die")) == pytest.approx(-0.5, abs=1e-8)
    ratios = [float(b["p"]) / float(a["p"]) for a, b in pairwise(joint)]
    assert ratios == pytest.approx([ratios[0]] * 5)


def test_the_fit_has_the_given_sds_and_correlation():
    write("m.csv", "variable,mean,sd\nx,2,1.1\ny,1.5,0.9\n")
    write("r.csv", ",y,x\nx,-0.4,1\ny,1,\n")
    solve("fit", "m.csv --correlations r.csv --states 0,1,2,3,4")
    joint = rows(read("out/joint.csv"))
    assert mean(joint, lambda row: (float(row["x"]) - 2) ** 2) == pytest.approx(1.1**2)
    assert mean(joint, lambda row: (float(row["x"]) - 2) * (float(row["y"]) - 1.5)) == pytest.approx(-0.4 * 1.1 * 0.9)


@pytest.mark.parametrize(("sd", "status"), [("0.7", 1), ("0.5", 0), ("0.3", 1)])
@pytest.mark.parametrize(
    ("low", "rounded"), [(100, "--rounded printed"), (-102, "--rounded printed"), (1700000000, "")]
)
def test_an_sd_is_judged_beside_a_large_mean(low, rounded, sd, status):
    """Two neighbouring states with the mean midway have the sd 0.5."""
    write("m.csv", f"variable,mean,sd\nx,{low + 0.5},{sd}\n")
    problem = f"m.csv --states={low},{low + 1} {rounded}"
    margent(f"check {problem} -o out", status)
    margent(f"verify {problem} out")


@pytest.mark.parametrize(("r", "status"), [("0.90", 1), ("0.20", 0)])
def test_a_rounded_correlation_is_judged_beside_large_means(r, status):
    """Shares of 0.2 and 0.8 allow a correlation of at most 0.25."""
    write("m.csv", "variable,mean\nx,100.20\ny,100.80\n")
    write("r.csv", f",x,y\nx,1,{r}\ny,{r},1\n")
    problem = "m.csv --correlations r.csv --states 100,101 --rounded printed"
    margent(f"check {problem} -o out", status)
    margent(f"verify {problem} out")


def test_centred_figures_are_true_and_can_be_input_again():
    write("m.csv", "variable,mean,sd\nx,100.5,0.7\n")
    solve("repair", "m.csv --states 100,101 --rounded printed")
    (square,) = [path for path in Path("out/tables").iterdir() if "mean((x-100.5)^2)" in read(path)]
    assert float(rows(read(square))[0]["mean((x-100.5)^2)"]) == pytest.approx(0.25)
    margent("check out/tables --states 100,101")


@pytest.mark.parametrize("figure", ["0.2", ">0.2", "0.2 to 0.5"])
def test_a_correlation_takes_its_means_from_tables(figure):
    write("u.csv", "u,p\n0,0.7\n1,0.3\n")
    write("v.csv", "v,p\n0,0.5\n1,0.5\n")
    write("r.csv", f",u,v\nu,1,{figure}\nv,{figure},1\n")
    solve("fit", "u.csv v.csv --correlations r.csv")
    assert float(rows(read("out/joint.csv"))[-1]["p"]) == pytest.approx(0.15 + 0.2 * math.sqrt(0.21 * 0.25))


@pytest.mark.parametrize("target", ["sum(income)\n3000\n", "variable,mean\nincome,30\n", "mean(income)\n30 to 35\n"])
def test_records_are_weighted_to_a_figure(target):
    write("t.csv", target)
    solve("fit", "sex.csv t.csv --prior records.csv")
    weights = rows(read("out/weights.csv"))
    assert mean(weights, of("income"), "fitted_weight") == pytest.approx(30)
    w = [float(row["fitted_weight"]) for row in weights]
    assert [w[1] / w[0], w[4], w[0] + w[1]] == pytest.approx([w[3] / w[2], math.sqrt(w[2] * w[3]), 50])


def test_a_mean_beyond_all_records_has_a_certificate():
    write("t.csv", "variable,mean\nincome,41\n")
    margent("check sex.csv t.csv --prior records.csv -o out", 1)
    assert load("out/report.json")["conflict"] == ["t"]
    margent("verify sex.csv t.csv --prior records.csv out")


@pytest.mark.parametrize("total", ["", "--rounded 5"])
@pytest.mark.parametrize(("figure", "fitted"), [("1.9", 1.9), ("1.5 to 1.9", 1.9), ("2.5 to 3", 2.5), ("<2", 2)])
def test_a_mean_within_a_group(figure, fitted, total):
    write("m.csv", f"tenure,mean(size)\nrent,{figure}\n")
    solve("fit", f"{GROUPS} m.csv {total}")
    assert mean(rows(read("out/joint.csv")), of("size"), tenure="rent") == pytest.approx(fitted)


@pytest.mark.parametrize("task", ["repair", "fit --repair", "support --repair", "populate --repair"])
@pytest.mark.parametrize("figure", ["1.2", "1 to 1.2"])
def test_a_repaired_mean_is_input_again(task, figure):
    """Of 40 renters, at most 30 live alone, so their mean size is at least 1.25."""
    write("m.csv", f"tenure,mean(size)\nrent,{figure}\n")
    assert solve(task, f"{GROUPS} m.csv --hold size --hold tenure")["status"] == "repaired"
    table = "m" if figure == "1.2" else "m_max"
    assert float(rows(read(f"out/tables/{table}.csv"))[0]["mean(size)"]) == pytest.approx(1.25)
    margent("check out/tables")
    margent("check out/marginals.json")
    assert load("out/marginals.json")["version"] == 2
    assert "1.25" in read("out/report.html")


def test_verify_refuses_another_repaired_mean():
    write("m.csv", "tenure,mean(size),sigma\nrent,1.2,0.01\n")
    problem = f"{GROUPS} m.csv --hold size --hold tenure"
    assert solve("repair", problem)["distance"] == pytest.approx(5)
    assert read("out/tables/m.csv").splitlines()[1] == "rent,1.25,0.01"
    write("out/tables/m.csv", read("out/tables/m.csv").replace("1.25", "1.26"))
    margent(f"verify {problem} out", 1)


def test_each_zone_has_its_own_ratios():
    write("z.csv", "zone,sex,count\na,f,5\na,m,5\nb,f,30\nb,m,10\nc,f,0\nc,m,0\n")
    write("m.csv", "zone,sex,mean(income)\na,f,15\nb,f,45\nb,m,20\n")
    solve("fit", "z.csv m.csv --by zone --prior records.csv --hold z", "--repair")
    weights = rows(read("out/weights.csv"))
    for zone, sex, wanted in [("a", "f", 15), ("b", "f", 40), ("b", "m", 20)]:
        assert mean(weights, of("income"), "fitted_weight", zone=zone, sex=sex) == pytest.approx(wanted)
    assert "b,f,40" in read("out/tables/m.csv").splitlines()


def test_tabulated_figures_are_input():
    done = margent("tabulate records.csv --over sex --mean income^2 --sum income")
    tables = json.loads(done.stdout)["tables"]
    assert [tables[1]["mean"], tables[2]["sum"]] == [[850, 737.5], [50, 100]]
    margent("check - --prior records.csv", input=done.stdout)
    margent("tabulate records.csv --mean income -o tables")
    assert read("tables/mean(income).csv") == "mean(income)\n25\n"
    solve("fit", "tables --prior records.csv")
    assert [float(row["fitted_weight"]) for row in rows(read("out/weights.csv"))] == pytest.approx([1] * 6)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("variable,mean\nsex,1\n", "sex.csv t.csv", "t.csv, line 2: mean(sex) needs states that are numbers"),
        ("variable,mean\nx,1\n", "t.csv", "t.csv, line 2: no table lists the states of x"),
        ("variable,mean\nx,1\n", "t.csv --states 1,1", "--states takes numbers that differ"),
        ("variable,mean\nx^a,1\n", "t.csv --states 0,1", 't.csv, line 2: "x^a" is neither'),
        ("variable,mean,sd\nx,1,-1\n", "t.csv --states 0,1", "t.csv, line 2: an sd must be"),
        ("variable,sum\nx,1\n", "t.csv --states 0,1", "--total"),
        ("variable,mean\nage,1\n", "t.csv --prior records.csv", "t.csv, line 2: age is neither a column"),
        ("variable,mean\nsex,1\n", "t.csv --prior records.csv", 'records.csv, line 2: "f" in the column "sex"'),
        ("income\n3000\n", "sex.csv t.csv --prior records.csv", "sum(income)"),
        (",u,v\nu,1,0.2\nv,0.2,1\n", "sex.csv t.csv", "--correlations"),
        (",u,v\nu,1,1.2\nv,1.2,1\n", "sex.csv --correlations t.csv", "t.csv, line 2: the correlation of u and v"),
        (",u,v\nu,1,0.2\nv,0.3,1\n", "sex.csv --correlations t.csv", "t.csv, line 3: the matrix is not symmetric"),
        (",u,v\nu,1,0.2\nv,0.2,1\n", "sex.csv --correlations t.csv --states 0,1", "needs the mean of u"),
    ],
)
def test_bad_input_is_named(text, line, message):
    write("t.csv", text)
    assert message in margent(f"check {line}", 2).stderr


@pytest.mark.parametrize(("figure", "status"), [("mean\nsize,2.2", 0), ("mean\nsize,2.3", 1), ("sum\nsize,223", 0)])
def test_a_printed_mean_is_within_its_last_digit(figure, status):
    write("exact.csv", "size,count\n1,30\n2,32\n3,23.4\n4,14.6\n")  # the sum is 222.6
    write("m.csv", f"variable,{figure}\n")
    margent("check exact.csv m.csv", 1)
    margent("check exact.csv m.csv --hold exact --rounded printed", status)
    margent("check exact.csv m.csv --hold exact --hold m --rounded printed", 1)


def test_a_fit_has_the_printed_moments_if_it_can():
    write("m.csv", "variable,mean,sd\nx,2.0,1.1\ny,1.5,0.9\n")
    write("r.csv", ",x,y\nx,1,-0.4\ny,,1\n")
    solve("fit", "m.csv --correlations r.csv --states 0,1,2,3,4 --rounded printed")
    joint = rows(read("out/joint.csv"))
    assert mean(joint, of("x")) == pytest.approx(2)
    assert mean(joint, lambda row: float(row["y"]) ** 2) == pytest.approx(1.5**2 + 0.9**2)
    assert mean(joint, lambda row: float(row["x"]) * float(row["y"])) == pytest.approx(3 - 0.4 * 1.1 * 0.9)


def test_a_fit_has_the_printed_means_of_groups():
    write("m.csv", "tenure,mean(size)\nrent,1.9\nown,2.4\n")
    solve("fit", f"{GROUPS} m.csv --rounded printed")
    assert mean(rows(read("out/joint.csv")), of("size"), tenure="rent") == pytest.approx(1.9)


def test_the_printed_moments_of_real_data_are_consistent():
    write("xy.csv", "x,y,count\n0,1,3\n1,1,5\n1,2,7\n3,2,2\n3,4,6\n")
    # The means are 1.565 and 2.174, the sds 1.096 and 1.167, and the correlation is 0.807.
    write("m.csv", "variable,mean,sd\nx,1.6,1.1\ny,2.2,1.2\n")
    write("r.csv", ",x,y\nx,1,0.8\ny,0.8,1\n")
    margent("check xy.csv m.csv --correlations r.csv", 1)
    for task in ("check", "fit", "support", "populate"):
        solve(task, "xy.csv m.csv --correlations r.csv --hold xy --rounded printed")
    write("r.csv", ",x,y\nx,1,0.2\ny,0.2,1\n")
    margent("check xy.csv m.csv --correlations r.csv --hold xy --rounded printed", 1)


@pytest.mark.parametrize("prior", ["--prior many.csv", "--states 1,2,3,4,5,6,7,8,9"])
@pytest.mark.parametrize(("figure", "status"), [(4.5, 1), (4.3, 1), (4.4, 0)])
def test_whole_numbers_have_a_whole_sum(prior, figure, status):
    write("many.csv", "sex,x\n" + "".join(f"{sex},{x}\n" for sex in "fm" for x in range(1, 10)))
    write("odd.csv", "sex,count\nf,55\nm,50\n")
    write("m.csv", f"sex,mean(x)\nf,{figure}\nm,5.5\n")
    margent(f"populate odd.csv m.csv {prior} -o out", status)
    margent(f"verify odd.csv m.csv {prior} out")


@pytest.mark.parametrize("by", ["", "--by g"], ids=["groups", "zones"])
@pytest.mark.parametrize(("of", "low"), [("x", 100), ("(x-3)", 97), ("x*one", 100)])
@pytest.mark.parametrize(("sd", "status"), [("0.5", 0), ("0.4", 1), ("0.6", 1)])
def test_a_rounded_sd_is_judged_beside_its_own_mean(by, of, low, sd, status):
    """Group a lies evenly on 100 and 101, and so has the sd 0.5, however far away group b is."""
    write("g.csv", "g,one,count\na,1,50\nb,1,50\n")
    write("x.csv", "g,x,count\na,0,0\na,1,0\na,100,NA\na,101,NA\nb,0,NA\nb,1,NA\nb,100,0\nb,101,0\n")
    write("m.csv", f"g,mean({of}),sd\na,{low + 0.5},{sd}\nb,{low - 99.5},0.5\n")
    problem = f"g.csv x.csv m.csv {by} --hold g --hold x --rounded printed"
    margent(f"check {problem} -o out", status)
    margent(f"verify {problem} out")


@pytest.mark.parametrize(("r", "status"), [("0.90", 1), ("0.20", 0)])
def test_a_rounded_correlation_is_judged_beside_the_means_of_each_zone(r, status):
    """Zone a allows any correlation, and zone b at most 0.25."""
    for name, share in (("x", 20), ("y", 80)):
        write(f"t/{name}.csv", f"z,{name},p\na,0,NA\na,1,NA\na,100,0\na,101,0\nb,0,0\nb,1,0\nb,100,NA\nb,101,NA\n")
        sds = f"a,0.50,0.50\nb,100.{share},0.40\n"
        write(f"t/m{name}.csv", f"z,mean({name}),sd\n{sds}")
    write("r.csv", f",x,y\nx,1,{r}\ny,{r},1\n")
    problem = "t --by z --correlations r.csv --hold x --hold y --rounded printed"
    margent(f"check {problem} -o out", status)
    margent(f"verify {problem} out")


@pytest.mark.parametrize("by", ["", "--by g"], ids=["groups", "zones"])
@pytest.mark.parametrize("of", ["x", "x*one"])
def test_the_centre_of_each_cell_is_written_and_read_again(by, of):
    write("g.csv", "g,one,count\na,1,50\nb,1,50\n")
    write("m.csv", f"g,mean({of}),sd\na,100.5,0.1\nb,0.5,0.2\n")
    solve("repair", f"g.csv m.csv {by} --states 0,1,100,101 --hold g --rounded printed")
    heading = f"mean(({of}-centre_1)^2)"
    (square,) = [path for path in Path("out/tables").iterdir() if heading in read(path) and "max" not in path.name]
    assert [(row["g"], row["centre_1"]) for row in rows(read(square))] == [("a", "100.5"), ("b", "0.5")]
    for again in ["out/tables --states 0,1,100,101", *Path("out").glob("marginals.json")]:
        margent(f"check {again} {by}")
    write("wrong.csv", f"g,{heading},centre_1\na,0.2,100.5\nb,0.25,0.5\n")
    margent(f"check g.csv wrong.csv {by} --states 0,1,100,101", 1)
    write("bare.csv", f"g,{heading}\na,0.25\nb,0.25\n")
    assert "needs a number as centre_1" in margent(f"check g.csv bare.csv {by} --states 0,1", 2).stderr
