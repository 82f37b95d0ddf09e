"""How each sampled method was compiled, and the findings about code that stays slow."""
import re
from collections import defaultdict

from compiling import single
from harness import PROGRAMS, TICK_RATE, report


def tiers_by_the_jit(words):
    """The JIT also says "Instrumented" of a body in which it found nothing to count."""
    is_unoptimised = re.search(r"Tier0|MinOpts", words) and "switched" not in words
    plain = "unoptimised" if is_unoptimised else "optimised"
    return {plain, "instrumented"} if "Instrumented" in words else {plain}


def tiers_of(profile, method):
    return {frame["tier"] for frame in profile.frames if frame["name"] == method}


def test_tiers_are_those_in_the_jits_own_log(record, runtime, tmp_path):
    log = tmp_path / "jit.txt"
    env = {"DOTNET_JitDisasmSummary": "1", "DOTNET_JitStdOutFile": str(log)}
    recording = record(single(runtime, "Problems.cs", "Describe"), TICK_RATE, env=env)
    truth = defaultdict(set)
    for type, method, words in re.findall(
        r"compiled ([\w.]+):(\w+)\(.*\) \[(.*), IL", log.read_text()
    ):
        truth[f"{type}.{method}"] |= tiers_by_the_jit(words)
    profile = recording.profile("--tiers")
    seen = {
        (frame["name"], frame.get("tier")) for frame in profile.frames if frame["name"] in truth
    }
    compiled = {one for one in seen if one[1] not in ("inlined", "precompiled", "tier unknown")}
    assert {tier for _, tier in compiled} == {"unoptimised", "instrumented", "optimised"}
    assert [(name, tier) for name, tier in compiled if tier not in truth[name]] == []
    assert sum(tier == "tier unknown" for _, tier in seen) <= len(compiled) / 4
    assert "instrumented" in tiers_of(profile, "Problems.Main")
    assert profile.total == recording.profile().total


def test_precompiled_code(record):
    command = [PROGRAMS / "bundle10" / "Workloads", "recurse", 1, 300]
    recording = record(command, env={"DOTNET_TieredCompilation": "0"})
    assert tiers_of(recording.profile("--tiers"), "Workloads.Program.Main") == {"precompiled"}
    assert "Workloads.Program.Main [precompiled]" in report(recording.path, "--tiers", "--tree")


def test_a_loop_that_is_stuck_and_its_remedy(record):
    command = single(10, "StuckLoop.fs")
    (finding,) = record(command, TICK_RATE).profile().findings
    assert (finding["rule"], finding["method"]) == ("low_tier", "Stuck.checksum")
    assert "TieredCompilationQuickJitForLoops" in finding["text"]
    mended = record(command, TICK_RATE, env={"DOTNET_TC_QuickJitForLoops": "0"})
    assert "low_tier" not in {finding["rule"] for finding in mended.profile().findings}
    assert tiers_of(mended.profile("--tiers"), "Stuck.checksum") == {"optimised"}


def test_a_debug_build(record, runtime):
    recording = record(single(runtime, "Problems.cs", "Rank", "fixed", optimize=False))
    finding = recording.profile().findings[0]
    assert finding["rule"] == "debug_build" and finding["method"].startswith("OtherWork.")
    assert finding["text"].startswith("Problems.dll is a Debug build")


def test_numbered_dynamic_methods_are_one_row(record):
    profile = record(single(10, "Problems.cs", "Validate"), "--jit").view("jit")
    names = {stack[-1] for stack, _ in profile.stacks if re.match(r"Regex\d*_", stack[-1])}
    assert names == {
        "Regex_Scan",
        "Regex_TryFindNextPossibleStartingPosition",
        "Regex_TryMatchAtCurrentPosition",
    }
