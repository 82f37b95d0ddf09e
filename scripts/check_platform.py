#!/usr/bin/env python3
"""Fails if code outside the platform's folders depends on the system, C library or processor.

The agent and the shared code may use only ISO C, pthreads and our own platform interface. The CLI
may use all of POSIX, but nothing that only Linux or glibc has.

Usage: check_platform.py SOURCE_FOLDER
"""
import re
import sys
from fnmatch import fnmatch
from pathlib import Path
from typing import Iterator

PORT_FOLDERS = {"linux", "x86_64"}
EXEMPT_FOLDERS = PORT_FOLDERS | {"platform"}

# ISO C's signal.h is left out, since all that an agent could want from it is POSIX.
PORTABLE_HEADERS = """
    assert.h ctype.h errno.h float.h inttypes.h limits.h math.h stdalign.h stdarg.h stdatomic.h
    stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h pthread.h sys/types.h corscope/*
""".split()

LINUX_HEADERS = """
    asm/* asm-generic/* bits/* gnu/* linux/* execinfo.h features.h link.h malloc.h mntent.h
    syscall.h sys/auxv.h sys/epoll.h sys/eventfd.h sys/fanotify.h sys/inotify.h sys/personality.h
    sys/pidfd.h sys/prctl.h sys/ptrace.h sys/sendfile.h sys/signalfd.h sys/statfs.h sys/syscall.h
    sys/sysinfo.h sys/sysmacros.h sys/timerfd.h sys/user.h sys/vfs.h sys/xattr.h
""".split()

# The portable headers declare some calls that are not portable, so we also look for those by name.
UNPORTABLE_CODE = {
    "has inline assembly": r"\b(asm|__asm|__asm__)\b",
    "uses an x86 builtin": r"\b(__builtin_ia32_|__builtin_cpu_|_mm\d*_|__rdtsc)",
    "calls the system directly": r"\b(\w+_np|realpath|syscall|machine_syscall)\s*\(",
}

LITERAL_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|/\*.*?\*/|//[^\n]*""", re.S)
INCLUDE = re.compile(r'^[ \t]*#\s*include\s*[<"](.*?)([>"])', re.M)

# A message that mentions /proc has spaces, and a path has none.
PROC_PATH = re.compile(r'"\S*/proc(/\S*)?"')

# The offset in the file, and what is wrong there.
Fault = tuple[int, str]


def is_among(header: str, patterns: list[str]) -> bool:
    return any(fnmatch(header, pattern) for pattern in patterns)


def agent_faults(text: str) -> Iterator[Fault]:
    for include in INCLUDE.finditer(text):
        header, is_ours = include[1], include[2] == '"'
        is_of_port = bool(PORT_FOLDERS & set(Path(header).parts))
        if is_of_port or not (is_ours or is_among(header, PORTABLE_HEADERS)):
            yield include.start(), f"includes {header}"
    for mention in re.finditer(r"(?<!\w)/proc\b", text):
        yield mention.start(), "names /proc"
    code = LITERAL_OR_COMMENT.sub(lambda found: " " * len(found[0]), text)
    for fault, pattern in UNPORTABLE_CODE.items():
        for use in re.finditer(pattern, code):
            yield use.start(), fault


def cli_faults(text: str) -> Iterator[Fault]:
    for include in INCLUDE.finditer(text):
        if is_among(include[1], LINUX_HEADERS):
            yield include.start(), f"includes {include[1]}"
    for token in LITERAL_OR_COMMENT.finditer(text):
        if PROC_PATH.fullmatch(token[0]):
            yield token.start(), "names /proc"


def main() -> int:
    if len(sys.argv) != 2:
        print("usage: check_platform.py SOURCE_FOLDER", file=sys.stderr)
        return 2
    source = Path(sys.argv[1])
    files = sorted(source.rglob("*.[ch]"))
    faults = [] if files else [f"{source}: has no C files"]
    for file in files:
        folders = file.relative_to(source).parts[:-1]
        if EXEMPT_FOLDERS.intersection(folders):
            continue
        text = file.read_text()
        check = cli_faults if folders[:1] == ("cli",) else agent_faults
        for offset, fault in sorted(check(text)):
            line = text.count("\n", 0, offset) + 1
            faults.append(f"{file}:{line}: {fault}")
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
