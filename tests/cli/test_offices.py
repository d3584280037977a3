"""Indentation, thin evidence, shares beside counts, and names that no file has."""

import pytest

from .command import margent, write

SEXES = "Sexo,Personas\nHombres,42\nMujeres,45\n"
OF_WHICH = "Group,Number\nNationals,712\nForeigners,118\nof which EU,49\n"
BOTH = SEXES + "Ambos,87\n"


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
    ],
)
def test_population(text: str, options: str, members: int) -> None:
    write("t.csv", text)
    assert f"has {members} members" in margent(f"populate t.csv -o out {options}").stdout


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (BOTH, "", "--total-label Ambos"),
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
