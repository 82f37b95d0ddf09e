"""Runs Completing.cs, whose async calls resume on the stack of a driver."""
from compiling import RUNTIME_ASYNC, single
from harness import line_marked

BUILDS = {
    "net8": (8, {}),
    "net9-debug": (9, {"optimize": False}),
    "net10": (10, {}),
    "net11": (11, {}),
    "net11-runtime-async": (11, RUNTIME_ASYNC),
}


def completing(build, *arguments):
    version, how = BUILDS[build]
    return single(version, "Completing.cs", *arguments, **how)


def line(marker):
    return line_marked("Single/Completing.cs", f"// {marker}")
