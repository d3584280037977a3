import gc
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import margent

ENTROPY = 3.070164333  # of the two-way fit of HairEyeColor


def as_series(table):
    return table.set_index(list(table.columns[:-1])).iloc[:, 0]


def as_array(table):
    crosstab = as_series(table).unstack()
    return margent.Table(crosstab.to_numpy(), {axis.name: axis for axis in crosstab.axes})


def as_crosstab_with_totals(table):
    rows, columns, counts = (table[name] for name in table.columns)
    return pd.crosstab(rows, columns, counts, aggfunc="sum", margins=True)


FORMS = {
    "frame": lambda table: table,
    "shuffled": lambda table: table.sample(frac=1, random_state=0),
    "categorical": lambda table: table.astype(dict.fromkeys(table.columns[:-1], "category")),
    "nullable": lambda table: table.convert_dtypes(),
    "indexed": lambda table: as_series(table).to_frame(),
    "series": as_series,
    "shares": lambda table: (as_series(table) / table.iloc[:, -1].sum()).rename("proportion"),
    "crosstab": lambda table: as_series(table).unstack(),
    "totals": as_crosstab_with_totals,
    "array": as_array,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_fit(students, form):
    result = margent.fit([FORMS[form](table) for table in students.values()])
    assert result.status == "consistent"
    assert result.entropy == pytest.approx(ENTROPY, abs=1e-8)


def test_paths_and_frames_are_matched_by_label(students, examples):
    shouting = students["eye_sex"].assign(eye=lambda table: table.eye.str.upper())
    folder = examples / "hair-eye-sex"
    result = margent.fit(folder / "hair_eye.csv", str(folder / "hair_sex.csv"), shouting)
    assert result.entropy == pytest.approx(ENTROPY, abs=1e-8)


def test_a_crosstab_with_a_nested_header_is_one_table():
    people = pd.DataFrame(np.random.default_rng(0).integers(3, size=(200, 3)), columns=list("abc"))
    joint = margent.fit(pd.crosstab(people.a, [people.b, people.c])).joint
    found = {tuple(map(int, row[:3])): row[4] for row in joint.itertuples(index=False)}
    assert found == pytest.approx(people.value_counts().to_dict())


def test_a_missing_value_is_an_unknown_cell():
    table = pd.DataFrame({"a": ["x", "y", "z"], "count": pd.array([5, None, None], "Int64")})
    ranges = margent.bounds(table, over="a", total=20).bounds
    assert ranges[["min", "max"]].to_numpy() == pytest.approx(np.array([[5, 5], [0, 15], [0, 15]]))


def test_fit_raises_the_conflict(votes):
    with pytest.raises(margent.InconsistentError, match="Inconsistent") as caught:
        margent.fit(votes | {"other": pd.DataFrame({"other": ["a", "b"], "p": [0.5, 0.5]})})
    assert caught.value.conflict == tuple(votes)
    assert set(caught.value.result.certificate) == set(votes)
    assert pickle.loads(pickle.dumps(caught.value)).conflict == tuple(votes)


def test_repaired_tables_are_consistent(votes):
    assert margent.check(votes).status == "inconsistent"
    repaired = margent.repair(votes, hold=["budget_roads"], norm="l2")
    assert repaired.status == "repaired"
    assert repaired.distance == pytest.approx(repaired.lower_bound)
    assert repaired.tables["budget_roads"].iloc[:, -1].tolist() == votes["budget_roads"].iloc[:, -1].tolist()
    assert margent.check(repaired.tables).status == "consistent"


def test_a_population_and_a_support_tabulate_back(students):
    people = margent.populate(students, seed=3).population
    rows = margent.support(students).support
    for table in students.values():
        wanted = as_series(table).to_dict()
        scope = list(table.columns[:-1])
        (counted,) = margent.tabulate(people, scope, weight="count").values()
        assert as_series(counted).to_dict() == wanted
        assert (592 * rows.groupby(scope, observed=True).p.sum()).to_dict() == pytest.approx(wanted, abs=1e-5)


def test_raking_keeps_the_records_as_they_came(examples):
    records = pd.read_csv(examples / "survey" / "respondents.csv").iloc[::-1]
    weighted = margent.fit(examples / "survey" / "targets", prior=records, weight="design").weights
    pd.testing.assert_frame_equal(weighted.drop(columns="fitted_weight"), records)
    wanted = as_series(pd.read_csv(examples / "survey" / "targets" / "age.csv"))
    assert weighted.groupby("age").fitted_weight.sum().to_dict() == pytest.approx(wanted.to_dict())


def test_limits_move_weight_to_the_other_records():
    records = pd.DataFrame({"sex": list("fffm"), "design": [1, 3, 12, 4]})
    targets = pd.DataFrame({"sex": ["f", "m"], "count": [18, 2]})
    result = margent.fit(targets, prior=records, weight="design", distance="linear", weight_limits=(0, 10))
    assert result.weights.fitted_weight.tolist() == pytest.approx([2, 6, 10, 2])
    assert result.balance.before.tolist() == pytest.approx([16, 4])
    assert result.balance.after.tolist() == pytest.approx([18, 2])


def test_one_bad_zone_is_named_and_raises_nothing():
    a = pd.DataFrame({"zone": [1, 1, 2, 2], "a": list("xyxy"), "n": [1, 2, 3, 4]})
    b = pd.DataFrame({"zone": [1, 1, 2, 2], "b": list("xyxy"), "n": [2, 1, 3, 9]})
    result = margent.fit({"a": a, "b": b}, by="zone")
    assert result.zones.status.tolist() == ["consistent", "inconsistent"]
    first, second = result.zone(1), result.zone(2)
    del result
    gc.collect()
    assert second.conflict == ("a", "b")
    assert first.model.query("a").p.tolist() == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"norm": "l3"}, margent.InputError, "l1, l2"),
        ({"hold": "absent"}, margent.InputError, "absent"),
        ({"nrom": "l1"}, TypeError, "nrom"),
        ({"prior": "no/such/file.csv"}, margent.FileError, "no/such/file.csv"),
        ({"allowed": np.ones(3)}, TypeError, "ndarray"),
    ],
)
def test_bad_arguments_are_named(students, settings, error, words):
    with pytest.raises(error, match=words):
        margent.repair(students, **settings)


