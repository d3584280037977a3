"""Indentation, thin evidence, shares beside counts, and names that no file has."""

import json
import random

import pytest

from .command import margent, write

SEXES = "Sexo,Personas\nHombres,42\nMujeres,45\n"
OF_WHICH = "Group,Number\nNationals,712\nForeigners,118\nof which EU,49\n"
BOTH = SEXES + "Ambos,87\n"
ROLLUP = "age,sex,count\ny,f,120\ny,m,131\no,f,110\no,m,119\ny,NA,251\no,NA,229\nNA,NA,480\n"
INTERVAL = "Regio;Schatting;Onder;Boven\na;1500;1440;1560\nb;900;855;945\nc;700;660;740\n"


@pytest.mark.parametrize(
    ("text", "options", "members"),
    [
        ("Tenure,Households\nOccupied,19\n  Owned,12\n  Rented,7\n", "", 19),
        ("Status,Persons\nActive,19\n  Employed,16\n  Unemployed,3\nInactive,11\n", "--total-label Active", 30),
        ("Age,Persons\nyoung,19\n  mid,12\n  old,7\n", "", 38),
        ("Level,Persons\nlow,25\nmid,25\nhigh,50\n", "", 100),
        ("Sexe;Nombre;Part (%)\nHommes;243;48,6\nFemmes;257;51,4\n", "", 500),
        ("Edad,Personas,Porcentaje\na,143,28.6\nb,257,51.4\nc,100,20.0\nTotal,500,100\n", "", 500),
        (OF_WHICH, "--ignore 'of which EU'", 830),
        ("a,xx,yy,zz\ns0,4,4,3\ns1,5,4,4\ns2,5,3,2\n", "", 34),
        (BOTH, "--total-label Ambos", 87),
        (BOTH, "--totals states", 174),
        (ROLLUP, "--total-label NA", 480),
        ("vote,count\nyes,25\nno,25\nNA,50\n", "", 100),
    ],
)
def test_population(text: str, options: str, members: int) -> None:
    write("t.csv", text)
    assert f"has {members} members" in margent(f"populate t.csv -o out {options}").stdout


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (BOTH, "", "--total-label Ambos"),
        (ROLLUP, "", "--total-label NA"),
        (OF_WHICH, "", "--ignore 'of which EU'"),
        (SEXES, "--value Persona", '--value names "Persona"'),
        (SEXES, "--labels Sexo,Edad", '--labels names "Edad"'),
        (SEXES, "--ignore Hombre", '--ignore names "Hombre"'),
        (SEXES, "--columns sex=f,m", '--columns names "f"'),
    ],
)
def test_refusal(text: str, options: str, message: str) -> None:
    write("t.csv", text)
    assert message in margent(f"read t.csv {options}", 2).stderr


def rows(header: str, *lines: object) -> str:
    return "\n".join([header, *map(str, lines), ""])


@pytest.mark.parametrize(
    ("text", "options", "members"),
    [
        (rows("Comuna,Estimación,Margen de error", "a,1500,52", "b,910,45", "c,720,40"), "", 3130),
        (rows("SEXE;PERIODE;VALEUR;DEC;MULT", "F;2031;650;0;0", "H;2031;620;0;0", "X;2031;9;0;0"), "", 1279),
        (
            rows(
                "Kön;År;Antal",
                *(f"{s};{y};{n}" for s, n in zip("abc", (70, 31, 55), strict=True) for y in (2030, 2031)),
            ),
            "",
            312,
        ),
        (rows("zone;voitures;;actifs;;", ";0;1+;aucun;un;deux", "a;40;60;20;50;30", "b;30;45;15;40;20"), "", 175),
        (INTERVAL, "--ignore Onder,Boven", 3100),
        (INTERVAL, "--layout crosstab", 9300),
    ],
)
def test_columns_that_count_nobody(text: str, options: str, members: int) -> None:
    test_population(text, options, members)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (INTERVAL, "--ignore Onder,Boven"),
        (rows("sei,jinko", "sosu,12614", "otoko,6135", "onna,6480"), "--total-label sosu"),
        (
            rows("alue;Yht;Miehet;Naiset", "a;15;5;5", "b;35;15;20", "c;60;30;25", "d;45;20;25", "e;120;55;60"),
            "--total-label Yht",
        ),
    ],
)
def test_doubt_in_a_foreign_table(text: str, message: str) -> None:
    test_refusal(text, "", message)


def tidy_counts() -> list[list[int]]:
    draw = random.Random(13)
    half = [draw.randrange(1, 10**5) for _ in range(5000)]
    return [
        [123, 234, 357],
        [412, 377, 500, 289],
        [310, 205, 515, 77, 940, 1017, 63],
        half + half[::-1],
        [1 + i % 7 for i in range(10000)],
        list(range(1, 10001)),
        [int(draw.lognormvariate(10, 2)) + 1 for _ in range(10000)],
    ]


@pytest.mark.parametrize("counts", tidy_counts(), ids=len)
@pytest.mark.parametrize("factors", [[1], [1, 3]])
def test_a_tidy_table_adds_up_by_chance(counts: list[int], factors: list[int]) -> None:
    cells = [f"o{i},d{f},{f * count}" for i, count in enumerate(counts) for f in factors]
    write("t.csv", rows("o,d,count", *cells))
    (table,) = json.loads(margent("read t.csv").stdout)["tables"]
    assert sum(table["count"]) == sum(counts) * sum(factors)


def test_tidy_regions_of_one_size() -> None:
    test_population(rows("region,town,count", "n,a,20", "n,b,30", "s,c,26", "s,d,24"), "", 100)


PLACES = ["Alder", "Birch", "North total", "Cedar", "Dale", "South total"]


@pytest.mark.parametrize(
    ("unit", "figures", "options", "code"),
    [
        ("percent", [11.1, 22.3, 33.4, 30.2, 36.4, 66.6], "", 0),
        ("percent", [11.1, 22.3, 34.4, 30.2, 36.4, 66.6], "", 1),
        ("count", [111, 223, 337, 302, 364, 666], "--proportions", 1),
        ("percent", [11, 22, 34, 30, 36, 67], "--rounded printed", 0),
    ],
)
@pytest.mark.parametrize("column", ["", "sex", "zone"])
def test_subtotals_of_shares_are_targets(unit: str, figures: list[float], options: str, code: int, column: str) -> None:
    label = "x," if column else ""
    write(
        "t.csv",
        rows(f"{column},place,{unit}".lstrip(","), *(f"{label}{p},{v}" for p, v in zip(PLACES, figures, strict=True))),
    )
    by = "--by zone" if column == "zone" else ""
    assert "not checked" not in margent(f"check t.csv {options} {by}", code).stdout
