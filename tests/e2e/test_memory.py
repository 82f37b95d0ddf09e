"""`memory`, and the sizes that every recording has."""
import json
import os
import signal

import pytest
from compiling import single
from harness import (
    Profile,
    agent_thread,
    ask,
    corscope,
    in_namespaces,
    preloading,
    recording_of,
    report,
    running,
    status_field,
    unsanitized,
)
from pytest import approx

pytestmark = unsanitized

MB = 1 << 20
GENERATIONS = ["gc_gen0", "gc_gen1", "gc_gen2", "gc_large", "gc_pinned"]


def program(runtime=10, **env):
    return running(single(runtime, "NativeMemoryUse.cs"), env=env)


def memory_of(target):
    """Its parts are a dictionary of megabytes."""
    result = corscope("memory", "-p", target.pid, "--format", "json")
    assert (result.returncode, result.stderr) == (0, "")
    memory = json.loads(result.stdout)
    assert sum(part["resident"] for part in memory["parts"]) == memory["resident"]
    assert memory["resident"] == approx(int(status_field(target.pid, "VmRSS")) * 1024, rel=0.02)
    return {**memory, "parts": {part["name"]: part["resident"] / MB for part in memory["parts"]}}


def growth(target, *commands):
    """Of the parts that grew by more than the runtime's own work would explain."""
    before = memory_of(target)["parts"]
    for command in commands:
        ask(target, *command)
    after = memory_of(target)["parts"]
    return {name: size - before[name] for name, size in after.items() if size > before[name] + 6}


def about(**megabytes):
    return {name: approx(size, rel=0.04, abs=2) for name, size in megabytes.items()}


GC_MODES = {
    "workstation": {},
    "server": {"DOTNET_gcServer": "1", "DOTNET_GCDynamicAdaptationMode": "0"},
    "segments": {"DOTNET_GCName": "libclrgc.so"},
}


@pytest.mark.parametrize("mode", GC_MODES)
def test_the_gc_heap_by_generation_without_a_collection(runtime, mode):
    with program(runtime, **GC_MODES[mode]) as target:
        grown = growth(target, ("old", 60), ("large", 40), ("pinned", 20))
        collections = ask(target, "collections")
        memory = memory_of(target)
        assert ask(target, "collections") == collections
        committed = ask(target, "committed")
        assert memory_of(target)["gc"]["committed"] == approx(committed, rel=0.1)
    grown.pop("gc_free", None), grown.pop("gc_bookkeeping", None)
    assert grown == about(gc_gen2=60, gc_large=40, gc_pinned=20)
    assert (memory["gc"]["heaps"] > 1) == (mode == "server") and memory["parts"]["other"] < 15
    assert memory["advice"][0].startswith("Managed objects take 12")
    assert f"corscope heap -p {target.pid}" in memory["advice"][0]


def test_what_the_gc_has_committed_but_does_not_use(runtime):
    with program(runtime, DOTNET_GCRetainVM="1") as target:
        ask(target, "old", 80), ask(target, "drop")
        parts = memory_of(target)["parts"]
    assert parts["gc_free"] > 40 and sum(parts[name] for name in GENERATIONS) < 5


def test_native_memory_is_told_apart(runtime):
    with program(runtime) as target:
        assert growth(target, ("leak", 50)) == about(malloc_used=50.8)
        assert growth(target, ("leak-large", 60), ("map", 30)) == about(malloc_used=60, other=30)
        assert growth(target, ("untouched", 500), ("map", 20)) == about(other=20)
        assert growth(target, ("threads", 30)) == about(stacks=31, other=30)
        assert growth(target, ("file", 40)) == about(files=40)
        advice = memory_of(target)["advice"]
    assert f"record --native-alloc -p {target.pid}" in advice[0] and "from malloc" in advice[0]


def test_large_blocks_are_found_though_the_agent_hardly_gets_a_processor():
    core = min(os.sched_getaffinity(0))
    with running(["taskset", "-c", core, *single(10, "NativeMemoryUse.cs")]) as target:
        ask(target, "leak-large", 60), ask(target, "map", 80)
        before = memory_of(target)["parts"]["malloc_used"]
        os.setpriority(os.PRIO_PROCESS, agent_thread(target.pid), 15)
        ask(target, "storm")
        after = memory_of(target)["parts"]["malloc_used"]
        ask(target, "calm")
    assert after > before - 2 > 55


