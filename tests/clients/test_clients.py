"""The command, which is the C client, answers as the Python and R packages do. Both must be installed."""

import json
import os
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import margent

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("MARGENT", ROOT / "build" / "margent")).resolve()
SURVEY = {"prior": "survey/respondents.csv", "weight": "design"}
COUNTY = {
    "prior": "county/seed_households.csv",
    "persons": "county/seed_persons.csv",
    "controls": "county/controls.csv",
    "areas": "county/geo_cross_walk.csv",
    "by": "TAZ",
    "weight": "WGTP",
    "key": "hh_id",
}
JOBS = {
    "conflict": ("check", ["three-votes"], {}),
    "repair": ("repair", ["three-votes"], {"norm": "l2", "hold": "budget_roads"}),
    "fit": ("fit", ["hair-eye-sex"], {"tol": 1e-11}),
    "support": ("support", ["hair-eye-sex"], {}),
    "weights": ("fit", ["survey/targets"], {**SURVEY, "distance": "logit", "weight_bounds": [0.3, 3]}),
    "smoothing": ("fit", ["release/tables", "release/district.csv"], {"hold": "district", "smooth": True}),
    "records": ("fit", [], {"data": "votes/votes.csv", "all": 2}),
    "zones": ("populate", ["town/tables"], {"by": "ward", "seed": 3, "forbidden": "town/impossible.csv"}),
    "households": ("populate", ["county/taz.csv", "county/tract.csv"], {**COUNTY, "repair": True}),
    "audit": ("bounds", ["audit/cases.csv"], {"whole": True}),
}

# Runs a job on data frames, and prints the figures of its report as R holds them.
R_CLIENT = """
library(margent)
frame <- function(path) read.csv(path, colClasses = "character", check.names = FALSE, na.strings = NULL)
result <- {task}({arguments})
figures <- Filter(function(x) is.numeric(x) && length(x) == 1 && is.null(names(x)), result$report)
cat(sprintf("%s %.17g\\n", names(figures), unlist(figures)), sep = "")
"""


def run(*words):
    done = subprocess.run(words, cwd=ROOT / "examples", capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1) and "Error" not in done.stderr, done.stderr
    return done.stdout


def is_file(value):
    return str(value).endswith(".csv")


def by_command(task, files, options, folder):
    words = []
    for name, value in options.items():
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        words += [f"--{name.replace('_', '-')}", *([] if value is True else [text])]
    run(COMMAND, task, *files, *words, "-o", folder)


def by_python(task, files, options, folder):
    def frame(path):
        return pd.read_csv(ROOT / "examples" / path, dtype=str, keep_default_na=False)

    keywords = {name: frame(value) if is_file(value) else value for name, value in options.items()}
    result = getattr(margent, task)({file.stem: frame(file) for file in files}, **keywords)
    result.write(folder)


def by_r(task, files, options, folder):
    def spell(value):
        if isinstance(value, list):
            return f"c({', '.join(map(spell, value))})"
        return "TRUE" if value is True else f"frame('{value}')" if is_file(value) else json.dumps(value)

    tables = ", ".join(f"{file.stem} = {spell(file)}" for file in files)
    keywords = [f"{name} = {spell(value)}" for name, value in {**options, "output": str(folder)}.items()]
    printed = run("Rscript", "-e", R_CLIENT.format(task=task, arguments=", ".join([f"list({tables})", *keywords])))
    return {name: float(figure) for name, figure in map(str.split, printed.splitlines())}


def contents(folder):
    """Notes name the sources, and advice is spelt for the client."""
    report = json.loads((folder / "report.json").read_text())
    report.update(seconds=None, notes=len(report["notes"]), advice=[step["cause"] for step in report["advice"]])
    others = (file for file in folder.rglob("*.*") if file.stem != "report" and file.name != ".margent")
    return report, {file.relative_to(folder): file.read_bytes() for file in others}


@pytest.mark.parametrize("job", JOBS)
def test_the_clients_give_the_same_report_and_files(job, tmp_path):
    task, inputs, options = JOBS[job]
    paths = [ROOT / "examples" / name for name in inputs]
    files = [file for path in paths for file in (sorted(path.glob("*.csv")) if path.is_dir() else [path])]
    by_command(task, files, options, tmp_path / "c")
    by_python(task, files, options, tmp_path / "python")
    figures = by_r(task, files, options, tmp_path / "r")

    assert contents(tmp_path / "python") == contents(tmp_path / "c")
    assert contents(tmp_path / "r") == contents(tmp_path / "c")
    report = json.loads((tmp_path / "r" / "report.json").read_text())
    assert figures == {name: value for name, value in report.items() if type(value) in (int, float)}


def test_the_r_package_has_the_librarys_version():
    assert (
        run("Rscript", "-e", "cat('margent', format(packageVersion('margent')))") == run(COMMAND, "--version").strip()
    )


def test_the_r_help_names_every_option_of_the_command():
    documented = "".join(page.read_text() for page in (ROOT / "r" / "man").glob("*.Rd"))
    for command in ("check", "repair", "fit", "support", "populate", "bounds", "tabulate"):
        options = set(re.findall(r"^ +(?:-\w, )?--([a-z-]+)", run(COMMAND, command, "--help"), re.MULTILINE))
        assert "threads" in options
        for option in options - {"help", "json"}:
            assert re.search(rf"\\(code|item){{(\w+, )*{option.replace('-', '_')}[,}}]", documented), option


@pytest.mark.parametrize("page", ["README.md", "docs/r.md"])
def test_the_manuals_r_runs(page, tmp_path):
    blocks = re.findall(r"```r\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    (script := tmp_path / "page.R").write_text("".join(blocks))
    subprocess.run(["Rscript", script], cwd=ROOT, check=True)
