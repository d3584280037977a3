#!/usr/bin/env python3
"""Times raking and calibration against R's survey package, and zone populations against humanleague.

The data are made up. margent is timed as a whole process, with reading and writing. The peers are timed on their
solving calls alone.
"""

from __future__ import annotations

import argparse
import csv
import itertools
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import timing

Codes = NDArray[np.int64]
Command = list[str | Path]

QUESTIONS = (2, 7, 9, 5, 4, 3, 6, 2, 5, 4)  # the number of levels of each
TRAITS = {"age": 9, "sex": 2, "work": 4, "tenure": 3}
ZONE_TABLES = {
    "one-way": ((0,), (1,), (2,), (3,)),
    "two-way": ((0, 1), (0, 2), (2, 3)),
}
ZONE_SIZE = 600
TOTALS, REPLICATES = 50, 80

RAKE = """
suppressMessages(library(survey))
folder <- commandArgs(TRUE)[1]
records <- read.csv(file.path(folder, "records.csv"), stringsAsFactors = TRUE)
targets <- lapply(list.files(file.path(folder, "tables"), full.names = TRUE), read.csv)
targets <- lapply(targets, function(table) setNames(table, c(names(table)[1], "Freq")))
margins <- lapply(targets, function(table) reformulate(names(table)[1]))
design <- svydesign(~1, weights = ~design, data = records)
took <- system.time(raked <- rake(design, margins, targets, control = list(maxit = 1000, epsilon = 1e-11)))
writeBin(as.vector(weights(raked)), file.path(folder, "rake.bin"))
cat(took[["elapsed"]])
"""

CALIBRATE = """
suppressMessages(library(survey))
folder <- commandArgs(TRUE)[1]
records <- read.csv(file.path(folder, "records.csv"))
sums <- read.csv(file.path(folder, "sums.csv"))
design <- svrepdesign(data = records, weights = ~design, repweights = "rep[0-9]+", type = "Fay", rho = 0.5)
totals <- setNames(c(sum(records$design), sums$sum), c("(Intercept)", sums$variable))
model <- reformulate(sums$variable)
took <- system.time(fit <- calibrate(design, model, totals, calfun = "raking", epsilon = 1e-9, compress = FALSE))
writeBin(as.vector(as.matrix(weights(fit, "analysis"))), file.path(folder, "calibrate.bin"))
cat(took[["elapsed"]])
"""


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(itertools.chain([header], rows))


def write_survey(folder: Path, size: int, seed: int) -> None:
    """Respondents from four classes that answer differently, and targets that mix the classes otherwise."""
    random = np.random.default_rng(seed)
    classes = random.choice(4, size, p=[0.4, 0.3, 0.2, 0.1])
    columns = []
    for q, levels in enumerate(QUESTIONS):
        shares = random.dirichlet(np.full(levels, 4.0), 4)
        answers = (random.random(size)[:, None] > shares.cumsum(axis=1)[classes, :-1]).sum(axis=1)
        columns.append([f"a{answer}" for answer in answers])
        counts = random.multinomial(50 * size, shares.mean(axis=0))
        write_csv(folder / "tables" / f"q{q}.csv", [f"q{q}", "count"], ((f"a{a}", n) for a, n in enumerate(counts)))
    design = np.round(random.lognormal(3.5, 0.4, size), 3).tolist()
    header = ["id", *(f"q{q}" for q in range(len(QUESTIONS))), "design"]
    write_csv(folder / "records.csv", header, zip(range(size), *columns, design, strict=True))


