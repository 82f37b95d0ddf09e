"""`report`, on made-up recordings whose answers are exact and on real ones."""
import re

import pytest
import recording_format as rf
from harness import (
    MS,
    ROOT,
    TICK_RATE,
    Profile,
    corscope,
    in_browser,
    record_to,
    report,
    workload,
)
from pytest import approx

DATA = ROOT / "tests" / "data"
SECOND = 1000 * MS


def small_recording(extra=b"", lost=0):
    """Ten periods of 10 ms, as Main;Buy;Total (6, early), Main;Total (1) and Main;Buy (3, late)."""

    def method(number, name):
        return rf.record(rf.CODE, number, rf.JIT, 0, 100, 0, name, 0, 0, "")

    samples = [(0, 1, 3, 6), (0, 2, 4, 1), (3_000_000, 2, 2, 3)]
    return (
        rf.HEADER
        + rf.chunk(0, rf.record(rf.START, 0, 1, "shop\0--open\0"))
        + rf.chunk(
            1,
            rf.record(rf.PROCESS, 42, 0, 0, "shop\0", "/bin/shop", "10.0.0"),
            rf.record(rf.CPU_RATE, 100, 10 * MS),
            extra,
            rf.record(rf.THREAD, 1, 42, "main"),
            rf.record(rf.THREAD, 2, 43, "worker"),
            method(1, "Shop.Program.Main"),
            method(2, "Shop.Cart.Buy"),
            method(3, "Shop.Cart.Total"),
            rf.record(rf.STACKS, 0, 1, 0, 1, 2, 0, 1, 3, 0, 3, 3, 0),
            rf.record(rf.CPU_SAMPLES, lost, *(field for sample in samples for field in sample)),
            rf.record(rf.PROGRESS, 3 * SECOND, 100 * MS),
            rf.record(rf.END, 0),
        )
        + rf.chunk(0, rf.record(rf.FINISH, 3 * SECOND))
    )


@pytest.fixture
def small(path):
    path.write_bytes(small_recording())
    return path


def section(text, title):
    """A table's rows, with runs of spaces made one."""
    block = next(block for block in text.split("\n\n") if title in block.splitlines()[0])
    return [" ".join(line.split()) for line in block.splitlines()[1:]]


def test_folded(small):
    assert report(small, "--format", "folded").splitlines() == [
        "Shop.Program.Main;Shop.Cart.Buy 30000000",
        "Shop.Program.Main;Shop.Cart.Buy;Shop.Cart.Total 60000000",
        "Shop.Program.Main;Shop.Cart.Total 10000000",
    ]
    counted = report(small, "--format=folded", "--weight", "count", "--by-thread", "--view", "cpu")
    assert "[main tid=42];Shop.Program.Main;Shop.Cart.Buy;Shop.Cart.Total 1" in counted.splitlines()


def test_tables(small):
    text = report(small)
    assert section(text, "self time") == [
        "70.0% 70 ms 70.0% 70 ms Shop.Cart.Total",
        "30.0% 30 ms 90.0% 90 ms Shop.Cart.Buy",
    ]
    assert section(text, "total time")[0] == "- 100.0% 100 ms Shop.Program.Main"
    assert section(text, "Threads") == ["60.0% 60 ms main tid 42", "40.0% 40 ms worker tid 43"]
    assert section(report(small, "--top", "1"), "self time")[1] == "30.0% 30 ms and 1 more"


def test_call_tree(small):
    assert report(small, "--tree").splitlines()[-4:] == [
        "100.0%    100 ms                 -  Shop.Program.Main",
        " 90.0%     90 ms   30.0%     30 ms   Shop.Cart.Buy",
        " 60.0%     60 ms   60.0%     60 ms    Shop.Cart.Total",
        " 10.0%     10 ms   10.0%     10 ms   Shop.Cart.Total",
    ]
    cut = section(report(small, "--tree", "--min-share", "20%"), "Call tree")
    assert cut[3] == "10.0% 10 ms [1 smaller callee]" and "--min-share" in cut[4]


