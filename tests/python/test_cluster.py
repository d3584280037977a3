"""A cluster's result folder is that of one process."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client

import margent
from margent import cluster

COMMAND = os.environ.get("MARGENT", Path(sys.executable).with_name("margent"))
CONTROLS = "column,counts,where,sigma\nHH,households,,0\nRENT,households,rent = 1,1\nKIDS,persons,age < 18,1\n"


def local_client(workers, *, processes):
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    return Client(processes=processes, n_workers=workers, threads_per_worker=1, **local)


@pytest.fixture(scope="module")
def client():
    """In a thread, a pointer that a batch left behind would still work."""
    with local_client(2, processes=True) as client:
        yield client


def nation(folder, regions=4, records=160):
    """Three tracts of two zones in each region, all shuffled. The first zone wants too many children."""
    random = np.random.default_rng(3)
    zones = random.permutation(6 * regions)
    files = {
        "zones": {"zone": zones, "HH": 20, "KIDS": np.r_[900, random.integers(5, 15, len(zones) - 1)]},
        "tracts": {"tract": range(3 * regions), "RENT": random.integers(10, 30, 3 * regions)},
        "areas": {"zone": zones, "tract": zones // 2, "region": zones // 6},
        "prior": {
            "id": range(records),
            "region": random.permutation(records) % regions,
            "rent": random.integers(2, size=records),
            "w": random.integers(1, 9, records),
        },
        "persons": {"id": np.arange(2 * records) // 2, "age": random.integers(60, size=2 * records)},
    }
    for name, columns in files.items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)
    (folder / "controls.csv").write_text(CONTROLS)
    sides = {name: folder / f"{name}.csv" for name in ("areas", "prior", "persons", "controls")}
    return [folder / "zones.csv", folder / "tracts.csv"], {**sides, "by": "zone", "key": "id", "weight": "w"}


def files_of(result, folder):
    result.write(folder)
    texts = {path.relative_to(folder): path.read_text() for path in folder.rglob("*.*") if path.suffix != ".html"}
    return {name: re.sub(r'"seconds":.*', "", text) for name, text in texts.items() if name.name != ".margent"}


def assert_same_folder(tmp_path, client, task, tables, **settings):
    alone, shared = (task(tables, **settings, threads=1, client=where) for where in (None, client))
    assert files_of(shared, tmp_path / "shared") == files_of(alone, tmp_path / "alone")
    return shared


@pytest.mark.parametrize(("task", "repair"), [("populate", True), ("fit", True), ("repair", False), ("check", False)])
def test_households_come_back_with_their_proofs(client, tmp_path, task, repair):
    tables, settings = nation(tmp_path)
    result = assert_same_folder(tmp_path, client, getattr(margent, task), tables, **settings, repair=repair)
    assert result.status in (("inconsistent",) if task == "check" else ("repaired", "near"))
    flags = [f"--{name}={value}" for name, value in settings.items()]
    subprocess.run([COMMAND, "verify", *tables, tmp_path / "shared", *flags], check=True)


def test_the_population_does_not_depend_on_the_workers(client, tmp_path):
    tables, settings = nation(tmp_path)
    with local_client(1, processes=False) as other:
        one, two = (margent.populate(tables, **settings, repair=True, client=c).persons for c in (other, client))
    pd.testing.assert_frame_equal(one, two)


def test_weights_of_zones_own_records_are_in_the_files_order(client):
    records = pd.DataFrame({"zone": list("cabcabcab"), "sex": list("fffmmmfff")}, index=range(10, 19))
    table = pd.DataFrame({"zone": list("aabbcc"), "sex": list("fmfmfm"), "count": [2, 3, 8, 5, 12, 7]})
    weights = margent.fit(table, prior=records, by="zone", client=client).weights
    assert weights.index.equals(records.index)
    assert weights["fitted_weight"].tolist() == pytest.approx([6, 1, 4, 7, 3, 5, 6, 1, 4])


@pytest.mark.parametrize(
    ("task", "seed", "settings"),
    [
        ("fit", False, {}),
        ("fit", True, {}),
        ("populate", True, {}),
        ("support", False, {}),
        ("bounds", False, {"over": ["age", "work"]}),
    ],
)
def test_other_tasks_come_back_whole(client, examples, tmp_path, task, seed, settings):
    prior = examples / "town/region_seed.csv" if seed else None
    tables = examples / "town/tables"
    assert_same_folder(tmp_path, client, getattr(margent, task), tables, by="ward", prior=prior, **settings)


def test_a_batch_has_only_its_own_records(client, tmp_path, monkeypatch):
    sizes, submit = [], client.submit
    monkeypatch.setattr(client, "submit", lambda f, b, *a, **k: sizes.append(len(b)) or submit(f, b, *a, **k))
    monkeypatch.setattr(cluster, "BATCHES_PER_THREAD", 2)
    for regions in (4, 8):
        monkeypatch.setattr(cluster, "ZONES_PER_BATCH", 6)
        tables, settings = nation(tmp_path, regions, 1000 * regions)
        margent.check(tables, **settings, client=client)
    assert len(sizes) == 4 + 8
    assert max(sizes) < 1.1 * min(sizes)


def test_a_workers_memory_limit_is_the_librarys(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "USABLE_MEMORY", 1e-8)
    tables, settings = nation(tmp_path)
    with local_client(1, processes=False) as client, pytest.raises((MemoryError, margent.LimitError), match="memory"):
        margent.repair(tables, **settings, client=client)


def test_only_zones_are_shared_out(client, students):
    with pytest.raises(margent.InputError, match="`by`"):
        margent.check(students, client=client)


@pytest.mark.parametrize(("task", "settings"), [("fit", {"weight": "w", "replicates": "r*"}), ("populate", {})])
def test_records_with_gaps_and_replicates_travel(client, tmp_path, task, settings):
    records = pd.DataFrame({"sex": ["f", "m", None, "f", "m"], "w": [1, 2, 3, 4, 5], "r1": [2, 1, 3, 0, 9]})
    table = pd.DataFrame({"zone": list("aabb"), "sex": list("fmfm"), "count": [2, 3, 8, 5]})
    result = assert_same_folder(tmp_path, client, getattr(margent, task), table, prior=records, by="zone", **settings)
    assert result.status == "consistent"
