"""Stacks are whole, and their frames have the right names and lines."""
import shutil

import pytest
import recording_format
from harness import MS, PROGRAMS, TICK_RATE, line_marked, report, workload
from pytest import approx

MAIN = "Workloads.Program.Main"
SPIN = "Workloads.Work.Spin"
TWO_LOOPS = "Workloads.Lines.TwoLoops"
NOT_TIERED = {"DOTNET_TieredCompilation": "0"}

CALLEES = {
    "CallsAll": {
        "Frameless",
        "OneCall",
        "TailCall",
        "SavesRegisters",
        "StackAllocates",
        "LargeFrame",
        "Switches",
        "Finally",
        "Dispatches",
        "CallsThroughNative",
    },
    "OneCall": {"Frameless"},
    "TailCall": {"Frameless"},
    "SavesRegisters": {"Frameless"},
    "StackAllocates": {"Frameless"},
    "LargeFrame": {"Frameless"},
    "Switches": {"Frameless"},
    "Finally": {"Frameless", "OneCall"},
    "Dispatches": {"Square.Area", "Circle.Area", "Oval.Area"},
    "CallsThroughNative": {"native_call_back"},
    "native_call_back": {"CalledFromNative"},
    "CalledFromNative": {"OneCall"},
}


@pytest.mark.parametrize("tiering", [{}, NOT_TIERED], ids=["tiered", "optimised"])
def test_every_shape_of_frame_has_its_true_caller(record, runtime, tiering):
    profile = record(workload(runtime, "shapes", 2500), TICK_RATE, env=tiering).profile()
    assert profile.sound_share() > 0.99
    calls = set()
    for stack, _ in profile.stacks:
        ours = [
            name.removeprefix("Workloads.Shapes.")
            for name in stack
            if name.startswith("Workloads.Shapes.") or name == "native_call_back"
        ]
        if ours[:2] == ["Run", "CallsAll"]:
            calls.update(zip(ours[1:], ours[2:]))
        else:
            assert not set(ours) & CALLEES["CallsAll"] - {"OneCall", "Frameless"}, stack
    calls = {call for call in calls if call[1] != ".cctor"}
    assert calls <= {(caller, callee) for caller in CALLEES for callee in CALLEES[caller]}
    assert len(calls) > 12
    assert profile.weight("Workloads.Shapes.Dispatches", "[stub]") > 0
    assert profile.weight("Workloads.Shapes.Catches", SPIN) > 0


@pytest.mark.parametrize("depth", [150, 1000, 4000])
def test_a_deep_stack_reaches_main(record, runtime, depth):
    """Scenario: recursion far beyond EventPipe's 100 frames."""
    profile = record(workload(runtime, "recurse", depth, 300)).profile("--include", SPIN)
    assert profile.samples > 10
    for stack, _ in profile.stacks:
        assert (
            stack[stack.index(MAIN) + 1 : stack.index(SPIN)]
            == ("Workloads.Shapes.Recurse",) * depth
        )


def test_a_stack_that_is_too_deep_is_marked_and_counted(record, runtime):
    recording = record(workload(runtime, "recurse", 20000, 300))
    profile = recording.profile("--include", SPIN)
    assert profile.truncated_samples == profile.samples > 10
    assert {stack[0] for stack, _ in profile.stacks} == {"[truncated]"}
    assert min(len(stack) for stack, _ in profile.stacks) > 2048
    assert "too deep to walk" in recording.stderr


def assert_lines_split_80_to_20(recording):
    frames = [frame for frame in recording.profile("--lines").frames if frame["name"] == TWO_LOOPS]
    total = sum(frame["self"] for frame in frames)
    shares = {frame["line"]: frame["self"] / total for frame in frames}
    assert shares[line_marked("Workloads/Lines.cs", "// 80%")] == approx(0.8, abs=0.1)
    assert shares[line_marked("Workloads/Lines.cs", "// 20%")] == approx(0.2, abs=0.1)
    assert all(frame["file"].endswith("/Workloads/Lines.cs") for frame in frames)


def test_all_tiers_are_one_frame_with_the_right_lines(record, runtime):
    """Scenario: a method passes through Tier0, on-stack replacement and Tier1."""
    recording = record(workload(runtime, "lines", 1800), TICK_RATE)
    code = recording_format.code(recording.path.read_bytes())
    assert len({body["address"] for body in code if body["name"] == TWO_LOOPS}) >= 2
    profile = recording.profile()
    assert [frame["name"] for frame in profile.frames if "TwoLoops" in frame["name"]] == [TWO_LOOPS]
    assert profile.weight(TWO_LOOPS, TWO_LOOPS) == 0
    assert profile.weight(MAIN, "Workloads.Lines.Run") >= 0.99 * profile.weight(TWO_LOOPS)
    assert_lines_split_80_to_20(recording)
    line = line_marked("Workloads/Lines.cs", "// 80%")
    assert f"{TWO_LOOPS} (Lines.cs:{line})" in report(recording.path, "--lines")


