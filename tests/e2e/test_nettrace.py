"""Reading .nettrace files that others wrote."""
import collections
import gzip
import json
import re
import struct
import uuid
import zipfile

import nettrace_6 as v6
import pytest
from harness import MS, ROOT, Profile, corscope, report, workload
from recording_format import encode
from tracing import RUNTIME, SAMPLER, SOURCES, by_trace_event, dotnet_trace, events_in

SHARED = ROOT.parent / "shared" / "data"
VIEWS = ["events", "wall", "alloc", "locks", "exceptions", "gc", "jit"]
# GC, loader, JIT, contention, exceptions, thread pool, types, inlining
EVERYTHING = f"{RUNTIME}:0x100009C019:5,{SAMPLER},{SOURCES}"
GC_DYNAMIC_EVENT, ITS_COMMITTED_USAGE = 39, 65524  # TraceEvent gives the event a number of its own
# TraceEvent gives only some of the bits of these.
REINTERPRETED = {"MethodFlags", "CompactMechanisms", "ExpandMechanisms"}


def is_same(ours, theirs):
    if isinstance(ours, str) and isinstance(theirs, int):
        # An address, or the name of a number.
        return not ours.startswith("0x") or int(ours, 16) == theirs % 2**64
    if isinstance(theirs, int) and theirs < 0:  # TraceEvent reads most integers as signed
        return (ours - theirs) in (0, 2**16, 2**32, 2**64)
    return ours == theirs


def compare_with_trace_event(path):
    """Returns how many values were compared."""
    *theirs, lost = by_trace_event(path)
    ours = events_in(path, "--providers", ",".join({x["provider"] + ":-1:5" for x in theirs})).all
    assert Profile(path, "--view", "events").lost_samples == lost

    def grouped(events):
        groups = collections.defaultdict(list)
        for event in events:
            id = GC_DYNAMIC_EVENT if event["id"] == ITS_COMMITTED_USAGE else event["id"]
            groups[event["provider"], id, event["thread"]].append(event["payload"])
        return groups

    ours, theirs = grouped(ours), grouped(theirs)
    assert {key: len(ours[key]) for key in ours} == {key: len(theirs[key]) for key in theirs}
    compared = 0
    # It misreads the bools of self-describing events.
    for key in (key for key in ours if key[0] != "Test-Described"):
        for our, their in zip(ours[key], theirs[key]):
            for name in our.keys() & their.keys() - REINTERPRETED:
                assert is_same(our[name], their[name]), (key, name, our, their)
                compared += 1
    return compared


@pytest.mark.parametrize("runtime", [8, 10])
def test_dotnet_traces_file_reads_as_in_trace_event(tmp_path, runtime):
    path = tmp_path / "test.nettrace"
    dotnet_trace(path, EVERYTHING, workload(runtime, "traced-medley"))
    assert compare_with_trace_event(path) > 10_000
    views = {name: Profile(path, "--view", name) for name in VIEWS}
    assert all(view.complete and view.total > 0 for view in views.values())
    assert views["wall"].weight("Workloads.Emitting.Inside") > 250 * MS
    assert "not CPU" in report(path, "--view", "wall")
    assert views["gc"].weight("Workloads.Emitting.Outside") == 3
    assert views["exceptions"].weight("Workloads.Emitting.Medley", "System.FormatException") == 7
    assert views["locks"].weight("Workloads.Emitting.Contend") > 100 * MS
    allocated = views["alloc"].weight("Workloads.Emitting.Medley", "[large object heap]", "long[]")
    assert allocated == pytest.approx(50_000_000, rel=0.05)
    assert views["jit"].weight("Workloads.Emitting.Phases") > 0

    for name, view in views.items():
        folded = report(path, "--view", name, "--format", "folded").splitlines()
        assert sum(int(line.rsplit(" ", 1)[1]) for line in folded) == view.total
    assert "Workloads.Emitting.Inside" in report(path, "--view", "wall", "--format", "html")


def test_diff_of_two_traces(tmp_path):
    paths = [tmp_path / f"{count}.nettrace" for count in (2, 5)]
    for path in paths:
        command = workload(10, "small-collections", path.stem)
        assert (
            corscope("events", "-q", "--providers", "clr:gc", "-o", path, "--", *command).returncode
            == 0
        )
    result = corscope("diff", *paths, "--view", "gc", "--format", "json")
    tables = json.loads(result.stdout)["tables"]
    assert [tables["totals"][0][key] for key in ("self_before", "self_after")] == [2, 5]
    assert tables["grown"][0]["self_change"] == 3 and tables["shrunk"] == []


