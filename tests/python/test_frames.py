"""A frame is read as its own CSV file is. This file runs on the oldest pandas too."""

import collections
import datetime as dt
import decimal
import pickle

import numpy as np
import pandas as pd
import pytest

import margent

DAYS = pd.date_range("2020-01-01", periods=3)
LABELS = [
    pd.Series(["a,b", 'say "x"', "two\nlines"]),
    pd.Series([" pad ", "é;|", "=1+1"], dtype="string"),
    pd.Series(["007", "7", "NA"]),
    pd.Series([3, -1, 20]),
    pd.Series([2**53, 2**53 + 1, 2**53 + 2], dtype="Int64"),
    pd.Series([2**64 - 1, 2**64 - 2, 5], dtype="uint64"),
    pd.Series([1.0, 2.0, 1e20]),
    pd.Series([0.1, 0.2, 3], dtype="float32"),
    pd.Series([0.5, 1, 2], dtype="Float64"),
    pd.Series([True, False]),
    pd.Series([True, False], dtype="boolean"),
    pd.Series([decimal.Decimal("1.10"), dt.date(2020, 1, 2), dt.time(3, 4)]),
    pd.Series(DAYS),
    pd.Series(DAYS.tz_localize("UTC")),
    pd.Series(DAYS + pd.to_timedelta([0, 1, 90], "min")),
    pd.Series(DAYS.to_period("D")),
    pd.Series(pd.to_timedelta([1, 2, 3], "D")),
    pd.Series(pd.interval_range(0, 3)),
]
VALUES = ["int64", "uint8", "Int64", "float64", "float32", "Float32", "Float64", "object"]


def random_table(random):
    """A frame, and whether its index belongs in its file."""
    axes = [LABELS[i] for i in random.integers(len(LABELS), size=2)]
    cells = random.permutation(np.indices([len(axis) for axis in axes]).reshape(2, -1), axis=1)
    columns = {name: axis.iloc[at].reset_index(drop=True) for name, axis, at in zip("ab", axes, cells, strict=True)}
    table = pd.DataFrame(columns).astype({name: "category" for name in "ab" if random.random() < 0.3})
    kind = random.choice(VALUES)
    counts = random.multinomial(100 - len(table), np.ones(len(table)) / len(table)) + 1
    shares = "loat" in kind and random.random() < 0.5
    values = pd.Series(counts / 100 if shares else counts).astype(kind)
    if kind not in ("int64", "uint8") and random.random() < 0.3:
        values.iloc[random.integers(len(table))] = None
    table["p" if shares else "count"] = values
    indexed = int(random.integers(3))
    return (table.set_index(["a", "b"][:indexed]), True) if indexed else (table.iloc[::-1], False)


def assert_same(ours, theirs):
    pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


@pytest.mark.parametrize("seed", range(150))
def test_a_frame_equals_its_csv_file(seed, tmp_path):
    table, index = random_table(np.random.default_rng(seed))
    table.to_csv(tmp_path / "t.csv", index=index)
    sources = [{"t": table}, tmp_path / "t.csv"] + [{"t": table.iloc[:, 0]}] * (table.shape[1] == 1)
    first, *others = (margent.repair(source, total=100, threads=1) for source in sources)
    for other in others:
        assert other.status == first.status
        assert_same(other.tables["t"], first.tables["t"])
    assert len(first.tables["t"]) == len(table)


@pytest.mark.parametrize("seed", range(40))
def test_records_equal_their_csv_file(seed, tmp_path):
    random = np.random.default_rng(seed)
    columns = {name: LABELS[random.integers(len(LABELS))] for name in "ab"}
    records = pd.DataFrame({n: c.sample(30, replace=True, random_state=seed).array for n, c in columns.items()})
    records["a"] = records["a"].where(random.random(30) < 0.8)
    records.to_csv(tmp_path / "r.csv", index=False)
    assert_same(*(margent.tabulate(source, ["a", "b"]).popitem()[1] for source in (records, tmp_path / "r.csv")))


@pytest.mark.parametrize("labels", LABELS, ids=lambda labels: str(labels.dtype))
def test_a_label_is_found_by_its_value(labels):
    counts = np.arange(1, len(labels) + 1)
    table = pd.DataFrame({"a": labels, "b": "x", "count": counts})
    model = margent.fit(table, margent.Table(counts, {"a": labels})).model
    zones = margent.fit(table, by="a")
    assert len(model.variables["a"]) == len(labels)
    for place, label in enumerate(labels.array):
        assert model.sample(1, {"a": label}).a[0] == model.variables["a"][place]
        ln_z = margent.infer(model, "pr", evidence={"a": label}).ln_z - margent.infer(model, "pr").ln_z
        assert np.exp(ln_z) == pytest.approx(counts[place] / counts.sum())
        assert zones.zone(label).joint["count"].tolist() == pytest.approx([counts[place]])