def test_callers(small):
    assert report(small, "--callers", "Cart.Total").splitlines()[-4:] == [
        " 70.0%     70 ms  Shop.Cart.Total",
        " 60.0%     60 ms   Shop.Cart.Buy",
        " 60.0%     60 ms    Shop.Program.Main",
        " 10.0%     10 ms   Shop.Program.Main",
    ]


@pytest.mark.parametrize(
    "options, ms",
    [
        (["--thread", "worker"], 40),
        (["--thread", "42"], 60),
        (["--thread", "m*", "--thread", "43"], 100),
        (["--from", "1"], 30),
        (["--to", "00:00:01"], 70),
        (["--from", "3.5s"], 0),
        (["--include", "Cart.Buy"], 90),
        (["--exclude", "*.Buy"], 10),
        (["--include", "Buy", "--exclude", "Total"], 30),
        (["--process", "shop"], 100),
    ],
)
def test_filters(small, options, ms):
    assert Profile(small, *options).total == ms * MS


def test_filters_on_a_real_recording(record):
    recording = record(workload(10, "phases", 1000))
    start = next(rf.records(recording.path.read_bytes(), rf.START))
    start.number()
    middle = f"{float(recording.stdout) - start.number() / 1e9:.3f}"
    for options, shown, hidden in [
        (["--to", middle], "First", "Second"),
        (["--from", middle], "Second", "First"),
        (["--thread", "early worker with a long name"], "First", "Second"),
    ]:
        profile = recording.profile(*options)
        assert profile.weight(f"Workloads.Shares.{shown}") == approx(1000 * MS, rel=0.1)
        assert profile.weight(f"Workloads.Shares.{hidden}") == 0


@pytest.mark.parametrize("form", ["text", "folded", "json", "html"])
def test_every_format_shows_lost_samples(path, form):
    path.write_bytes(small_recording(lost=1234))
    result = corscope("report", path, "--format", form)
    assert "1,234 samples lost" in (result.stderr if form == "folded" else result.stdout)


def test_unknown_records_and_fields_are_skipped(path):
    path.write_bytes(small_recording(rf.record(77, "new") + rf.record(rf.NOTE, "kept", 5, "more")))
    profile = Profile(path)
    assert (profile.total, profile.complete, profile.notes) == (100 * MS, True, ["kept"])


def test_a_recording_of_format_version_1_opens_whole():
    result = corscope(
        "report", DATA / "version-1.corscope", "--lines", "--by-thread", "--format", "folded"
    )
    assert (result.stdout, result.stderr) == ((DATA / "version-1.folded").read_text(), "")


def test_the_events_of_format_version_1_open_whole():
    views = ["wall", "exceptions", "gc", "jit", "locks", "callbacks"]
    path = DATA / "version-1-events.corscope"
    folded = "".join(report(path, "--view", view, "--format", "folded") for view in views)
    assert folded == (DATA / "version-1-events.folded").read_text()

    path = DATA / "version-1-memory.corscope"
    views = ["alloc", "live", "heap", "calls"]
    folded = "".join(report(path, "--view", view, "--format", "folded") for view in views)
    assert folded == (DATA / "version-1-memory.folded").read_text()

    path = DATA / "version-1-trace.corscope"
    folded = "".join(report(path, "--view", x, "--format", "folded") for x in ["events", "jit"])
    assert folded == (DATA / "version-1-trace.folded").read_text()


def test_a_series_of_format_version_1_opens_whole():
    """An agent wrote it by itself, so the names of its native frames depend on who reads it."""
    cpu, live = (Profile(DATA / "version-1-series", "--view", view) for view in ("cpu", "live"))
    assert cpu.complete and (cpu.total, live.total) == (1_248_000_000, 20_184_312)
    assert cpu.weight("Shop.Program.Main", "Shop.Program.Total") == 1_160_000_000
    assert live.weight("Shop.Program.Order", "byte[]") == 19_840_750


