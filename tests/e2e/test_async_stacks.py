"""`stack --async`, in each language and for the runtime's own async methods."""

import json

import pytest
from compiling import RUNTIME_ASYNC, single
from harness import PROGRAMS, RUNTIMES, Profile, corscope, running, workload


class Pending:
    def __init__(self, command, **options):
        with running(command, **options) as target:
            result = corscope("stack", "--async", "--format", "json", "-p", target.pid)
            self.text = corscope("stack", "--async", "-p", target.pid).stdout
        assert result.returncode == 0, result.stderr
        self.json = json.loads(result.stdout)

    def chains(self, prefix):
        """Each with its count, what it waits for, and its methods with their awaits."""
        return [
            (
                group["count"],
                "cycle" if group["cycle"] else (group["waiting_for"] or "").split(".")[-1],
                [
                    (f["name"].removeprefix(prefix), "running" if f["running"] else f["await"])
                    for f in group["frames"]
                ],
            )
            for group in self.json["groups"]
        ]


@pytest.mark.parametrize(
    "program",
    [*map(workload, RUNTIMES), ["dotnet", PROGRAMS / "debug" / "Workloads.dll"]],
    ids=[*map("net{}".format, RUNTIMES), "debug"],
)
def test_pending_async_methods_are_chained_and_grouped(program):
    found = Pending([*program, "stuck"])
    assert found.chains("Held.Stuck.") == [
        (1, "cycle", [("AwaitsOther", 2)] * 2),
        (25, "TaskNode", [("Query", 2), ("Load", 1), ("Handle", 1)]),
        (3, "DelayPromise", [("Naps", 1), ("FansOut", 1)]),
        (1, "DelayPromise", [("Produces", 1), ("Consumes", 1)]),
    ]
    assert found.json["pending"] == 83
    assert "25 chains, waiting for System.Threading.SemaphoreSlim" in found.text


@pytest.mark.parametrize(
    "version, options, settings",
    [
        (10, {}, {}),
        (11, {}, {}),
        (11, RUNTIME_ASYNC, {}),
        (11, RUNTIME_ASYNC, {"DOTNET_TieredCompilation": "0"}),
    ],
    ids=["net10", "net11", "net11-runtime-async", "net11-runtime-async-optimized"],
)
def test_methods_without_state_machines_are_listed_like_those_with(version, options, settings):
    found = Pending(single(version, "Pending.cs", web=True, **options), env=settings)
    reading = [
        ("System.IO.Pipelines.PipeReaderStream.ReadAsyncInternal", 1),
        ("System.IO.StreamReader.ReadBufferAsync", 1),
        ("System.IO.StreamReader.ReadToEndAsyncInternal", 1),
        ("Reads", 1),
    ]
    assert found.chains("Shop.") == [
        (3, "TaskNode", [("Query", 2), ("Load<T>", 1), ("Handle", 1)]),
        (2, "DelayPromise", [("Naps", 1), ("FansOut", 1)]),
        (1, "", [("Computes", "running"), ("AwaitsComputing", 1)]),
        (1, "DelayPromise", [("Naps", 1), ("Produces", 1), ("Consumes", 1)]),
        (1, "DefaultPipeReader", reading),
    ]
    assert (found.json["pending"], found.json["complete"], found.json["notes"]) == (21, True, [])
    assert "): 21 pending" in found.text


def test_a_snapshot_names_continuations_after_their_methods(path):
    with running(single(11, "Pending.cs", web=True, **RUNTIME_ASYNC)) as target:
        assert corscope("heap", "-p", target.pid, "-o", path).returncode == 0
    view = Profile(path)
    assert view.row("types", type="Shop.Query.{continuation}")["objects"] == 3
    assert not view.rows("types", type="[unknown]")


@pytest.mark.parametrize("optimize", [True, False], ids=["release", "debug"])
def test_visual_basic(runtime, optimize):
    found = Pending(single(runtime, "Pending.vb", optimize=optimize))
    assert found.chains("Shop.") == [
        (3, "TaskNode", [("Query", 2), ("Load<T>", 1), ("Handle", 1)]),
        (2, "DelayPromise", [("Naps", 1), ("FansOut", 1)]),
    ]
    assert (found.json["pending"], found.json["complete"]) == (12, True)


@pytest.mark.parametrize("optimize", [True, False], ids=["release", "debug"])
def test_fsharp_tasks_and_async_computations(runtime, optimize):
    found = Pending(single(runtime, "Pending.fs", optimize=optimize))
    # Only a compiled task numbers its awaits.
    first, second = (1, 2) if optimize else (None, None)
    assert found.chains("Shop.") == [
        (3, "TaskNode", [("query", second), ("load", first), ("Cart.Handle", first)]),
        (2, "Task<int>", [("fetch", None), ("total", None), ("serve", first)]),
        (1, "DelayPromise", [("pause", first), ("poll", None)]),
    ]
    assert (found.json["pending"], found.json["complete"]) == (17, False)
    assert "at least 17 pending" in found.text and found.json["notes"][0] in found.text