def test_whole_numbers_match_whether_ints_or_floats():
    floats = pd.DataFrame({"a": [1.0, 2.0], "b": "x", "n": [3, 5]})
    ints = floats.astype({"a": int})
    for tables in ([floats, ints], [ints, floats]):
        for label in (2, 2.0, "2", "2.0"):
            assert margent.fit(tables, by="a").zone(label).joint["count"].tolist() == pytest.approx([5])
            assert float(margent.fit(tables).model.sample(1, {"A": label}).a[0]) == 2
    with pytest.raises(margent.InputError, match="no state '3'"):
        margent.fit(ints).model.query("b", {"a": 3})


@pytest.mark.parametrize("values", [np.ma.array([5, 99, 3], mask=[0, 1, 0]), pd.array([5, None, 3]), [5, None, 3]])
def test_a_masked_value_is_an_unknown_cell(values):
    assert margent.fit(margent.Table(values, ["a"]), total=10).joint["count"].tolist() == pytest.approx([5, 2, 3])


def test_float32_shares_are_their_decimals():
    shares = np.array([0.1, 0.2, 0.7], np.float32)
    tables = [margent.Table(shares, ["a"], "p"), pd.DataFrame({"a": range(3), "p": shares})]
    assert margent.check(tables, margent.Table([1, 2, 7], ["a"])).status == "consistent"


def test_normalised_value_counts_are_shares():
    people = pd.DataFrame({"a": list("xxxy"), "b": list("xyyx")})
    for shares in (people.a.value_counts(normalize=True), people.value_counts(normalize=True)):
        model = margent.fit(shares, pd.DataFrame({"b": ["x", "y"], "n": [20, 20]})).model
        assert model.query("a").p.tolist() == pytest.approx([0.75, 0.25])
    within = people.groupby("b").a.value_counts(normalize=True)
    assert margent.check(within, people.assign(n=[1, 3, 0, 1]).drop(2), by="b").status == "consistent"


def test_the_marks_of_files_do_not_apply_to_frames(tmp_path):
    (tmp_path / "t.csv").write_text("a;n\nx;1,125\ny;2\n")
    table = pd.DataFrame({"a": ["x", "y"], "n": [1.125, 2]})
    assert margent.check(table, tmp_path / "t.csv", separator=";", decimal=",").status == "consistent"


def test_a_blank_record_keeps_its_place():
    records = pd.DataFrame({"a": ["x", None, "y", "x"]})
    weights = margent.fit(pd.DataFrame({"a": ["x", "y"], "n": [4, 3]}), prior=records).weights
    first, blank, y, last = weights.fitted_weight
    assert [last, y, blank] == pytest.approx([first, 1.5 * first, 7 - 3.5 * first])
    assert first < blank < y


def test_an_unnamed_index_of_labels_belongs_to_a_seed():
    seed = pd.DataFrame([[1, 0], [1, 1]], index=["x", "y"], columns=["u", "v"])
    tables = [margent.Table([2, 8], {"a": "xy"}), margent.Table([5, 5], {"b": "uv"})]
    assert margent.fit(tables, prior=seed).model.query(["a", "b"]).p.tolist() == pytest.approx([0.2, 0, 0.3, 0.5])


def rows(*tables, **settings):
    return {name: table.to_csv(index=False).split() for name, table in margent.read(*tables, **settings).items()}


def test_a_missing_label_is_a_state_and_not_the_label_above():
    table = pd.DataFrame({"a": ["x", None, "y"], "b": list("uvu"), "people": [1, 2, 4]})
    for source in (table, table.fillna(""), table.set_index("a"), table.set_index(["a", "b"]).people):
        assert {"NA,v,2.0", "x,v,0.0"} < set(rows({"t": source})["t"])
    ranges = pd.DataFrame({"a": ["x", None], "min": [1, None], "max": [None, 4]})
    assert margent.bounds(ranges, total=10).bounds["min"].tolist() == pytest.approx([6, 0])


