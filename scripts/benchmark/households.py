#!/usr/bin/env python3
"""Times whole households over nested areas beside PopulationSim, and counts both populations again with pandas."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import census
import timing

SIDES = ("households", "persons", "areas", "controls")
IMPORTANCE, HELD = 500, 1e9  # PopulationSim's weights for a sigma of 1 and of 0


class Files:
    """A folder with the four SIDES. Its other CSV files have the controls' figures."""

    def __init__(self, folder: Path, key: str, weight: str) -> None:
        paths = {path.name.split(".")[0]: path.resolve() for path in sorted(folder.glob("*.csv*"))}
        self.sides = {name: paths.pop(name) for name in SIDES}
        self.wide = list(paths.values())
        self.key, self.weight = key, weight
        self.households, self.persons, self.areas, controls = map(pd.read_csv, self.sides.values())
        self.controls = controls.fillna({"where": ""})
        self.zone = self.areas.columns[0]  # and the larger areas follow it, from small to large
        self.targets = {self._level(frame): frame for frame in map(pd.read_csv, self.wide)}

    def _level(self, frame: pd.DataFrame) -> str:
        return str(next(level for level in self.areas if level in frame))

    def level_of(self, control: str) -> str:
        return next(level for level, frame in self.targets.items() if control in frame)

    def score(self, listed: Path, key: str) -> list[str]:
        """The households of a list, their miss, its distance, and the zones that meet all their own controls."""
        placed = pd.read_csv(listed, usecols=[self.zone, key])
        adds = census.incidence(self.controls, self.households, self.persons, self.key)
        rows, areas = adds.index.get_indexer(pd.Index(placed[key])), self.areas.set_index(self.zone, drop=False)
        missed, distance, off = 0.0, 0.0, set()
        for name, sigma in zip(self.controls["column"], self.controls["sigma"], strict=True):
            level = self.level_of(name)
            by_zone = pd.Series(adds[name].to_numpy(int)[rows]).groupby(placed[self.zone]).sum()
            counted = by_zone.groupby(areas[level]).sum()
            wanted = self.targets[level].set_index(level)[name]
            miss = (counted.reindex(wanted.index, fill_value=0) - wanted).abs()
            missed += miss.sum()
            if miss.sum():
                distance += miss.sum() / sigma if sigma else float("inf")
            if level == self.zone:
                off |= set(miss.index[miss > 0])
        zones = len(self.targets[self.zone])
        return [f"{len(placed):,}", f"{missed:,.0f}", f"{distance:,.1f}", f"{zones - len(off):,} of {zones:,}"]


