"""--native-alloc: who allocates native memory, and whose is still there."""
import contextlib
import re
import signal
import struct
import time
from pathlib import Path

import pytest
from compiling import single
from harness import (
    CORSCOPE,
    PROGRAMS,
    SANITIZER_LOGS,
    Profile,
    ask,
    corscope,
    files_in,
    preloading,
    record_to,
    recording_of,
    report,
    running,
    unsanitized,
    wait_until,
)
from pyroscope_stand_in import stand_in
from pytest import approx

MB = 1 << 20
MANAGED = "[managed code]"
needs_libcs_malloc = pytest.mark.skipif(
    bool(SANITIZER_LOGS), reason="the program imports libc's malloc, which a sanitizer replaces"
)


def program(runtime=10, **env):
    return running(single(runtime, "NativeMemoryUse.cs"), env=env)


@contextlib.contextmanager
def recorded(path, runtime=10, *options, **env):
    with program(runtime, **env) as target:
        with recording_of(target.pid, path, "--native-alloc", *options):
            yield target


def live(path, *options):
    return Profile(path, "--view", "native-live", *options)


def allocated(path, *options):
    return Profile(path, "--view", "native-alloc", *options)


def leaked(path):
    """By Use.Leak itself, and not by the runtime as it compiles what that calls."""
    return live(path).total_of("sites", "bytes", method="Use.Leak", library=MANAGED)


def about(megabytes):
    """It allows five standard deviations of the sampling."""
    return approx(megabytes * MB, rel=5 / (8 * megabytes) ** 0.5)


def test_a_leak_is_blamed_and_churn_is_not(path, runtime):
    with recorded(path, runtime) as target:
        for _ in range(4):
            ask(target, "churn", 512), ask(target, "leak", 50)
    view = Profile(path)
    assert view.view == "native-live" and view.lost_samples == 0
    top = view.tables["sites"][0]
    assert (top["method"], top["library"]) == ("Use.Leak", MANAGED)
    assert top["bytes"] == approx(200 * MB, rel=0.1) and top["blocks"] == approx(204800, rel=0.1)
    assert view.weight("Use.Churn") < MB and view.total - top["bytes"] < 5 * MB
    assert allocated(path).weight("Use.Churn") == approx(2048 * MB, rel=0.04)
    [finding] = view.findings
    assert (finding["rule"], finding["method"]) == ("native_leak", "Use.Leak")


@needs_libcs_malloc
def test_what_is_freed_in_the_end_counts_only_until_then(path):
    with recorded(path) as target:
        ask(target, "leak-large", 100)
        time.sleep(1)
        ask(target, "free")
    view = live(path)
    assert leaked(path) == 0 and view.findings == []
    assert max(row["bytes"] for row in view.tables["growth"]) == approx(100 * MB, abs=3 * MB)


WAYS = {
    "marshal": "Use.ByMarshal",
    "import": "Use.ByImport",
    "stub": "Use.ByStub",
    "late-import": "Use.ByLateImport",
    "late-library": "Use.ByLateLibrary",
}


@needs_libcs_malloc
@pytest.mark.parametrize("mode", ["attached", "launched", "writable code"])
def test_every_way_from_managed_code(path, runtime, mode):
    commands = [*WAYS, "churn-import", "churn-library"]
    if mode == "launched":
        lines = "".join(f"{command} 50\n" for command in commands)
        record_to(path, single(runtime, "NativeMemoryUse.cs"), "--native-alloc", input=lines)
    else:
        protected = str(int(mode == "attached"))
        with recorded(path, runtime, DOTNET_EnableWriteXorExecute=protected) as target:
            for command in commands:
                ask(target, command, 50)
    view = live(path)
    assert {method: view.weight(method) for method in WAYS.values()} == {
        method: about(50) for method in WAYS.values()
    }
    assert view.row("sites", method="Use.ByImport")["library"] == MANAGED
    assert view.row("sites", method="Use.ByLateLibrary", library="liballocating_now.so")
    assert view.weight("Use.ChurnByImport") < MB and view.weight("library_churn") == 0
    assert allocated(path).weight("Use.ChurnByImport") == about(50)
    assert allocated(path).weight("library_churn") == about(150) and view.notes == []


