import collections
import functools
import os
import signal

import pytest

pytest.register_assert_rewrite(
    "compiling",
    "debugging",
    "harness",
    "postgresql",
    "requests_service",
    "store",
    "storms",
    "tracing",
    "watching",
)

from harness import (  # noqa: E402
    COMPILER,
    DOTNET,
    RUNTIMES,
    SCALE,
    SOURCES,
    record_on_cue,
    record_to,
    run,
)
from watching import watch_launched, watch_on_cue  # noqa: E402

# A shell's background job ignores these, and so would every program that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)


DESELECTED = pytest.StashKey[int]()


def pytest_collection_modifyitems(config, items):
    """To keep CI in its time, a test's variants all run on .NET 10, and on 8 and 9 in turn."""
    cases = collections.defaultdict(lambda: {8: [], 9: []})
    for item in items:
        runtime = item.callspec.params.get("runtime") if hasattr(item, "callspec") else None
        if runtime in (8, 9) and SCALE == 1:
            cases[item.function][runtime].append(item)
    deselected = []
    for of in cases.values():
        if len(of[8]) == len(of[9]) > 1:
            deselected += of[8][0::2] + of[9][1::2]
    for item in deselected:
        items.remove(item)
    config.hook.pytest_deselected(items=deselected)
    config.stash[DESELECTED] = len(deselected)
    if hasattr(config, "workeroutput"):
        config.workeroutput["deselected"] = len(deselected)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    """With -n, only the workers collect tests, and each deselects the same ones."""
    if "deselected" in getattr(node, "workeroutput", {}):
        node.config.stash[DESELECTED] = node.workeroutput["deselected"]


def pytest_terminal_summary(terminalreporter, config):
    """Says what did not run and why. `make test` repeats these lines at its very end."""
    if hasattr(config, "workerinput"):
        return
    skipped = collections.Counter(
        (report.nodeid.split("::")[0], report.longrepr[2].removeprefix("Skipped: "))
        for report in terminalreporter.stats.get("skipped", [])
    )
    lines = [f"Skipped {count} in {file}: {why}" for (file, why), count in sorted(skipped.items())]
    if count := config.stash.get(DESELECTED, 0):
        lines.append(
            f"Deselected {count} to save time: a test's variants take turns on .NET 8 and 9. "
            "CORSCOPE_TEST_SCALE=2 or more runs them all, and lengthens the stress tests."
        )
    if lines:
        terminalreporter.write_sep("=", "left out")
    for line in lines:
        terminalreporter.write_line(line)
    if "CORSCOPE_LEFT_OUT" in os.environ:
        with open(os.environ["CORSCOPE_LEFT_OUT"], "a") as file:
            file.writelines(f"{line}\n" for line in lines)


@pytest.fixture(params=RUNTIMES, ids="net{}".format)
def runtime(request):
    return request.param


@pytest.fixture
def path(tmp_path):
    return tmp_path / "test.corscope"


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "test.nettrace"


@pytest.fixture
def record(path):
    return functools.partial(record_to, path)


@pytest.fixture(params=["launched", "attached"])
def record_either_way(request, path):
    return functools.partial(record_to if request.param == "launched" else record_on_cue, path)


@pytest.fixture(params=["launched", "attached"])
def watch_either_way(request):
    return watch_launched if request.param == "launched" else watch_on_cue


@pytest.fixture(scope="module")
def compilation(tmp_path_factory):
    """A command, what it prints, where it writes, and what."""
    tmp_path = tmp_path_factory.mktemp("compilation")
    references = max(DOTNET.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*")).glob("*.dll")
    usings = tmp_path / "usings.cs"
    spaces = ["", ".Collections.Generic", ".IO", ".Linq", ".Threading", ".Threading.Tasks"]
    usings.write_text("".join(f"global using System{space};\n" for space in spaces))
    output = tmp_path / "out.dll"
    command = [
        "dotnet",
        COMPILER,
        "-nologo",
        "-unsafe",
        "-nullable",
        "-optimize",
        "-deterministic",
        f"-out:{output}",
        *(f"-r:{file}" for file in references),
        usings,
        *(SOURCES / "Workloads").glob("*.cs"),
    ]
    return command, run(command).stdout, output, output.read_bytes()
