"""A full disk, a closed pipe, a kill or a power cut while margent writes."""

import os
import re
import resource
import shutil
import signal
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pytest

from .command import ENVIRONMENT, HANG, contents, margent, read, words, write
from .problems import CONFLICT, CONSISTENT, NOISY

EARLIER, LATER = f"repair {CONFLICT}", f"fit {NOISY} --repair --threads 1"
PRINTERS = [
    f"check {CONSISTENT}",
    f"check {CONFLICT} --json",
    f"bounds {CONSISTENT} --over hair,sex",
    "query fitted/model.json --over hair",
    "sample fitted/model.json -n 1000000000000",
    "infer fitted/model.uai --task mar",
    "tabulate examples/survey/respondents.csv --over age",
    f"verify {CONSISTENT} fitted",
    "--help",
]
CHANGING_CALLS = "/^(write|mkdir(at)?|rename(at2?)?|unlink(at)?|rmdir|fsync|syncfs)$"
KILL = "signal=KILL"
needs_strace = pytest.mark.skipif(not shutil.which("strace"), reason="strace stops the run at each system call")


def visible(folder: str) -> dict[str, bytes]:
    return {name: data for name, data in contents(folder).items() if not name.startswith(".")}


def is_whole(files: dict[str, bytes], model: dict[str, bytes]) -> bool:
    """Whether these are the files of `model`. Reports differ in their times, so only their ends are compared."""
    return files.keys() == model.keys() and all(
        data[-100:] == model[name][-100:] if name.startswith("report.") else data == model[name]
        for name, data in files.items()
    )


