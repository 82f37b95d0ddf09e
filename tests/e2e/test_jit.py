"""--jit, against programs whose compilation is known."""
import re

import pytest
from compiling import single
from harness import Profile, cue, record_on_cue, record_to, recording_of, running, workload


def method(name):
    return f"Workloads.Compiling.{name}"


@pytest.mark.alone
def test_tiers_inlining_and_loading(record_either_way, runtime):
    """It compares elapsed times, which on a busy machine can include a wait for a processor."""
    view = record_either_way(workload(runtime, "compiles"), "--jit").profile()

    def tiers(name):
        return {row["tier"] for row in view.rows("methods", method=method(name))}

    assert tiers("Once") == {"tier 0"} and tiers("Optimised") in ({"optimised"}, {"tier 1"})
    assert {"tier 0", "tier 1"} <= tiers("Hot") and "on-stack replacement" in tiers("LongLoop")
    assert view.row("methods", method="Monster")["time_ns"] > 5 * view.weight(method("Hot"))
    assert view.total == view.row("totals")["compile_ns"] == view.total_of("tiers", "time_ns")

    inlined = {r["inlined"]: r["places"] for r in view.rows("inlining", method=method("Optimised"))}
    assert inlined == {method("Small"): 2, "Workloads.Shelf<int>.Twice": 1}

    numerics = view.row("assemblies", assembly="System.Runtime.Numerics")
    assert numerics["loads"] == 1 and numerics["load_ns"] > 0
    assert numerics["ready_to_run_methods"] > 0
    assert view.row("assemblies", assembly="Workloads")["ready_to_run_methods"] == 0
    assert view.rows("ready_to_run", method="System.Numerics.BigInteger.Parse")
    assert view.row("types", type="Workloads.Shelf<string[]>.Label")["time_ns"] > 0
    assert not any("`" in row["type"] for row in view.tables["types"])


@pytest.mark.parametrize("way", ["launched", "attached", "traced"])
def test_dynamic_methods_are_compiled_and_not_ready_to_run(path, runtime, way):
    command = single(runtime, "Emits.cs", 50)
    if way == "launched":
        record_to(path, command, "--jit")
    else:
        options = ["--no-agent"] if way == "traced" else []
        with running(command) as target, recording_of(target.pid, path, "--jit", *options):
            cue(target)
    view = Profile(path, "--view", "jit")

    def dynamic(table):
        names = {row["method"] for row in view.tables[table]}
        return {name for name in names if re.search(r"Emitted\d|^Regex\d*_", name)}

    assert len(dynamic("methods")) == 50 + 3 and not dynamic("ready_to_run")
    [scan] = [row for row in view.tables["methods"] if row["method"] == "Regex_Scan"]
    assert scan["compilations"] == 50
    ready = {row["method"] for row in view.tables["ready_to_run"]}
    assert "System.Text.RegularExpressions.Regex.IsMatch" in ready and "Emits.Emit" not in ready


@pytest.mark.alone
def test_counts_and_times_match_the_runtimes_own(path, runtime):
    recording = record_on_cue(path, workload(runtime, "compiles"), "--jit")
    count, nanoseconds = map(int, recording.stdout.split())
    totals = recording.profile("--thread", "Workloads").row("totals")
    # The lambda that leads there is compiled before the program starts to count.
    assert totals["compilations"] == count + 1
    assert totals["compile_ns"] == pytest.approx(nanoseconds, rel=0.15)


def test_the_work_of_switching_events_on_is_not_the_applications(record, runtime):
    view = record(workload(runtime, "nothing"), "--jit").profile()
    assert view.row("totals")["own_ns"] > 0 and view.weight("Workloads.Program.Main") > 0
    methods = [row["method"] for row in view.tables["methods"] + view.tables["ready_to_run"]]
    assert not [name for name in methods if "ManifestBuilder" in name]
