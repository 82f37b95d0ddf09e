"""Traces name the methods that were there before them, without the runtime's unsafe list."""
import os
import shutil

import pytest
from compiling import compiled, dotnet, single
from harness import CORSCOPE, PROGRAMS, Profile, corscope, cue, run, running, started, wait_for_line
from tracing import SOURCES, by_trace_event, events_in, events_on_cue, finish, tracing_of

NAMED = [
    "Traced.Report",
    "System.Collections.Generic.List<T>.ForEach",
    "Emitted",
    "Plugin<T>.Call",
    "Outer<TKey>.Inner<TValue>.InHandler",
    "Traced.Main",
]


def assert_all_are_named(event):
    stack = event["stack"][event["stack"].index("Traced.Report") :]
    assert "[unknown]" not in event["stack"] and set(NAMED) <= set(stack)
    assert stack.count(NAMED[1]) == event["payload"]["callers"].split().count("ForEach") == 2


@pytest.mark.parametrize("write_xor_execute", ["1", "0"])
def test_every_kind_of_earlier_code_is_named(runtime, tmp_path, write_xor_execute):
    trace, env = tmp_path / "a.nettrace", {"DOTNET_EnableWriteXorExecute": write_xor_execute}
    with running(single(runtime, "Traced.cs", "kinds"), env=env) as target:
        with tracing_of(target.pid, "--providers", "Traced", "--stack", "-o", trace) as cli:
            cue(target)
            (event,) = finish(cli).all
    assert_all_are_named(event)
    assert events_in(trace, "--providers", "Traced", "--stack").all == [event]
    assert Profile(trace, "--view", "events").processes[0]["runtime"].startswith(f"{runtime}.0.")
    listed = [each["payload"] for each in events_in(trace).named("MethodDCEndVerbose")]
    assert {each["MethodID"] for each in listed if each["MethodFlags"] & 8} == {0}


def test_other_tools_see_the_names(tmp_path):
    trace = tmp_path / "a.nettrace"
    with running(single(8, "Traced.cs", "kinds")) as target:
        with tracing_of(target.pid, "--providers", "Traced", "-o", trace) as cli:
            cue(target)
            finish(cli)
    (stack,) = by_trace_event(trace, "Traced")
    assert {"Traced.Main", "System.Collections.Generic.List`1[T].ForEach"} <= set(stack)
    assert by_trace_event(trace)[-1] == 0


@pytest.mark.parametrize("app", ["bundle8", "bundle9", "bundle10", "composite"])
def test_single_file_and_composite_apps(app):
    command = [PROGRAMS / app / "Workloads", "event-values"]
    for event in events_on_cue(command, "--providers", SOURCES, "--stack").all:
        assert "[unknown]" not in event["stack"] and event["stack"][-1] == "Workloads.Program.Main"
        assert event["stack"][0].startswith("System.Diagnostics.Tracing.")


@pytest.mark.parametrize("app", ["net9", "net11"])
def test_precompiled_methods_agree_with_the_runtimes_own_list(app, tmp_path):
    """The stacks of its own events about loading have hundreds of the framework's methods."""
    trace, providers = (
        tmp_path / "a.nettrace",
        "clr:loader+typediagnostic+gcsampledobjectallocationhigh+type:5",
    )
    command = [PROGRAMS / app / "Workloads", "requests"]
    events_on_cue(command, "-q", "--providers", f"{providers},{SOURCES}", "-o", trace)
    ours, theirs = set(), set()
    for event in events_in(trace).named("MethodDCEndVerbose"):
        method = event["payload"]
        facts = [method[key] for key in ("MethodStartAddress", "MethodToken", "MethodName")]
        if not method["MethodFlags"] & 8:
            (theirs if method["MethodID"] else ours).add(tuple(facts))
    starts = {start for start, *_ in theirs}
    compared = {method for method in ours if method[0] in starts}
    assert compared <= theirs and len(compared) > max(20, 0.9 * len(ours))


def test_an_assembly_that_was_replaced_on_disk(tmp_path):
    folder = shutil.copytree(compiled("Traced.cs").parent, tmp_path / "app")
    with running([dotnet(8), folder / "Traced.dll", "kinds"]) as target:
        (folder / "Traced.dll").unlink()
        shutil.copy(PROGRAMS / "portable" / "Workloads.dll", folder / "Traced.dll")
        with tracing_of(target.pid, "--providers", "Traced", "--stack") as cli:
            cue(target)
            assert_all_are_named(*finish(cli).all)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to mount over a file in /proc")
def test_without_the_right_to_read_all_its_memory():
    """As under Yama. What is on the native heap, or has no file, then has no name."""
    if run(["unshare", "--mount", "true"]).returncode != 0:
        pytest.skip("namespaces are not allowed here")
    script = 'mount --bind /dev/null "/proc/$0/mem" && exec "$@" -p "$0"'
    options = ["events", "--format", "json", "--providers", "Traced", "--stack"]
    with running(single(8, "Traced.cs", "kinds")) as target:
        with started(["unshare", "-m", "sh", "-c", script, target.pid, CORSCOPE, *options]) as cli:
            wait_for_line(cli.stderr, "tracing process")
            cue(target)
            events = finish(cli)
    stack = events.all[0]["stack"]
    assert set(NAMED) - set(stack) == {"Emitted", "Plugin<T>.Call"}
    assert stack.count("[unknown]") == 1 and "[dynamic method]" in stack
    assert "have no names" in events.stderr


def test_plug_ins_may_unload_all_the_while(runtime, path):
    with running(single(runtime, "Traced.cs", "unloading")) as target:
        for _ in range(5):
            result = corscope("record", "--no-agent", "-d", "50ms", "-o", path, "-p", target.pid)
            assert result.returncode == 0 and target.poll() is None, result.stderr
        assert Profile(path).weight("Traced.Main") > 0
