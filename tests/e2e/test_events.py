"""`events` on live processes."""
import json
import re
import signal
import subprocess
from datetime import datetime, timezone
from pathlib import Path

import pytest
from compiling import single
from harness import (
    CORSCOPE,
    PATIENCE,
    Profile,
    corscope,
    cue,
    recording_of,
    report,
    running,
    started,
    workload,
)
from tracing import (
    SOURCES,
    Events,
    abandon_trace,
    by_trace_event,
    events_in,
    events_launched,
    events_on_cue,
    finish,
    tracing_of,
)

GUID = "00112233-4455-6677-8899-aabbccddeeff"
WHEN = "2020-02-29T23:59:58.1234567Z"
VALUES = [
    ("MethodStart", {"methodName": "Größe.計算 🎉"}),
    ("MemoryAllocation", {"size": -1024, "typeName": 'a "b"\n\x1b[31m'}),
    ("MethodEnd", {"methodName": "Größe.計算 🎉"}),
    (
        "Integers",
        {"i8": -128, "u8": 255, "i16": -32768, "u16": 65535}
        | {"i32": -(2**31), "u32": 2**32 - 1, "i64": -(2**63), "u64": 2**64 - 1},
    ),
    (
        "Others",
        {"yes": True, "no": False, "letter": "é", "single": 0.1, "real": -1e-300}
        | {"id": GUID, "when": WHEN, "colour": 7, "empty": ""},
    ),
    # The runtime describes no field of a manifest-based event that has an array.
    ("Bytes", {"undecoded": "030000000001fe"}),
    ("Arrays", {"numbers": [1, -2, 3], "last": True, "reals": [0.5]}),
    ("Pairs", {"pairs": [{"Key": "k", "Value": "v"}, {"Key": "ключ", "Value": ""}]}),
    (
        "Nested",
        {"Name": "diagonal", "From": {"X": 1, "Y": 2.5}, "Open": True, "To": {"X": -3, "Y": "NaN"}},
    ),
    ("Scalars", {"Flag": True, "Id": GUID, "When": WHEN, "Small": 200, "Large": 2**63 - 1}),
]


@pytest.fixture(params=["launched", "attached"])
def events_either_way(request):
    return events_launched if request.param == "launched" else events_on_cue


def test_every_value_is_exact_and_has_its_stack(events_either_way, runtime, trace):
    before = datetime.now(timezone.utc).timestamp()
    options = ["--providers", SOURCES, "--stack", "-o", trace]
    events = events_either_way(workload(runtime, "event-values"), *options)
    assert [(event["event"], event["payload"]) for event in events.all] == VALUES
    for event in events.all:
        assert event["thread"] == event["pid"] and event["provider"] in SOURCES.split(",")
        assert before - 1 < datetime.fromisoformat(event["time"]).timestamp() < before + PATIENCE
        assert "Workloads.Emitting.Values" in event["stack"] and "[unknown]" not in event["stack"]
    assert events_in(trace, "--providers", SOURCES, "--stack").all == events.all
    assert trace.stat().st_mode & 0o777 == 0o600


def test_trace_event_opens_what_is_saved(events_either_way, trace):
    events_either_way(workload(10, "event-values"), "--providers", SOURCES, "-o", trace)
    *read, lost = by_trace_event(trace)
    ours = [event["payload"] for event in read if event["provider"] == "Test-Manifest"]
    assert (ours[:5], lost) == ([payload for _, payload in VALUES[:5]], 0)
    stacks = by_trace_event(trace, "Test-Manifest")
    assert len(stacks) == 6 and all("Workloads.Emitting.Values()" in stack for stack in stacks)


def test_text_is_one_safe_line_for_each_event():
    result = corscope("events", "--providers", SOURCES, "--", *workload(10, "event-values"))
    lines = [re.sub(r"^\d\d:\d\d:\d\d\.\d{6}  \d+  ", "", x) for x in result.stdout.splitlines()]
    assert len(lines) == len(VALUES) and "\x1b" not in result.stdout + result.stderr
    assert lines[0] == 'Test-Manifest/MethodStart  methodName="Größe.計算 🎉"'
    assert lines[1].endswith(r'size=-1024 typeName="a \"b\"\n\u001b[31m"')
    assert re.search(r"MethodEnd .*  \(after [\d.]+ .?s\)$", lines[2])


@pytest.mark.parametrize(
    "spec, present, absent",
    [
        ("Test-Manifest::warning", {"Integers"}, {"MethodStart", "MemoryAllocation"}),
        ("Test-Manifest:0x8:5", {"MethodStart"}, {"MemoryAllocation"}),
        ("Test-Manifest:4:4", {"MethodStart"}, {"MemoryAllocation"}),
        (' Test-Manifest:4:Verbose:Key="a,b" , Absent', {"MemoryAllocation"}, {"Arrays"}),
    ],
)
def test_keywords_and_levels(spec, present, absent):
    events = events_launched(workload(10, "event-values"), "--providers", spec)
    names = {event["event"] for event in events.all}
    assert present <= names and not absent & names
    assert ("no event came from Absent" in events.stderr) == ("Absent" in spec)


