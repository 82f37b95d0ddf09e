"""Which calls `watch` shows, what it says when it cannot, and that its probes come out again."""

import re
import signal

import pytest
from harness import (
    CORSCOPE,
    MS,
    OTHER_PROFILER,
    PATIENCE,
    PROGRAMS,
    SCALE,
    TICK_RATE,
    Profile,
    corscope,
    cue,
    line_marked,
    recording_of,
    run,
    running,
    started,
    status_field,
    wait_until,
    workload,
)
from watching import watch_launched, watch_of, watch_on_cue

CHECKOUT = workload(10, "checkout")


def sampled_frames(pid, path, work):
    with recording_of(pid, path, TICK_RATE):
        work()
    return {frame["name"] for frame in Profile(path).frames}


def test_an_inlined_method_gives_every_call_and_then_none(runtime):
    """Scenario: a hot Add(a, b) that has already been inlined."""
    with running(workload(runtime, "inlined", 1000)) as target:
        with watch_of(target.pid, "Hot.Add") as watched:
            assert cue(target) == ["1498500"]
        assert cue(target) == ["1498500"]
        with watch_of(target.pid, "Hot.Add") as later:
            pass
    calls = [(hit["args"]["a"], hit["args"]["b"], hit["return"]) for hit in watched.hits]
    assert calls == [(i, 2 * i, 3 * i) for i in range(1000)]
    assert later.hits == [] and "no call was seen" in later.stderr


def test_a_method_is_probed_while_the_jit_is_inlining_it(runtime):
    with running(workload(runtime, "forever", "inlines")) as target:
        for _ in range(8 * SCALE):
            result = corscope("watch", "-p", target.pid, "Hot.Add", "-n", 1)
            assert result.returncode == 0 and "b = 1" in result.stdout, result.stderr
        assert target.poll() is None


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["ended", "killed"])
def test_the_method_is_inlined_again_afterwards(path, runtime, ending):
    """Its speed is measured by the benchmark. What gives it that speed is seen in a profile."""
    with running(workload(runtime, "inlined", 1_000_000)) as target:

        def is_called():
            frames = sampled_frames(target.pid, path, lambda: [cue(target) for _ in range(4)])
            return "Traced.Hot.Add" in frames

        with watch_of(target.pid, "Hot.Add", "--when", "a < 0") as watched:
            assert is_called()
            watched.cli.send_signal(ending)
            watched.cli.wait()
        wait_until(lambda: not is_called())
        with recording_of(target.pid, path, "--jit", "--callbacks=jit"):
            for _ in range(100):
                cue(target)
        assert not [row for row in Profile(path).tables["methods"] if "Hot.Add" in row["method"]]


def test_a_profile_has_the_right_lines_while_a_probe_is_in(path, runtime):
    def shares():
        with recording_of(target.pid, path, TICK_RATE):
            cue(target)
        profile = Profile(path, "--lines")
        assert profile.sound_share() > 0.98
        return {frame["line"] for frame in profile.frames if frame["name"].endswith("TwoLoops")}

    with running(workload(runtime, "on-cue", "lines", 300)) as target:
        with watch_of(target.pid, "Lines.TwoLoops", "--stats"):
            probed = shares()
        assert len(probed & shares()) >= 2
    source = (PROGRAMS.parents[1] / "tests/programs/Workloads/Lines.cs").read_text().splitlines()
    assert sum("for (" in source[line - 1] for line in probed) >= 2


@pytest.mark.parametrize(
    "options, quantities",
    [
        (["--when", 'quantity > 5 && city == "Lyon"'], [6, 8]),
        (["--when", "!(quantity < 8) || this.calls == 1"], [2, 8]),
        (["--when", "result >= 17.5 && quantity != 6"], [5, 8]),
        (["--when", "city.Length == 5 && city[0] == 'P' && city.Contains(\"ar\")"], [1, 3, 5, 7]),
        (["--throws"], [7]),
        (["-n", "2"], [1, 2]),
    ],
)
def test_filters(options, quantities):
    assert watch_launched(CHECKOUT, "Cart.Total", *options).args("quantity") == quantities


@pytest.mark.alone
def test_slow_calls():
    hits = watch_on_cue(CHECKOUT, "Cart.Total", "--slower-than", "50ms").hits
    assert 3 in [hit["args"]["quantity"] for hit in hits] and len(hits) < 4
    assert all(hit["duration_ns"] >= 50 * MS for hit in hits)


