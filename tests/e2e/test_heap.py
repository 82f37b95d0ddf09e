"""Snapshots: `heap`, the heap view, `diff` and `stack --async`."""

import json
import os
import re
import signal
import threading
import urllib.request
from collections import Counter
from pathlib import Path

import pytest
import recording_format as rf
from compiling import single
from harness import (
    CORSCOPE,
    MS,
    OTHER_PROFILER,
    PATIENCE,
    PROGRAMS,
    SCALE,
    Profile,
    attach_to,
    corscope,
    cue,
    report,
    run,
    running,
    started,
    status_field,
    wait_until,
    workload,
)

MB = 1 << 20
SERVER = {"DOTNET_gcServer": "1"}
SEGMENTS = {"DOTNET_GCName": "libclrgc.so"}
NO_ROOT = ["no root that the runtime reported"]


def snapshot(path, pid, *options):
    result = corscope("heap", "-p", pid, "-o", path, *options)
    assert result.returncode == 0 and result.stdout == "", result.stderr
    return path


def child_of(process, name):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    (child,) = [pid for pid in children if status_field(pid, "Name") == name]
    return child


def holders(path, type_name):
    return [row["path"] for row in Profile(path, "--why", type_name).tables["paths"]]


@pytest.fixture(
    scope="module",
    params=[(8, {}), (9, SERVER), (10, {}), (10, SERVER), (10, SEGMENTS), (11, {})],
    ids=["net8", "net9-server", "net10", "net10-server", "net10-segments", "net11"],
)
def snapshots(request, tmp_path_factory):
    """Before and after the program has doubled its cache and emptied its dictionary."""
    folder, (runtime, settings) = tmp_path_factory.mktemp("heap"), request.param
    with running(workload(runtime, "holds"), env=settings) as target:
        before = snapshot(folder / "before.corscope", target.pid, "--strings")
        cue(target)
        return before, snapshot(folder / "after.corscope", target.pid)


def test_counts_and_retained_sizes(snapshots):
    view = Profile(snapshots[0])

    def figures(name):
        row = view.row("types", type=name)
        return row["objects"], row["bytes"], row["retained_bytes"]

    assert (view.view, view.unit, view.notes) == ("heap", "bytes", [])
    assert view.total == view.row("totals")["bytes"] == view.total_of("types", "bytes")
    assert view.row("totals")["unrooted_objects"] == 0 and not view.rows(
        "types", type="Held.Weakly"
    )
    assert figures("Held.InStatic") == (10, 240, 10 * (24 + 1_000_024))
    # What two objects share belongs to neither, but to the one that holds both.
    assert figures("Held.Left") == figures("Held.Right") == (1, 24, 24)
    assert figures("Held.Both") == (1, 32, 32 + 3 * 24 + 500_024)
    assert figures("Held.Odd") == (5000, 120_000, 240_000)
    assert figures("Held.Key") == (1, 24, 2 * 24 + 1024)
    chain = (
        "static Held.Heaps.cache",
        "System.Collections.Generic.List<Held.InStatic>",
        "Held.InStatic[]",
        "Held.InStatic",
        "byte[]",
    )
    assert dict(view.stacks)[chain] == 10 * 1_000_024
    assert max(len(stack) for stack, _ in view.stacks) < 210
    assert Profile(snapshots[0], "--weight", "count").total == view.samples
    assert Profile(snapshots[0], "--include", "Held.Both").total == figures("Held.Both")[2]

    largest = view.tables["owners"][0]
    assert (largest["type"], largest["objects"]) == ("Held.InStatic[]", 21)
    assert largest["path"][0] == "static Held.Heaps.cache"
    assert view.tables["strings"][0] == {
        "wasted_bytes": 999 * 106,
        "copies": 1000,
        "text": "é" * 40 + "\x1b!",
        "owner": "static Held.Heaps.names",
    }
    assert "\x1b" not in report(snapshots[0])


