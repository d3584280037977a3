"""Input that is too large, too wide or too slow, and Ctrl-C."""

import gzip
import json
import math
import os
import pty
import resource
import select
import signal
import subprocess
from pathlib import Path

import pytest

from .command import ENVIRONMENT, HANG, is_sanitized, load, margent, words, write
from .problems import CONSISTENT, write_complete_graph

MEMORY_CAP = 400 << 20  # of address space, most of which the libraries take


def refusal(line: str) -> str:
    """The message with which the input is refused under the memory cap."""
    limits = None if is_sanitized() else {resource.RLIMIT_AS: MEMORY_CAP}
    return margent(line, 2, limits, env={**ENVIRONMENT, "OMP_NUM_THREADS": "1"}).stderr


@pytest.mark.parametrize("command", ["check", "tabulate --all 1", "infer --task pr", f"fit {CONSISTENT} --prior"])
def test_a_gzip_bomb_is_refused(command: str) -> None:
    Path("bomb.gz").write_bytes(gzip.compress(b"x,1\n" * (1 << 18)) * 2048)  # 2 GiB
    assert "bomb.gz: the gzip data expands" in refusal(f"{command} bomb.gz")


@pytest.mark.parametrize(
    "text",
    [
        "MARKOV\n2000000000\n2 2\n",
        "MARKOV\n1\n2\n2000000000\n1 0\n",
        "MARKOV\n1\n2\n1\n2000000000 0\n",
        "MARKOV\n3\n1000 1000 1000\n1\n3 0 1 2\n1000000000\n1 1\n",
        "MARKOV\n2\n9000 9000\n1\n2 0 1\n81000000\n1 1\n",
    ],
)
def test_a_uai_header_that_promises_too_much_is_refused(text: str) -> None:
    write("m.uai", text)
    assert refusal("infer m.uai --task pr").startswith("margent: m.uai:")


def test_evidence_that_promises_too_much_is_refused() -> None:
    write("m.uai", "MARKOV\n1\n2\n1\n1 0\n2\n1 1\n")
    write("m.evid", "2000000000 0 1\n")
    assert refusal("infer m.uai --task pr --evidence m.evid").startswith("margent: m.evid")


@pytest.mark.parametrize("count", [26, 40, 200])
@pytest.mark.parametrize(("command", "part", "cells"), [("check", "tables", "p"), ("sample -n 1", "factors", "log")])
def test_a_json_scope_that_promises_too_much_is_refused(count: int, command: str, part: str, cells: str) -> None:
    names = [f"v{i}" for i in range(count)]
    variables = [{"name": name, "states": ["0", "1"]} for name in names]
    write("p.json", json.dumps({"variables": variables, part: [{"scope": names, cells: [0.5, 0.5]}]}))
    assert refusal(f"{command} p.json").startswith("margent: p.json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"tables": ' + "[" * 100_000, "depth"),
        ("a,count\n" + "x" * (17 << 20) + ",1\n", "16 MiB"),
        ("a,count\n" + "x" * 1001 + ",1\n", "1000"),
        ("a,b,c,count\n" + "".join(f"a{i},b{i},c{i},1\n" for i in range(1000)), "cells"),
    ],
    ids=["nesting", "line", "label", "cells"],
)
def test_input_past_a_stated_limit_is_refused(text: str, cause: str) -> None:
    write("input", text)
    assert cause in refusal("check input")


def test_a_fit_that_is_too_wide_gives_3_with_the_width_and_a_way_out() -> None:
    write_complete_graph("p.json", 60, 0.001)
    message = margent("fit p.json -o out", 3).stderr
    assert all(part in message for part in ("width 59", "memory", "--method sampling"))
    assert not Path("out").exists()


def test_a_sum_that_is_too_wide_gives_3_with_bounds() -> None:
    """Unless they meet, as they do where every factor is constant."""
    pairs = [f"2 {a} {b}" for a in range(45) for b in range(a)]
    Path("m.uai").write_text(
        f"MARKOV 45 {'3 ' * 45} {len(pairs)} {' '.join(pairs)} {('9' + ' 2' * 9 + ' ') * len(pairs)}"
    )
    answer = json.loads(margent("infer m.uai --task pr --json --memory-limit 10M").stdout)
    assert answer["exact"]
    assert answer["ln_z"] == pytest.approx(45 * math.log(3) + len(pairs) * math.log(2))
    Path("m.uai").write_text(Path("m.uai").read_text().replace("9 2 2 2 2", "9 1 2 2 2"))
    done = margent("infer m.uai --task pr --memory-limit 10M", 3)
    assert not done.stdout
    assert "ln Z is between" in done.stderr
    assert "--size needs" in margent("infer m.uai --task pr --size 9", 2).stderr


def test_the_memory_limit_gives_3() -> None:
    write_complete_graph("p.json", 24, 0.001)
    assert "memory" in margent("fit p.json --memory-limit 10K", 3).stderr


def test_the_time_limit_is_named_when_it_stops_the_reading() -> None:
    assert "--time-limit" in margent(f"check {CONSISTENT} --time-limit 1e-9", 3).stderr


def test_ctrl_c_gives_3_and_the_bounds_so_far() -> None:
    write_complete_graph("p.json", 34, 0.25)
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        words("repair p.json -o out"),
        stdout=subprocess.PIPE,
        stderr=terminal,
        text=True,
        env={**ENVIRONMENT, "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            os.close(terminal)
            shown = b""
            while b"between" not in shown:  # the progress line has both bounds
                assert select.select([screen], [], [], HANG)[0], shown
                shown += os.read(screen, 4096)
            run.send_signal(signal.SIGINT)
            summary = run.communicate(timeout=HANG)[0]
        finally:
            run.kill()
            os.close(screen)
    report = load("out/report.json")
    assert (run.returncode, report["status"]) == (3, "undecided")
    assert 0 <= report["lower_bound"] < report["distance"]
    assert "interrupted" in summary
    assert "found so far" in summary