def test_the_runtimes_events_by_name_from_its_start(runtime):
    command = workload(runtime, "small-collections", 3)
    events = events_launched(command, "--providers", "clr:gc+loader")
    assert [event["payload"]["Count"] for event in events.named("GCStart")] == [1, 2, 3]
    first = events.named("ModuleLoad")[0]["payload"]["ModuleILPath"]
    assert first.endswith("/System.Private.CoreLib.dll")


def test_events_of_many_threads_come_in_order():
    events = events_launched(workload(10, "numbered-events", 20000, 6), "--providers", SOURCES)
    assert [event["payload"]["number"] for event in events.all] == list(range(20000))
    assert len({event["thread"] for event in events.all}) > 1


def test_events_are_printed_as_they_come_and_a_reader_may_leave():
    with running(workload(10, "on-cue", "numbered-events", 1, 1)) as target:
        with tracing_of(target.pid, "--providers", SOURCES) as cli:
            cue(target)
            assert json.loads(cli.stdout.readline())["payload"] == {"number": 0}
            cli.stdout.close()
            cue(target)
            assert cli.wait(PATIENCE) == 0


def test_overlapping_async_activities_pair_by_id(events_either_way, runtime, trace):
    events = events_either_way(workload(runtime, "requests"), "--providers", SOURCES, "-o", trace)
    bounds = json.loads(events.printed[-1])
    times = {stop["payload"]["status"]: stop["duration_ns"] for stop in events.named("RequestStop")}
    assert len(times) == 20
    assert all(low <= times[index] <= high for index, (low, high) in enumerate(bounds))
    view = Profile(trace, "--view", "events")
    row, ranked = view.row("activities", activity="Request"), sorted(times.values())
    assert (row["count"], row["time_ns"], row["longest_ns"]) == (20, sum(ranked), ranked[-1])
    assert [row["p50_ns"], row["p90_ns"]] == pytest.approx([ranked[9], ranked[17]], rel=0.02)
    slowest = max(times, key=times.get)
    assert view.tables["slowest"][0]["values"] == f'path="/{slowest}"' and view.notes == []


def commands_of(runtime, trace, how, providers="Traced-Requests,Traced-Sql"):
    command = single(runtime, "TracedActivities.cs", how)
    events = events_launched(command, "--providers", providers, "-o", trace, "--no-stacks")
    view = Profile(trace, "--view", "events")
    return events, view.row("activities", activity="Command"), view.notes


def test_a_stop_in_the_caller_pairs_by_the_callers_id(runtime, trace):
    events, row, notes = commands_of(runtime, trace, "concurrent-requests")
    bounds = json.loads(events.printed[-1])
    stops = events.named("CommandStop")
    assert (row["count"], row["timed"], len(stops), notes) == (60, 60, 60, [])
    sent = {}
    for event in events.all:
        if event["event"] == "CommandStart":
            sent[event["related_activity"]] = event["payload"]["number"]
        elif event["event"] == "CommandStop":
            low, high = bounds[sent[event["activity"]]]
            assert low <= event["duration_ns"] <= high


def test_percentiles_of_a_part_say_which(trace):
    events, row, (note,) = commands_of(10, trace, "side-by-side")
    bounds = json.loads(events.printed[-1])
    assert (row["count"], row["timed"], row["lower_bounds"]) == (60, 20, ["longest_ns"])
    assert sum(low for low, _ in bounds) <= row["time_ns"] <= sum(high for _, high in bounds)
    assert "Traced-Sql/Command are of 20 of its 60" in note and "40 that ran side by side" in note
    assert sum("duration_ns" in stop for stop in events.named("CommandStop")) == 20


def test_commands_outside_requests_pair_only_if_they_take_turns(trace):
    events, row, notes = commands_of(10, trace, "in-turn", "Traced-Sql")
    bounds = json.loads(events.printed[-1])
    assert (row["count"], row["timed"], notes) == (60, 60, [])
    assert sum(low for low, _ in bounds) <= row["time_ns"] <= sum(high for _, high in bounds)
    _, row, (note,) = commands_of(10, trace, "side-by-side", "Traced-Sql")
    assert (row["count"], row["time_ns"], row["p50_ns"]) == (0, None, None)
    assert "0 of its 60" in note and "also trace the source" in note


def test_pairs_without_ids_are_said_to_be_unsure():
    options = ["--providers", SOURCES, "--no-activities"]
    events = events_launched(workload(10, "event-values"), *options)
    assert "activity" not in events.all[0] and "went by thread" in events.stderr


