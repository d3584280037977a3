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


AGES = ("young,5120,29.21", "mid,8433,48.11", "old,3977,22.69")
OUTLINE = """Label,Estimate
Total:,1000
  Male:,470
    young,120
    old,350
  Female:,530
    young,110
    old,420
"""


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        (rows("Age,Number,Percent", *AGES), [5120, 8433, 3977]),
        (rows("Age,Anzahl,%", *AGES, "Total,17530,100"), [5120, 8433, 3977]),
        (rows("Age,Freq.,prop", "young,512,0.29", "mid,843,0.48", "old,398,0.23"), [512, 843, 398]),
        (rows("sex,age,Nombre,%", "f,y,120,25", "f,o,360,75", "m,y,130,32.5", "m,o,270,67.5"), [120, 360, 130, 270]),
        (rows("age,sex,Nombre,%", "y,f,120,25", "y,m,130,32.5", "o,f,360,75", "o,m,270,67.5"), [120, 130, 360, 270]),
        (rows("Age,Men,%,Women,%", "young,130,52,120,48", "old,270,43,360,57"), [130, 120, 270, 360]),
        (rows("age,population,year", "young,5120,2021", "old,3977,2021"), [5120, 3977]),
        (
            rows("Area,Male,Female,Persons", "a,312,298,610", "b,x,x,401", "c,1022,1104,2126"),
            [312, 298, None, None, 1022, 1104],
        ),
        (OUTLINE, [120, 350, 110, 420]),
        (rows("sex,Full time,Part time", "f,5100,1950", "m,7000,2000"), [5100, 1950, 7000, 2000]),
        (
            rows("Area,Owner,Renter,Households", "a,900,890,1810", "b,1300,700,2020", "c,800,660,1480"),
            [1810, 2020, 1480],
        ),
        (rows("Region,Thousands", "a,1203", "b,2451", "c,987", "d,1502", "e,22.4"), [1203, 2451, 987, 1502, 22.4]),
        (rows("Rent,Households", "Fixed,1200", "Percent of income,80", "Average,54"), [1200, 80, 54]),
    ],
)
def test_the_counts_are_found(text: str, counts: list[int]) -> None:
    write("t.csv", text)
    assert json.loads(margent("read t.csv").stdout)["tables"][0]["count"] == counts
    margent("check t.csv")


def test_the_margin_of_a_share_is_not_that_of_its_count() -> None:
    write("t.csv", rows("age,count,moe,percent,moe", "young,5120,329,56.3,1.5", "old,3977,164.5,43.7,1.4"))
    assert json.loads(margent("read t.csv").stdout)["tables"][0]["sigma"] == pytest.approx([200, 100])


@pytest.mark.parametrize(
    "text",
    [
        rows("Question,Number", "Car,900", "  Yes,500", "  No,400", "Bike,900", "  Yes,320", "  No,580"),
        rows("Area,Number", "North,900", "  women,480", "South,700", "  women,330", "East,610", "  women,300"),
        rows("age,Freq.,Percent,Cum.", "young,21,28.38,28.38", "mid,31,41.89,70.27", "old,22,29.73,100.00"),
    ],
)
def test_what_would_count_people_twice_is_refused(text: str) -> None:
    write("t.csv", text)
    margent("read t.csv", 2)


def test_an_outline_shares_its_variables_and_has_its_totals_checked() -> None:
    write("t.csv", OUTLINE)
    write("u.csv", rows("sex,age,count", "Male,young,120", "Male,old,350", "Female,young,110", "Female,old,420"))
    assert [v["name"] for v in json.loads(margent("read t.csv u.csv").stdout)["variables"]] == ["sex", "age"]
    write("t.csv", OUTLINE.replace("470", "480"))
    margent("check t.csv", 1)


@pytest.mark.parametrize(
    "text",
    [
        rows(",x,p", "0,10,0.1", "1,20,0.2", "2,30,0.3", "3,40,0.4"),
        rows("name,x,percent", "a,1,10", "b,2,20", "c,3,30", "d,4,40"),
        rows("g,x,percent", "a,10,12.5", "a,30,37.5", "b,10,12.5", "b,30,37.5"),
        rows("band,x,percent", "young,10,29", "mid,40,48", "old,75,23"),
    ],
)
def test_a_variable_before_shares_stays_one(text: str) -> None:
    write("t.csv", text)
    assert "x" in json.loads(margent("read t.csv").stdout)["tables"][0]["scope"]


@pytest.mark.parametrize(
    ("text", "odd", "members"),
    [
        (rows("Place,Population,km2", "a,275,1512.3", "b,1020,1042.7", "c,525,1095.4"), "km2", 1820),
        (rows("age,n,n_se", "young,512,14.2", "mid,843,18.9", "old,397,12.4"), "n_se", 1752),
        (rows("Place,Men,Women,Change %", "a,275,260,3", "b,120,131,7"), "'Change %'", 786),
        (rows("NAME,B01,state", "a,275,39", "b,1020,39", "c,525,39"), "state", 1820),
        (rows("Size,Households", "one,512", "two,843", "three,397", "more,286", "Average,2.3"), "Average", 2038),
        (rows("Age,Measure,Value", "y,Number,300", "y,Percent,30", "o,Number,700", "o,Percent,70"), "Percent", 1000),
        (
            rows("unit,age,OBS_VALUE", "NR,y,105", "NR,m,458", "NR,o,97", "PC,y,15.9", "PC,m,69.4", "PC,o,14.7"),
            "PC",
            660,
        ),
    ],
)
def test_other_measures_are_not_counted(text: str, odd: str, members: int) -> None:
    test_refusal(text, "", f"--ignore {odd},")
    test_population(text, f"--ignore {odd}", members)
    margent("read t.csv --totals margins")


@pytest.mark.parametrize("figures", [(200, 200, 200, 200), (3, 3, 3, 3, 3), (39, 0, 39, 39)])
def test_a_last_state_may_be_constant_by_chance(figures: tuple[int, ...]) -> None:
    lines = (f"z{i},{120 + 17 * i},{n}" for i, n in enumerate(figures))
    test_population(rows("zone,own,rent", *lines), "", sum(120 + 17 * i + n for i, n in enumerate(figures)))


def test_weighted_figures_are_of_one_kind() -> None:
    draw = random.Random(5)
    for _ in range(150):
        height, width, step = draw.choice([2, 3, 8, 200]), draw.choice([2, 3, 20]), draw.choice([2, 10, 100])
        lines = [[f"{draw.randrange(3000 * step) / step:g}" for _ in range(width)] for _ in range(height)]
        header = ",".join(["zone", *(f"c{j}" for j in range(width))])
        write("t.csv", rows(header, *(",".join([f"z{i}", *line]) for i, line in enumerate(lines))))
        assert "count nobody" not in margent("read t.csv", None).stderr


def test_a_name_in_an_option_must_be_utf8() -> None:
    write("t.csv", "age,f,m\nyoung,1,2\n")
    assert "not UTF-8" in margent("read t.csv --columns g\udce9nero=f,m", 2).stderr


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