@pytest.mark.parametrize(
    "method, condition",
    [
        ("Objects", "order.Status == Status.Paid && order.Lines[1].Price == 12 && order.id == 7"),
        ("Objects", 'order.Status != "Open" && order.Lines.Count == 2 && order.Lines[2] == null'),
        ("Framework", 'price == -1234.5m && some.HasValue && none == null && utc > "2024-01"'),
        ("Framework", 'id == "00112233-4455-6677-8899-aabbccddeeff" && some.Value <= 5'),
        ("Primitives", "yes && single == 0.1f && most == 0xffffffffffffffff && !(nan >= 0)"),
        ("References", 'counter == 41 && name == "set" && corner.Y > corner.X'),
    ],
)
def test_conditions_on_values_of_each_kind(method, condition):
    for text, count in [(condition, 1), (f"!({condition})", 0)]:
        watched = watch_launched(workload(10, "values"), f"Values.{method}", "--when", text)
        assert len(watched.hits) == count and "counts as false" not in watched.stderr


def test_conditions_on_async_calls():
    condition = 'id > 0 && result.StartsWith("order")'
    watched = watch_launched(workload(10, "awaiting"), "Awaiting.Fetch", "--when", condition)
    assert watched.args("id") == [1, 3]


def test_a_condition_that_makes_no_sense_says_so():
    for condition, fault in [
        ("this.cals > 1", "Shop.Cart has no field `cals`, only: owner, calls"),
        ("city > 5", "`city` and `5` cannot be compared"),
    ]:
        watched = watch_launched(CHECKOUT, "Cart.Total", "--when", condition)
        assert watched.hits == [] and watched.stderr.count(fault) == 1


def test_stats_count_every_call_and_error(watch_either_way):
    rows = watch_either_way(CHECKOUT, "Cart.Total", "--stats").of("Shop.Cart.Total")
    assert (sum(row["calls"] for row in rows), sum(row["errors"] for row in rows)) == (8, 1)
    assert max(row["max_ns"] for row in rows) >= 80 * MS
    assert all(row["p50_ns"] <= row["p90_ns"] <= row["p99_ns"] <= row["max_ns"] for row in rows)


def test_stats_come_each_second():
    with running(workload(10, "forever", "inlined-rounds")) as target:
        result = corscope("watch", "Hot.Add", "--stats", "-n", "2", "-p", target.pid)
    heading, *rows = result.stdout.splitlines()
    assert heading.split() == "Time Calls Calls/s Errors p50 p90 p99 Max Method".split()
    assert len(rows) == 2 and int(rows[1].split()[1].replace(",", "")) > 10_000


def test_a_flood_is_cut_and_counted_exactly():
    with running(workload(10, "inlined", 300_000)) as target:
        with watch_of(target.pid, "Hot.Add") as watched:
            cue(target)
    left_out = sum(map(int, re.findall(r"(\d+) calls were left out", watched.stderr)))
    assert len(watched.hits) + left_out == 300_000 and 10_000 <= len(watched.hits) < 50_000


def test_values_hold_while_threads_change_them_and_collections_move_them(runtime):
    options = ["Storm.Inspect", "--depth", "3", "--stack", "--when", "things[0] > 5"]
    watched = watch_on_cue(workload(runtime, "watched-storm"), *options)
    assert len(watched.hits) > 5000
    for hit in watched.hits:
        number, _, text = hit["args"]["things"]
        (line,) = hit["args"]["order"]["Lines"]
        assert hit["args"]["text"] == text == f"text {number}"
        assert line["Item"] == f"item {line['Price']}" and hit["return"] == 4 + len(text)


def test_an_assembly_that_loads_later_is_probed(runtime):
    """The plug-in is built for .NET Standard, and has its PDB inside."""
    line = line_marked("Plugin/Plugin.cs", "// plugin loop")
    for name, expected in [("Plugin.Entry.*", 2), (f"Plugin/Plugin.cs:{line}", 1)]:
        with running(workload(runtime, "on-cue", "late")) as target:
            with watch_of(target.pid, name, until="if it loads") as watched:
                cue(target)
        assert len(watched.hits) == expected and watched.hits[0]["args"] == {"count": 3}


def test_objects_of_types_that_come_and_go(runtime):
    watched = watch_on_cue(workload(runtime, "late-churn"), "Late.Hold")
    assert watched.args("thing") == [[{"$type": "Plugin.Token", "Value": 0}]] * 20


def test_a_collectible_assembly_is_refused():
    watched = watch_launched(workload(10, "late-churn"), "Plugin.Entry.Run", status=3)
    assert "Plugin.Entry.Run cannot be probed: its assembly is collectible" in watched.stderr