def test_why_names_each_kind_of_root_and_field(snapshots):
    dictionary = "System.Collections.Generic.Dictionary<int, Held.InDictionary>"
    for name, expected in {
        "InDictionary": [
            "static Held.Heaps.byNumber",
            f"{dictionary}._entries",
            f"{dictionary}.Entry[].value",
        ],
        "InBareStatic": ["static Held.Bare.Thing"],
        "InThreadStatic": ["static Held.Heaps.ofThread"],
        "InGenericStatic": ["static Held.Generic<int>.Thing"],
        "InEvent": ["static Held.Heaps.Changed", "System.Action._target"],
        "InLocal": ["a local of Held.Heaps.Kinds"],
        "InHandle": ["a GC handle"],
        "InTable": ["static Held.Heaps.key", "Held.Key, as the key of a dependent handle"],
        "Shared": ["static Held.Heaps.both", "Held.Both.left", "Held.Left.Shared"],
    }.items():
        assert holders(snapshots[0], f"Held.{name}") == [expected]
    assert holders(snapshots[0], "InStructStatic")[0][0] == "static Held.Heaps.inStruct"
    assert holders(snapshots[0], "byte[]")[0][-1] == "Held.InStatic.Bytes"
    assert ["the frozen heap"] in holders(snapshots[0], "string")
    assert len(holders(snapshots[0], "Held.Even")) == 1


def test_diff_shows_what_grew_and_shrank(snapshots):
    tables = json.loads(corscope("diff", *snapshots, "--format", "json").stdout)["tables"]
    grown, shrunk = ({row["type"]: row for row in tables[key]} for key in ("grown", "shrunk"))
    assert list(grown)[0] == "byte[]"
    assert [grown["Held.InStatic"][f"objects_{key}"] for key in ("before", "after", "change")] == [
        10,
        20,
        10,
    ]
    assert grown["Held.InStatic"]["retained_bytes_change"] == 10 * (24 + 1_000_024)
    assert shrunk["Held.InDictionary"]["bytes_change"] == -2400 and "Held.Odd" not in {
        *grown,
        *shrunk,
    }
    assert "-2.3 KB" in corscope("diff", *snapshots).stdout
    assert (
        "Held.InStatic;byte[] 10000240\n"
        in corscope("diff", *snapshots, "--format", "folded").stdout
    )


def test_a_real_heap_matches_an_independent_reader(path, tmp_path):
    # The service watches its folder, and must stay idle between the two readers.
    (folder := tmp_path / "service").mkdir()
    with started(["dotnet", PROGRAMS / "service" / "Service.dll"], cwd=folder) as service:
        url = service.stdout.readline().strip() + "/orders/20"
        for _ in range(20):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()
        # The first lets finalizers run, and has the runtime set its events up.
        ours = [Profile(snapshot(path, service.pid)) for _ in range(2)][-1]
        oracle = ["dotnet", PROGRAMS / "oracle" / "HeapOracle.dll", service.pid, tmp_path / "dump"]
        theirs = json.loads(run(oracle).stdout)
    (tmp_path / "dump").unlink()
    rows = ours.tables["types"]
    assert len(rows) > 1000 and ours.findings == []
    for column in ("objects", "bytes"):
        assert ours.total_of("types", column) == pytest.approx(
            sum(r[column] for r in theirs), rel=0.01
        )

    def plain(types):
        return {
            r["type"]: (r["objects"], r["bytes"]) for r in types if set(r["type"]).isdisjoint("<+{")
        }

    named = [plain(rows), plain(theirs)]
    both = named[0].keys() & named[1].keys()
    different = [name for name in both if named[0][name] != named[1][name]]
    assert len(both) > 400 and len(different) < len(both) / 50, different
    # The other names are spelled differently, so only their figures can be compared.
    figures = [Counter((r["objects"], r["bytes"]) for r in types) for types in (rows, theirs)]
    assert sum((figures[0] & figures[1]).values()) > 0.9 * len(rows)


