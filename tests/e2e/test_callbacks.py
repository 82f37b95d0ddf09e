"""--callbacks, and that docs/callbacks.md tells the truth about what the runtime raises."""
import re

import pytest
from harness import (
    OTHER_PROFILER,
    PROGRAMS,
    ROOT,
    Profile,
    attach_to,
    corscope,
    cue,
    record_on_cue,
    record_to,
    recording_of,
    report,
    running,
    status_field,
    unsanitized,
    wait_until,
    workload,
)

PAGE = (ROOT / "docs" / "callbacks.md").read_text()
HEADERS = ROOT / "include" / "corscope"
ROWS = re.findall(r"^\| `(\w+)` \| ([\w-]+) \| (yes|launch|never)\b", PAGE, re.MULTILINE)
EVENTS = ["--exceptions", "--gc", "--jit", "--locks"]


def marked(*marks):
    return {name for name, _, raised in ROWS if raised in marks}


def seen(*views):
    return {row["callback"] for view in views for row in view.tables["counts"]}


def arguments(view, callback):
    return [row["arguments"] for row in view.rows("log", callback=callback)]


@pytest.fixture(scope="module", params=[8, 10], ids="net{}".format)
def everything(request, tmp_path_factory):
    """Transitions get a run of their own, since they turn ReadyToRun code off."""
    folder, command = tmp_path_factory.mktemp("callbacks"), workload(request.param, "everything")
    most = ["--callbacks", "--callbacks=object,heap-walk", "--gc"]
    recordings = {
        "launched": record_to(folder / "a", command, *most),
        "transitions": record_to(folder / "b", command, "--callbacks=transition"),
        "attached": record_on_cue(folder / "c", command, *most),
        "probed": record_on_cue(
            folder / "e", command, "--callbacks=jit", "--calls", "Everything.*"
        ),
    }
    with running(workload(request.param, "on-cue", "nothing")) as target:
        with recording_of(target.pid, folder / "d", "--callbacks=profiler") as cli:
            target.stdin.close()
            cli.wait()
    # The runtime recompiles nothing in a module that is open to Hot Reload.
    editable = ["dotnet", PROGRAMS / "debug" / "Workloads.dll", "on-cue", "nothing"]
    with running(editable, env={"DOTNET_MODIFIABLE_ASSEMBLIES": "debug"}) as target:
        options = ["--callbacks=jit", "--calls", "Hot.Add", "-d", "10ms"]
        recordings["refused"] = attach_to(folder / "f", target.pid, *options)
    views = {name: recording.view("callbacks") for name, recording in recordings.items()}
    return {**views, "exiting": Profile(folder / "d")}


def test_the_page_has_a_row_for_each_callback_and_info_method():
    callbacks = re.findall(r"X\(([A-Z]\w+),", (HEADERS / "callback_defaults.h").read_text())
    assert sorted(name for name, _, _ in ROWS) == sorted(callbacks) and len(callbacks) == 95

    header = (HEADERS / "profiler_info.h").read_text()
    up_to_4 = header[header.index("/* ICorProfilerInfo */") : header.index("/* ICorProfilerInfo5")]
    methods = re.findall(r"HRESULT ?\(\*(\w+)\)", up_to_4)
    users = dict(re.findall(r"^\| `(\w+)` \| ([^|]+) \|$", PAGE, re.MULTILINE))
    assert sorted(users) == sorted(methods)
    agent = "".join(file.read_text() for file in (ROOT / "src" / "agent").rglob("*.[ch]"))
    called = set(re.findall(r"(?:CLR\(|clr->vtbl->)(\w+)", agent))
    assert {name for name in methods if not users[name].startswith("none")} == called & set(methods)


def test_what_is_marked_as_raised_is_seen_and_nothing_else(everything):
    assert seen(*everything.values()) == marked("yes", "launch"), everything["attached"].notes
    attached = [everything[name] for name in ("attached", "exiting", "probed", "refused")]
    assert seen(*attached) == marked("yes")
    families = {name: family for name, family, _ in ROWS}
    for view in everything.values():
        assert all(row["family"] == families[row["callback"]] for row in view.tables["counts"])


