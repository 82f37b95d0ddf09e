"""Stacks show running code under the methods that await it."""
import json
import shutil

import pytest
from chains import CALLERS, TOP, UNKNOWN, Score, kinds
from compiling import RUNTIME_ASYNC, dotnet, single
from harness import TICK_RATE, Profile, attach_to, corscope, line_marked, record_cpu_time, record_to
from harness import running, wait_until

SOURCE = "Single/Chains.cs"
BUILDS = {
    "net8": (8, {}),
    "net9": (9, {}),
    "net10": (10, {}),
    "net11": (11, {}),
    "net10-debug": (10, {"optimize": False}),
    "net11-runtime-async": (11, RUNTIME_ASYNC),
}
# A method that resumes before its caller has awaited it has no known caller yet. On a busy machine
# the caller often loses its processor at just that point.
on_idle_cores = pytest.mark.alone


def chains(build, *arguments):
    version, how = BUILDS[build]
    return single(version, "Chains.cs", *arguments, **how)


def attached(path, build, *arguments, options=(TICK_RATE,), ms=3000, env=None):
    with running(chains(build, 0, *arguments), env=env) as target:
        record_cpu_time(path, target.pid, ms, *options)
    return path


def assert_exact(profile, least):
    score = Score(profile.stacks)
    assert score.share() >= least, score
    assert set(score.exact) == set(CALLERS), score
    assert score.only_breaks(), score


@on_idle_cores
@pytest.mark.parametrize("build", BUILDS)
def test_every_kind_of_await_has_its_true_callers(path, build):
    assert_exact(Profile(attached(path, build)), 0.97)


@on_idle_cores
@pytest.mark.parametrize("build", ["net8", "net11-runtime-async"])
def test_so_has_code_that_is_optimised_from_the_start(path, build):
    assert_exact(Profile(attached(path, build, env={"DOTNET_TieredCompilation": "0"})), 0.97)


@on_idle_cores
@pytest.mark.parametrize("build, server", [("net10", "0"), ("net9", "1"), ("net11", "0")])
def test_collections_every_few_milliseconds_break_few_chains(path, build, server):
    attached(path, build, 2, ms=5000, env={"DOTNET_gcServer": server})
    assert_exact(Profile(path), 0.95)


@on_idle_cores
@pytest.mark.parametrize("build", ["net10", "net11-runtime-async"])
def test_a_launched_program_has_them_in_every_view(path, build):
    recording = record_to(path, chains(build, 2500), TICK_RATE, "--wall", "--alloc", "--exceptions")
    assert_exact(recording.view("cpu"), 0.97)
    assert_exact(recording.view("alloc"), 0.97)
    assert Score(recording.view("wall").stacks).share() >= 0.9
    thrown = recording.view("exceptions")
    assert thrown.weight(*kinds("Catching")) >= 0.97 * thrown.total > 0


@pytest.fixture(scope="module", params=["net10", "net10-debug", "net11-runtime-async"])
def recorded(request, tmp_path_factory):
    return attached(tmp_path_factory.mktemp("chains") / "chains.corscope", request.param)


def test_each_awaiting_frame_has_the_line_of_its_await(recorded):
    profile = Profile(recorded, "--lines")
    lines = {
        (stack[3], stack[2])
        for stack in profile.stacks_with_lines()
        if [name for name, _ in stack[:6]] == [*CALLERS["Leaf.OfTask"], "Leaf.OfTask"]
    }
    assert lines == {
        (
            ("Kinds.Middle", line_marked(SOURCE, "// second await")),
            ("Kinds.Round", line_marked(SOURCE, "// awaits Middle")),
        )
    }


def test_whoever_completed_a_task_is_no_caller(recorded):
    for stack, _ in Profile(recorded).stacks:
        assert not ("Driver.Pump" in stack and "Leaf.Compute" in stack), stack


def test_the_physical_stack_is_the_threads_own(recorded):
    logical, physical = Profile(recorded), Profile(recorded, "--physical")
    assert physical.total == logical.total and physical.sound_share() > 0.98
    of_task = [stack for stack, _ in physical.stacks if "Leaf.OfTask" in stack]
    assert of_task and all("Driver.Pump" in stack for stack in of_task)
    assert not any({UNKNOWN, TOP[0]} & set(stack) for stack in of_task)


@pytest.mark.parametrize(
    "source, optimize",
    [("ChainsInBasic.vb", True), ("ChainsInBasic.vb", False), ("ChainsInFSharp.fs", True)],
)
def test_the_other_languages_have_them_too(path, source, optimize):
    profile = record_to(path, single(10, source, 1500, optimize=optimize), TICK_RATE).profile(
        "--lines"
    )
    stacks = [s for s in profile.stacks_with_lines() if s[-1][0] == "Orders.Compute"]
    awaiting = ("Orders.Outer", line_marked(f"Single/{source}", "awaits Inner"))
    whole = [s for s in stacks if s[-3] == awaiting and s[-2][0] == "Orders.Inner"]
    assert whole and all(s in whole or s[0][0] == UNKNOWN for s in stacks), stacks


def stuck_frames(pid):
    dump = json.loads(corscope("stack", "-p", pid, "--format", "json").stdout)
    stacks = [[(f["name"], f.get("line")) for f in group["frames"]] for group in dump["groups"]]
    return [stack for stack in stacks if any(name == "Stuck.Inner" for name, _ in stack)]


@pytest.mark.parametrize("build", ["net8", "net11-runtime-async"])
def test_a_blocked_thread_has_them(path, build):
    with running(chains(build, 0)) as target:
        wait_until(lambda: stuck_frames(target.pid))
        [stack] = stuck_frames(target.pid)
        waiting = attach_to(path, target.pid, "--wall", "-d", "300ms").view("wall")
    awaiting = ("Stuck.Outer", line_marked(SOURCE, "// awaits the stuck method"))
    assert stack[-3][0] == "Stuck.Inner" and stack[-2:] == [awaiting, (UNKNOWN, None)]
    whole = waiting.weight("[waiting]", UNKNOWN, "Stuck.Outer", "Stuck.Inner")
    assert whole == waiting.weight("Stuck.Inner") > 0


def test_a_runtime_whose_fields_differ_has_none_and_says_so(path, tmp_path):
    """The runtime itself finds the field by its token, so another name does not disturb it."""
    root = shutil.copytree(dotnet(10).parent, tmp_path / "runtime")
    [library] = root.glob("shared/*/*/System.Private.CoreLib.dll")
    image = library.read_bytes()
    library.write_bytes(image.replace(b"m_continuationObject\0", b"m_continuationObjecT\0"))
    with running([root / "dotnet", *chains("net10", 0)[1:]]) as target:
        record_cpu_time(path, target.pid, 500, TICK_RATE, "--alloc")
    profile = Profile(path, "--view", "cpu")
    assert any("no async callers and no routes" in note for note in profile.notes)
    assert profile.weight("Leaf.Compute") > 0 and profile.sound_share() > 0.95
    assert profile.stacks == Profile(path, "--view", "cpu", "--physical").stacks
