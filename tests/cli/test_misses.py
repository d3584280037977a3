"""The page's misses, on a county whose zone 202 can hold only five of its eight children."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("MARGENT", ROOT / "build" / "margent")).resolve()
LINE = (
    "populate taz.csv tract.csv --controls controls.csv --by TAZ --areas geo_cross_walk.csv "
    "--prior seed_households.csv --weight WGTP --persons seed_persons.csv --key hh_id --repair -o"
)


def test_the_page_has_each_controls_miss_by_level_and_the_worst_zone(tmp_path: Path) -> None:
    subprocess.run([COMMAND, *LINE.split(), tmp_path / "out"], cwd=ROOT / "examples/county", check=True)
    page = (tmp_path / "out/report.html").read_text()
    rows = [re.findall("<t[dh][^>]*>(.*?)</t[dh]>", row) for row in re.findall("<tr>.*?</tr>", page)]
    assert ["TAZ", "CHILDREN", "62", "3", "3 of 4", "&minus;3 in 202"] in rows
    assert ["TRACT", "RENTERS", "68", "0", "2 of 2", ""] in rows
    assert ["202", "repaired", "10", "3", "CHILDREN&nbsp;&minus;3"] in rows