def test_a_recording_of_format_version_2_opens_whole():
    path = DATA / "version-2.corscope"
    cpu = Profile(path, "--by-route")
    assert cpu.complete and cpu.total == Profile(path, "--physical").total == 720 * MS
    assert (cpu.weight("GET /heavy/{id}"), cpu.weight("POST /forget")) == (190 * MS, 30 * MS)
    assert Profile(path, "--trace-id", "030000000a0000000000000000000892").total == 20 * MS
    signing = [stack for stack, _ in cpu.stacks if "Work.Sign" in stack]
    assert signing and all(".ProcessRequests" in stack[1] for stack in signing)
    assert Profile(path, "--physical", "--include", "Work.Sign").weight("Driver.Pump") == 230 * MS
    assert Profile(path, "--view", "exceptions", "--route", "/fail").total == 134


def test_a_cut_or_damaged_file_opens_up_to_the_fault(path):
    data = (DATA / "version-1.corscope").read_bytes()
    ends = [end for end, _, _ in rf.chunks(data)]
    middle = ends[len(ends) // 2]
    path.write_bytes(data[: middle + 5])
    cut = Profile(path)
    path.write_bytes(data[: middle + 14] + bytes([data[middle + 14] ^ 1]) + data[middle + 15 :])
    damaged = Profile(path)
    assert 0 < cut.total == damaged.total < Profile(DATA / "version-1.corscope").total
    assert "cut short" in cut.notes[0] and "damaged" in damaged.notes[0]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    path = tmp_path_factory.mktemp("hostile") / "names.corscope"
    return record_to(path, workload(10, "names", 60), TICK_RATE)


def test_names_stay_text(hostile):
    assert not re.search(
        r"[\x00-\x09\x0b-\x1f]", hostile.stderr + report(hostile.path, "--top", "0")
    )
    profile = hostile.profile("--by-thread")
    assert "thread;\n</script>\x1b[2J\ufffd" in [thread["name"] for thread in profile.threads]
    lines = report(hostile.path, "--by-thread", "--format", "folded").splitlines()
    assert [(line.count(";") + 1, int(line.rsplit(" ", 1)[1])) for line in lines] == [
        (len(stack), weight) for stack, weight in profile.stacks
    ]


def test_the_flame_graph_agrees_with_the_other_formats(hostile, tmp_path):
    page = tmp_path / "names.html"
    assert report(hostile.path, "-o", page) == ""
    (shown,) = in_browser("inspect.js", page, "Names.Box<int>")
    profile = hostile.profile()
    assert shown["errors"] == []
    assert shown["matched_percent"] == approx(
        100 * profile.weight("Workloads.Names.Box<int>.Open") / profile.total
    )


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "is empty"),
        (b"Profile" + bytes(20), "not a corscope recording"),
        (b"Nettrace" + bytes(20), "header is cut or damaged"),
        (b"Nettrace\0\0\0\0\7\0\0\0\0\0\0\0", "version after 6"),
        (b"CORSCOPE\x03\0\0\0", "newer corscope"),
        (None, "No such file"),
    ],
)
def test_a_bad_input_destroys_no_output(path, content, message):
    if content is not None:
        path.write_bytes(content)
    output = path.with_name("old.html")
    output.write_text("old")
    result = corscope("report", path, "-o", output)
    assert (result.returncode, output.read_text()) == (3, "old")
    assert message in result.stderr


@pytest.mark.parametrize(
    "options, status, message",
    [
        (["--format", "svg"], 2, "text, folded, json, html, pprof"),
        (["-o", "a.svg"], 2, "cannot tell the format"),
        (["-o", "test.corscope", "--format", "text"], 2, "name of a recording"),
        (["--view", "speed"], 2, "--view takes"),
        (["--from", "2", "--to", "1"], 2, "later than"),
        (["--tree", "--format", "json"], 2, "are for text"),
        (["another"], 3, "cannot read another"),
        (["--thread", "idle"], 3, "42 (main), 43 (worker)"),
        (["--process", "7"], 3, "42 (shop)"),
        (["--callers", "Tota"], 3, "Try `*Tota*`"),
        (["-o", "/dev/full", "--format", "text"], 3, "No space left"),
    ],
)
def test_mistakes_are_explained(small, options, status, message):
    result = corscope("report", small, *options, cwd=small.parent)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr
    assert small.read_bytes() == small_recording()
