import pandas as pd

import margent


def test_households_persons_areas_and_controls_may_be_frames() -> None:
    controls = pd.DataFrame(
        {
            "column": ["HH", "KIDS", "ALL"],
            "counts": ["households", "persons", "persons"],
            "where": [None, "age < 18", None],
        }
    )
    result = margent.populate(
        pd.DataFrame({"zone": [1, 2], "HH": [3, 2], "KIDS": [1, 0]}),
        pd.DataFrame({"tract": ["T"], "ALL": [6]}),
        controls=controls,
        by="zone",
        areas=pd.DataFrame({"zone": [1, 2], "tract": ["T", "T"]}),
        prior=pd.DataFrame({"household": [7, 8]}),
        persons=pd.DataFrame({"household": [8, 7, 8], "age": [40, 70, 9]}),
        key="household",
    )
    assert result.members.to_numpy().tolist() == [["1", "7", 2], ["1", "8", 1], ["2", "7", 2]]
    assert list(result.households) == ["zone", "tract", "household", "seed_household"]
    assert result.persons["household"].tolist() == [1, 2, 3, 3, 4, 5]
    assert result.persons["age"].tolist() == ["70", "70", "40", "9", "70", "70"]