@pytest.mark.parametrize("how", ["launched", "attached"])
def test_arguments_are_names(everything, how):
    view = everything[how]
    for callback, expected in [
        ("AssemblyLoadStarted", {"assembly": "Plugin"}),
        ("AssemblyUnloadFinished", {"assembly": "Plugin", "status": "ok"}),
        ("ModuleAttachedToAssembly", {"module": "Plugin.dll", "assembly": "Plugin"}),
        ("ClassUnloadStarted", {"type": "System.Span<Plugin.Token>"}),
        ("JITCompilationFinished", {"method": "Plugin.Entry.Run", "status": "ok"}),
        ("DynamicMethodUnloaded", {"method": "Fleeting"}),
        ("ExceptionThrown", {"type": "Plugin.PluginFault", "message": "from the plugin"}),
        ("ExceptionSearchFunctionEnter", {"method": "Plugin.Entry.Fail"}),
        ("GarbageCollectionStarted", {"generation": "2", "reason": "induced"}),
        ("RuntimeSuspendStarted", {"reason": "GC"}),
        ("ObjectAllocated", {"type": "int[]", "bytes": "400024"}),
        (
            "FinalizeableObjectQueued",
            {"type": "Workloads.Everything.Finalisable", "critical": "no"},
        ),
        ("EventPipeProviderCreated", {"provider": "Workloads-Events"}),
    ]:
        assert expected in arguments(view, callback), callback
    log = view.tables["log"]
    assert not [row for row in log if "[unknown]" in row["arguments"].values()]
    assert [row["time_ns"] for row in log] == sorted(row["time_ns"] for row in log)


def test_recompiling_is_logged_by_name(everything):
    for callback in ("GetReJITParameters", "ReJITCompilationStarted", "ReJITCompilationFinished"):
        methods = [row["method"] for row in arguments(everything["probed"], callback)]
        assert "Workloads.Everything.Run" in methods
    (error,) = arguments(everything["refused"], "ReJITError")
    assert error["method"] == "Traced.Hot.Add" and error["status"] != "ok"


def test_counts_threads_and_transitions(everything):
    launched = everything["launched"]
    pebbles = {"type": "Workloads.Everything.Pebble", "bytes": "24"}
    assert arguments(launched, "ObjectAllocated").count(pebbles) == 1001
    assert launched.weight("object", "ObjectAllocated") == len(
        arguments(launched, "ObjectAllocated")
    )
    for view in (launched, everything["attached"]):
        worker = view.row("threads", name="a worker with a long name")
        assert 100_000_000 < worker["lifetime_ns"] == worker["end_ns"] - worker["start_ns"]
    for direction, method in [
        ("to native", "Workloads.Native.native_call_back"),
        ("to managed", "Workloads.Everything.CalledFromNativeCode"),
    ]:
        row = everything["transitions"].row("transitions", direction=direction, method=method)
        assert row["calls"] == 25


def test_what_is_never_raised_is_still_logged(record):
    recording = record(workload(10, "never-raised"), "--callbacks")
    view = recording.profile()
    assert recording.stdout == "0\n" and marked("never") <= seen(view)
    guid = "176fbed1-a55c-4796-98ca-a9da0ef883e7"
    assert arguments(view, "RemotingClientSendingMessage") == [{"cookie": guid, "async": "yes"}]
    assert arguments(view, "COMClassicVTableCreated") == [
        {"type": "Workloads.Everything.Pebble", "interface": guid, "slots": "7"}
    ]
    assert arguments(view, "JITFunctionPitched") == [{"method": "Workloads.Everything.Run"}]
    assert arguments(view, "AppDomainShutdownFinished")[0]["status"] == "0x80004005"


