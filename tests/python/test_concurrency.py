import itertools
import multiprocessing
import os
import signal
import sys
import threading

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import margent


def endless_repair(**settings):
    """All pairs of 90 votes, with random agreements: far beyond any proof."""
    random = np.random.default_rng(0)
    pairs = itertools.combinations(map(str, range(90)), 2)
    tables = [margent.Table(np.where(np.eye(2), a := random.uniform(0, 0.5), 0.5 - a), pair, "p") for pair in pairs]
    return margent.repair(tables, **settings)


def test_ctrl_c_stops_a_call():
    """The timer's thread can only send the signal if the call has released the GIL."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts out ignoring it
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        endless_repair()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_time_limit_leaves_the_bounds_so_far():
    result = endless_repair(time_limit=1)
    assert result.status == "undecided"
    assert 0 < result.lower_bound < result.distance


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    random = np.random.default_rng(1)
    people = pd.DataFrame({name: random.integers(size, size=6000) for name, size in [("zone", 60), ("a", 4), ("b", 3)]})
    tables = margent.tabulate(people, "a", "b", by="zone")
    tables["b"].loc[7, "count"] += 5
    path = tmp_path_factory.mktemp("town") / "a.csv.gz"
    tables.pop("a").to_csv(path, index=False)
    return [path, tables]


def people_of(town):
    return margent.populate(*town, by="zone", seed=5, threads=2).population


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_works_after_its_parent_used_threads(town):
    here = people_of(town)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pd.testing.assert_frame_equal(pool.apply_async(people_of, (town,)).get(timeout=120), here)


@pytest.fixture
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        yield client


def assert_same_as_one_process(town, client):
    alone, shared = (margent.populate(*town, by="zone", seed=5, client=where) for where in (None, client))
    pd.testing.assert_frame_equal(shared.population, alone.population)
    pd.testing.assert_frame_equal(shared.zones.astype(str), alone.zones.astype(str))
    assert shared.status == alone.status == "inconsistent"
    assert list(shared.conflicts.values()) == [("a", "b")]


def test_a_cluster_gives_what_one_process_does(town, client):
    assert_same_as_one_process(town, client)
    alone, shared = (margent.repair(*town, by="zone", client=where) for where in (None, client))
    for name, table in alone.tables.items():
        pd.testing.assert_frame_equal(shared.tables[name], table)


class DieOnce(WorkerPlugin):
    """Ends the first worker that finishes a batch, and with it that batch's result."""

    def __init__(self, marker):
        self.marker = marker

    def transition(self, key, start, finish, **_):
        if finish == "memory" and "solve_batch" in str(key) and not self.marker.exists():
            self.marker.touch()
            os._exit(1)


def test_a_workers_death_changes_nothing(town, client, tmp_path):

    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    client.register_plugin(DieOnce(tmp_path / "died"))
    assert_same_as_one_process(town, client)
    assert (tmp_path / "died").exists()
