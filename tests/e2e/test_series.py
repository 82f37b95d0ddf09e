"""`record --every`: files that each open alone, and together are one recording."""
import os
import stat
import time
from datetime import datetime, timedelta, timezone

import pytest
import recording_format as fmt
from harness import (
    CORSCOPE,
    MS,
    PATIENCE,
    TICK_RATE,
    Profile,
    corscope,
    cue,
    files_in,
    on_a_small_disk,
    record_to,
    recording_of,
    report,
    running,
    wait_until,
    workload,
)
from pytest import approx

FIRST, SECOND = "Workloads.Shares.First", "Workloads.Shares.Second"
OFTEN = ["--every", "0.2s"]
BUSY = ["forever", "lines", 50]


@pytest.fixture(scope="module")
def phases(tmp_path_factory):
    """First runs, then nothing for a second, then Second."""
    folder = tmp_path_factory.mktemp("phases") / "not" / "there"
    return record_to(folder, workload(10, "phases", 700), TICK_RATE, "--every", "0.3s")


def clocks_of(file):
    """The time and the CPU time, at its start and at its end."""
    data = file.read_bytes()
    (process,) = fmt.records(data, fmt.PROCESS)
    *_, progress = fmt.records(data, fmt.PROGRESS)
    process.number()
    return (process.number(), process.number()), (progress.number(), progress.number())


def wait_for_a_cut(folder):
    newest = files_in(folder)[-1:]
    wait_until(lambda: files_in(folder)[-1:] > newest)


def test_the_files_have_no_gap_and_add_up(phases):
    files = files_in(phases.path)
    assert len(files) >= 6 and f"wrote {len(files)} files" in phases.stderr
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    clocks = [clocks_of(file) for file in files]
    assert [start for start, _ in clocks[1:]] == [end for _, end in clocks[:-1]]

    parts, whole = [Profile(file, "--lines") for file in files], phases.profile("--lines")
    assert all(part.complete for part in parts) and whole.complete
    assert sum(part.total for part in parts) == whole.total
    assert sum(part.weight(FIRST) for part in parts) == whole.weight(FIRST)
    assert whole.weight(FIRST) == approx(700 * MS, rel=0.05) == whole.weight(SECOND)
    assert whole.total == approx(whole.kernel_cpu_while_recorded(), rel=0.05)
    assert whole.thread_weight("early worker with a long name") >= whole.weight(FIRST)

    # A later file has the names and lines of code that was compiled during an earlier one.
    later = [part for part in parts if part.weight(FIRST)][1]
    assert any(frame["name"] == FIRST and "line" in frame for frame in later.frames)
    assert f"in {len(files)} files" in report(phases.path)


def test_a_stretch_is_chosen_by_date_or_from_the_end(phases):
    pause = datetime.fromtimestamp(float(phases.stdout), timezone.utc)
    whole = phases.profile()
    early = phases.profile("--to", pause.isoformat())
    assert (early.weight(FIRST), early.weight(SECOND)) == (whole.weight(FIRST), 0)
    in_tokyo = datetime.fromtimestamp(pause.timestamp() + 9 * 3600, timezone.utc)
    options = ["--format", "folded", "--from", f"{in_tokyo:%Y-%m-%d %H:%M:%S.%f}"]
    late = corscope("report", phases.path, *options, env={"TZ": "JST-9"}).stdout
    assert SECOND in late and FIRST not in late
    last = phases.profile("--last", "0.4s")
    assert 0 < last.weight(SECOND) < whole.weight(SECOND) and last.weight(FIRST) == 0

    result = corscope("report", phases.path, "--to", "2020-01-01")
    assert result.returncode == 3 and "There are recordings from" in result.stderr


def test_a_stretch_is_chosen_by_the_time_of_day(phases):
    pause = datetime.fromtimestamp(float(phases.stdout), timezone.utc)
    # A zone in which that is early in the afternoon, and which is never UTC itself.
    hours = 14 - pause.hour or -1
    local = f"{pause + timedelta(hours=hours):%H:%M:%S.%f}"
    options = ["report", phases.path, "--format", "folded", "--to"]
    zone = {"env": {"TZ": f"HERE{-hours}"}}
    expected = corscope(*options, pause.isoformat()).stdout
    assert FIRST in expected and SECOND not in expected
    for text in local, f"T{local}", f"{pause:%H:%M:%S.%f}Z":
        assert corscope(*options, text, **zone).stdout == expected
    result = corscope(*options, "06:03:00", **zone)
    assert (result.returncode, result.stdout) == (2, "") and "is ambiguous" in result.stderr
    result = corscope("diff", phases.path, "--before", "..06:03:00", "--after", "1s..", **zone)
    assert (result.returncode, result.stdout) == (2, "") and "is ambiguous" in result.stderr


