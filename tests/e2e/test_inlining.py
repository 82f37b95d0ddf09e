"""Inlined methods have frames where the JIT kept a record, and are never invented elsewhere."""
import itertools

import pytest
from compiling import single
from harness import (
    NO_INLINED_FRAMES,
    PROGRAMS,
    TICK_RATE,
    Profile,
    corscope,
    files_in,
    line_marked,
    record_cpu_time,
    record_to,
    report,
    run,
    running,
    variables,
)
from pytest import approx

CALLER, HEAVY, LIGHT, MIX = (f"Inlining.{name}" for name in ("Caller", "Heavy", "Light", "Mix"))
KEPT = {"flags": ["-define:KEPT"]}


def line(marker):
    return line_marked("Single/Inlining.cs", f"// {marker}")


def heavy_share(profile):
    return profile.weight(CALLER, HEAVY, MIX) / profile.weight(CALLER)


def test_two_inlined_methods_split_three_to_one(record):
    """Chance moves the share by 0.7 points in 4,000 samples."""
    profile = record(single(10, "Inlining.cs", 6000), "--cpu=1000").profile()
    assert heavy_share(profile) == approx(0.75, abs=0.03)
    assert profile.weight(CALLER, LIGHT, MIX) / profile.weight(CALLER) == approx(0.25, abs=0.03)


def test_inlined_frames_have_their_own_lines(record, runtime):
    recording = record(single(runtime, "Inlining.cs", 1500), TICK_RATE)
    profile = recording.profile("--lines")
    heaviest = max(zip((w for _, w in profile.stacks), profile.stacks_with_lines()))[1]
    assert heaviest[-3:] == [
        (CALLER, line("calls heavy")),
        (HEAVY, line("heavy calls")),
        (MIX, line("mixes")),
    ]
    inlined = {frame["name"] for frame in recording.profile("--tiers").frames if "inlined" in frame}
    assert {HEAVY, LIGHT, MIX} <= inlined and CALLER not in inlined


def test_a_process_that_env_sets_up_has_them(tmp_path):
    result = run(single(10, "Inlining.cs", 1500), env=variables(tmp_path, TICK_RATE))
    assert result.returncode == 0
    assert heavy_share(Profile(*files_in(tmp_path))) > 0.6


def test_the_users_own_setting_stays(record):
    profile = record(single(10, "Inlining.cs", 500), env=NO_INLINED_FRAMES).profile()
    assert profile.weight(CALLER) > 0 == profile.weight(HEAVY)


@pytest.mark.parametrize("view", ["cpu", "alloc"])
def test_what_follows_an_inlined_call_is_not_charged_to_it(record, runtime, view):
    profile = record(single(runtime, "AfterInlinedCalls.cs"), TICK_RATE, "--alloc").view(view)
    callee = {"cpu": "AfterInlinedCalls.Tax", "alloc": "byte[]"}[view]
    stacks = [stack for stack, _ in profile.stacks if "AfterInlinedCalls.Total" in stack]
    callers = {stack[stack.index(callee) - 1] for stack in stacks if callee in stack}
    assert callers == {"AfterInlinedCalls.Total"}


def test_after_attaching_a_line_says_what_it_may_include(path, runtime):
    with running(single(runtime, "Inlining.cs")) as target:
        record_cpu_time(path, target.pid, 600, TICK_RATE)
    profile = Profile(path, "--lines")
    assert not {HEAVY, LIGHT, MIX} & {frame["name"] for frame in profile.frames}
    lines = {frame["line"]: frame for frame in profile.frames if frame["name"] == CALLER}
    assert lines[line("calls heavy")]["may_include"] == [HEAVY]
    assert lines[line("calls light")]["may_include"] == [LIGHT]
    assert f"may include {HEAVY}" in report(path, "--lines")


@pytest.mark.parametrize("folder", ["bundle8", "bundle9", "bundle10"])
def test_a_precompiled_line_says_what_it_may_include(path, folder):
    command = [PROGRAMS / folder / "Workloads", "forever", "line-with-calls", 200]
    with running(command, env={"DOTNET_TieredCompilation": "0"}) as target:
        record_cpu_time(path, target.pid, 600, TICK_RATE)
    frames = Profile(path, "--lines").frames
    assert "Workloads.Lines.Small" not in {frame["name"] for frame in frames}
    place = ("Workloads.Lines.CallsBoth", line_marked("Workloads/Lines.cs", "// calls both"))
    (frame,) = [frame for frame in frames if (frame["name"], frame.get("line")) == place]
    assert frame["may_include"] == ["Workloads.Lines.Small"]
    assert f"{place[0]} [precompiled]" in report(path, "--tiers")


@pytest.mark.alone
def test_a_change_of_inlining_is_no_regression(tmp_path):
    def three_runs(side, env=None, **how):
        command = single(10, "Inlining.cs", 1500, **how)
        paths = [tmp_path / f"{side}{i}.corscope" for i in range(3)]
        return [record_to(path, command, TICK_RATE, env=env).path for path in paths]

    sides = three_runs("kept", **KEPT), three_runs("shown"), three_runs("hidden", NO_INLINED_FRAMES)
    for before, after in itertools.permutations(sides, 2):
        result = corscope("diff", "--fail-over", "20", *before, "--versus", *after)
        assert result.returncode == 0, result.stdout + result.stderr
