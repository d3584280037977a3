"""Checks that src/ keeps to the layers of docs/architecture.md.

usage: layers.py [SOURCE_FOLDER]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = ["base", "numeric", "network", "space", "proof", "task", "io", "cli"]
INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
KIND = re.compile(r"\bspace(\.|->)(records|user|weight_low|weight_high)\b(?! = )")
PLATFORM = re.compile(
    r"__(x86_64|aarch64|ARM|AVX|SSE|linux|GLIBC)|target_clones|\(\(target\b|\"/(proc|sys)\b"
    r"|<(\w*intrin|arm_\w+|link|malloc|linux/.+|sys/(syscall|prctl|auxv))\.h>"
    r"|\b(syncfs|renameat2|madvise|sched_getaffinity|strerror_r|tdestroy|O_PATH|O_TMPFILE)\b"
)


def layer(name: str) -> int:
    return LAYERS.index(name.split("/")[0])


def module(name: str) -> str:
    """A source file and its header count as one."""
    return name.rpartition(".")[0]


def faults(root: Path) -> Iterator[str]:
    texts = {str(path.relative_to(root)): path.read_text() for path in sorted(root.rglob("*.[ch]"))}
    includes = [(name, header) for name, text in texts.items() for header in INCLUDE.findall(text) if header in texts]
    uses = {(module(name), module(header)) for name, header in includes}
    for name, header in includes:
        if layer(header) > layer(name):
            yield f"{name}: includes {header}, from a later layer"
        elif module(name) < module(header) and (module(header), module(name)) in uses:
            yield f"{name}: it and {header} include each other"
    for name, text in texts.items():
        for number, line in enumerate(text.splitlines(), 1):
            if not name.startswith("space/") and KIND.search(line):
                yield f"{name}:{number}: reads the kind of its space; ask space/space.h"
            if module(name) != "base/platform" and PLATFORM.search(line):
                yield f"{name}:{number}: is particular to a processor, Linux or glibc; move it to base/platform"
            if "long double" in line:
                yield f"{name}:{number}: the width of long double depends on the processor; use base/sum.h"


if __name__ == "__main__":
    source = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent / "src"
    sys.exit("\n".join(faults(source)) or None)