def test_scenario_18_children_finish_and_each_is_traced(trace, tmp_path):
    result = corscope(
        *["events", "-q", "--providers", "clr:loader", "-o", trace],
        *["--", *workload(10, "family")],
    )
    assert (result.returncode, result.stdout) == (5, "x" * (50 << 20))
    views = [Profile(file, "--view", "events") for file in tmp_path.glob("test*.nettrace")]
    arguments = sorted(view.command.split(".dll ")[1] for view in views)
    assert arguments == ["family", "flood 50", "recurse 3 300"]
    assert all(view.complete and view.rows("events", event="ModuleLoad") for view in views)


@pytest.mark.parametrize("how, status", [("kill", 137), ("throw", 134), ("overflow", 134)])
@pytest.mark.parametrize("attached", [False, True], ids=["launched", "attached"])
def test_scenario_20_a_trace_of_a_death_has_names(trace, attached, how, status):
    options = ["--providers", SOURCES, "-o", trace]
    if attached:
        command = workload(10, "on-cue", "event-and-die", how)
        with started(command, stderr=subprocess.DEVNULL) as target:
            target.stdout.readline()
            with tracing_of(target.pid, *options) as cli:
                cue(target)
                live = finish(cli, interrupt=False)
    else:
        live = events_launched(workload(10, "event-and-die", how), *options, status=status)
    (event,) = events_in(trace, "--providers", SOURCES, "--stack").all
    assert event["payload"] == live.all[0]["payload"] == {"methodName": "last words"}
    assert "[unknown]" not in event["stack"] and event["stack"][-1] == "Workloads.Program.Main"
    assert "Workloads.Emitting.LastWords" in event["stack"]
    if how != "throw":  # at which the runtime may end the trace in good order
        assert "incomplete" in live.stderr and not Profile(trace, "--view", "events").complete


def test_the_target_outlives_a_killed_tracer_and_can_be_traced_again():
    with running(workload(10, "on-cue", "numbered-events", 1000, 1)) as target:
        for _ in range(10):
            abandon_trace(target, SOURCES)
            with tracing_of(target.pid, "--providers", SOURCES) as cli:
                cue(target)
                assert len(finish(cli).all) == 1000
        assert "corscope" not in Path(f"/proc/{target.pid}/maps").read_text().replace(
            str(CORSCOPE.parents[1]), ""
        )


def test_the_agent_gets_its_events_while_a_killed_tracers_session_ends(tmp_path):
    with running(workload(10, "on-cue", "allocations", 20)) as target:
        for turn in range(10):
            abandon_trace(target, "clr:gc:verbose")
            with recording_of(target.pid, tmp_path / str(turn), "--alloc"):
                cue(target)
            assert "Made.Allocating" in report(tmp_path / str(turn), "--format", "folded")


def test_a_stopped_target_does_not_hold_us():
    with running(workload(10, "on-cue", "numbered-events", 1, 1)) as target:
        with tracing_of(target.pid, "--providers", SOURCES) as cli:
            cue(target)
            assert "Numbered" in cli.stdout.readline()
            target.send_signal(signal.SIGSTOP)
            assert "no longer answers" in finish(cli).stderr
        target.send_signal(signal.SIGCONT)


def test_a_full_disk_ends_the_trace_and_not_the_command():
    command = workload(10, "echo", 0)
    result = corscope(
        "events", "--providers", "clr", "-q", "-o", "/dev/full", "--", *command, input="a"
    )
    assert (result.returncode, result.stdout) == (3, "A") and "No space left" in result.stderr


@pytest.mark.parametrize(
    "arguments, status, advice",
    [
        (["--", "true"], 2, "needs --providers"),
        (["--providers", "clr"], 2, "-p PID"),
        (["--providers", "clr:gcc", "--", "true"], 2, "no keyword of"),
        (["--providers", "A:1:loud", "--", "true"], 2, "no level"),
        (["--providers", "*", "--", "true"], 2, "Give their names"),
        (["--providers", "A,", "--", "true"], 2, "no name"),
        (["--providers", "A:1:5:x=" + "y" * 40000, "--", "true"], 2, "too long"),
        (["--providers", "A", "-o", "a.json", "--", "true"], 2, "redirect"),
        (["--providers", "A", "dotnet"], 2, "put `--`"),
        (["a.nettrace", "-p", "1"], 2, "Leave out"),
        (["a.nettrace"], 3, "No such file"),
        (["--providers", "A", "-o", "old.nettrace", "--", "true"], 3, "never started"),
        (["--providers", "A", "-o", "old.nettrace", "-p", 2**22 + 5], 3, "no such process"),
        (["--providers", "A", "-o", "no/a.nettrace", "--", "true"], 3, "cannot write"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_mistakes_are_explained_and_destroy_nothing(tmp_path, arguments, status, advice):
    (tmp_path / "old.nettrace").write_text("old")
    result = corscope("events", *arguments, cwd=tmp_path)
    assert result.returncode == status and advice in result.stderr and Events(result).all == []
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
