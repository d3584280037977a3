"""Runs the commands that README.md and docs/ show, and compares what they print.

A line that starts with `$ ` in a `console` block is a command, and the lines up to the next are its output. Each page
is one shell session in an empty folder with a copy of examples/. Only lines that start with one of PROGRAMS are run.

    ...         stands for any text; alone on its line, for any number of lines
    numbers     must agree to the digits shown, or both be rounding errors; times may differ
    no output   is not compared, but then the command must exit with 0 or 1

The command is $MARGENT, or else build/margent.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("MARGENT", ROOT / "build" / "margent")).resolve()
PROGRAMS = {"margent", "cd", "cat", "head", "tail", "ls", "grep", "sed", "cp", "mkdir", "printf", "echo"}

BLOCK = re.compile(r"^( *)```console\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
NUMBER = r"(?:(?<!\d)-)?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
TIME = re.compile(rf'{NUMBER} m?s\b|(?<="seconds": ){NUMBER}')
ROUNDING_ERROR = 1e-9


@dataclass
class Step:
    command: str
    output: str


def steps_of(page: str) -> list[Step]:
    blocks = [re.sub(f"(?m)^{indent}", "", block) for indent, block in BLOCK.findall(page)]
    steps = [Step(*step) for block in blocks for step in STEP.findall(block)]
    return [step for step in steps if step.command.split()[0] in PROGRAMS]


def same_number(shown: str, printed: str) -> bool:
    a, b = float(shown), float(printed)
    last_digit = 0.0 if shown.lstrip("-").isdigit() else 1.01 * 10.0 ** int(Decimal(shown).as_tuple().exponent)
    return abs(a - b) <= max(last_digit, ROUNDING_ERROR * max(1, abs(a)))


def same_line(shown: str, printed: str) -> bool:
    parts = re.split(rf"(\.\.\.|{NUMBER})", shown)
    pattern = "".join(
        re.escape(part) if i % 2 == 0 else ".*" if part == "..." else rf"(?<![\d.])({NUMBER})"
        for i, part in enumerate(parts)
    )
    found = re.fullmatch(pattern, printed)
    numbers = [part for part in parts[1::2] if part != "..."]
    return found is not None and all(map(same_number, numbers, found.groups()))


def lines_of(text: str) -> list[str]:
    return [line.rstrip() for line in TIME.sub("TIME", text).strip("\n").splitlines()]


def same_output(shown: str, printed: str) -> bool:
    lines = lines_of(printed)
    reached = {0}  # how many printed lines the shown ones so far can account for
    for line in lines_of(shown):
        if line.strip() == "..." and reached:
            reached = set(range(min(reached), len(lines) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(lines) and same_line(line, lines[n])}
    return len(lines) in reached


TEXTS = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = [str(page.relative_to(ROOT)) for page in TEXTS if steps_of(page.read_text())]


@pytest.mark.parametrize("page", PAGES)
def test_a_page_shows_what_its_commands_print(page: str, tmp_path: Path) -> None:
    folder = tmp_path / "work"
    shutil.copytree(ROOT / "examples", folder / "examples")
    (tmp_path / "margent").symlink_to(COMMAND.resolve(strict=True))
    environment = {**os.environ, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    status = 0
    for step in steps_of((ROOT / page).read_text()):
        # Each step has its own shell, which is handed the last one's folder and exit status.
        script = f"exec 3>&2 2>&1; (exit {status}); {step.command}\nstatus=$?; pwd >&3; exit $status"
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        status, folder = done.returncode, Path(done.stderr.strip())
        agrees = same_output(step.output, done.stdout) if step.output.strip() else status in (0, 1)
        assert agrees, f"$ {step.command}\nexited with {status} and printed\n{done.stdout}instead of\n{step.output}"


@pytest.mark.parametrize(
    ("shown", "printed", "agrees"),
    [
        ("error 1e-16 in 3 ms", "error 4.4e-13 in 1.2 s", True),
        ("p 0.3333", "p 0.333333", True),
        ("p 0.3333", "p 0.3336", False),
        ("12 people", "13 people", False),
        ("a\n...\nd ... 12", "a\nb\nc\nd and 12", True),
        ("a\n...\nd", "a\nb\nc", False),
        ("a", "a\nb", False),
    ],
)
def test_outputs_are_compared_by_their_meaning(shown: str, printed: str, agrees: bool) -> None:
    assert same_output(shown, printed) == agrees