def test_a_dict_holds_targets():
    assert rows({"sex": {"f": 60, "m": 40}, "n": collections.Counter([2**53 + 1, None, None])}) == {
        "sex": ["sex,count", "f,60.0", "m,40.0"],
        "n": ["n,count", f"{2**53 + 1},1.0", "NA,2.0"],
    }
    crossed = pd.DataFrame({"a": list("xxy"), "b": [1, 2, 1], "c": [True, False, True], "n": [3, 4, 5]})
    for cells in (
        crossed.set_index(["a", "b", "c"]).n.to_dict(),
        {"x": {1: {True: 3}, 2: {False: 4}}, "y": {1: {True: 5}}},
        {"x": {(1, True): 3, (2, False): 4}, ("y", 1): {True: 5}},
    ):
        assert rows({("a", "b", "c"): cells}) == rows({"a_b_c": crossed})
    audit = margent.bounds({"a": {"x": "<5", "y": None, "z": 3}}, total=10).bounds
    assert audit[["min", "max"]].to_numpy().ravel().tolist() == pytest.approx([0, 4, 3, 7])


@pytest.mark.parametrize(
    "figures", [(0.75, 0.25), (np.float32(0.9), np.float32(0.1)), (0.75, None), ("75%", "25%"), (1.0, 0.0)], ids=str
)
def test_fractions_in_a_dict_are_shares(figures):
    result = margent.fit({"p": dict(zip("xy", figures, strict=True)), "count": {"u": 1, "v": 199}})
    share = 0.75 if isinstance(figures[0], str) else figures[0]
    assert result.model.query("p").iloc[0, 1] == pytest.approx(share)


def test_whole_figures_in_a_dict_are_counts():
    assert rows({"a": {"x": 1, "y": 0}, "b": {"x": 1.0, "y": 1.0}, "c": {"x": 0.5, "y": 1.5}}) == {
        "a": ["a,count", "x,1.0", "y,0.0"],
        "b": ["b,count", "x,1.0", "y,1.0"],
        "c": ["c,count", "x,0.5", "y,1.5"],
    }


@pytest.mark.parametrize(
    ("targets", "cause"),
    [
        ({"a": {"x": {"u": 1}}}, "one label for each variable"),
        ({("a", "b"): {"x": 1}}, "one label for each variable"),
        ({"a": {"x": (1, 2)}}, "a number or text"),
        ({"a": {}}, "empty"),
        ({("a", "b"): {"x": {"u": 1}, ("x", "u"): 2}}, "twice"),
        ({"f": 60, "m": 40}, "or targets such as"),
    ],
)
def test_a_bad_dict_is_refused(targets, cause):
    with pytest.raises((margent.InputError, TypeError), match=cause):
        margent.read(targets)


@pytest.fixture
def wards():
    return pd.DataFrame({"ward": [1, 1, 2, 2], "a": list("xyxy"), "n": [4, 3, 2, 8]})


def test_weights_come_for_each_zone(wards, tmp_path):
    records = pd.DataFrame({"a": list("xyx"), "age": [30, 30, 50]}, index=[7, 5, 6])
    records.to_csv(tmp_path / "r.csv", index=False)
    for prior in (tmp_path / "r.csv", records):
        result = margent.fit(wards, by="ward", prior=prior)
        assert result.weights.columns.tolist() == ["ward", "a", "age", "fitted_weight"]
        assert result.weights.ward.tolist() == list("111222")
        assert result.weights.a.tolist() == list("xyxxyx")
        assert result.weights.fitted_weight.tolist() == pytest.approx([2, 3, 2, 1, 8, 1])
    assert result.weights.age.tolist() == [30, 30, 50] * 2
    assert_same(result.zone(2).weights.drop(columns="fitted_weight"), records)


def pickled(thing):
    return pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(thing))))


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_pickled_result_has_its_parts_and_its_folder(votes, tmp_path):
    result = margent.repair(votes)
    copy = pickled(result)
    for name in ("status", "distance", "entropy", "conflict", "summary", "report"):
        assert getattr(copy, name) == getattr(result, name)
    assert copy._repr_html_() == result._repr_html_()
    assert_same(copy.tables["budget_roads"], result.tables["budget_roads"])
    for name in ("weights", "population", "zones"):
        with pytest.raises(margent.MargentError, match=f"has no {name}"):
            getattr(copy, name)
    result.write(tmp_path / "first")
    copy.write(tmp_path / "second")
    with pytest.raises(margent.FileError, match="new or empty"):
        copy.write(tmp_path)
    assert files_in(tmp_path / "second") == files_in(tmp_path / "first")


def test_zones_models_and_errors_survive_pickling(wards, votes):
    result = margent.fit(wards, by="ward")
    for zone in (pickled(result).zone(2.0), pickled(result.zone(2))):
        assert pickled(zone.model).query("a").p.tolist() == pytest.approx([0.2, 0.8])
    with pytest.raises(margent.InconsistentError) as caught:
        margent.fit(votes)
    assert set(pickled(caught.value).result.certificate) == set(votes)