def test_a_notebook_shows_labels_as_text():
    result = margent.check(pd.Series({"<script>alert(1)</script>": 5, "b": -1}).rename_axis("a"))
    assert "Inconsistent" in repr(result)
    assert "<script>" not in result._repr_html_()
    with pytest.raises(margent.MargentError, match="has no model"):
        _ = result.model


def test_the_installed_command_verifies_a_written_result(examples, tmp_path):
    margent.repair(examples / "three-votes").write(tmp_path / "out")
    command = Path(sys.executable).with_name("margent")
    assert subprocess.run([command, "verify", examples / "three-votes", tmp_path / "out"], check=False).returncode == 0


def test_means_and_correlations_of_a_frame_come_back_from_the_fit():
    records = pd.DataFrame({"u": [0, 0, 1, 1, 1], "v": [0, 1, 0, 1, 1]})
    means = margent.tabulate(records, mean=["u", "v"])
    joint = margent.fit(means, correlations=records.corr(), states=[0, 1]).joint
    assert joint["p"].to_list() == pytest.approx([0.2, 0.2, 0.2, 0.4])


def test_ranges_and_rounded_figures() -> None:
    ranged = margent.Table([1, 50, np.nan, 10], {"g": "abcd"}, high=[4, np.nan, np.nan, 40])
    assert list(margent.fit(ranged, total=100).joint["count"]) == pytest.approx([4, 50, 23, 23])
    assert margent.check(ranged, total="40-60").status == "inconsistent"
    assert list(margent.repair(ranged, total=100).tables["g"]["count"])[:2] == ["1 to 4", ">=50"]
    thirds = margent.Table([33.3] * 3, ["age"], "percent")
    assert margent.check(thirds).within_rounding
    assert margent.check(thirds, rounded="printed").status == "consistent"
    with pytest.raises(margent.InputError, match="the range 5 to 2 has its ends crossed"):
        margent.check(margent.Table([5], ["g"], high=[2]))


def test_an_audit_lists_the_hidden_cells() -> None:
    table = pd.DataFrame({"a": ["u", "v", "w"], "count": ["<5", "<5", "12"]})
    result = margent.bounds(table, total=20, whole=True)
    assert list(result.bounds["cell"]) == ["a=u", "a=v"]
    assert list(result.bounds["min"]) == list(result.bounds["max"]) == [4, 4]


def test_each_zone_weights_its_own_records_of_a_frame():
    records = pd.DataFrame({"id": [1, 2, 3, 4, 5], "zone": list("ABABA"), "sex": ["f", "f", "m", "m", None]})
    table = pd.DataFrame({"zone": list("AABB"), "sex": list("fmfm"), "count": [15, 15, 1, 3]})
    weights = margent.fit([table], prior=records, by="zone").weights
    assert weights.drop(columns="fitted_weight").equals(records)
    assert list(weights["fitted_weight"]) == pytest.approx([10, 1, 10, 3, 10])