FUNCTIONS = {
    **{name: name for name in ("malloc", "calloc", "realloc", "posix_memalign", "mmap")},
    **{"aligned_alloc": "aligned_alloc", "strdup": "malloc", "munmap": "mmap", "mremap": "mmap"},
    "new": "malloc",
}


@unsanitized
@pytest.mark.parametrize("allocator", ["", "libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_every_function_with_each_allocator(tmp_path, allocator):
    with program(**preloading(allocator)) as target:
        for way in FUNCTIONS:
            with recording_of(target.pid, tmp_path / way, "--native-alloc"):
                ask(target, way, 40), ask(target, "churn-library", 40)
    for way, function in FUNCTIONS.items():
        view = live(tmp_path / way)
        assert view.weight("Use.ByLibrary") == about(40), way
        assert view.total - view.weight("Use.ByLibrary") < 3 * MB, way
        leaves = {stack[-1] for stack, _ in view.stacks if "library_allocate" in stack}
        assert leaves == {"operator new" if way == "new" and allocator else function}
        assert view.tables["sites"][0]["library"] == "liballocating_lazy.so"


def test_the_runtimes_own_memory_is_seen(path, runtime):
    record_to(path, single(runtime, "NativeMemoryUse.cs"), "--native-alloc", input="")
    libraries = {row["library"] for row in allocated(path).tables["libraries"]}
    assert "libcoreclr.so" in libraries and 0 < live(path).total < 50 * MB


@unsanitized
def test_real_leaks_have_their_routes(path, runtime):
    store = PROGRAMS / "store"
    folders = store, store / "runtimes" / "linux-x64" / "native", PROGRAMS / "files"
    sqlite = [f"-r:{store}/Microsoft.Data.Sqlite.dll", "-nowarn:SYSLIB0057"]
    command = single(runtime, "NativeLeaks.cs", *folders, flags=sqlite, web=True)
    handlers = {"compress": "Compress", "verify": "Verify", "query": "Query"}
    counts = {"tidy": 100, "compress": 100, "verify": 100, "query": 200}
    with running(command) as target:
        for route in counts:
            ask(target, route, 3)
        with recording_of(target.pid, path, "--native-alloc"):
            grown = {route: ask(target, route, count) for route, count in counts.items()}
    view = live(path, "--by-route")
    for route, handler in handlers.items():
        assert grown[route] > 15 * MB
        alive = view.weight(f"Handlers.{handler}")
        # malloc's own figure includes the headers, which matter for a certificate's small blocks.
        assert 0.5 < alive / grown[route] < 1.4
        assert live(path, "--route", f"GET /{route}").weight(f"Handlers.{handler}") > 0.9 * alive
    assert view.weight("Handlers.CompressAndDispose") < 2 * MB
    assert view.row("sites", method="Handlers.Query", library="libe_sqlite3.so")["bytes"] > 15 * MB
    assert view.findings[0]["route"] in {f"GET /{route}" for route in handlers}


def pointers_to_hooks(pid):
    """The words in other libraries and in the runtime's code and types that lead into the agent."""
    maps = [line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]
    ranges = [
        (*(int(end, 16) for end in line[0].split("-")), line[1], line[5])
        for line in maps
        if len(line) > 5 and line[1].startswith("r") and line[5].startswith("/")
    ]
    agent = [(low, high) for low, high, mode, name in ranges if "corscope" in name and "x" in mode]
    found = []
    with open(f"/proc/{pid}/mem", "rb", 0) as memory:
        for low, high, mode, name in ranges:
            is_runtimes = "doublemapper" in name
            if "corscope" in name or not (is_runtimes or (".so" in name and "x" not in mode)):
                continue
            memory.seek(low)
            try:
                data = memory.read(high - low)
            except OSError:
                # The runtime maps code for a moment in order to write it.
                assert is_runtimes and "w" in mode
                continue
            for start, end in agent:
                for near in re.finditer(re.escape(struct.pack("Q", start)[4:]), data):
                    word = int.from_bytes(data[max(0, near.start() - 4) : near.end()], "little")
                    found += [(name, low + near.start())] if start <= word < end else []
    return set(found)


def protections_of_libraries(pid):
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    return [line for line in lines if ".so" in line and "liballocating_now" not in line]


@unsanitized
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl+C", "killed"])
def test_nothing_stays_patched(path, runtime, ending):
    with program(runtime) as target:
        with recording_of(target.pid, path, "--alloc"):
            ask(target, "churn-library", 1), ask(target, "slots")
        slots, pointers = ask(target, "slots"), pointers_to_hooks(target.pid)
        protections = protections_of_libraries(target.pid)
        with recording_of(target.pid, path, "--native-alloc") as cli:
            ask(target, "late-import", 1), ask(target, "late-library", 1)
            assert ask(target, "slots") != slots
            assert len(pointers_to_hooks(target.pid) - pointers) > 30
            cli.send_signal(ending)
            cli.wait()
        wait_until(lambda: pointers_to_hooks(target.pid) <= pointers)
        assert ask(target, "slots") == slots
        assert protections_of_libraries(target.pid) == protections
        ask(target, "churn-import", 10), ask(target, "late-library", 1)


@pytest.mark.parametrize("allocator", ["", pytest.param("libjemalloc.so.2", marks=unsanitized)])
def test_forks_threads_and_unloads_go_on_while_recordings_come_and_go(path, runtime, allocator):
    with program(runtime, **preloading(allocator)) as target:
        ask(target, "storm")
        for _ in range(5):
            with recording_of(target.pid, path, "--native-alloc", "--cpu"):
                time.sleep(0.15)
        assert ask(target, "calm") > 10
    assert allocated(path).weight("library_allocate") > 0 and live(path).total < 5 * MB


def test_each_client_gets_what_was_allocated_while_it_was_there(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    with program() as target:
        with recording_of(target.pid, first, "--native-alloc") as cli:
            ask(target, "leak-large", 30)
            with recording_of(target.pid, second, "--native-alloc"):
                ask(target, "leak-large", 20)
                cli.send_signal(signal.SIGINT)
                assert cli.wait() == 0
                ask(target, "leak-large", 5)
    assert [leaked(path) for path in (first, second)] == [50 * MB, 25 * MB]


def test_a_second_agent_says_why_it_cannot_join_in(tmp_path):
    with recorded(tmp_path / "first") as target:
        options = "--native-alloc", "--calls", "Use.Leak", "-d", "0.2s"
        result = corscope("record", "-p", target.pid, "-o", tmp_path / "second", *options)
        ask(target, "leak-large", 5)
    assert "something else has redirected malloc" in result.stderr
    assert leaked(tmp_path / "first") == 5 * MB


def test_a_series_and_each_of_its_files_know_what_is_alive(tmp_path):
    series = tmp_path / "series"
    with recorded(series, 10, "--every", "0.2s") as target:
        for step in range(5):
            ask(target, "leak-large", 20)
            count = len(files_in(series))
            wait_until(lambda: len(files_in(series)) > count + 1)
    files = files_in(series)
    assert leaked(series) == leaked(files[-1]) == 100 * MB
    assert allocated(series).weight("Use.Leak") == approx(100 * MB, abs=MB)
    assert "Native memory keeps growing" in report(series)
    middle = next(file for file in files if leaked(file) == 40 * MB)
    result = corscope("diff", middle, files[-1], "--format", "folded")
    grown = [line for line in result.stdout.splitlines() if "Use.Leak" in line]
    assert sum(int(line.split()[-1]) for line in grown) == approx(60 * MB, abs=MB)


def test_both_views_are_pushed(path):
    with stand_in() as server, recorded(path, 10, "--push", server.url) as target:
        ask(target, "leak-large", 20)
    assert server.refusals == [] and {one.labels["__name__"] for one in server.uploads} == {
        "native_memory"
    }
    assert server.weight("inuse_space/bytes") == live(path).total >= 20 * MB
    assert server.weight("alloc_size/bytes") == allocated(path).total


def test_it_needs_the_agent():
    result = corscope("record", "--native-alloc", "--no-agent", "--", CORSCOPE)
    assert result.returncode == 2 and "--native-alloc needs the agent" in result.stderr
