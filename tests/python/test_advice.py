"""Python's users are told of keywords, never of flags."""

import pandas as pd
import pytest

import margent


def test_advice_names_keywords(votes):
    with pytest.raises(margent.InconsistentError, match="add repair=True ") as caught:
        margent.fit(votes)
    assert "--" not in str(caught.value)
    assert "repair=True" in caught.value.result.report["advice"][-1]["text"]
    assert "run repair() " in margent.check(votes).summary


def test_messages_name_keywords(votes):
    with pytest.raises(margent.InputError, match=r'^method="sampling" applies only to fit'):
        margent.check(votes, method="sampling")
    with pytest.raises(margent.InputError, match=r"^`weight_bounds` needs records as the `prior`"):
        margent.check(votes, weight_bounds=(0.5, 2))


def test_read():
    tables = margent.read({"t": pd.DataFrame({"zone\\sex": ["A", "B"], "f": [1, 30], "m": [2, 47]})}, by="zone")
    assert tables["t"].to_numpy().tolist() == [["A", "f", 1], ["A", "m", 2], ["B", "f", 30], ["B", "m", 47]]
    assert "cross-tab" in tables.notes[0]


def test_keywords_say_how_to_read():
    homes = {"t": pd.DataFrame({"size": [1, 2, 2], "rooms": [2, 3, 4], "homes": [30, 50, 20], "rent": [41, 62, 70]})}
    for choice in ({"value": "homes"}, {"labels": ["size", "rooms"]}):
        assert margent.read(homes, ignore="rent", **choice)["t"]["count"].sum() == 100
    with pytest.raises(margent.InputError, match='`value` names "home"'):
        margent.read(homes, value="home", labels=["size", "rooms"], ignore="rent")
    sexes = {"t": pd.DataFrame({"sex": ["m", "f", "kaikki"], "count": [2731, 2802, 5533]})}
    assert margent.read(sexes, total_label="kaikki")["t"]["count"].tolist() == [2731, 2802]
    wide = {"t": pd.DataFrame({"zone": ["A", "B"], "young": [4, 2], "old": [3, 7], "f": [2, 5], "m": [5, 4]})}
    tables = margent.read(wide, columns={"age": ["young", "old"], "sex": ["f", "m"]})
    assert [list(table.columns[:2]) for table in tables.values()] == [["zone", "age"], ["zone", "sex"]]
