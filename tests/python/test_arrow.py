"""The same data gives the same problem, whichever library or file holds it."""

import datetime as dt
import decimal
import subprocess
import sys
import zipfile

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import margent

DAYS = [dt.datetime(2020, 1, day) for day in (1, 2, 3)]
TEXTS = ["a,b", 'say "x", at more length than a view holds', "007"]
# The values, and their types in pandas and in Arrow.
LABELS = [
    (TEXTS, object, pa.string()),
    (TEXTS, "string", pa.large_string()),
    (TEXTS, object, pa.string_view()),
    (TEXTS, "category", pa.dictionary(pa.int8(), pa.string())),
    ([3, -1, 20], "Int8", pa.int8()),
    ([2**53, 2**53 + 1, 2**53 + 2], "Int64", pa.int64()),
    ([2**64 - 1, 2**64 - 2, 5], "UInt64", pa.uint64()),
    ([2**53, 2**53 + 1, 7], "Int64", pa.dictionary(pa.int8(), pa.int64())),
    ([0.1, 0.2, 3], "float32", pa.float32()),
    ([1.0, 2.5, 1e20], "float64", pa.float64()),
    ([decimal.Decimal(text) for text in ("1.10", "0.00", "-7.25")], object, pa.decimal128(9, 2)),
    ([True, False], "boolean", pa.bool_()),
    ([day.date() for day in DAYS], object, pa.date32()),
    ([dt.time(3, 4), dt.time(0, 0, 1)], object, pa.time64("us")),
    (DAYS, "datetime64[ns]", pa.timestamp("ms")),
    ([*DAYS[:2], dt.datetime(2020, 1, 2, 1, 30, 0, 250)], "datetime64[ns]", pa.timestamp("us")),
    ([day.replace(tzinfo=dt.timezone.utc) for day in DAYS], "datetime64[ns, UTC]", pa.timestamp("us", "UTC")),
]
COUNTS = [("Int64", pa.int64()), ("UInt32", pa.uint32()), (object, pa.decimal128(38, 0))]
SHARES = [("float32", pa.float32()), ("float64", pa.float64())]
DATABASE = duckdb.connect(config={"threads": 1})
DATABASE.sql("set TimeZone = 'UTC'")


def in_every_form(columns, folder):
    """Each column is its values and its two types. pandas' frame is made apart from the others."""
    frame = pd.DataFrame({name: pd.Series(values, dtype=kind) for name, (values, kind, _) in columns.items()})
    table = pa.table({name: pa.array(values, kind) for name, (values, _, kind) in columns.items()})
    chunked = pa.concat_tables([table.slice(0, 1), table.slice(1, 0), table.slice(1)])
    polars = pl.from_arrow(table)
    enums = polars.with_columns(pl.col(pl.Categorical, pl.String).cast(pl.String).cast(pl.Enum(TEXTS[::-1])))
    frame.to_csv(folder / "t.csv", index=False, na_rep="NA")
    pq.write_table(table, folder / "t.parquet")
    arrow = [table, chunked, table.to_batches()[0], chunked.to_reader(), DATABASE.from_arrow(table)]
    return [folder / "t.csv", folder / "t.parquet", frame, *arrow, polars, polars.lazy(), enums]


def only(tables):
    (table,) = tables.values()
    return table


def cells(tables):
    return {tuple(row[:-1]): row[-1] for row in only(tables).to_numpy().tolist() if row[-1]}