def write_replicates(folder: Path, size: int, seed: int) -> int:
    """Skewed measurements, totals within 3% of the sample's, and Fay's replicates. Returns the population's size."""
    random = np.random.default_rng(seed)
    values = random.exponential(10, (size, TOTALS)).round(1)
    design = random.integers(50, 150, size)
    replicates = design[:, None] * random.choice([0.5, 1.5], (size, REPLICATES))
    names = [f"x{k}" for k in range(TOTALS)]
    sums = (design @ values * random.uniform(0.97, 1.03, TOTALS)).round().tolist()
    write_csv(folder / "sums.csv", ["variable", "sum"], zip(names, sums, strict=True))
    header = [*names, "design", *(f"rep{k}" for k in range(REPLICATES))]
    write_csv(folder / "records.csv", header, (row.tolist() for row in np.column_stack([values, design, replicates])))
    return int(design.sum())


def margin(joints: Codes, scope: Sequence[int]) -> Codes:
    """Each zone's table over the scope."""
    table: Codes = joints.sum(axis=tuple(1 + v for v in range(len(TRAITS)) if v not in scope))
    return table


def write_zones(folder: Path, count: int, scopes: Sequence[Sequence[int]], seed: int) -> list[Codes]:
    random = np.random.default_rng(seed)
    shape = tuple(TRAITS.values())
    shares = random.dirichlet(random.gamma(2.0, 1.0, np.prod(shape)) + 0.1, count)
    joints = random.multinomial(random.poisson(ZONE_SIZE, count), shares).reshape(count, *shape)
    tables = [margin(joints, scope) for scope in scopes]
    for scope, table in zip(scopes, tables, strict=True):
        names = [list(TRAITS)[v] for v in scope]
        rows = ((*cell, n) for cell, n in np.ndenumerate(table))
        write_csv(folder / "tables" / f"{'_'.join(names)}.csv", ["zone", *names, "count"], rows)
    return tables


def rake_command(margent: Path, folder: Path) -> Command:
    prior: Command = ["--prior", folder / "records.csv", "--weight", "design"]
    return [margent, "fit", folder / "tables", *prior, "-o", folder / "out"]


def populate_command(margent: Path, folder: Path) -> Command:
    return [margent, "populate", folder / "tables", "--by", "zone", "-o", folder / "out"]


def compare_raking(margent: Path, folder: Path, size: int, seed: int) -> None:
    write_survey(folder, size, seed)
    ours = timing.run(rake_command(margent, folder)).seconds
    (folder / "rake.R").write_text(RAKE)
    theirs = float(timing.run_once(["Rscript", folder / "rake.R", folder]).output)
    weights = np.loadtxt(folder / "out" / "weights.csv", delimiter=",", skiprows=1, usecols=-1)
    difference = np.abs(weights / np.fromfile(folder / "rake.bin") - 1).max()
    timing.print_header(["Records", "margent", "survey::rake", "Ratio", "Largest relative difference"])
    times = [timing.seconds(ours), timing.seconds(theirs), timing.ratio(theirs / ours)]
    timing.print_row([f"{size:,}", *times, f"{difference:.1e}"])


def compare_replicates(margent: Path, folder: Path, size: int, seed: int) -> None:
    total = write_replicates(folder, size, seed)
    prior: Command = ["--prior", folder / "records.csv", "--weight", "design", "--replicates", "rep*"]
    ours = timing.run(
        [margent, "fit", folder / "sums.csv", "--total", str(total), *prior, "-o", folder / "out"]
    ).seconds
    (folder / "calibrate.R").write_text(CALIBRATE)
    theirs = float(timing.run_once(["Rscript", folder / "calibrate.R", folder]).output)
    weights = np.loadtxt(folder / "out" / "weights.csv", delimiter=",", skiprows=1, usecols=range(-REPLICATES, 0))
    difference = np.abs(weights.T.ravel() / np.fromfile(folder / "calibrate.bin") - 1).max()
    sizes = {"Records": f"{size:,}", "Totals": str(TOTALS), "Replicates": str(REPLICATES)}
    timing.print_header([*sizes, "margent", "survey::calibrate", "Ratio", "Largest relative difference"])
    times = [timing.seconds(ours), timing.seconds(theirs), timing.ratio(theirs / ours)]
    timing.print_row([*sizes.values(), *times, f"{difference:.1e}"])


