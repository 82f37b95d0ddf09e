#!/usr/bin/env python3
"""Fails if code in src/ uses code from a later layer, by an #include or by a linked symbol.

It also fails if more than a few files call each other in a circle, since none of those could be
understood or tested without all the others.

Usage: check_layers.py SOURCE_FOLDER BUILD_FOLDER
"""
import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator

# A layer may use itself and those to its left. The agent and the CLI may use all of `shared`.
LAYERS = {
    "shared": "base platform image naming values format rotation".split(),
    "agent": (
        "core footprint naming unwind async symbols sampling events probes requests "
        "native collectors session"
    ).split(),
    "cli": (
        "support recording eventpipe input analysis export push target debugger commands".split()
    ),
}

# A recursive parser may be spread over this many files.
LARGEST_CYCLE = 3


def layer_of(file: Path) -> tuple[str, int] | None:
    """The program that a file under src/ belongs to, and its layer's position there."""
    program, layer = (*file.parts, "", "")[:2]
    if len(file.parts) < 3 or layer not in LAYERS.get(program, []):
        return None
    return program, LAYERS[program].index(layer)


def may_use(user: Path, used: Path) -> bool:
    above, below = layer_of(user), layer_of(used)
    if not above or not below:
        return False
    return below[1] <= above[1] if below[0] == above[0] else below[0] == "shared"


def include_faults(source: Path) -> Iterator[str]:
    files = sorted(file.relative_to(source) for file in source.rglob("*.[ch]"))
    for file in files:
        if not layer_of(file):
            yield f"{file} is in no layer"
            continue
        for name in re.findall(r'^\s*#\s*include\s*"(.*)"', (source / file).read_text(), re.M):
            # A header that differs by processor is included by its name alone.
            headers = [other for other in files if name in (str(other), other.name)]
            if not headers or not all(may_use(file, header) for header in headers):
                yield f"{file} may not include {name}"


def symbols_of(objects: dict[Path, Path], option: str) -> Iterator[tuple[Path, str]]:
    command = ["nm", "--print-file-name", "--portability", "--extern-only", option, *objects]
    listing = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    for line in listing.stdout.splitlines():
        path, _, rest = line.partition(": ")
        yield objects[Path(path)], rest.split()[0]


def reachable(needs: dict[Path, set[Path]], start: Path) -> set[Path]:
    found: set[Path] = set()
    pending = {start}
    while pending:
        found |= pending
        pending = {used for file in pending for used in needs.get(file, ())} - found
    return found


def cycles(needs: dict[Path, set[Path]]) -> set[tuple[Path, ...]]:
    reach = {file: reachable(needs, file) for file in needs}
    return {
        tuple(sorted(other for other in reach[file] if file in reach.get(other, ())))
        for file in needs
    }


def link_faults(source: Path, build: Path) -> Iterator[str]:
    objects: dict[Path, Path] = {}
    for file in sorted(file.relative_to(source) for file in source.rglob("*.c")):
        built = list(build.glob(f"CMakeFiles/*.dir/{source.name}/{file}.o"))
        if not built:
            yield f"{file} has not been compiled"
        objects.update({path: file for path in built})
    if not objects:
        return

    owners: dict[str, list[Path]] = {}
    for file, symbol in symbols_of(objects, "--defined-only"):
        owners.setdefault(symbol, []).append(file)
    needs: dict[Path, set[Path]] = {}
    for file, symbol in symbols_of(objects, "--undefined-only"):
        # The agent and the CLI may each have a function of one name.
        allowed = [owner for owner in owners.get(symbol, []) if may_use(file, owner)]
        if symbol in owners and not allowed:
            yield f"{file} may not use {symbol} from {owners[symbol][0]}"
        needs.setdefault(file, set()).update(allowed)
    for cycle in sorted(cycles(needs)):
        if len(cycle) > LARGEST_CYCLE:
            yield "these depend on each other: " + ", ".join(map(str, cycle))


def main() -> int:
    source, build = (Path(argument).resolve() for argument in sys.argv[1:])
    faults = [*include_faults(source), *link_faults(source, build)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
