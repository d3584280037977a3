"""Exit codes, and the messages that go with them."""

import json
from pathlib import Path

import pytest

from .command import margent, read, rows, write
from .problems import BAD_ZONE, CONFLICT, CONSISTENT

SOLVERS = ["check", "repair", "fit", "support", "populate", "bounds --over a"]


@pytest.mark.parametrize("command", ["check", "fit", "support", "populate"])
def test_inconsistent_tables_give_1_and_the_conflict(command: str) -> None:
    report = json.loads(margent(f"{command} {CONFLICT} --json", 1).stdout)
    assert report["conflict"] == ["budget_roads", "budget_schools", "roads_schools"]


def test_bounds_print_no_csv_for_inconsistent_tables() -> None:
    done = margent(f"bounds {CONFLICT} --over budget", 1)
    assert not done.stdout
    assert "Inconsistent" in done.stderr


def test_a_bad_zone_is_named_and_the_others_are_answered() -> None:
    assert "ward=003" in margent(f"populate {BAD_ZONE} -o out", 1).stdout
    assert {row["ward"] for row in rows(read("out/population.csv"))} == {"001", "002", "004"}


def test_a_zone_without_a_total_is_not_blamed_on_the_limits() -> None:
    write("t.csv", "zone,a,count\n1,x,1\n1,y,2\n2,x,NA\n2,y,2\n")
    summary = margent("fit t.csv --by zone", 3).stdout
    assert "add a Total row" in summary
    assert "--time-limit" not in summary


@pytest.mark.parametrize(
    ("command", "name", "content", "place", "cause"),
    [
        ("check", "t.csv", b"a,count\nx,1\ny,many\n", ", line 3", '"many"'),
        ("check", "t.csv", b"a,count\nx,1\ny,2\nX,3\n", ", line 4", "line 2"),
        ("check", "t.csv", b"a,b,count\nx,u,1\ny,v,2,9\nz,u,1\n", ", line 3", "fields"),
        ("check", "t.csv", b'a,count\nx,1\n"y,2\n', ", line 3", "quotation mark"),
        ("check", "t.csv", b"a,count\nx,1\nZ\xfcrich,2\n", ", line 3", "--encoding"),
        ("check", "t.csv", b"a,count\nx,1\ny,1e200\n", ", line 3", "limit"),
        ("check", "t.csv", b"a,count,sigma\nx,1,1\ny,2,-1\n", ", line 3", "sigma"),
        ("check", "t.csv", b"", "", "empty"),
        ("check", "t.xlsx", b"PK\x03\x04\x00\x00", "", "workbook"),
        ("check --encoding latin1", "t.csv", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00", "", "each sheet as CSV"),
        ("check", "t.csv", b"PAR1\x15\x04\x15\x00", "", "Parquet file; convert"),
        ("check", "t.csv.gz", b"\x1f\x8b\x08\x00\x00\x00", "", "gzip"),
        ("check", "p.json", b'{"variables": [],\n "tables": [}', ", line 2, column 13", "JSON"),
        ("infer --task pr", "m.uai", b"MARKOV\n1\n2\n1\n1 0\n2\n0.5 oops\n", ":7", "oops"),
    ],
)
def test_bad_input_gives_2_with_file_line_and_cause(
    command: str, name: str, content: bytes, place: str, cause: str
) -> None:
    Path(name).write_bytes(content)
    done = margent(f"{command} {name}", 2)
    assert done.stderr.startswith(f"margent: {name}{place}:")
    assert cause in done.stderr
    assert not done.stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("chekc x.csv", "did you mean check"),
        ("check absent.csv", "absent.csv"),
        (f"check {CONSISTENT} --jsno", "--json"),
        (f"repair {CONSISTENT} --norm l3", "l2"),
        (f"repair {CONSISTENT} --hold nothing", "hair_eye"),
        (f"check {CONSISTENT} --memory-limit lots", "512M"),
        (f"check {CONSISTENT} --tol 5", "tol"),
        (f"bounds {CONSISTENT} --over height", "height"),
        (f"verify {CONSISTENT} absent", "absent"),
    ],
)
def test_bad_usage_gives_2_and_the_cause(line: str, cause: str) -> None:
    assert cause in margent(line, 2).stderr


@pytest.mark.parametrize("command", SOLVERS)
@pytest.mark.parametrize(
    "files",
    [
        "--forbidden every.csv",
        "--allowed same_ab.csv --forbidden same_ab.csv",
        "--allowed same_ab.csv --allowed same_bc.csv --allowed other_ac.csv",
        "--allowed same_ab.csv --prior seed.csv",
        "--allowed same_ab.csv --prior records.csv",
        "--forbidden every.csv --by c",
    ],
)
def test_files_that_leave_nothing_possible_give_2(command: str, files: str) -> None:
    write("t.csv", "a,b,c,count\nx,x,x,1\ny,y,y,2\n")
    write("every.csv", "a\nx\ny\n")
    write("same_ab.csv", "a,b\nx,x\ny,y\n")
    write("same_bc.csv", "b,c\nx,x\ny,y\n")
    write("other_ac.csv", "a,c\nx,y\ny,x\n")
    write("seed.csv", "a,b,count\nx,y,1\ny,x,1\n")
    write("records.csv", "a,b,c\nx,y,x\ny,x,y\n")
    message = margent(f"{command} t.csv {files}", 2).stderr
    assert "possible, whatever the tables say" in message
    assert all(name in message for name in files.split() if name.endswith(".csv"))


def test_files_that_leave_one_assignment_are_accepted() -> None:
    write("t.csv", "a,b,count\nx,x,0\ny,y,2\n")
    write("same.csv", "a,b\nx,x\ny,y\n")
    write("x.csv", "a\nx\n")
    assert "Consistent" in margent("fit t.csv --allowed same.csv --forbidden x.csv").stdout
