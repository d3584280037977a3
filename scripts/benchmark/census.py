"""A made-up census in the shape of PopulationSim's CALM example, repeated for as many households as are wanted."""

from __future__ import annotations

import re
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

# One PUMA, which has a sample of its own.
HOUSEHOLDS, SAMPLE, ZONES, TRACTS = 62_041, 4_839, 930, 35


def _bands(name: str, column: str, cuts: list[int], sigma: float) -> list[tuple[str, str, str, float]]:
    lows, highs = ["", *(f"{column} > {cut}" for cut in cuts)], [*(f"{column} <= {cut}" for cut in cuts), ""]
    wheres = (" & ".join(filter(None, ends)) for ends in zip(lows, highs, strict=True))
    return [(f"{name}{number}", "households", where, sigma) for number, where in enumerate(wheres, 1)]


BY_ZONE = [
    ("HH", "households", "", 0.0),
    *_bands("SIZE", "NP", [1, 2, 3], 0.1),
    *_bands("AGE", "AGEHOH", [24, 54, 64], 1),
    *_bands("INC", "INCOME", [21_000, 43_000, 85_000], 1),
    ("STUDENT1", "persons", "STUDY = 1", 1.0),
    ("STUDENT2", "persons", "STUDY = 2", 1.0),
]
BY_TRACT = [*_bands("WORK", "WORKERS", [0, 1, 2], 0.5), *_bands("TYPE", "HTYPE", [1, 2, 3], 0.5)]


def expression(counts: str, where: str, key: str) -> str:
    """A control's condition as pandas, and so PopulationSim, spells it."""
    terms = []
    for condition in filter(str.strip, where.split("&")):
        found = re.fullmatch(r"\s*(\w+)\s*(is not missing|is missing|in |[<>!]=|[<>=])\s*(.*?)\s*", condition)
        if not found:
            raise ValueError(f"cannot translate {condition!r}")
        column, sign, value = found.groups()
        tests = {
            "is missing": ".isna()",
            "is not missing": ".notna()",
            "in ": f".isin([{value.replace('|', ', ')}])",
            "=": f" == {value}",
        }
        terms.append(f"({counts}.{column}{tests.get(sign, f' {sign} {value}')})")
    return " & ".join(terms) or f"{counts}.{key}.notna()"


def incidence(controls: pd.DataFrame, households: pd.DataFrame, persons: pd.DataFrame, key: str) -> pd.DataFrame:
    """What each household, by its key, adds to each control."""
    files = {"households": households, "persons": persons}
    columns = {}
    for name, counts, where in controls[["column", "counts", "where"]].itertuples(index=False):
        meets = cast("pd.Series[bool]", pd.eval(expression(counts, where, key), engine="python", local_dict=files))
        columns[name] = meets.groupby(files[counts][key]).sum()
    return pd.DataFrame(columns).reindex(households[key]).fillna(0).astype("int16")


def _sample(random: np.random.Generator, count: int, first_key: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Households in order of a hidden prosperity, which their answers go with."""
    means = np.sort(random.normal(size=count))
    size = 1 + random.poisson(1.4 * np.exp(0.25 * means))
    age = np.clip(random.normal(50 + 5 * means, 17), 16, 94).astype(int)
    households = pd.DataFrame(
        {
            "hhnum": first_key + np.arange(count),
            "WGTP": 1 + random.poisson(random.gamma(3, 5, count)),
            "NP": size,
            "AGEHOH": age,
            "INCOME": random.lognormal(10.6 + 0.6 * means, 0.6).astype(int),
            "WORKERS": random.binomial(size, np.where(age > 64, 0.15, 0.55)),
            "HTYPE": np.where(random.normal(means) > -0.6, 1, random.choice([2, 2, 2, 3, 4], count)),
        }
    )
    home = np.repeat(np.arange(count), size)
    studies = random.random(len(home)) < np.where(age[home] < 25, 0.6, 0.04)
    study = studies * (1 + (random.random(count) < 0.6))[home]
    return households, pd.DataFrame({"hhnum": first_key + home, "STUDY": study})


def _puma(random: np.random.Generator, puma: int, count: int, controls: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The controls count a planted population, but one zone in a hundred claims twice its students."""
    zones, tracts = (max(2, round(full * count / HOUSEHOLDS)) for full in (ZONES, TRACTS))
    households, persons = _sample(random, max(300, SAMPLE * count // HOUSEHOLDS), 1 + 2 * SAMPLE * puma)
    zone = random.choice(zones, count, p=random.dirichlet(np.full(zones, 0.6)))
    rank = random.random(count) ** random.lognormal(0, 0.5, zones)[zone]  # zones are richer or poorer
    drawn = np.searchsorted(households["WGTP"].cumsum(), rank * households["WGTP"].sum())
    adds = incidence(controls, households, persons, "hhnum").iloc[drawn]
    counted = adds.astype(int).groupby(zone).sum().reindex(range(zones), fill_value=0)
    counted.loc[random.random(zones) < 0.01, "STUDENT2"] *= 2
    areas = pd.DataFrame(
        {
            "TAZ": 1 + 2 * ZONES * puma + np.arange(zones),
            "TRACT": 1 + 2 * TRACTS * puma + np.arange(zones) * tracts // zones,
            "PUMA": 1 + puma,
        }
    )
    return {
        "households": households.assign(PUMA=1 + puma),
        "persons": persons,
        "areas": areas,
        "taz": counted.groupby(areas["TAZ"])[[row[0] for row in BY_ZONE]].sum().reset_index(),
        "tract": counted.groupby(areas["TRACT"])[[row[0] for row in BY_TRACT]].sum().reset_index(),
    }


def write(folder: Path, households: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    controls = pd.DataFrame(BY_ZONE + BY_TRACT, columns=["column", "counts", "where", "sigma"])
    folder.mkdir()
    controls.to_csv(folder / "controls.csv", index=False)
    pumas = max(1, round(households / HOUSEHOLDS))
    for puma in range(pumas):
        for name, frame in _puma(random, puma, (households + puma) // pumas, controls).items():
            frame.to_csv(folder / f"{name}.csv", mode="a", header=not puma, index=False)