def count_exact(joints: Codes, scopes: Sequence[Sequence[int]], tables: Sequence[Codes]) -> int:
    met = [(margin(joints, s) == t).reshape(len(t), -1).all(axis=1) for s, t in zip(scopes, tables, strict=True)]
    return int(np.all(met, axis=0).sum())


def read_people(path: Path, count: int) -> Codes:
    people: NDArray[np.void] = np.genfromtxt(path, delimiter=",", names=True, dtype="i8")
    joints = np.zeros((count, *TRAITS.values()), dtype=np.int64)
    np.add.at(joints, tuple(people[name] for name in ("zone", *TRAITS)), people["count"])
    return joints


def humanleague_people(scopes: Sequence[Sequence[int]], tables: Sequence[Codes]) -> tuple[Codes, float]:
    import humanleague

    indices = [np.array(scope) for scope in scopes]
    joints, took = timing.timed(lambda: [humanleague.qis(indices, zone)[0] for zone in zip(*tables, strict=True)])
    return np.array(joints), took


def compare_zones(margent: Path, folder: Path, count: int, seed: int) -> None:
    timing.print_header(["Zones", "Tables", "margent", "humanleague", "Ratio", "Exact in margent", "in humanleague"])
    for name, scopes in ZONE_TABLES.items():
        tables = write_zones(folder / name, count, scopes, seed)
        ours = timing.run(populate_command(margent, folder / name)).seconds
        our_people = read_people(folder / name / "out" / "population.csv", count)
        their_people, theirs = humanleague_people(scopes, tables)
        exact = [f"{count_exact(people, scopes, tables):,}" for people in (our_people, their_people)]
        times = [timing.seconds(ours), timing.seconds(theirs), timing.ratio(theirs / ours)]
        timing.print_row([f"{count:,}", name, *times, *exact])


def print_growth(unit: str, size: int, prepare: Callable[[int], Command]) -> None:
    commands = [prepare(size // 10), prepare(size)]
    small, large = (timing.run(command).seconds for command in commands)
    lean, full = map(timing.peak_mebibytes, commands)
    time = f"{timing.seconds(small)} to {timing.seconds(large)}"
    growth = [time, f"{large / small:.1f}x", f"{lean:.0f} to {full:.0f} MiB", f"{full / lean:.1f}x"]
    timing.print_row([f"{size // 10:,} to {size:,} {unit}", *growth])


def measure_growth(margent: Path, folder: Path, records: int, zones: int, seed: int) -> None:
    def survey(size: int) -> Command:
        write_survey(folder / f"survey{size}", size, seed)
        return rake_command(margent, folder / f"survey{size}")

    def town(count: int) -> Command:
        write_zones(folder / f"town{count}", count, ZONE_TABLES["two-way"], seed)
        return populate_command(margent, folder / f"town{count}")

    timing.print_header(["Size", "Time", "Growth", "Memory", "Growth"])
    print_growth("records", records, survey)
    print_growth("zones", zones, town)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["rake", "replicates", "zones", "growth"])
    parser.add_argument("--command", type=Path, default=timing.DEFAULT_COMMAND)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--respondents", type=int, default=100_000, help="the records that have replicates")
    parser.add_argument("--zones", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.only in (None, "rake"):
            compare_raking(args.command, Path(scratch, "rake"), args.records, args.seed)
        if args.only in (None, "replicates"):
            compare_replicates(args.command, Path(scratch, "replicates"), args.respondents, args.seed)
        if args.only in (None, "zones"):
            compare_zones(args.command, Path(scratch, "zones"), args.zones, args.seed)
        if args.only in (None, "growth"):
            measure_growth(args.command, Path(scratch, "growth"), args.records, args.zones, args.seed)


if __name__ == "__main__":
    main()