def test_the_names_of_files_choose_just_those_files(phases):
    files = files_in(phases.path)
    for i in range(1, len(files) - 1):
        part = phases.profile("--from", files[i], "--to", files[i + 1].name.split("-")[0])
        assert sorted(part.stacks) == sorted(Profile(files[i]).stacks)
        assert part.duration_ns == Profile(files[i]).duration_ns


def test_two_stretches_are_compared(phases):
    pause = datetime.fromtimestamp(float(phases.stdout), timezone.utc).isoformat()
    options = ["--before", f"..{pause}", "--after", f"{pause}..", "--fail-over", "10%"]
    result = corscope("diff", phases.path, *options)
    assert result.returncode == 1 and SECOND in result.stdout + result.stderr
    files = files_in(phases.path)
    same = corscope("diff", *files, "--versus", *reversed(files), "--fail-over", "0%")
    assert same.returncode == 0, same.stderr


def test_missing_repeated_and_broken_files_are_no_wrong_number(phases, tmp_path):
    first, second, third, *_ = files = files_in(phases.path)
    both = Profile(first, third, first)
    assert both.total == Profile(first).total + Profile(third).total
    used = [end[1] - start[1] for start, end in (clocks_of(first), clocks_of(third))]
    assert sorted(row["cpu_ns"] - row["startup_cpu_ns"] for row in both.processes) == sorted(used)
    assert "between them" in report(first, third)

    for file in files:
        (tmp_path / file.name).write_bytes(file.read_bytes()[: -5 if file == second else None])
    (tmp_path / "other.corscope").write_text("no recording")
    (tmp_path / "notes.txt").write_text("not for us")
    result = corscope("report", tmp_path)
    assert result.returncode == 0 and "a file was cut short" in result.stdout
    assert "other.corscope" in result.stderr and "notes.txt" not in result.stderr
    assert Profile(tmp_path).total == phases.profile().total
    assert corscope("report", first, tmp_path / "other.corscope").returncode == 3


def test_exact_counts_survive_the_cuts(tmp_path, runtime):
    options = [*OFTEN, "--exceptions", "--gc", "--calls", "Workloads.Troubles.Throws"]
    with running(workload(runtime, "on-cue", "trouble", "exception_storm")) as target:
        with recording_of(target.pid, tmp_path, *options):
            for _ in range(3):
                cue(target)
                wait_for_a_cut(tmp_path)
                wait_for_a_cut(tmp_path)
    for view in "exceptions", "calls":
        options = ["--view", view, "--weight", "count"]
        whole = Profile(tmp_path, *options)
        assert whole.weight("Workloads.Troubles.Throws") == whole.total == 9000
        parts = [Profile(file, *options) for file in files_in(tmp_path)]
        assert sum(part.weight("Workloads.Troubles.Throws") for part in parts) == 9000


def test_a_later_file_knows_what_is_still_alive(tmp_path):
    with running(workload(10, "on-cue", "leaky", 1000)) as target:
        with recording_of(target.pid, tmp_path, "--live", *OFTEN):
            cue(target)
            for _ in range(4):
                wait_for_a_cut(tmp_path)
    whole, last = Profile(tmp_path), Profile(files_in(tmp_path)[-1])
    leaked = whole.weight("Made.Allocating.Leaks", "Made.Leak")
    assert leaked == approx(1000 * 24_000, rel=0.35)
    assert last.weight("Made.Allocating.Leaks", "Made.Leak") == leaked and last.total == whole.total


def test_a_duration_gives_whole_parts(tmp_path):
    with running(workload(10, *BUSY)) as target:
        options = ["-p", target.pid, "--every", "0.5s", "-d", "1s", "-o", "shop.corscope"]
        assert corscope("record", *options, cwd=tmp_path).returncode == 0
    assert [file.name[:7] for file in files_in(tmp_path)] == ["shop-20"] * 2