def measure(command: list[str | Path], scratch: Path) -> tuple[float, list[str]]:
    """One run of a whole process: its seconds, and they and its peak memory as text."""
    peak = scratch / "peak"
    timed = ["time", "--quiet", "--format=%M", f"--output={peak}", *command]
    done, seconds = timing.timed(lambda: subprocess.run(timed, capture_output=True, text=True, check=False))
    if done.returncode:
        sys.exit(f"{command[0]} ended with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return seconds, [timing.seconds(seconds), f"{int(peak.read_text()) / 1024:,.0f} MiB"]


def run_margent(margent: Path, files: Files, scratch: Path) -> float:
    options = {**files.sides, "by": files.zone, "key": files.key, "weight": files.weight}
    options["prior"] = options.pop("households")
    flags = [f"--{name}={value}" for name, value in options.items()]
    out = scratch / "margent"
    seconds, cost = measure([margent, "populate", *files.wide, *flags, "--repair", "-o", out], scratch)
    bound = json.loads((out / "report.json").read_text()).get("lower_bound") or 0
    timing.print_row(["margent", *cost, *files.score(out / "households.csv", files.key), f"{bound:,.2f}"])
    return seconds


def configure(files: Files, folder: Path, *, numba: bool) -> None:
    """The same problem for PopulationSim, with the switches of its CALM example. It wants a region above the seed's."""
    for name in ("configs", "data", "output"):
        (folder / name).mkdir(parents=True)
    levels = ["ALL", *files.areas.columns[::-1]]
    seed_level = next(level for level in files.areas if level in files.households)
    frames = {
        "households": files.households.rename(columns={files.key: "hh_id"}),
        "persons": files.persons.rename(columns={files.key: "hh_id"}),
        "geo_cross_walk": files.areas.assign(ALL=1),
        **{f"{level}_control_data": frame for level, frame in files.targets.items()},
    }
    for name, frame in frames.items():
        frame.to_csv(folder / "data" / f"{name}.csv", index=False)
    controls = files.controls
    pd.DataFrame(
        {
            "target": name,
            "geography": files.level_of(name),
            "seed_table": counts,
            "importance": IMPORTANCE / sigma if sigma else HELD,
            "control_field": name,
            "expression": census.expression(counts, where, files.weight if counts == "households" else "hh_id"),
        }
        for name, counts, where, sigma in controls[["column", "counts", "where", "sigma"]].itertuples(index=False)
    ).to_csv(folder / "configs" / "controls.csv", index=False)
    settings = {
        "INTEGERIZE_WITH_BACKSTOPPED_CONTROLS": True,
        "SUB_BALANCE_WITH_FLOAT_SEED_WEIGHTS": False,
        "GROUP_BY_INCIDENCE_SIGNATURE": True,
        "USE_SIMUL_INTEGERIZER": True,
        "USE_NUMBA": numba,
        "max_expansion_factor": 30,
        "geographies": levels,
        "seed_geography": seed_level,
        "household_weight_col": files.weight,
        "household_id_col": "hh_id",
        "total_hh_control": controls["column"][controls["where"].eq("") & controls["counts"].eq("households")].iloc[0],
        "input_table_list": [
            {"tablename": name, "filename": f"{name}.csv"} | ({"index_col": "hh_id"} if name == "households" else {})
            for name in frames
        ],
        "output_synthetic_population": {
            "household_id": "household",
            **{name: {"filename": f"{name}.csv", "columns": list(frames[name])} for name in ("households", "persons")},
        },
        "models": [
            "input_pre_processor",
            "setup_data_structures",
            "initial_seed_balancing",
            "meta_control_factoring",
            "final_seed_balancing",
            "integerize_final_seed_weights",
            *(f"sub_balancing.geography={level}" for level in levels[levels.index(seed_level) + 1 :]),
            "expand_households",
            "write_synthetic_population",
        ],
    }
    (folder / "configs" / "settings.yaml").write_text(json.dumps(settings))  # JSON is YAML


def run_peer(peer: Path, files: Files, scratch: Path, *, numba: bool) -> float:
    folder = scratch / "populationsim"
    configure(files, folder, numba=numba)
    seconds, cost = measure([peer, "--working_dir", folder], scratch)
    timing.print_row(["PopulationSim", *cost, *files.score(folder / "output" / "households.csv", "hh_id"), ""])
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help=Files.__doc__)
    parser.add_argument("--households", type=int, default=census.HOUSEHOLDS, help="to generate, without a folder")
    parser.add_argument("--alone", action="store_true", help="leave PopulationSim out")
    parser.add_argument("--numba", action="store_true", help="PopulationSim's USE_NUMBA, which its example leaves off")
    parser.add_argument("--key", default="hhnum")
    parser.add_argument("--weight", default="WGTP")
    parser.add_argument("--command", type=Path, default=timing.DEFAULT_COMMAND)
    parser.add_argument("--peer", type=Path, default=Path(sys.executable).with_name("populationsim"))
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if not args.folder:
            census.write(scratch / "input", args.households, args.seed)
        files = Files(args.folder or scratch / "input", args.key, args.weight)
        timing.print_header(["Tool", "Time", "Peak memory", "Households", "Miss", "Distance", "Zones met", "Bound"])
        ours = run_margent(args.command, files, scratch)
        if not args.alone:
            theirs = run_peer(args.peer, files, scratch, numba=args.numba)
            print(f"\nPopulationSim's time is {timing.ratio(theirs / ours)} margent's.")


if __name__ == "__main__":
    main()
