"""How many threads the command starts."""

import itertools
import shutil
import subprocess

import pytest

from .command import ENVIRONMENT, HANG, read, words, write
from .problems import CONSISTENT

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="strace sees the threads start")


def threads_started(line: str, **variables: str) -> int:
    environment = {**ENVIRONMENT, "ASAN_OPTIONS": "exitcode=99:detect_leaks=0", **variables}
    traced = ["strace", "-o", "calls.txt", "-z", "-e", "clone,clone3", *words(line)]
    subprocess.run(traced, env=environment, capture_output=True, timeout=HANG, check=True)
    return read("calls.txt").count("CLONE_THREAD")


@pytest.mark.parametrize(
    ("option", "share", "started"), [("--threads 1", "3", 0), ("--threads 3", "1", 2), ("", "1", 0), ("", "3", 2)]
)
def test_inference_starts_only_the_threads_asked_for(option: str, share: str, started: int) -> None:
    pairs = list(itertools.combinations(range(24), 2))
    scopes = "".join(f"2 {a} {b}\n" for a, b in pairs)
    write("m.uai", f"MARKOV\n24\n{'2 ' * 24}\n{len(pairs)}\n{scopes}" + "4 1.1 1 1 1.2\n" * len(pairs))
    assert threads_started(f"infer m.uai --task mar {option}", OMP_NUM_THREADS=share) == started


@pytest.mark.parametrize("command", ["check", "repair", "fit", "populate"])
def test_a_tiny_job_starts_no_thread(command: str) -> None:
    assert threads_started(f"{command} {CONSISTENT} --threads 4 -o out") == 0