def test_each_process_has_its_series(tmp_path):
    result = corscope("record", *OFTEN, "--", *workload(10, "family"), cwd=tmp_path)
    whole = Profile(tmp_path / "Workloads-profiles")
    assert whole.complete and len(whole.processes) > 1, result.stderr
    pids = {int(file.stem.split("-")[-1]) for file in files_in(tmp_path / "Workloads-profiles")}
    assert sorted(process["pid"] for process in whole.processes) == sorted(pids)


def test_a_killed_process_leaves_all_but_its_last_moment(tmp_path):
    with running(workload(10, *BUSY)) as target, recording_of(target.pid, tmp_path, *OFTEN) as cli:
        wait_until(lambda: len(files_in(tmp_path)) > 2)
        target.kill()
        target.wait()
        assert cli.wait(PATIENCE) == 0
    assert Profile(tmp_path).total > 0 and Profile(files_in(tmp_path)[0]).complete


@pytest.mark.parametrize("keep, left", [("3", 3), ("1KB", 1), ("1h", None), ("all", None)])
def test_the_oldest_files_go(tmp_path, keep, left):
    old = tmp_path / "20200101T000000.000Z-1.corscope"
    others = {tmp_path / "20200101T000000.000Z-1.corscope.bak", tmp_path / "mine.corscope"}
    for file in old, *others:
        file.write_bytes(bytes(2000))
        os.utime(file, (0, time.time() - 7200))
    recording = record_to(tmp_path, workload(10, "lockstep", 50), *OFTEN, "--keep", keep)
    assert all(file.exists() for file in others) and old.exists() == (keep == "all")
    kept = [file for file in files_in(tmp_path) if file not in {old, *others}]
    written = int(recording.stderr.split("wrote ")[1].split()[0])
    if keep == "1KB":
        assert len(kept) == left or sum(file.stat().st_size for file in kept) <= 1024
    else:
        assert len(kept) == (left or written) and written > 3
    assert Profile(*kept).complete and "between them" not in report(*kept)


def test_the_usual_limit_spares_a_series_that_was_kept_beyond_it(tmp_path):
    old = tmp_path / "20200101T000000.000Z-1.corscope"
    old.touch()
    os.truncate(old, 2 << 30)
    os.utime(old, (0, time.time() - 7200))
    recording = record_to(tmp_path, workload(10, "lockstep", 20), *OFTEN)
    assert old.exists() and "2.0 GB of earlier files" in recording.stderr
    assert Profile(*tmp_path.glob("new-*")).total > 0


@pytest.mark.parametrize("how", [OFTEN, []], ids=["series", "one-file"])
def test_a_full_disk_stops_the_recording_and_not_the_program(tmp_path, how):
    disk, log = tmp_path / "disk", tmp_path / "log"
    options = ["-o", disk / ("" if how else "one.corscope"), "--callbacks=gc,suspend", *how]
    command = [CORSCOPE, "record", *options, "--", *workload(10, "on-cue", "small-collections", 20)]
    with log.open("w") as errors, on_a_small_disk(disk, command, stderr=errors) as (cli, seen_as):
        message = "No space left on device. What was written is kept"
        wait_until(lambda: cue(cli) and message in log.read_text())
        assert cue(cli) and cli.poll() is None
        assert Profile(seen_as, "--view", "callbacks").total > 0


@pytest.mark.parametrize(
    "options, message",
    [
        (["--every", "10ms"], "0.2s or more"),
        (["--keep", "5"], "Add --every"),
        ([*OFTEN, "--keep", "some"], "a count (100), a size (500MB), an age"),
        ([*OFTEN, "--keep", "500M"], "a size (500MB)"),
        ([*OFTEN, "--keep", "0"], "whole number from 1"),
        ([*OFTEN, "-o", "app.html"], "-o names a folder"),
        ([*OFTEN, "--no-agent"], "cannot be cut into a series"),
        ([*OFTEN, "--alloc=exact", "--live"], "cannot be cut into a series"),
    ],
)
def test_wrong_usage(tmp_path, options, message):
    result = corscope("record", *options, "--", "true", cwd=tmp_path)
    assert result.returncode == 2 and message in result.stderr and not any(tmp_path.iterdir())


def test_a_folder_that_cannot_be_made_stops_the_command_from_running(tmp_path):
    (tmp_path / "file").touch()
    result = corscope("record", *OFTEN, "-o", tmp_path / "file" / "below", "--", "echo", "ran")
    assert (result.returncode, result.stdout) == (3, "") and "Choose another" in result.stderr