@pytest.mark.parametrize("shared", [False, True])
def test_a_full_disk_leaves_the_earlier_results(shared: bool) -> None:
    if shared:
        write("out/notes.txt", "mine")
    margent(f"{EARLIER} -o out")
    margent(f"{LATER} -o later")
    before = contents("out")
    for size in {0, *(len(data) // 2 for data in contents("later").values())}:
        assert "cannot write out" in margent(f"{LATER} -o out", 2, {resource.RLIMIT_FSIZE: size}).stderr
        assert contents("out") == before
    assert not list(Path().rglob("*.margent-new"))


def test_a_full_disk_leaves_no_new_folder() -> None:
    margent(f"{LATER} -o out", 2, {resource.RLIMIT_FSIZE: 1000})
    assert os.listdir() == ["examples"]


@pytest.mark.parametrize("line", PRINTERS)
def test_standard_output_on_a_full_disk_gives_2(line: str) -> None:
    margent(f"fit {CONSISTENT} -o fitted")
    with open("/dev/full", "w") as full:
        assert "No space left" in margent(line, 2, stdout=full).stderr


@pytest.mark.parametrize("ignored", [False, True])
@pytest.mark.parametrize("line", ["sample out/model.json -n 1000000000000", f"fit {CONSISTENT} -o out"])
def test_a_closed_pipe_ends_the_run_and_leaves_whole_results(line: str, ignored: bool) -> None:
    margent(f"fit {CONSISTENT} -o out")
    reader, writer = os.pipe()
    os.close(reader)
    margent(line, 2 if ignored else -signal.SIGPIPE, stdout=writer, restore_signals=not ignored)
    os.close(writer)
    assert "Verified" in margent(f"verify {CONSISTENT} out").stdout


def traced(option: str, line: str, folder: str = ".") -> int:
    """Runs in a folder under strace, beside which the leak checker cannot run."""
    command = ["strace", "-y", "-o", os.path.abspath("calls.txt"), "-e", option, *words(line)]
    environment = {**ENVIRONMENT, "ASAN_OPTIONS": ENVIRONMENT["ASAN_OPTIONS"] + ":detect_leaks=0"}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, timeout=HANG, check=False
    ).returncode


def reset(model: str) -> None:
    shutil.rmtree("out", ignore_errors=True)
    if Path(model).exists():
        shutil.copytree(model, "out")


def faulted(fault: str, model: str, line: str, folder: str = ".") -> Iterator[tuple[str, int]]:
    """Runs on a copy of `model` with the fault at each call that changes a file. Yields the call and the exit code."""
    reset(model)
    traced(f"trace={CHANGING_CALLS}", line, folder)
    for call, count in Counter(re.findall(r"^(\w+)\(", read("calls.txt"), re.MULTILINE)).items():
        for when in range(1, count + 1):
            reset(model)
            yield f"{call} number {when}", traced(f"inject={call}:{fault}:when={when}", line, folder)


def prepare(folder: str) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """The files before and after the later run."""
    notes = {"notes.txt": b"mine", "tables/mine.csv": b"mine"} if folder in ("shared", "working") else {}
    for name in notes:
        write(f"earlier/{name}", "mine")
    if folder != "new":
        margent(f"{EARLIER} -o earlier")
    margent(f"{LATER} -o later")
    return visible("earlier"), visible("later") | notes


@needs_strace
@pytest.mark.parametrize(
    ("folder", "fault"),
    [("new", KILL), ("own", KILL), ("working", KILL), ("new", "error=ENOSPC"), ("shared", "error=ENOSPC")],
)
def test_a_fault_at_any_system_call_loses_nothing(folder: str, fault: str) -> None:
    earlier, later = prepare(folder)
    run = (f"{LATER} -o .".replace("examples/", "../examples/"), "out") if folder == "working" else (f"{LATER} -o out",)
    outcomes: Counter[bool] = Counter()
    for place, code in faulted(fault, "earlier", *run):
        found = visible("out")
        assert code in ((-signal.SIGKILL,) if fault == KILL else (0, 2)), place
        assert code or is_whole(found, later), place
        if found != earlier and not is_whole(found, later):
            assert fault == KILL, place
            assert "report.json" not in found, place
            if len(found) % 2:  # else the next run meets the folder as it was left
                margent(f"verify {CONFLICT} out", 2 if folder == "new" else 0)
                assert visible("out") == earlier, place
        outcomes[is_whole(found, later)] += 1
        margent(f"{LATER} -o out")
        assert is_whole(visible("out"), later), place
        assert not list(Path().rglob("*.margent-new")), place
    assert outcomes[False] > 10
    assert outcomes[True]


def cut_short() -> None:
    """Leaves in `cut` a folder into which all new files but the report have moved."""
    reset("earlier")
    traced("trace=/^rename", f"{LATER} -o out")
    last = len(re.findall("^rename", read("calls.txt"), re.MULTILINE))
    reset("earlier")
    traced(f"inject=/^rename:{KILL}:when={last}", f"{LATER} -o out")
    os.rename("out", "cut")


@needs_strace
@pytest.mark.parametrize("fault", [KILL, "error=EIO"])
def test_a_fault_while_the_earlier_result_comes_back_loses_nothing(fault: str) -> None:
    earlier, _ = prepare("shared")
    cut_short()
    assert "model.uai" in visible("cut")
    for place, _ in faulted(fault, "cut", f"verify {CONFLICT} out"):
        assert "report.json" not in visible("out") or visible("out") == earlier, place
        margent(f"verify {CONFLICT} out")
        assert visible("out") == earlier, place


@needs_strace
@pytest.mark.parametrize("name", ["joint.csv", "report.json"])
def test_what_the_user_wrote_after_a_kill_is_kept(name: str) -> None:
    earlier, _ = prepare("own")
    cut_short()
    write(f"cut/{name}", "mine")
    margent(f"verify {CONFLICT} cut", 2)
    assert read(f"cut/{name}") == "mine"
    os.remove(f"cut/{name}")
    margent(f"verify {CONFLICT} cut")
    assert visible("cut") == earlier


def steps(line: str) -> list[str]:
    """The kinds of step that a run takes in `out`. Fails if one begins while another's changes are not synced."""
    traced(f"trace={CHANGING_CALLS},openat", line)
    unsynced: set[str] = set()
    kinds = ["start"]
    stage, shelter = os.path.abspath("out/.margent-new"), os.path.abspath("out/.margent-new/.earlier")
    for call, arguments in re.findall(r"^(\w+)\((.*)\) += \d", read("calls.txt"), re.MULTILINE):
        named = [os.path.normpath(os.path.join(*pair)) for pair in re.findall(r'<([^>]*)>, "([^"]*)"', arguments)]
        opened = re.findall(r"^\d+<([^>]*)>", arguments)
        if call == "fsync":
            unsynced -= set(opened)
            continue
        if call == "write":
            unsynced |= {path for path in opened if path.startswith(stage)}
            continue
        kind = kinds[-1]
        if call.startswith("rename"):
            source, goal = (
                "shelter" if path.startswith(shelter) else "stage" if path.startswith(stage) else "out"
                for path in named
            )
            kind = f"{source} to {goal}"
        elif call == "unlinkat":
            kind = "remove staged" if named[0].startswith(stage) and shelter not in named[0] else "remove"
            kind = kinds[-1] if "AT_REMOVEDIR" in arguments and named[0] != shelter else kind
        elif call == "mkdirat" and named == [shelter]:
            kind = "out to shelter"
        elif call == "mkdir":
            named = [os.path.abspath(arguments.split('"')[1])]
        elif call == "openat" and "O_CREAT" not in arguments:
            continue
        if kind != kinds[-1]:
            assert not unsynced, f"{kind} after {kinds}"
            kinds.append(kind)
        if call != "unlinkat" or named == [shelter]:
            unsynced |= {os.path.dirname(path) for path in named}
    return kinds[1:]


@needs_strace
@pytest.mark.parametrize("folder", ["new", "shared"])
def test_each_step_is_on_the_disk_before_the_next(folder: str) -> None:
    prepare(folder)
    reset("earlier")
    assert steps(f"{LATER} -o out") == ["out to shelter", "stage to out", "remove"]
    cut_short()
    reset("cut")
    back = ["shelter to out"] if folder == "shared" else []
    assert steps(f"verify {CONFLICT} out") == ["out to stage", *back, "remove", "remove staged"]


@needs_strace
def test_new_parents_are_synced_without_a_wait_for_the_whole_file_system() -> None:
    traced("trace=fsync,syncfs", f"{LATER} -o a/b/out")
    assert "syncfs" not in read("calls.txt")
    assert {os.path.abspath(name) for name in (".", "a", "a/b")} <= set(re.findall("<(.*)>", read("calls.txt")))