def test_families_choose_what_is_logged(record):
    recording = record(workload(10, "small-collections", 3), "--callbacks=gc")
    assert report(recording.path, "--format", "folded").splitlines() == [
        "gc;GarbageCollectionFinished 3",
        "gc;GarbageCollectionStarted 3",
    ]
    text = report(recording.path)
    assert len(re.findall(r"\d\.\d{6} +\d+  GarbageCollectionStarted +generation=0", text)) == 3
    assert "and 4 more" in report(recording.path, "--top", "2")


def test_the_default_families_leave_the_program_as_it_was(record, runtime):
    recording = record(workload(runtime, "gc-mode"), "--callbacks", *EVENTS)
    view = recording.view("callbacks")
    assert recording.stdout == "background\n" and "JITCachedFunctionSearchFinished" in seen(view)
    assert not {"transition", "object", "heap-walk"} & {r["family"] for r in view.tables["counts"]}


def test_a_storm_is_counted_exactly_and_logged_in_part(record):
    recording = record(workload(10, "gc-mode"), "--callbacks=object,profiler")
    text = report(recording.path, "--top", "4")
    calls, logged = re.search(r"([\d,]+) +([\d,]+)  object", text).groups()
    assert int(calls.replace(",", "")) > 330_000 > int(logged.replace(",", "")) >= 50_000
    assert "whose rate is limited" in text and "Shutdown" in text


def test_heap_walks_give_background_gc_back(path, runtime):
    with running(workload(runtime, "on-cue", "gc-mode")) as target:
        for _ in range(2):
            with recording_of(target.pid, path, "--callbacks=heap-walk") as cli:
                assert cue(target) == ["blocking"]
                cli.kill()
                cli.wait()
            wait_until(lambda: cue(target) == ["background"])


def test_heap_walks_beside_another_profiler_are_refused(path):
    options = ["record", "-o", path, "--callbacks=heap-walk"]
    launched = corscope(*options, "--", *workload(10, "nothing"), env=OTHER_PROFILER)
    with running(workload(10, "on-cue", "nothing"), env=OTHER_PROFILER) as target:
        attached = corscope(*options, "-p", target.pid)
    for result in (launched, attached):
        assert result.returncode == 3 and "main profiler slot" in result.stderr


def test_bad_families_are_refused(path):
    typo = corscope("record", "-o", path, "--callbacks=gc,jti", "--", "true")
    assert typo.returncode == 2 and "no family `jti`" in typo.stderr and "heap-walk" in typo.stderr
    with running(workload(10, "on-cue", "nothing")) as target:
        late = corscope("record", "-o", path, "--callbacks=transition", "-p", target.pid)
    assert late.returncode == 2 and "--cpu or --wall" in late.stderr and not path.exists()


def test_names_survive_unloading(record, runtime):
    recording = record(workload(runtime, "unloads", 20), "--callbacks", *EVENTS)
    assert recording.stdout == "20\n"
    thrown = recording.view("exceptions")
    assert thrown.weight("Plugin.Entry.Fail", "Plugin.PluginFault") == thrown.total == 20
    compiled = recording.view("jit")
    for name in ("Plugin.Entry.Fail", "Fleeting"):
        assert compiled.total_of("methods", "compilations", method=name) == 20
    assert "[unknown]" not in report(recording.path, "--view", "callbacks")


@unsanitized
def test_sessions_come_and_go_under_a_storm_and_leave_nothing(path, runtime):
    with running(workload(runtime, "endless-storm")) as target:

        def cycles(count):
            for _ in range(count):
                attach_to(path, target.pid, *EVENTS, "--callbacks", "-d", "10ms")
            return int(*cue(target)), int(status_field(target.pid, "VmData"))

        pinned = int(*cue(target))
        _, memory = cycles(3)
        # More than the runtime has event sessions for, had any been left open.
        pinned_after, memory_after = cycles(65 if runtime == 10 else 10)
        view = attach_to(path, target.pid, *EVENTS, "-d", "0.2").view("gc")
        assert view.total > 0 and view.notes == []
    assert pinned_after <= pinned + 1 and memory_after - memory < 100_000
