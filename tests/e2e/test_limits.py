"""Past each limit comes a quick, clear answer, under caps on memory and CPU time."""
import json
import re
import struct

import nettrace_6 as n
import pytest
import recording_format as f
from harness import CORSCOPE, Profile, attach_to, corscope, run, running, unsanitized, workload
from large_recording import PERIOD_US, large_recording, recording_of

pytestmark = unsanitized


def capped(*arguments, megabytes=100, seconds=5):
    return run(["prlimit", f"--as={megabytes << 20}", f"--cpu={seconds}", CORSCOPE, *arguments])


def when(condition):
    return ["watch", "Shop.Total", "--when", condition]


@pytest.mark.parametrize(
    "words, remedy",
    [
        (["record", "--wall=1001"], "1000"),
        (["record", *(f"--calls=Shop.M{i}" for i in range(65))], "64 patterns"),
        (["record", "--providers", "Shop", "--buffer-size", "4097"], "4096"),
        (["record", "--providers", "z" * 100_000], "Ask for less"),
        (["watch", "a" * 100_000], "Its end is enough"),
        (["watch", "Shop.Total", "--depth", "11"], "10"),
        (["watch", "Shop.Total", "--max-items", "1001"], "1000"),
        (["watch", "Shop.Total", "--max-string", "10001"], "10000"),
        (when(f'city == "{"a" * 1000}"'), "short"),
        (when("&&".join(["a>1"] * 20)), "short"),
        (when("(" * 400 + "a" + ")" * 400), "short"),
    ],
    ids=lambda value: " ".join(value)[:40] if isinstance(value, list) else "",
)
def test_an_option_is_refused_before_anything_runs(tmp_path, words, remedy):
    result = capped(*words, "--", "touch", tmp_path / "ran")
    assert result.returncode == 2 and remedy in result.stderr, result.stderr
    assert not (tmp_path / "ran").exists()


def chain(depth):
    """Two samples at depth one, and then one in each frame of a stack."""

    def samples(nodes):
        return f.record(f.CPU_SAMPLES, 0, *(x for node in nodes for x in (1, 1, node, 1)))

    code = f.record(f.CODE, 1, f.JIT, 4096, 64, 0, "Shop.Recurse", 0, 0, b"")
    start = f.chunk(1, code, f.record(f.STACKS, 0, 1, 0), samples([1, 1]))
    rest = f.chunk(1, f.record(f.STACKS, *[1, 1, 0] * (depth - 1)), samples(range(1, depth + 1)))
    return recording_of(1, depth + 2, 10**9, start, rest)


def test_a_stack_at_the_limit_is_whole(path):
    path.write_bytes(chain(16_384))
    result = capped("report", path)
    assert "16,386 samples" in result.stdout and "damaged" not in result.stdout


@pytest.mark.parametrize("depth", [16_385, 200_000])
def test_a_deeper_one_is_damage(path, depth):
    path.write_bytes(chain(depth))
    result = capped("report", path, "--format", "folded")
    assert result.stdout == f"Shop.Recurse {2 * PERIOD_US * 1000}\n" and "damaged" in result.stderr


def test_a_chunk_that_claims_gigabytes_is_damage(path):
    sound = large_recording(100, 10, 1)
    *_, (last, _, _), _ = f.chunks(sound)
    path.write_bytes(sound[:last] + struct.pack("<III", 0, 2**32 - 1, 1))
    result = capped("report", path)
    assert "100 samples" in result.stdout and "damaged" in result.stdout


def trace_with(*blocks):
    first = n.metadata(1, "Shop", "Sold", n.fields()), n.thread(1, 77, 78, "main")
    return b"".join([n.header(), *first, n.event(1, b"", ms=1, thread=1, sequence=1), *blocks])