@pytest.mark.parametrize("command", ["fragment", "fragment-arena"])
def test_what_malloc_holds_but_does_not_use(command):
    with program() as target:
        assert growth(target, (command, 160)) == about(malloc_used=20, malloc_free=141)
        memory = memory_of(target)
        assert memory["parts"]["malloc_used"] == approx(ask(target, "in-use") / MB, abs=8)
        text = corscope("memory", "-p", target.pid).stdout
    assert text.startswith("Memory that malloc holds but does not use takes 14")
    assert "MALLOC_ARENA_MAX=2" in text and "MB  malloc, held but not in use\n" in text


def test_code_and_the_runtimes_data_have_parts_of_their_own(runtime):
    with program(runtime) as target:
        parts = memory_of(target)["parts"]
    assert parts["compiled_code"] > 0 and parts["runtime_data"] > 0.5 and parts["files"] > 10


def test_the_gcs_hard_limit(runtime):
    with program(runtime) as target:
        assert memory_of(target)["gc"]["hard_limit"] == 0
    with program(runtime, DOTNET_GCHeapHardLimit=f"{100 * MB:x}") as target:
        ask(target, "large", 91)
        memory = memory_of(target)
    assert memory["gc"]["hard_limit"] == 100 * MB
    assert "of its hard limit of 100 MB" in memory["advice"][0]


def test_the_limit_is_that_of_the_targets_container():
    script = f"""mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup &&
        echo {500 * MB} > memory.max && echo {490 * MB} > memory.current &&
        printf 'anon 1\\nactive_file {20 * MB}\\n' > memory.stat && cd / && exec "$@" """
    command = [*in_namespaces(), "sh", "-c", script, "sh", *single(10, "NativeMemoryUse.cs")]
    with running(command) as target:
        memory = memory_of(target)
        text = corscope("memory", "-p", target.pid).stdout
    assert memory["container"] == {"limit": 500 * MB, "usage": 490 * MB, "cached_files": 20 * MB}
    assert text.startswith("The container has 30.0 MB left of its 500 MB.")
    assert "has a limit of 500 MB, and counts 490 MB, of which 20.0 MB is cached files" in text


def test_another_allocators_memory_is_not_shown_as_zero():
    with program(**preloading("libjemalloc.so.2")) as target:
        assert growth(target, ("leak", 50))["other"] == approx(51, abs=4)
        memory = memory_of(target)
    assert "malloc_used" not in memory["parts"] and memory["malloc_arenas"] is None
    assert "does not use glibc's malloc" in memory["notes"][0]


def test_it_works_while_the_process_allocates_and_another_client_records(path, runtime):
    with program(runtime) as target, recording_of(target.pid, path, "--cpu"):
        ask(target, "storm")
        for _ in range(10):
            assert corscope("memory", "-p", target.pid).returncode == 0
        assert ask(target, "calm") > 0
    assert Profile(path).weight("Use.Storm") > 0


def test_mistakes_are_explained():
    assert "needs one running process" in corscope("memory").stderr
    assert corscope("memory", "-p", 1, "--format", "html").returncode == 2
    with program() as target:
        target.send_signal(signal.SIGKILL)
        target.wait()
        assert corscope("memory", "-p", target.pid).returncode == 3


def rules_of(path):
    return [finding["rule"] for finding in Profile(path).findings]


@pytest.mark.parametrize("options", [["--cpu"], ["--live", "--gc"]], ids=" ".join)
def test_any_recording_points_out_growth_outside_the_heap(path, runtime, options):
    with program(runtime) as target, recording_of(target.pid, path, *options):
        ask(target, "leak-large", 114)
    first, *_, last = Profile(path).processes[0]["memory"]
    for size in ("resident", "malloc"):
        assert last[size] - first[size] == approx(114 * MB, rel=0.08)
    assert 0 < first["gc_committed"] <= last["gc_committed"] < 10 * MB
    assert " MB, and the GC heap did not: record with --native-alloc." in report(path)


def test_growth_of_the_heap_is_not_taken_for_that(path, runtime):
    with program(runtime) as target, recording_of(target.pid, path, "--cpu"):
        ask(target, "large", 150)
    first, *_, last = Profile(path).processes[0]["memory"]
    assert last["gc_committed"] - first["gc_committed"] == approx(150 * MB, rel=0.08)
    assert "growth_outside_heap" not in rules_of(path)