def unpacked(folder, name):
    if not SHARED.is_dir():
        pytest.skip(f"needs the traces in {SHARED}")
    with zipfile.ZipFile(SHARED / f"{name}.nettrace.zip") as archive:
        return archive.extract(archive.namelist()[0], folder)


def counts_by_provider(path):
    view = Profile(path, "--view", "events")
    providers = {row["provider"] for row in view.tables["events"]}
    return {name: view.total_of("events", "count", provider=name) for name in providers}


def test_a_trace_made_on_windows(tmp_path):
    path = unpacked(tmp_path, "eventpipe-dotnetcore3.0-win-x64-objver4")
    assert counts_by_provider(path) == {RUNTIME: 70333, SAMPLER: 35161, RUNTIME + "Private": 46}
    assert Profile(path, "--view", "gc").total == 478
    assert Profile(path, "--view", "locks").samples == 8
    assert Profile(path, "--view", "alloc").samples == 35458
    assert compare_with_trace_event(path) > 300_000


def test_a_trace_of_samples(tmp_path):
    path = unpacked(tmp_path, "only_managed_samples")
    expected = {RUNTIME: 29697, SAMPLER: 7423, RUNTIME + "Rundown": 482}
    assert counts_by_provider(path) == expected | {"Microsoft-DotNETCore-EventPipe": 1}
    wall = Profile(path, "--view", "wall")
    assert wall.samples == 7423 and wall.weight("[unknown]") < wall.total / 100


# The two tests above need files from outside the project, and the next two do not.
def counted_by_trace_event(path):
    """The numbers of events by provider, and by provider and event id."""
    *events, _ = by_trace_event(path)
    return (
        collections.Counter(event["provider"] for event in events),
        collections.Counter((event["provider"], event["id"]) for event in events),
    )


def test_a_fresh_trace_of_the_runtimes_events(trace):
    gc_start, allocation_tick, contention_start, contention_stop = 1, 10, 81, 91
    dotnet_trace(trace, EVERYTHING, workload(8, "traced-medley"))
    by_provider, by_id = counted_by_trace_event(trace)
    assert counts_by_provider(trace) == by_provider
    assert Profile(trace, "--view", "gc").total == by_id[RUNTIME, gc_start] > 0
    # A thread may still be waiting when the process exits, and then has a Start without a Stop.
    waits = Profile(trace, "--view", "locks").samples
    assert 0 < by_id[RUNTIME, contention_stop] <= waits <= by_id[RUNTIME, contention_start]
    assert Profile(trace, "--view", "alloc").samples == by_id[RUNTIME, allocation_tick] > 0


def test_a_fresh_trace_of_samples(trace):
    dotnet_trace(trace, f"{SAMPLER},{RUNTIME}:0x18:5", workload(10, "recurse", 2, 1000))
    by_provider, _ = counted_by_trace_event(trace)
    assert counts_by_provider(trace) == by_provider
    wall = Profile(trace, "--view", "wall")
    assert wall.samples == by_provider[SAMPLER] > 0
    # No event names a P/Invoke while the runtime looks for its library, however long that takes.
    binding = "System.Runtime.InteropServices.NativeLibrary.LoadLibraryCallbackStub"
    assert wall.weight("[unknown]") - wall.weight("[unknown]", binding) < wall.total / 100


REQUEST = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
VALUES = {"text": "Größe 🎉", "signed": -3, "unsigned": 2**40, "yes": True, "no": False}
VALUES |= {"list": [1, -2], "pair": [7, 8], "point": {"x": 0.5}, "near": [5], "far": [6, 9]}