DEBUG = ["dotnet", PROGRAMS / "debug" / "Workloads.dll"]


@pytest.mark.parametrize(
    "arguments, settings, advice",
    [
        (["Shop.Cart.Totl"], {}, "Did you mean Shop.Cart.Total?"),
        (["Cart.Add(double)"], {}, "Its parameters are (int) or (string,long)."),
        (
            ["Shop.Crat.Total", "-d", "0.2"],
            {},
            "Did you mean Shop.Cart.Total? It will be probed if",
        ),
        (["System.IO.Stream.Flush"], {}, "abstract"),
        (
            ["Cart.Total", "--when", "qty > 1"],
            {},
            "`qty`, and it has only: this, quantity, city, result",
        ),
        (["Awaiting.Fetch", "--when", "result.Length > id"], {}, "arguments are gone"),
        (["Shop.cs:2"], {}, "Shop.cs has no code on line 2"),
        (["hop.cs:20", "-d", "0.2"], {}, "portable PDB"),
        (["Cart.Total"], OTHER_PROFILER, "main profiler slot"),
        (["Cart.Total"], {"DOTNET_MODIFIABLE_ASSEMBLIES": "debug"}, "Hot Reload"),
        (["Cart.Total"], {"DOTNET_ProfApi_RejitOnAttach": "0"}, "RejitOnAttach"),
    ],
)
def test_a_probe_that_cannot_be_placed_says_so(arguments, settings, advice):
    with running([*DEBUG, "on-cue", "checkout"], env=settings) as target:
        result = corscope("watch", "-d", "10", *arguments, "-p", target.pid)
        assert cue(target) == []
    assert (result.returncode, result.stdout) == (3, "") and advice in result.stderr


@pytest.mark.parametrize(
    "arguments, advice",
    [
        ([], "needs a method or a line"),
        (["Cart.Total", "--when", "a = 1"], "needs `==` at `= 1`"),
        (["Cart.Total", "--when", "a >"], "at its end"),
        (["Cart.Total", "--when", "a.Equals(1)"], "Contains, StartsWith or EndsWith"),
        (["Cart.Total", "--depth", "99"], "from 0 to 10"),
        (["Cart.cs"], "Cart.cs:42"),
        (["Cart.cs:x"], "whole number"),
        (["Cart.cs:3", "--throws"], "Watch its method"),
        (["Cart.Total", "--stats", "--stack"], "Leave one of them out"),
    ],
)
def test_wrong_usage(arguments, advice):
    result = corscope("watch", *arguments, "-p", "1")
    assert result.returncode == 2 and advice in result.stderr


def test_a_reader_that_leaves_ends_the_watch():
    with running(workload(10, "forever", "inlined-rounds")) as target:
        script = f'"$0" watch Hot.Add -p {target.pid} | head -1; exit "${{PIPESTATUS[0]}}"'
        result = run(["bash", "-c", script, CORSCOPE])
    assert result.returncode == 0 and "Traced.Hot.Add" in result.stdout


def test_cycles_on_a_loaded_service(path):
    cycles = 50 * SCALE
    compacting = {"DOTNET_gcServer": "0", "DOTNET_GCgen0size": "100000", "DOTNET_gcConcurrent": "0"}
    probes = [
        ["watch", "Order..ctor", "--stack"],
        ["watch", "HttpProtocol.FireOnStarting", "--stats"],
        ["watch", "Main.{lambda}", "--depth", "4"],
        ["watch", "Program.cs:9"],
        ["record", "-o", path, "--calls", "Order.*", "--calls", "HttpProtocol.Write*"],
    ]
    command = ["dotnet", PROGRAMS / "service" / "Service.dll"]
    with started(command, cwd=path.parent, env=compacting) as service:
        url = service.stdout.readline().strip() + "/orders/20"
        with started(["wrk", "-t1", "-c4", "-d600", "--timeout", "30", url]) as load:
            shown, resident = 0, []
            for cycle in range(cycles):
                result = corscope(*probes[cycle % len(probes)], "-d", "10ms", "-p", service.pid)
                assert result.returncode == 0, result.stderr
                shown += bool(result.stdout)
                resident.append(int(status_field(service.pid, "VmRSS")))
            load.send_signal(signal.SIGINT)
            report = load.communicate(timeout=PATIENCE)[0]
    assert "Requests/sec" in report and "Non-2xx" not in report and "Socket errors" not in report
    assert shown > 0.4 * cycles and resident[-1] - resident[cycles // 5] < 100_000