def test_a_list_of_ten_million_nodes(path):
    with running(workload(10, "holds-list", 10_000_000)) as target:
        snapshot(path, target.pid)
    view = Profile(path)
    assert (
        dict(view.stacks)[("static Held.Heaps.held", "Held.Link")]
        == view.row("types", type="Held.Link")["retained_bytes"]
        == 240_000_000
    )
    assert view.tables["owners"][0]["objects"] == 10_000_000


def test_an_object_of_over_four_gigabytes(path):
    with running(workload(10, "holds-huge")) as target:
        assert (
            Profile(snapshot(path, target.pid)).tables["owners"][0]["retained_bytes"]
            == 4_800_000_024
        )


def test_what_keeps_an_assembly_from_unloading(path, runtime):
    with running(workload(runtime, "holds-plugin")) as target:
        (steps,) = holders(snapshot(path, target.pid), "System.Reflection.LoaderAllocator")
    assert steps == [
        "static Held.Heaps.held",
        "Plugin.Token, whose type is in a collectible assembly",
    ]


def test_arrays_that_only_a_span_or_a_fixed_statement_holds(path, runtime):
    with running(single(runtime, "SpanRoots.cs")) as target:
        snapshot(path, target.pid)
    local = ["a local of Spans.Host.Main"]
    assert holders(path, "Spans.InSpan[]") == [local]
    # .NET 11 keeps a pinned variable's object alive, but leaves it out of the roots that it lists.
    assert holders(path, "Spans.InPointer[]") == [NO_ROOT if runtime >= 11 else local]


def pinned_by_a_load(runtime):
    """LoadFromStream pins two arrays, for which .NET 11 lists no root."""
    return 2 if runtime >= 11 else 0


def whole_view(path, most_pinned=0):
    """Checks that every object has a root, but for `most_pinned` buffers."""
    view = Profile(path)
    totals, pinned = view.row("totals"), 0
    if totals["unrooted_objects"]:
        for name in "byte[]", "char[]", "string":
            rows = Profile(path, "--why", name).tables["paths"]
            pinned += sum(row["objects"] for row in rows if row["path"] == NO_ROOT)
    assert totals["unrooted_objects"] == pinned <= most_pinned and totals["pause_ns"] > 0
    return view


def roots_beside_plugins(path, most_pinned=0):
    view = whole_view(path, most_pinned)
    assert view.row("types", type="Dead.InStatic")["objects"] == 1000
    rows = view.tables["typical_paths"]
    return {row["type"]: row["path"][0] for row in rows if re.fullmatch(r"Dead.In\w+", row["type"])}


@pytest.mark.parametrize("settings", [OTHER_PROFILER, SERVER], ids=["beside-apm", "server"])
def test_plugins_that_are_unloaded_but_not_finalized_do_no_harm(path, runtime, settings):
    with running(single(runtime, "DeadPlugins.cs", "stuck"), env=settings) as target:
        snapshot(path, target.pid)
        assert "Dead.Host.Waits" in corscope("stack", "--async", "-p", target.pid).stdout
        assert cue(target) == ["background"]
    assert roots_beside_plugins(path) == {
        "Dead.InStatic": "static Dead.Host.kept",
        "Dead.InTable": "static Dead.Host.kept",
        "Dead.InPlugin": "static Dead.Host.living",
        "Dead.InBareStatic": "static Dead.Bare.Thing",
        "Dead.InLocal": "a local of Dead.Host.Main",
        "Dead.InHandle": "a GC handle",
    }


def test_plugins_survive_a_listener_that_has_heap_dumps_on(path, tmp_path, runtime):
    with running(single(runtime, "DeadPlugins.cs", "listening")) as target:
        snapshot(path, target.pid)
        attach_to(tmp_path / "gc.corscope", target.pid, "--gc", "--duration", "0.1s")
        assert cue(target) == ["background"]
    assert roots_beside_plugins(path)["Dead.InStatic"] == "static Dead.Host.kept"


