"""Conflicts among ranges and means are explained in words, and their fits are shown to be the best."""

import os
import shutil

import pytest

from .command import margent, read, write

TABLES = {
    "a": "a,count\nx,<5\ny,20\nz,30\n",
    "ab": "a,b,count\nx,u,3\nx,v,4\ny,u,10\ny,v,10\nz,u,10\nz,v,<30\n",
    "b": "b,count\nu,1-4\nv,2-6\n",
    "age_sex": "age,sex,count\n10,f,20\n10,m,\n50,f,30\n50,m,\n",
    "sex": "sex,count\nf,50\nm,50\n",
    "high": "mean(age)\n70\n",
    "near": "mean(age)\n45\n",
    "wide": "a,count\nx,10-40\ny,10-70\nz,50-70\n",
}


def files(names: str) -> str:
    for name in names.split():
        write(f"{name}.csv", TABLES[name])
    return " ".join(f"{name}.csv" for name in names.split())


@pytest.mark.parametrize(
    ("names", "options", "words"),
    [
        ("a ab", "", "a=x is at most 4 in a but 7 in ab."),
        ("a b", "", "the total is at least 50 in a but at most 10 in b."),
        ("a", "--total 60", "a adds up to at most 54, but the total is 60."),
        ("age_sex sex high", "", "is 70, but it can only be at most 50."),
        ("age_sex sex near", "", "+0.06 for each unit of age"),
    ],
)
def test_a_conflict_is_explained(names: str, options: str, words: str) -> None:
    problem = f"{files(names)} {options}"
    done = margent(f"check {problem} -o out", 1)
    assert words in done.stdout + done.stderr
    assert words in read("out/report.html")
    assert 'class="marked"' in read("out/report.html")
    margent(f"verify {problem} out")


@pytest.mark.parametrize("options", ["--total 100", ""])
def test_only_the_best_fit_within_ranges_is_verified(options: str) -> None:
    margent(f"fit {files('wide')} {options} -o out")
    assert "true   the model is the fit" in margent(f"verify wide.csv {options} out").stdout
    write("wide.csv", TABLES["wide"].replace("10-40", "10-24"))
    margent(f"fit wide.csv {options} -o other")
    files("wide")
    assert "FALSE  the model is the fit" in margent(f"verify wide.csv {options} other", 1).stdout
    shutil.copy("out/multipliers.json", "other")
    assert "FALSE  the model is the fit" in margent(f"verify wide.csv {options} other", 1).stdout
    os.remove("out/multipliers.json")
    margent(f"verify wide.csv {options} out")
