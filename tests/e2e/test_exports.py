"""Other tools read our exports, and find the same totals."""
import collections
import gzip
import json
import re
from decimal import Decimal

import pytest
from harness import (
    TICK_RATE,
    Profile,
    corscope,
    in_browser,
    record_to,
    report,
    run,
    running,
    workload,
)

HOSTILE = "=cmd;\"'</script><!--\n\x1b[2J"
COLLECTORS = [TICK_RATE, "--wall", "--live", "--alloc", "--exceptions", "--gc", "--jit", "--locks"]
VIEWS = ["cpu", "wall", "live", "alloc", "exceptions", "gc", "jit", "locks", "calls", "events"]
CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f]")


def export(path, view, extension):
    output = path.with_name(f"{view}.{extension}")
    report(path, "--view", view, "-o", output)
    return output


def pprof(path, *options):
    result = run(["go", "tool", "pprof", "-symbolize=none", *options, path])
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    """For each view, a recording in which it is not empty."""
    folder = tmp_path_factory.mktemp("exports")
    options = [
        *COLLECTORS,
        "--native-alloc",
        "--callbacks",
        "--calls",
        "Workloads.*",
        "--providers",
        "clr:gc",
    ]
    mixed = record_to(folder / "mixed.corscope", workload(10, "traced-medley"), *options).path
    with running(workload(10, "on-cue", "nothing")) as target:
        assert corscope("heap", "-p", target.pid, "-o", folder / "heap.corscope").returncode == 0
    others = ["native-live", "native-alloc", "callbacks"]
    paths = {**dict.fromkeys([*VIEWS, *others], mixed), "heap": folder / "heap.corscope"}
    found = {view: (path, Profile(path, "--view", view)) for view, path in paths.items()}
    assert [view for view, (_, profile) in found.items() if not profile.total] == []
    return found


def check_pprof(views):
    for view, (path, profile) in views.items():
        table = pprof(export(path, view, "pprof"), "-raw").split("Samples:\n")[1]
        types, *samples = table.split("Locations")[0].splitlines()
        assert types.endswith(f"/{profile.unit}"), view
        values = [line.split(":")[0].split() for line in samples if re.match(r"[ \d]+:", line)]
        assert sum(int(value[-1]) for value in values) == profile.total, view
        counted = Profile(path, "--view", view, "--weight", "count")
        assert sum(int(value[0]) for value in values) == counted.total, view


def check_speedscope(views):
    files = [export(path, view, "speedscope.json") for view, (path, _) in views.items()]
    for loaded, (_, profile) in zip(
        in_browser("speedscope.js", *files), views.values(), strict=True
    ):
        assert loaded["total"] == profile.total, profile.view
        assert loaded["unit"] == profile.unit.replace("count", "none")


def weight_of_events(events, unit):
    """Also checks what the Trace Event Format asks of each phase."""
    open_frames, last, total = collections.defaultdict(list), {}, 0
    for event in events:
        assert {"name", "ph", "pid", "tid", "ts"} <= event.keys() and event["ts"] >= 0
        track, time = (event["pid"], event["tid"]), event["ts"]
        if event["ph"] in "BE":
            assert time >= last.get(track, 0)
            total += 1000 * (time - last[track]) if open_frames[track] else 0
            last[track] = time
        if event["ph"] == "B":
            open_frames[track].append(event["name"])
        elif event["ph"] == "E":
            assert open_frames[track].pop() == event["name"]
        elif event["ph"] == "i":
            assert event["s"] in "gpt"
            total += event["args"][unit]
        elif event["ph"] == "X":
            assert event["dur"] >= 0
            total = max(total, 1000 * (time + event["dur"])) if event["tid"] == 0 else total
        elif event["ph"] == "C":
            assert all(isinstance(value, int) for value in event["args"].values())
        else:
            assert event["ph"] == "M" and event["name"] in ("process_name", "thread_name")
            assert isinstance(event["args"]["name"], str)
    assert not any(open_frames.values())
    return total


def check_trace_events(views):
    for view, (path, profile) in views.items():
        trace = json.loads(export(path, view, "perfetto.json").read_text(), parse_float=Decimal)
        assert weight_of_events(trace["traceEvents"], profile.unit) == profile.total, view


def check_page(views):
    (shown,) = in_browser("inspect.js", export(views["cpu"][0], "cpu", "html"), "")
    assert shown["errors"] == [] and len(shown["views"]) == len(views) - 1
    for title in "Exceptions", "GC", "Events", "Callbacks":
        assert shown["views"][title] == f"{views[title.lower()][1].total:,}"


def test_every_view_keeps_its_total(views):
    """One test, so that only one worker makes the recordings."""
    check_pprof(views)
    check_speedscope(views)
    check_trace_events(views)
    check_page(views)


def test_pprof_has_lines(record):
    recording = record(workload(10, "lines", 200), TICK_RATE)
    heaviest = max(recording.profile("--lines").frames, key=lambda f: f["total"] * ("line" in f))
    listing = pprof(export(recording.path, "cpu", "pb.gz"), "-top", "-lines", "-nodefraction=0")
    assert f"{heaviest['file']}:{heaviest['line']}" in listing


def test_a_range_on_the_page_is_the_range_of_the_command_line(record):
    recording = record(workload(10, "lockstep", 40), TICK_RATE)
    (shown,) = in_browser(
        "inspect.js", export(recording.path, "cpu", "html"), "Shares.First", 0.2, 0.9
    )
    start, end = re.findall(r"[\d.]+", shown["range"])
    part = recording.profile("--from", start, "--to", end)
    share = 100 * part.weight("Workloads.Shares.First") / part.total
    assert 0 < share < 100 and part.total < recording.profile().total
    assert shown["matched_percent"] == pytest.approx(share)


@pytest.mark.parametrize("extension", ["pprof", "speedscope.json", "perfetto.json"])
def test_record_keeps_the_recording_beside_an_export(tmp_path, extension):
    record_to(tmp_path / f"app.{extension}", workload(10, "phases", 20))
    assert {path.name for path in tmp_path.iterdir()} == {"app.corscope", f"app.{extension}"}


def test_hostile_names_stay_text_in_every_format(record):
    options = [TICK_RATE, "--exceptions", "--providers", "Test-Odd"]
    recording = record(workload(10, "hostile-names"), *options)
    path, views = recording.path, ["cpu", "exceptions", "events"]
    assert not CONTROLS.search(recording.stderr)
    assert f"{HOSTILE}\ufffd" in [thread["name"] for thread in recording.profile().threads]
    files = [export(path, view, "speedscope.json") for view in views]
    for view, loaded in zip(views, in_browser("speedscope.js", *files), strict=True):
        profile = recording.view(view)
        (name,) = {frame["name"] for frame in profile.frames if HOSTILE in frame["name"]}
        assert name in loaded["names"]
        events = json.loads(export(path, view, "perfetto.json").read_text())["traceEvents"]
        assert name in [event["name"] for event in events]
        folded = report(path, "--view", view, "--format", "folded")
        assert [line.count(";") + 1 for line in folded.splitlines()] == [
            len(stack) for stack, _ in profile.stacks
        ]
        packed = export(path, view, "pprof")
        assert b"\x1b[2J" not in gzip.decompress(packed.read_bytes())
        for text in folded, report(path, "--view", view, "--top", "0"), pprof(packed, "-traces"):
            assert "</script>" in text and not CONTROLS.search(text)
    page = export(path, "cpu", "html")
    assert page.read_text().count("</script>") == 2
    (shown,) = in_browser("inspect.js", page, "</script>")
    assert shown["errors"] == [] and shown["matched_percent"] > 0
