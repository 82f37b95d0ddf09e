"""Calls that no probe can reach after attaching make a figure a lower bound, and only those do."""

import pytest
from compiling import compiled, single
from harness import Profile, corscope, cue, line_marked, recording_of, report, running
from watching import watch_of

PATTERNS = ["--calls=Order.get_*", "--calls=Missed.*", "--calls=Exact.*"]


def program(runtime, *arguments):
    host = compiled("Unreachable.cs")
    plugin = compiled("UnreachablePlugin.cs", "-target:library", f"-r:{host}")
    return single(runtime, "Unreachable.cs", plugin, *arguments)


def split(view):
    """The calls of the methods that are marked, and of the others."""
    rows = view.tables["methods"]
    return [
        {row["method"]: row["calls"] for row in rows if ("lower_bounds" in row) == marked}
        for marked in (True, False)
    ]


@pytest.mark.parametrize("tiering", ["1", "0"], ids=["tiered", "optimised"])
def test_only_what_was_missed_is_marked(path, runtime, tiering):
    with running(program(runtime, "busy"), env={"DOTNET_TieredCompilation": tiering}) as target:
        with recording_of(target.pid, path, *PATTERNS, "--calls=Guessed.*", "--calls=Step.Advance"):
            cue(target)
    view = Profile(path)
    marked, exact = split(view)
    # Whether these are inlined depends on what the JIT knew. Each is either marked or seen.
    for name in ("Step.Advance", "Guessed.InDelegate", "Guessed.InStatic"):
        assert marked.pop(name, None) is not None or exact.pop(name) > 0
    assert marked == {
        "Order.get_Quantity": 0,
        "Order.get_Weight": 0,
        "Missed.Nested": 0,
        "Missed.InLambda": 1,
        "Missed.InLoop": 0,
        "Missed.InBusyLoop": 0,
        "Missed.InPlugin": 0,
    }
    names = ["Order.get_Price", "Exact.BehindACall", "Exact.InFinishedLoop", "Exact.Plain"]
    assert exact == dict.fromkeys([*names, "Exact.Spell"], 10)
    assert view.lower_bound and "launch the program" in view.notes[0]


def test_a_web_service(path, runtime):
    with running(single(runtime, "Actions.cs", web=True)) as target:
        with recording_of(target.pid, path, "--calls=OrdersController.*", "--calls=Prices.*"):
            cue(target)
    marked, exact = split(Profile(path))
    assert {"OrdersController.Twice": 0, "Prices.Round": 0}.items() <= marked.items()
    assert exact["Prices.Tax"] == exact["Prices.Quote"] == 8


def test_every_format_says_so(path):
    with running(program(10)) as target:
        with recording_of(target.pid, path, *PATTERNS):
            cue(target)
    assert "at least 51," in report(path) and ">=0 " in report(path)
    folded = report(path, "--format", "folded", "--weight", "count").splitlines()
    assert {"Missed.InLambda;[at least] 1", "Exact.Plain 10"} <= set(folded)
    assert "Missed.InLoop;[at least] 0" in folded
    assert "(at least)" in report(path, "--format", "speedscope")


def test_watch_says_so():
    line = line_marked("Single/Unreachable.cs", "// in the loop")
    with running(program(10)) as target:
        with watch_of(target.pid, "Order.get_*", "--stats") as stats:
            cue(target)
        with watch_of(target.pid, "Exact.NeverCalled") as never:
            cue(target)
        with watch_of(target.pid, f"Unreachable.cs:{line}") as looping:
            pass
        text = corscope("watch", "Missed.InLoop", "--stats", "-n", 1, "-p", target.pid)
    (price,), quantity = stats.of("get_Price"), stats.of("get_Quantity")[0]
    assert price["calls"] == 10 and "lower_bounds" not in price
    assert quantity["calls"] == 0 and "calls" in quantity["lower_bounds"]
    assert "no call was seen" in never.stderr and "lower bound" not in never.stderr
    assert "loop that was running" in looping.stderr and "no call was seen" not in looping.stderr
    assert text.stdout.splitlines()[1].split()[1:4] == [">=0"] * 3


def test_a_death_is_not_taken_for_silence():
    with running(program(10)) as target:
        with watch_of(target.pid, "Exact.NeverCalled") as watched:
            target.kill()
            target.wait()
            assert watched.cli.wait() == 3
    assert "SIGKILL" in watched.stderr and "no call" not in watched.stderr


def test_precompiled_code_still_loads_once_its_assembly_has_a_probe(path):
    with running(single(11, "LatePrecompiled.cs")) as target:
        with recording_of(target.pid, path, "--calls", "SocketsHttpHandler.SendAsync"):
            print(file=target.stdin, flush=True)
            assert target.stdout.readline() == "HttpRequestException\n"


def test_threads_that_read_metadata_do_not_notice_the_first_probe(path, runtime):
    with running(single(runtime, "MetadataReaders.cs")) as target:
        with recording_of(target.pid, path, "--calls", "System.Threading.Tasks.Task.Delay"):
            print(file=target.stdin, flush=True)
            assert target.stdout.readline() == "0\n"
    assert Profile(path).total_of("methods", "calls") > 0


def test_probes_that_do_not_fit_in_the_metadata_are_refused_unless_launched(path, runtime):
    command = single(runtime, "FullMetadata.cs")
    with running(command) as target, recording_of(target.pid, path, "--calls", "Full.*"):
        cue(target)
    view = Profile(path)
    assert 0 < len(view.tables["methods"]) < 7 and {
        row["calls"] for row in view.rows("methods")
    } == {1}
    assert "metadata is full. Probe fewer methods, or launch" in "".join(view.notes)
    launched = corscope("watch", "Full.*", "--format", "json", "--", *command, input="\n")
    assert launched.stdout.count('"method":"Full.') == 7 and "is full" not in launched.stderr