def test_plugins_that_unload_during_snapshots_do_no_harm(path, runtime):
    with running(single(runtime, "DeadPlugins.cs", "churning")) as target:
        for _ in range(3 * SCALE):
            roots = roots_beside_plugins(snapshot(path, target.pid), pinned_by_a_load(runtime))
            assert roots["Dead.InStatic"] == "static Dead.Host.kept"
        assert target.poll() is None


def test_the_snapshot_of_an_exact_recording_is_safe_too_and_no_other_disturbs_it(
    path, tmp_path, runtime
):
    program = single(runtime, "DeadPlugins.cs", "stuck")
    command = [CORSCOPE, "record", "--alloc=exact", "--live", "-o", path, "--", *program]
    with running(command) as outer:
        second = corscope("heap", "-p", child_of(outer, "dotnet"), "-o", tmp_path / "heap.corscope")
        assert second.returncode == 3 and "another profiler watches its heap" in second.stderr
    assert holders(path, "Dead.InStatic")[0][0] == "static Dead.Host.kept"


@pytest.mark.alone
def test_a_process_near_its_limit_survives_and_is_told_its_pause(path, runtime):
    """Scenario: 200 MB of objects under a limit of 235 MB."""
    limit = {"DOTNET_GCHeapHardLimit": f"{235 * MB:x}"}
    with running(workload(runtime, "holds-tree", 5 * MB), env=limit) as target:
        before = json.loads(*cue(target))
        Path(f"/proc/{target.pid}/clear_refs").write_text("5")
        resident = int(status_field(target.pid, "VmRSS"))
        result = corscope("heap", "-p", target.pid, "-o", path)
        assert int(status_field(target.pid, "VmHWM")) - resident < 32 * 1024
        after = json.loads(*cue(target))
    view = Profile(path)
    assert view.row("types", type="Held.Branch")["objects"] == 5 * MB and "Paused" in result.stderr
    assert view.row("totals")["pause_ns"] == pytest.approx(after["paused_ns"], rel=0.1, abs=60 * MS)
    assert after["full_collections"] == before["full_collections"] + 1


def test_a_full_container_is_not_pushed_over_its_limit(path):
    unshare = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if run([*unshare, "true"]).returncode != 0:
        pytest.skip("namespaces are not allowed here")
    full = f"""mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup &&
        echo {1000 * MB} > memory.max && echo {990 * MB} > memory.current && exec "$@" """
    limited = [*unshare, "sh", "-c", full, "sh", CORSCOPE]
    with running(workload(10, "holds-tree", 1_000_000)) as target:
        saved = run([*limited, "heap", "-p", target.pid, "-o", path])
        searched = run([*limited, "stack", "--async", "-p", target.pid])
    shown = run([*limited, "report", path])
    assert saved.returncode == 0 and "cannot be spared" in saved.stderr and "paused" in saved.stderr
    for result in (searched, shown):
        assert result.returncode == 3 and "be spared here" in result.stderr
    assert Profile(path).row("types", type="Held.Branch")["objects"] == 1_000_000


def test_background_gc_stays_on_and_another_profiler_is_no_obstacle(path, runtime):
    with running(workload(runtime, "on-cue", "gc-mode"), env=OTHER_PROFILER) as target:
        snapshot(path, target.pid)
        assert cue(target) == ["background"]


def test_another_session_keeps_its_events_after_a_snapshot(path, tmp_path, runtime):
    command = [
        CORSCOPE,
        "record",
        "--gc",
        "-o",
        path,
        "--",
        *workload(runtime, "on-cue", "small-collections", 7),
    ]
    with running(command) as outer:
        snapshot(tmp_path / "heap.corscope", child_of(outer, "Workloads"))
        cue(outer)
    first, *later = Profile(path).tables["collections"]
    assert first["generation"] == 2 and len(later) == 7


