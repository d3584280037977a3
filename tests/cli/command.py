"""Runs the command, and reads what it writes."""

import csv
import io
import json
import os
import resource
import shlex
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("MARGENT", ROOT / "build" / "margent")).resolve()
HANG = 120  # seconds, after which a run counts as stuck
# A sanitizer's report must not pass for exit 1, which is a verdict.
ENVIRONMENT = {
    **os.environ,
    "ASAN_OPTIONS": "exitcode=99:detect_stack_use_after_return=1",
    "UBSAN_OPTIONS": "exitcode=99",
}


def is_sanitized() -> bool:
    return b"__asan_init" in COMMAND.read_bytes()


def words(line: str) -> list[str]:
    return [str(COMMAND), *shlex.split(line)]


def margent(
    line: str, code: int | None = 0, limits: dict[int, int] | None = None, **options: Any
) -> "subprocess.CompletedProcess[str]":
    """Runs `margent LINE` under these resource limits. It must exit with `code`, unless that is None."""

    def restrict() -> None:
        for kind, most in (limits or {}).items():
            resource.setrlimit(kind, (most, most))

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "input": "", "env": ENVIRONMENT, **options}
    done = subprocess.run(
        words(line), encoding="utf-8", timeout=HANG, check=False, preexec_fn=restrict if limits else None, **options
    )
    assert code in (None, done.returncode), f"margent {line}: exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def write(path: str, text: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def read(path: str) -> str:
    return Path(path).read_text(encoding="utf-8")


def load(path: str) -> Any:
    return json.loads(read(path))


def rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text)))


def contents(folder: str) -> dict[str, bytes]:
    """Every file below a folder, by its path within it."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
