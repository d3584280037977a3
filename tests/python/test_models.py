import math
import pickle

import pandas as pd
import pytest

import margent


@pytest.fixture
def model(students):
    return margent.fit(students).model


def test_a_query_gives_the_tables_own_conditionals(model, students):
    blond = students["hair_eye"][students["hair_eye"].hair.str.lower() == "blond"]
    found = model.query("eye", {"hair": "blond"}).set_index("eye").p.to_dict()
    assert found == pytest.approx(dict(zip(blond.eye, blond.iloc[:, -1] / blond.iloc[:, -1].sum(), strict=True)))


@pytest.mark.parametrize("method", ["exact", "sampling"])
def test_draws_match_the_query(model, method):
    draws = model.sample(40_000, seed=1, method=method)
    wanted = model.query(["hair", "sex"]).set_index(["hair", "sex"]).p.to_dict()
    assert draws[["hair", "sex"]].value_counts(normalize=True).to_dict() == pytest.approx(wanted, abs=0.01)
    pd.testing.assert_frame_equal(model.sample(10, seed=1, method=method), draws.head(10))
    assert model.sample(0).shape == (0, 3)


def test_a_model_survives_files_and_pickling(model, tmp_path):
    wanted = model.query(model.variables)
    for name in ("model.json", "model.uai"):
        model.save(tmp_path / name)
        loaded = margent.Model.load(tmp_path / name)
        assert loaded.query(loaded.variables).p.tolist() == pytest.approx(wanted.p.tolist(), abs=1e-14)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).query(model.variables), wanted)
    assert len(list(tmp_path.iterdir())) == 2


def test_buckets_bound_a_triangle_and_are_exact_when_it_fits(tmp_path):
    path = tmp_path / "triangle.uai"
    path.write_text("MARKOV 3  2 2 2  3  2 0 1  2 1 2  2 0 2  4 1 3 3 1  4 1 3 3 1  4 2 3 3 1")
    split = margent.infer(path, "pr", method="buckets", size=4)
    assert split.lower_bound < math.log(66) < split.upper_bound
    assert margent.infer(path, "pr", method="buckets", size=8).ln_z == pytest.approx(math.log(66))
    with pytest.raises(margent.InputError, match="size"):
        margent.infer(path, "pr", method="buckets", size=-1)


def test_inference_on_a_pair_has_its_closed_form(tmp_path):
    path = tmp_path / "pair.uai"
    path.write_text("MARKOV 2 2 2 1 2 0 1 4 1 2 3 4")
    assert margent.infer(path, "pr").ln_z == pytest.approx(math.log(10))
    assert margent.infer(path, "pr", method="mf").ln_z < math.log(10)
    assert margent.infer(path, "mar", root=1).marginals.p.tolist() == pytest.approx([0.3, 0.7, 0.4, 0.6])
    best = margent.infer(path, "map", evidence={0: 0}, method="tri")
    assert (best.assignment, best.exact, best.ln_map) == ({"0": "0", "1": "1"}, True, pytest.approx(math.log(2)))
    with pytest.raises(margent.InputError, match="no variable"):
        margent.infer(path, "pr", evidence={"z": 0})


def test_a_fit_of_records_has_parameters_and_a_deviance():
    records = pd.DataFrame({"A": [0, 1, 0, 1], "B, b": [1, 0, 0, 1], "n": [1, 1, 4, 4]})
    for tables in ({"all": 2}, {"over": ["A", "B, b"]}, {"over": [["A", "B, b"], ["A"]]}):
        parameters = margent.fit(data=records, weight="n", **tables).parameters.set_index(["term", "level"])
        assert list(parameters.loc["A:B, b", "1:1"]) == pytest.approx([math.log(16) / 4, math.sqrt(2.5) / 4])
    apart = margent.fit(data=records, weight="n", all=1)
    assert (apart.deviance, apart.df) == pytest.approx((16 * math.log(1.6) + 4 * math.log(0.4), 1))
    assert apart.p_value == pytest.approx(0.0496, abs=1e-4)
    with pytest.raises(margent.InputError, match="all=2"):
        margent.fit(data=records)