def test_fields_nested_thousands_deep_stay_undecoded(tmp_path):
    nested = n.metadata(2, "Shop", "Deep", n.fields(items=[n.ARRAY] * 30_000 + [n.I32]))
    event = n.event(2, b"\1\0", ms=2, thread=1, sequence=2)
    (tmp_path / "t.nettrace").write_bytes(trace_with(nested, event, n.END))
    result = capped("events", tmp_path / "t.nettrace")
    assert "Shop/Sold" in result.stdout and "Shop/Deep  undecoded=" in result.stdout


@pytest.mark.parametrize("format", ["text", "html", "pprof", "perfetto"])
def test_a_traces_stack_of_half_a_million_frames_is_cut(tmp_path, format):
    blocks = [
        n.metadata(2, "Universal.Events", "cpu", n.fields(Value=[n.VARUINT])),
        n.stack(1, *range(4096, 504_096)),
        n.event(2, b"\1", ms=2, thread=1, sequence=2, stack=1),
    ]
    (tmp_path / "t.nettrace").write_bytes(trace_with(*blocks, n.END))
    result = capped("report", tmp_path / "t.nettrace", "--format", format)
    assert result.returncode == 0 and "1 sample too deep" in result.stdout + result.stderr


def page_of(path):
    page = path.with_suffix(".html")
    result = capped("report", path, "-o", page, megabytes=1000, seconds=60)
    assert result.returncode == 0, result.stderr
    data, _ = json.JSONDecoder().raw_decode(re.search(r'{"title":.*', page.read_text(), re.S)[0])
    return data, data["views"][0]


def test_a_page_gives_up_threads_that_would_take_millions_of_frames(path):
    threads, depth = 600, 4000
    code = f.record(f.CODE, 1, f.JIT, 4096, 64, 0, "Shop.Recurse", 0, 0, b"")
    stack = f.record(f.STACKS, 0, 1, 0, *[1, 1, 0] * (depth - 1))
    samples = f.record(f.CPU_SAMPLES, 0, *(x for i in range(threads) for x in (1, i + 1, depth, 1)))
    path.write_bytes(recording_of(threads, threads, 10**9, f.chunk(1, code, stack, samples)))
    _, view = page_of(path)
    assert len(view["nodes"]) == 3 * depth and view["nodes"][-1] == threads * PERIOD_US * 1000
    assert any("Threads are not told apart" in note for note in view["notes"])


def test_a_page_takes_longer_steps_of_time_rather_than_millions_of_entries(path):
    """Each of 6,000 threads waits for all of 400 slices."""
    threads, periods = 6000, 800
    code = f.record(f.CODE, 1, f.JIT, 4096, 64, 0, "Shop.Wait", 0, 0, b"")
    start = code, f.record(f.STACKS, 0, 1, 0), f.record(f.WALL_RATE, 100, PERIOD_US * 1000)
    last = periods * PERIOD_US - 1
    runs = (x for i in range(threads) for x in (0 if i else last, i + 1, 1, periods, 1))
    chunk = f.chunk(1, *start, f.record(f.WALL_SAMPLES, 0, *runs))
    path.write_bytes(recording_of(threads, 0, periods * PERIOD_US * 1000, chunk))
    data, cpu = page_of(path)
    assert data["slice"] == 80_000_000 and any("steps of 80" in note for note in cpu["notes"])
    weights = data["views"][1]["moments"][2::3]
    assert len(weights) == 100 * threads and set(weights) == {data["slice"]}


def test_two_thousand_threads_are_all_seen(path):
    with running(workload(10, "many", 2000, 0)) as target:
        groups = json.loads(corscope("stack", "-p", target.pid, "--format", "json").stdout)[
            "groups"
        ]
        attach_to(path, target.pid, "--wall", "-d", "1s")
    idle = {thread["tid"] for g in groups for thread in g["threads"] if thread["name"] == "waiter"}
    profile = Profile(path)
    assert len(idle) == 2000 and idle <= {thread["tid"] for thread in profile.threads}
    assert profile.lost_samples == 0 and profile.sound_share() > 0.99