def version_6():
    described = v6.fields(
        text=[v6.STRING],
        signed=[v6.VARINT],
        unsigned=[v6.VARUINT],
        yes=[v6.BOOL8],
        no=[v6.BOOL32],
        list=[v6.ARRAY, v6.I32],
        pair=[v6.FIXED_ARRAY, v6.I32, 2, 0],
        point=[v6.OBJECT, *v6.fields(x=[v6.DOUBLE])],
        near=[v6.RELATIVE, v6.I32],
        far=[v6.ABSOLUTE, v6.I32],
    )
    values = v6.utf16(VALUES["text"]) + encode(5) + encode(2**40)
    values += struct.pack("<BIH4id", 1, 0, 2, 1, -2, 7, 8, 0.5)
    values += struct.pack("<4H3i", 4, 4, len(values) + 12, 8, 5, 6, 9)
    return [
        v6.header(),
        v6.block(200, b"of a kind yet to be invented"),
        v6.metadata(1, "Shop", "Values", described),
        v6.metadata(2, "Shop", "RequestStart", v6.fields(), opcode=1),
        v6.metadata(3, "Shop", "RequestStop", v6.fields(), opcode=2),
        v6.thread(1, 77, 101, "first"),
        v6.thread(2, 77, 102, "second"),
        v6.activity(1, REQUEST),
        v6.event(3, b"", ms=30, thread=2, sequence=1, labels=1),
        v6.event(2, b"", ms=10, thread=1, sequence=1, labels=1, compressed=False),
        v6.event(1, values, ms=20, thread=1, sequence=4),
        v6.sequence_point(40, thread=1, sequence=5),
        v6.block(v6.REMOVE_THREAD, encode(2), encode(2)),
        v6.END,
    ]


def test_version_6_reads_as_in_trace_event(tmp_path):
    path = tmp_path / "test.nettrace"
    path.write_bytes(b"".join(version_6()))
    *theirs, lost = by_trace_event(path)
    start, values, stop = ours = events_in(path).all
    assert values["payload"] == theirs[1]["payload"] == VALUES
    for key in "provider", "id", "pid", "thread":
        assert [event[key] for event in ours] == [event[key] for event in theirs]
    assert start["activity"] == theirs[0]["activity"] == str(REQUEST)
    assert start["time"].startswith("2025-01-01T00:00:00.010") and stop["duration_ns"] == 20 * MS
    assert Profile(path).lost_samples == lost == 4


def test_version_6_samples_of_a_whole_machine(tmp_path):
    def system(kind, *values):
        parts = [v6.sized(x.encode()) if isinstance(x, str) else encode(x) for x in values]
        return v6.event(kind, b"".join(parts), ms=kind, thread=1, sequence=kind)

    names = ["ProcessMapping", "ProcessSymbol", "ProcessSymbol"]
    blocks = [
        v6.header(),
        *(v6.metadata(i, "Universal.System", x, v6.fields()) for i, x in enumerate(names, 1)),
        v6.metadata(4, "Universal.Events", "cpu", v6.fields()),
        v6.thread(1, 77, 101, "first"),
        system(1, 1, 0x1000, 0x9000, 0, "/lib/libshop.so", 0),
        system(2, 1, 1, 0x1000, 0x1100, "main"),
        system(3, 2, 1, 0x2000, 0x2100, "total"),
        v6.stack(1, 0x2010, 0x5000, 0x1010),
        v6.event(4, encode(3), ms=9, thread=1, sequence=4, stack=1),
        v6.END,
    ]
    (tmp_path / "test.nettrace").write_bytes(b"".join(blocks))
    profile = Profile(tmp_path / "test.nettrace")
    assert (profile.view, profile.stacks) == ("cpu", [(("main", "[libshop.so]", "total"), 3 * MS)])


def test_scenario_20_a_cut_file_yields_its_whole_blocks(tmp_path):
    path, blocks = tmp_path / "test.nettrace", version_6()
    for whole, count in (9, 1), (10, 2), (11, 3):
        path.write_bytes(b"".join(blocks[:whole]) + blocks[whole][:-1])
        view = Profile(path, "--view", "events")
        assert (view.total, view.complete) == (count, False) and "cut short" in str(view.notes)


SERIALISED = b"\x14\0\0\0!FastSerialization.1\4\4\1"


@pytest.mark.parametrize(
    "name, content, advice",
    [
        ("a.nettrace", b"PK\3\4" + bytes(99), "zip file"),
        ("a.nettrace", gzip.compress(b"Nettrace", mtime=0), "gunzip"),
        ("a.nettrace", SERIALISED + b"GCHeapDump", r"\.gcdump.*corscope heap"),
        ("a.nettrace", SERIALISED + b"EventPipeFile", r"\.netperf"),
        ("a.etl", b"anything", r"\.etl trace"),
        ("a.nettrace", v6.header(major=7), "Upgrade corscope"),
        ("a.nettrace", v6.header()[:30], "header is cut"),
    ],
    ids=range(7),
)
@pytest.mark.parametrize("verb", ["report", "events"])
def test_other_formats_are_refused_by_name(tmp_path, verb, name, content, advice):
    (tmp_path / name).write_bytes(content)
    result = corscope(verb, tmp_path / name)
    assert result.returncode == 3 and re.search(advice, result.stderr)
