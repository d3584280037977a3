"""report.html in a real browser."""

import os
import shutil
from collections.abc import Iterator

import pytest

from .browser import Browser
from .command import margent, read, write
from .problems import BAD_ZONE, CONFLICT, HOSTILE_LABELS, NOISY, SURVEY, write_hostile, write_pairs

DESKTOP, PHONE = 1280, 360
PAGE = "out/report.html"


@pytest.fixture(scope="module")
def browser(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Browser]:
    program = shutil.which("chromium")
    if not program:
        pytest.skip("Chromium is not installed")
    opened = Browser(program, tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


def overflow(browser: Browser) -> list[int]:
    """By how many pixels the page is too wide, at each width."""
    excess = []
    for width in (DESKTOP, PHONE):
        browser.open(PAGE, width)
        excess.append(browser.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth"))
    return excess


@pytest.mark.parametrize(
    ("line", "code", "verdict", "parts"),
    [
        (f"check {CONFLICT}", 1, "Inconsistent", ["td.marked", "#graph .fault"]),
        (f"repair {NOISY}", 0, "Repaired", ["caption", "#graph", ".convergence"]),
        (f"fit {SURVEY}", 0, "Consistent", [".histogram rect"]),
        (f"populate {BAD_ZONE}", 1, "Of 4 zones", ["#zones .fault"]),
    ],
)
def test_a_page_shows_its_result_at_any_width(
    browser: Browser, line: str, code: int, verdict: str, parts: list[str]
) -> None:
    margent(f"{line} -o out", code)
    assert overflow(browser) == [0, 0]
    assert browser.evaluate("document.querySelector('h1').textContent").startswith(verdict)
    assert [part for part in parts if not browser.count(part)] == []
    assert browser.count("script, link, [src], [href]") == 0


@pytest.mark.parametrize("line", ["check p.json", "repair p.json", f'repair p.json --by "{HOSTILE_LABELS[0]}"'])
def test_labels_stay_text(browser: Browser, line: str) -> None:
    write_hostile("p.json")
    margent(f"{line} -o out", None)
    assert overflow(browser) == [0, 0]
    assert browser.count("script, img, iframe, [onerror]") == 0
    assert browser.evaluate("document.title").startswith("margent")
    assert HOSTILE_LABELS[0] in browser.evaluate("document.body.textContent")


def test_long_labels_and_broad_tables_do_not_widen_the_page(browser: Browser) -> None:
    for name, count in (("n" * 150, 1), ("other", 2)):
        cells = "".join(f"{'w' * 500}{a},state{b},{count + a}\n" for a in range(40) for b in range(40))
        write(f"tables/{name}.csv", f"{'v' * 300},b,count\n{cells}")
    margent("repair tables -o out")
    assert overflow(browser) == [0, 0]


def test_the_page_stays_small_with_10000_tables(browser: Browser) -> None:
    write_pairs("p.json", 10_001, ((i, i + 1) for i in range(10_000)), 0.2)
    margent("check p.json -o out")
    assert os.path.getsize(PAGE) < 200_000
    assert overflow(browser) == [0, 0]
    assert browser.count("*") < 5000


def test_the_page_stays_small_with_10000_zones(browser: Browser) -> None:
    write("t.csv", "zone,a,count\n" + "".join(f"z{z},x,1\nz{z},y,{-1 if z == 7000 else 2}\n" for z in range(10_000)))
    margent("check t.csv --by zone --total 3 -o out", 1)
    assert os.path.getsize(PAGE) < 200_000
    assert overflow(browser) == [0, 0]
    assert browser.evaluate("document.querySelector('#zones').rows[1].cells[0].textContent") == "z7000"


def texts(browser: Browser, selector: str) -> list[str]:
    browser.open(PAGE, DESKTOP)
    return list(browser.evaluate(f"[...document.querySelectorAll('{selector}')].map(node => node.textContent)"))


@pytest.mark.parametrize(
    ("rows", "options", "framed"),
    [
        ((41, 63, 96), "", ["45", "55", "96"]),  # every row is off, and the last most
        ((45, 55, 100), "", ["15", "25", "28", "32", "45", "55"]),  # a slip between two rows
        ((41, 63, 99), "--total 200", ["203"]),
    ],
)
def test_only_what_is_most_at_fault_is_framed(
    browser: Browser, rows: tuple[int, ...], options: str, framed: list[str]
) -> None:
    write("t/ab.csv", "a,b,count\nx,u,15\nx,v,25\ny,u,28\ny,v,32\nz,u,45\nz,v,55\n")
    write("t/a.csv", "a,count\n" + "".join(f"{a},{count}\n" for a, count in zip("xyz", rows, strict=True)))
    margent(f"check t {options} -o out", 1)
    assert sorted(texts(browser, "td.marked")) == framed


@pytest.mark.parametrize(("norm", "plots"), [("l1", 1), ("l2", 0)])
def test_a_plot_that_would_be_flat_is_left_out(norm: str, plots: int) -> None:
    """Least squares has its bound only at the end, and until then reports 0."""
    margent(f"repair {NOISY} --norm {norm} -o out")
    assert read(PAGE).count('<figure class="convergence"') == plots
    assert read(PAGE).count("<h2>Convergence") == plots


@pytest.mark.parametrize("orders", [("yes no", "yes no"), ("no yes", "yes no")])
def test_a_fit_of_pairs_shows_its_couplings_by_label(browser: Browser, orders: tuple[str, str]) -> None:
    """In a chain, a coupling is a quarter of its table's log odds ratio."""
    for name, (alike, unlike), order in zip(("a,b", "b,c"), ((40, 10), (20, 30)), orders, strict=True):
        cells = [f"{x},{y},{alike if x == y else unlike}\n" for x in order.split() for y in ("yes", "no")]
        write(f"t/{name[0]}.csv", f"{name},count\n{''.join(cells)}")
    margent("fit t -o out")
    assert texts(browser, "#couplings tr > :first-child") == ["", "a=yes", "b=yes", "c=yes"]
    assert texts(browser, "#couplings th ~ td") == ["", "0.69", "", "0.69", "", "-0.2", "", "-0.2", ""]
    assert browser.count("#graph") == 0


def test_a_matrix_of_many_couplings_is_an_excerpt(browser: Browser) -> None:
    write_pairs("p.json", 300, ((i, i + 1) for i in range(299)), 0.2)
    margent("fit p.json -o out")
    assert overflow(browser) == [0, 0]
    assert browser.count("#couplings tr") == 1 + 24


def test_a_table_of_three_variables_keeps_the_graph(browser: Browser) -> None:
    write("t.csv", "a,b,c,count\n" + "".join(f"{i // 4},{i // 2 % 2},{i % 2},{i + 1}\n" for i in range(8)))
    margent("fit t.csv -o out")
    assert (len(texts(browser, "#couplings")), browser.count("#graph")) == (0, 1)


@pytest.mark.parametrize(("task", "caption"), [("fit", "Fitted"), ("populate", "In the population")])
def test_a_smoothed_page_has_the_tables_before_and_after(browser: Browser, task: str, caption: str) -> None:
    margent(f"{task} {NOISY} --smooth -o out")
    assert overflow(browser) == [0, 0]
    assert texts(browser, "#tables caption") == ["Given", caption] * 3
    negative = [text for text in texts(browser, "#tables td") if text.startswith("-")]
    assert negative == ["-7"]
