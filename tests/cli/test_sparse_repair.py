"""A sparse seed with too many zones for a factorisation is repaired, and the distance has a closed form."""

import json
import random

import pytest

from .command import margent, write

ZONES, GROUP, REACHED, EXCESS = 2500, 200, 40, 30


@pytest.mark.parametrize("options", ["", "--hold d"])
def test_origins_that_reach_too_few_destinations(options: str) -> None:
    rng = random.Random(1)
    seed, leaving, arriving = ["o,d,count"], [0] * ZONES, [0] * ZONES
    for o in range(ZONES):
        for d in rng.sample(range(REACHED if o < GROUP else ZONES), 15):
            seed.append(f"o{o},d{d},{rng.randint(1, 30)}")
            trips = rng.randint(1, 30) if (o < GROUP) == (d < REACHED) else 0
            leaving[o] += trips
            arriving[d] += trips
    # The group already fills its destinations, so each further trip is an error in two cells.
    for o in range(GROUP):
        leaving[o] += EXCESS
        arriving[-1 - o] += EXCESS
    write("seed.csv", "\n".join(seed))
    for name, totals in ("o", leaving), ("d", arriving):
        write(f"t/{name}.csv", f"{name},count\n" + "".join(f"{name}{i},{n}\n" for i, n in enumerate(totals)))
    report = json.loads(margent(f"fit t --repair --prior seed.csv {options} --json -o out").stdout)
    assert report["status"] == "repaired"
    assert report["distance"] == pytest.approx(2 * GROUP * EXCESS / sum(leaving), rel=1e-7)
    margent(f"verify t --prior seed.csv {options} out")