@pytest.mark.parametrize("seed", range(2 * len(LABELS)))
def test_a_table_is_the_same_in_every_form(seed, tmp_path):
    random = np.random.default_rng(seed)
    axes = [LABELS[seed // 2], LABELS[random.integers(len(LABELS))]]
    states = [[*values, None][: len(values) + seed % 2] for values, _, _ in axes]
    places = random.permutation(np.indices([len(axis) for axis in states]).reshape(2, -1), axis=1)
    columns = {name: ([states[i][at] for at in places[i]], *axes[i][1:]) for i, name in enumerate("ab")}
    counts = (random.multinomial(100 - places.shape[1], np.ones(places.shape[1]) / places.shape[1]) + 1).tolist()
    if random.random() < 0.4:
        columns["p"] = ([count / 100 for count in counts], *SHARES[random.integers(len(SHARES))])
    else:
        columns["count"] = ([*counts[:-1], counts[-1] if seed % 2 else None], *COUNTS[random.integers(len(COUNTS))])
    first, *others = (only(margent.read(source, total=100)) for source in in_every_form(columns, tmp_path))
    assert len(first) == len(counts)
    for other in others:
        pd.testing.assert_frame_equal(other, first, check_exact=True)


@pytest.mark.parametrize("labels", LABELS, ids=lambda labels: str(labels[2]))
def test_records_are_the_same_in_every_form(labels, tmp_path):
    values = [*labels[0], None, labels[0][0]]
    columns = {"a": (values, *labels[1:]), "b": ([TEXTS[0]] * len(values), object, pa.string())}
    sources = in_every_form(columns, tmp_path)
    sources += [pl.from_arrow(sources[3])["a"]]
    first, *others = (only(margent.tabulate(source, ["a"])) for source in sources)
    assert first["count"].tolist() == [2] + [1] * len(labels[0])
    for other in others:
        pd.testing.assert_frame_equal(other, first, check_exact=True)
    counts = first["count"].tolist()
    targets = {"a": dict(zip([*labels[0], None], counts, strict=True))}
    pd.testing.assert_frame_equal(only(margent.read(targets)), first)


@pytest.mark.parametrize("kind", [pl.from_pandas, pa.table, DATABASE.from_df], ids=["polars", "pyarrow", "duckdb"])
def test_every_role_takes_them(kind):
    homes = pd.DataFrame({"id": [1, 2, 3], "own": ["y", "n", "y"], "w": [1.0, 2.0, 3.0]})
    persons = pd.DataFrame({"id": [1, 1, 2, 3], "age": ["old", "young", "old", "young"]})
    tables = [pd.DataFrame({"own": ["y", "n"], "n": [6, 4]}), pd.DataFrame({"age": ["old", "young"], "n": [5, 6]})]
    result = margent.fit(map(kind, tables), prior=kind(homes), persons=kind(persons), key="id", weight="w")
    pd.testing.assert_frame_equal(result.weights, homes.assign(fitted_weight=[1.0, 4.0, 5.0]))
    assert margent.fit(data=kind(persons), over=["age"]).joint["count"].tolist() == pytest.approx([2, 2])
    never = kind(pd.DataFrame({"own": ["n"], "age": ["young"]}))
    joint = margent.fit(kind(tables[0]), {"age": {"old": 7, "young": 3}}, forbidden=never).joint
    assert joint["count"].tolist()[:3] == pytest.approx([3, 3, 4])


PEOPLE = pl.DataFrame({"a": [1, 1, 2, 2, 2, None, 3], "b": ["x", "y", "x", "y", "y", "y", None], "c": "same"})


def sql(query):
    return DATABASE.from_arrow(PEOPLE.to_arrow()).query("people", query)


@pytest.mark.parametrize("over", [["a"], ["b"], ["a", "b"], ["b", "c"]], ids="".join)
def test_grouped_counts_are_those_of_the_records(over):
    names, expected = ", ".join(over), cells(margent.tabulate(PEOPLE, over))
    for counts in (
        PEOPLE.group_by(over).len(),
        PEOPLE.group_by(over, maintain_order=True).len(),
        PEOPLE.lazy().group_by(over).agg(pl.len()),
        PEOPLE.to_arrow().group_by(over).aggregate([([], "count_all")]),
        PEOPLE.to_pandas().astype({"a": "Int64"}).groupby(over, dropna=False).size(),
        sql(f"select {names}, count(*) from people group by all"),
        sql(f"select count(*), {names} from people group by all"),
        sql(f"select {names}, sum(1) as n from people group by all"),
    ):
        assert cells(margent.read(counts)) == expected


def test_value_counts():
    expected = {("1",): 2, ("2",): 3, ("3",): 1, ("NA",): 1}
    nested = PEOPLE.select(pl.col("a").value_counts())
    for counts in (PEOPLE["a"].value_counts(), nested, nested["a"], {"a": PEOPLE.to_arrow()["a"].value_counts()}):
        assert only(margent.read(counts)).columns.tolist() == ["a", "count"]
        assert cells(margent.read(counts)) == expected
    shares = margent.read(PEOPLE["a"].value_counts(normalize=True), total=7)
    assert only(shares).columns[-1] == "p"
    assert cells(shares) == pytest.approx({cell: count / 7 for cell, count in expected.items()})


def test_a_pivot_is_a_cross_tab_whose_columns_another_table_names():
    people = PEOPLE.drop_nulls()
    for pivot in (
        people.pivot("a", index="b", values="c", aggregate_function="len"),
        sql("pivot (from people where a < 3) on a in (1, 2) using count(*) group by b"),
    ):
        table = margent.read({"t": pivot}, people["a"].value_counts())["t"]
        assert table.columns.tolist() == ["b", "a", "count"]
        assert cells({"t": table}) == cells(margent.tabulate(people, ["b", "a"]))


def test_grouped_counts_are_a_seed():
    people = pl.DataFrame({"a": list("xxxyyy"), "b": list("uuvuvv")})
    targets = {"a": {"x": 6, "y": 6}, "b": {"u": 6, "v": 6}}
    for seed in (people.group_by("a", "b").len(), DATABASE.sql("select count(*), a, b from people group by all")):
        assert margent.fit(targets, prior=seed).joint["count"].tolist() == pytest.approx([4, 2, 2, 4])


def test_a_table_takes_arrow_values_and_states():
    table = margent.Table(pl.Series([0.1, None, 0.7], dtype=pl.Float32), {"a": pa.array([2**53 + 1, 2, 3])}, "p")
    assert margent.fit(table).joint.set_index("a").p.to_dict() == pytest.approx(
        {str(2**53 + 1): 0.1, "2": 0.2, "3": 0.7}
    )


def write_workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_every_sheet_is_read_as_its_csv_file(tmp_path):
    merged = [["Table 1: people"], [], ["age", "sex", "count"], ["young", "f", 1], [None, "m", 2.125]]
    merged += [["NA", "f", 3], [None, "m", 4], [], ["Source: made up"]]
    days = [["day", "code", "n"], [DAYS[0], "007", 4], [DAYS[1], 7, 6], [DAYS[1], "007", 1], [DAYS[0], 7, 2]]
    path = write_workbook(tmp_path / "book.xlsx", people=merged, blank=[], days=days).rename(tmp_path / "book.data")
    tables = margent.read(path, separator=";", decimal=",")
    assert list(tables) == ["book_people", "book_days"]
    assert tables["book_people"].to_numpy().tolist() == [
        ["young", "f", 1],
        ["young", "m", 2.125],
        ["NA", "f", 3],
        ["NA", "m", 4],
    ]
    assert tables["book_days"].day.unique().tolist() == ["2020-01-01", "2020-01-02"]
    assert tables["book_days"].code.unique().tolist() == ["007", "7"]
    with pytest.raises(margent.InputError, match="sheets people, days, but only one can be the prior"):
        margent.fit({"sex": {"f": 1}}, prior=path)


def test_records_in_a_workbook_or_a_parquet_folder(tmp_path):
    records = pd.DataFrame({"sex": list("ffm"), "id": [1, 2, 3]})
    records.to_parquet(tmp_path / "r.parquet", partition_cols=["sex"])
    book = write_workbook(tmp_path / "r.xlsx", only=[["sex", "id"], ["f", 1], [], ["f", 2], ["m", 3]])
    for prior in (tmp_path / "r.parquet", book):
        weights = margent.fit({"sex": {"f": 6, "m": 4}}, prior=prior).weights
        assert weights.fitted_weight.tolist() == pytest.approx([3, 3, 4])


def test_files_are_told_by_their_content(tmp_path):
    (tmp_path / "genes.parquet").write_text("PAR1,count\nx,1\n")
    assert cells(margent.read(tmp_path / "genes.parquet")) == {("x",): 1}
    (tmp_path / "cut.csv").write_bytes(b"PAR1\x15\x04\x15")
    with pytest.raises(margent.InputError, match=r"cut\.csv: cannot read it as Parquet"):
        margent.read(tmp_path / "cut.csv")
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", "a,n\nx,1\n")
    with pytest.raises(margent.InputError, match="Unpack a zip archive"):
        margent.read(tmp_path / "t.zip")


def test_a_missing_reader_is_named(tmp_path):
    book = write_workbook(tmp_path / "t.xlsx", only=[["a", "n"], ["x", 1]])
    PEOPLE.write_parquet(tmp_path / "t.parquet")
    for path, advice in ((book, "openpyxl"), (tmp_path / "t.parquet", "margent[arrow]")):
        code = f"import sys; sys.modules.update(pyarrow=None, openpyxl=None); import margent; margent.read('{path}')"
        last = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr.splitlines()[-1]
        assert last.startswith("ImportError") and path.name in last and advice in last