@pytest.mark.parametrize("settings", [{}, SERVER], ids=["workstation", "server"])
@pytest.mark.parametrize("work", [["gc-mode"], ["unloads", 1]], ids=["background", "unloading"])
def test_snapshots_of_a_busy_process_are_whole(path, work, settings):
    for runtime in (8, 10, 11) if SCALE > 1 or work[0] == "unloads" else (8, 10):
        with running(workload(runtime, "forever", *work), env=settings) as target:
            drain = threading.Thread(target=target.stdout.read, daemon=True)
            drain.start()
            most_pinned = pinned_by_a_load(runtime) if work[0] == "unloads" else 0
            for _ in range(5):
                whole_view(snapshot(path, target.pid), most_pinned)


@pytest.mark.parametrize("how", [signal.SIGSTOP, signal.SIGKILL, signal.SIGINT])
def test_a_cli_that_stops_midway_does_not_hold_the_process_and_destroys_nothing(path, how):
    path.write_text("older")
    with running(workload(10, "holds-tree", 10_000_000)) as target:
        with started([CORSCOPE, "heap", "-p", target.pid, "-o", path]) as cli:
            partial = Path(f"{path}.{cli.pid}.partial")
            wait_until(lambda: partial.exists() and partial.stat().st_size > MB)
            cli.send_signal(how)
            assert json.loads(*cue(target))
            cli.send_signal(signal.SIGCONT)
            if how != signal.SIGKILL:
                assert cli.wait(PATIENCE) == 3 and "There is no snapshot" in cli.stderr.read()
        assert path.read_text() == "older" and partial.exists() == (how == signal.SIGKILL)


def test_a_cut_or_incomplete_snapshot_is_never_shown(path, tmp_path):
    with running(workload(10, "holds-tree", 100_000)) as target:
        whole = snapshot(path, target.pid).read_bytes()
    cut, lacking = tmp_path / "cut.corscope", tmp_path / "lacking.corscope"
    cut.write_bytes(whole[: len(whole) // 2])
    stray = rf.record(rf.HEAP_ROOTS, 2, 0x1000, 0, "")
    lacking.write_bytes(whole + rf.chunk(1, stray))
    for bad, reason in [(cut, "not finished"), (lacking, "lacks objects")]:
        for result in corscope("report", bad), corscope("diff", path, bad):
            assert (result.returncode, result.stdout) == (3, "") and reason in result.stderr


def test_the_default_name_has_the_time_and_a_report_can_be_asked_for(tmp_path):
    with running(workload(10, "holds")) as target:
        assert corscope("heap", "-p", target.pid, cwd=tmp_path).returncode == 0
        snapshot(tmp_path / "heap.html", target.pid)
    (named,) = tmp_path.glob("Workloads-heap-*.corscope")
    assert named.stat().st_mode & 0o777 == 0o600 and (tmp_path / "heap.corscope").exists()
    assert "Held.InStatic" in (tmp_path / "heap.html").read_text()
    unknown = corscope("report", named, "--why", "Held.Nothing")
    assert unknown.returncode == 3 and "no object's type matches" in unknown.stderr


SAMPLES = Path(__file__).parents[1] / "data" / "version-1.corscope"


@pytest.mark.parametrize(
    "arguments, status, advice",
    [
        (["heap"], 2, "-p PID"),
        (["heap", "--", "true"], 2, "--alloc=exact --live"),
        (["heap", "-p", "1", "-o", "-"], 2, "Give -o a file"),
        (["diff", SAMPLES], 2, "BEFORE AFTER"),
        (["diff", SAMPLES, SAMPLES, "--view", "speed"], 2, "--view takes"),
        (["diff", SAMPLES, SAMPLES, "--view", "heap"], 3, "corscope heap -p PID"),
        (["report", SAMPLES, "--why", "string"], 3, "corscope heap -p PID"),
        (["report", SAMPLES, "--why", "string", "--view", "cpu"], 2, "heap view"),
    ],
)
def test_wrong_usage(arguments, status, advice):
    result = corscope(*arguments)
    assert result.returncode == status and advice in result.stderr