@pytest.mark.parametrize("folder", ["bundle8", "bundle9", "bundle10", "composite"])
def test_precompiled_code_has_names_and_lines(record, folder):
    """Scenario: single-file ReadyToRun with tiering off. The PDBs are embedded."""
    recording = record([PROGRAMS / folder / "Workloads", "lines", 1800], TICK_RATE, env=NOT_TIERED)
    code = recording_format.code(recording.path.read_bytes())
    kinds = [body["kind"] for body in code if body["name"] == TWO_LOOPS]
    assert kinds == [recording_format.READY_TO_RUN]
    profile = recording.profile()
    assert profile.frames[0]["name"] == TWO_LOOPS
    assert profile.sound_share() > 0.99
    assert_lines_split_80_to_20(recording)


def test_a_pdb_from_another_build_is_not_used(record, tmp_path):
    """The build's own PDB is hidden by patching the path that the assembly holds."""
    app = shutil.copytree(PROGRAMS / "portable", tmp_path / "app")
    shutil.copy(PROGRAMS / "net8" / "Workloads.pdb", app / "Workloads.pdb")
    assembly = app / "Workloads.dll"
    assembly.write_bytes(assembly.read_bytes().replace(b"/obj/", b"/gone"))
    profile = record(["dotnet", assembly, "lines", 100]).profile("--lines")
    assert not any("line" in frame for frame in profile.frames)
    assert any("No source lines" in note for note in profile.notes)


def test_frames_are_named_as_the_programmer_wrote_them(record, runtime):
    profile = record(workload(runtime, "names", 60), TICK_RATE).profile()
    # Before .NET 10 the runtime does not say which instantiation shared code is for.
    lid = (
        "Box<System.Collections.Generic.KeyValuePair<TKey, long?>>.Lid<System.DayOfWeek>"
        if runtime >= 10
        else "Box<T>.Lid<TColour>"
    )
    expected = {
        f"Workloads.Names.{name}"
        for name in [
            "Box<int>.Open",
            "Box<T>.Open",
            f"{lid}.Paint<double>",
            "Thing..ctor",
            "Thing.System.IDisposable.Dispose",
            "Awaits<byte>",
            "Iterates",
            "HasLambdas.Local",
            "HasAsyncLambda.{lambda}",
        ]
    } | {"Workloads.Hidden.Run", "Made.AtRunTime<TItem>.Go", 'a;b\n</script>\x1b[31m"é'}
    assert {name for name in expected if not profile.weight(name, "Workloads.Names.Busy")} == set()
    assert profile.weight("Workloads.Names.HasLambdas", "Workloads.Names.HasLambdas.{lambda}", SPIN)


def test_unloaded_code_keeps_its_name_when_its_address_is_reused(record, runtime):
    recording = record(workload(runtime, "unload", 30), TICK_RATE)
    assert recording.stdout == "30\n"
    profile = recording.profile()
    assert profile.sound_share() > 0.99
    for own, other in [("Even", "Odd"), ("Odd", "Even")]:
        under = [set(stack) for stack, _ in profile.stacks if f"Workloads.Unloading.{own}" in stack]
        names = set().union(*under)
        assert {f"{own}Dynamic", f"{own}Emitted<TItem>.Go"} <= names
        assert not {f"{other}Dynamic", f"{other}Emitted<TItem>.Go"} & names
    assert any("Plugin.Token" in frame["name"] for frame in profile.frames)

    loop = line_marked("Plugin/Plugin.cs", "// plugin loop")
    lines = recording.profile("--lines").frames
    assert (
        sum(f["self"] for f in lines if (f["name"], f.get("line")) == ("Plugin.Entry.Run", loop))
        > 50 * MS
    )

    code = recording_format.code(recording.path.read_bytes())
    dynamic = [body for body in code if body["name"] in ("EvenDynamic", "OddDynamic")]
    assert len({body["address"] for body in dynamic}) < len(dynamic)
    assert (
        sum((body["unload_time"] or 0) > body["load_time"] for body in dynamic) > len(dynamic) / 2
    )
