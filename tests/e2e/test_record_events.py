"""`record --providers`, and `record` without the agent."""
import pytest
from compiling import single
from harness import MS, TICK_RATE, Profile, corscope, cue, recording_of, running, workload
from tracing import SOURCES, events_in, events_launched

INSIDE, OUTSIDE = "Workloads.Emitting.Inside", "Workloads.Emitting.Outside"
NO_PROFILERS = {"DOTNET_EnableDiagnostics_Profiler": "0"}


def test_a_report_can_be_limited_to_an_activity(record_either_way, runtime):
    options = [TICK_RATE, "--wall=250", "--gc", "--providers", SOURCES]
    recording = record_either_way(workload(runtime, "request-phases"), *options)
    whole = recording.profile()
    assert whole.weight(OUTSIDE) > 200 * MS
    # How many samples fall into a request is chance, but the filter must keep just those.
    home = recording.profile("--during", "Request path=/home").weight(INSIDE)
    assert 0 < home < whole.weight(INSIDE) * 2 / 3
    for activity, count, left_out in ("Request", 3, 0), ("Test-Manifest/Req* path=/cart", 2, home):
        cpu = recording.profile("--during", activity)
        assert cpu.weight(INSIDE) == pytest.approx(count * 100 * MS, abs=50 * MS)
        # A sample that stands for several periods may reach back to before the Start.
        assert cpu.weight(INSIDE) == pytest.approx(whole.weight(INSIDE) - left_out, abs=20 * MS)
        assert cpu.weight(OUTSIDE) == 0
        # A running thread's stack is that of its next CPU sample, which may come after the Stop.
        wall = recording.view("wall", "--during", activity)
        assert wall.weight(OUTSIDE) < wall.weight(INSIDE) / 2
        gc = recording.view("gc", "--during", activity)
        assert gc.total == gc.weight(INSIDE) == count
        assert recording.view("events", "--during", activity).total == 2 * count
    for spelling in "Test-Manifest/RequestStart", "Test-Manifest/Request/Start":
        assert recording.view("events", "--during", spelling).total == 6
    starts = events_in(recording.path, "--providers", SOURCES).named("RequestStart")
    assert [start["payload"]["path"] for start in starts] == ["/cart", "/home", "/cart"]
    assert recording.view("events").weight("Test-Manifest", "RequestStop") == 3
    result = corscope("report", recording.path, "--during", "Request path=/none")
    assert result.returncode == 3 and "It has: Test-Manifest/Request" in result.stderr


def test_children_share_the_recording(record):
    recording = record(workload(10, "event-family"), "--providers", SOURCES, status=5)
    view = recording.view("events")
    assert len(view.processes) == len(recording.profile().processes) == 3 and view.complete
    (event,) = events_in(recording.path, "--providers", SOURCES).all
    assert event["payload"]["number"] == event["pid"]


def test_it_falls_back_and_says_what_is_lost(record_either_way, runtime):
    options = ["--cpu", "--gc", "--live", "--providers", SOURCES]
    recording = record_either_way(workload(runtime, "request-phases"), *options, env=NO_PROFILERS)
    wall = recording.profile()
    assert (wall.view, wall.complete) == ("wall", True)
    assert wall.processes[0]["runtime"].startswith(f"{runtime}.0.")
    assert wall.processes[0]["cpu_ns"] is None and wall.threads[0]["running"] is None
    assert "instead of CPU time" in wall.notes[0] and "--live is not recorded" in wall.notes[0]
    # .NET 8 never names the stubs that call native code.
    assert wall.weight(OUTSIDE) > 250 * MS and wall.weight("[unknown]") < wall.total / 10
    during = recording.profile("--during", "Request")
    assert during.weight(INSIDE) > 250 * MS and during.weight(OUTSIDE) == 0
    assert recording.view("gc").weight(OUTSIDE) == 3
    result = corscope("report", recording.path, "--view", "cpu")
    assert result.returncode == 3 and "thread time" in result.stderr


def test_it_says_why_it_falls_back(record):
    recording = record(workload(10, "nothing"), env=NO_PROFILERS)
    assert "agent cannot be loaded: profilers are turned off by DOTNET_Enable" in recording.stderr
    recording = record(workload(10, "nothing"), "--callbacks", env=NO_PROFILERS)
    assert "nothing was recorded" in recording.stderr and "_Profiler=0. Unset" in recording.stderr
    assert "need the agent" in record(["true"], "--no-agent", "--calls", "A.*", status=2).stderr


@pytest.mark.parametrize(
    "collector, arguments, table, keys",
    [
        ("exceptions", ["exceptions", 5], "types", ("type", "thrown", "rethrown", "caught")),
        ("exceptions", ["exceptions", 5], "catchers", ("type", "method", "caught")),
        ("gc", ["small-collections", 5], "causes", ("reason", "method", "collections")),
    ],
)
def test_a_trace_tells_what_the_agent_does(record, runtime, collector, arguments, table, keys):
    # The limits in docs/tracing.md; and the agent is not told which dynamic method catches.
    unlike = (".Reflected>", ".Emitted>")

    def rows(*options):
        view = record(workload(runtime, *arguments), f"--{collector}", *options).view(collector)
        found = sorted(tuple(row[key] for key in keys) for row in view.tables[table])
        return [row for row in found if not row[0].endswith(unlike)]

    assert rows("--no-agent") == rows() != []


def test_a_filter_that_throws_takes_no_catch(record, runtime):
    command = single(runtime, "TracedFilters.cs", 10)
    view = record(command, "--exceptions", "--no-agent").view("exceptions")
    assert {(row["type"], row["method"]): row["caught"] for row in view.tables["catchers"]} == {
        ("ForOutside", "TracedFilters.Outside"): 30,
        ("ForCatchesItsOwn", "TracedFilters.CatchesItsOwn"): 10,
        ("ForNextClause", "TracedFilters.NextClause"): 10,
        ("ForRecursive", "TracedFilters.Recursive"): 20,
    }
    assert not any("filters threw" in note for note in view.notes)


@pytest.mark.parametrize("version", [8, 10])
def test_nor_does_it_without_stacks(tmp_path, version):
    options = ["--providers", "clr:exception", "-q", "--no-stacks", "-o", tmp_path / "a.nettrace"]
    events_launched(single(version, "TracedFilters.cs", 1), *options)
    view = Profile(tmp_path / "a.nettrace", "--view", "exceptions")
    assert view.row("catchers", type="ForOutside")["caught"] == 3
    assert not any("filters threw" in note for note in view.notes)


def test_locks_have_their_kinds_and_holders(runtime, path):
    """One holder was there before the trace, and the other starts during it."""
    with running(single(runtime, "Traced.cs", "contended")) as target:
        with recording_of(target.pid, path, "--locks", "--no-agent"):
            holders = cue(target)
    view = Profile(path, "--view", "locks")
    owners = view.rows("owners", method="Traced.WaitsForMonitor")
    assert sorted(row["owner"].split()[1] for row in owners) == sorted(holders) != []
    assert view.row("waits", method="Traced.WaitsForMonitor")["kind"] == "Monitor"
    if runtime > 8:
        assert view.rows("waits", method="Traced.WaitsForPulse", kind="Monitor.Wait")
