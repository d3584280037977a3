"""`populate --repair` against every population, with sigmas that lie far apart."""

import itertools
import json
import random
from collections import Counter

import pytest

from .command import margent, write

SCOPES = [(0, 1), (0, 2), (1, 2), (3,)]
PEOPLE = 4


@pytest.mark.parametrize("seed", range(24))
def test_the_distance_is_the_least_of_all_populations(seed: int) -> None:
    draw = random.Random(seed)
    cells = {}
    for scope in SCOPES:
        exponent = draw.choice([0, 0, 0, -4, -8, -12, 6])
        lines = [",".join("abcd"[v] for v in scope) + ",count,sigma"]
        for states in itertools.product((0, 1), repeat=len(scope)):
            sigma = 10.0 ** (exponent if seed % 2 else draw.choice([0, 0, 0, exponent]))
            count = draw.randrange(3) + (draw.choice([0, 0.3, -0.4]) if sigma >= 1 else 0)
            if len(scope) == 1:
                count, sigma = 1 + 2 * states[0], 10.0 ** -(seed % 13)
            cells[scope, states] = count, sigma
            lines.append(",".join(map(str, [*states, count, sigma])))
        write(f"t{SCOPES.index(scope)}.csv", "\n".join([*lines, ""]))

    def distance(people: tuple[tuple[int, ...], ...]) -> float:
        found = Counter((scope, tuple(one[v] for v in scope)) for one in people for scope in SCOPES)
        return sum(abs(found[cell] - count) / sigma for cell, (count, sigma) in cells.items())

    everyone = itertools.combinations_with_replacement(itertools.product((0, 1), repeat=4), PEOPLE)
    least = min(map(distance, everyone))
    command = f"populate t0.csv t1.csv t2.csv t3.csv --total {PEOPLE} --repair --json"
    report = json.loads(margent(command).stdout)
    assert report["distance"] == pytest.approx(least, rel=1e-6)
    assert report["lower_bound"] <= least * (1 + 1e-9)
