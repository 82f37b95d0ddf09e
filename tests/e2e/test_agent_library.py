"""What the agent's library may depend on, export, and call from a signal handler."""
import re

import pytest
from harness import AGENT, BUILD, ROOT, run

CHECK = ROOT / "scripts" / "check-signal-safety"
CHECK_PLATFORM = ROOT / "scripts" / "check_platform.py"


def test_it_needs_only_libc():
    needed = set(re.findall(r"NEEDED.*\[(.*)\]", run(["readelf", "--dynamic", AGENT]).stdout))
    assert {"libc.so.6"} <= needed <= {"libc.so.6", "libdl.so.2", "libpthread.so.0"}


def test_it_exports_one_function():
    symbols = run(["nm", "--dynamic", "--defined-only", "--format=just-symbols", AGENT]).stdout
    assert symbols.split() == ["DllGetClassObject"]


def test_it_cannot_end_the_process_or_write_to_its_streams():
    symbols = run(["nm", "--dynamic", "--undefined-only", "--format=just-symbols", AGENT]).stdout
    used = {symbol.split("@")[0] for symbol in symbols.split()}
    assert "malloc" in used
    assert not used & {
        "abort",
        "exit",
        "_exit",
        "__assert_fail",
        "stdout",
        "stderr",
        "printf",
        "puts",
    }


def test_no_symbol_is_bound_lazily_inside_a_handler():
    assert "BIND_NOW" in run(["readelf", "--dynamic", AGENT]).stdout


def objects_of(pattern):
    sources = [source.relative_to(ROOT) for source in (ROOT / "src").rglob(pattern)]
    return [BUILD / "CMakeFiles" / f"{s.parts[1]}.dir" / f"{s}.o" for s in sources]


def test_handler_code_is_signal_safe():
    files = [*objects_of("*_sigsafe.c"), BUILD / "libshared.a"]
    result = run([CHECK, *files], env={"ALSO_ALLOWED": "clr"})
    assert (result.returncode, result.stderr) == (0, "")


def test_handler_code_calls_the_runtime_only_where_its_source_allows_that():
    """It marks these with PROFILER_TO_CLR_ENTRYPOINT_ASYNC and CANNOT_TAKE_LOCK."""
    code = "".join(source.read_text() for source in (ROOT / "src").rglob("*_sigsafe.c"))
    called = re.findall(r"\bCLR\(\s*(\w+)|\bclr\b(?!\.h)", code)
    assert set(called) == {"GetClassIDInfo2", "GetClassLayout", "GetFunctionInfo"}


def test_what_unwinding_callbacks_call_takes_no_lock_and_no_memory():
    """`clr` is for whether a method is dynamic, and its name if so."""
    allowed = "pthread_getspecific per_thread_key os_thread_id clr"
    result = run(
        [CHECK, *objects_of("*_nowait.c"), BUILD / "libshared.a"], env={"ALSO_ALLOWED": allowed}
    )
    assert (result.returncode, result.stderr) == (0, "")


def test_every_handler_is_in_a_checked_file():
    handlers = [
        source
        for source in (ROOT / "src" / "agent").rglob("*.c")
        if re.search(r"^\S.*\(int signal, siginfo_t \*", source.read_text(), re.MULTILINE)
    ]
    assert handlers and all(source.name.endswith("_sigsafe.c") for source in handlers)


@pytest.mark.parametrize(
    "code, culprit",
    [
        ("void *malloc(unsigned long); void *f(void) { return malloc(1); }", "malloc"),
        ("static __thread int counter; int f(void) { return counter++; }", "thread-local"),
    ],
)
@pytest.mark.parametrize("options", [[], ["-flto", "-ffat-lto-objects"]], ids=["plain", "lto"])
def test_the_check_catches_unsafe_code(tmp_path, code, culprit, options):
    command = ["cc", *options, "-x", "c", "-c", "-o", tmp_path / "bad.o", "-"]
    assert run(command, input=code).returncode == 0
    result = run([CHECK, tmp_path / "bad.o"])
    assert result.returncode == 1 and culprit in result.stderr


@pytest.mark.parametrize("called, status", [("safe", 0), ("unsafe", 1)])
def test_the_check_follows_calls_into_an_archive(tmp_path, called, status):
    sources = {
        "handler": f"long {called}(void); long f(void) {{ return {called}(); }}",
        "shared": "long random(void); long safe(void) { return 1; }"
        "long unsafe(void) { return random(); }",
    }
    for name, code in sources.items():
        command = ["cc", "-ffunction-sections", "-x", "c", "-c", "-o", f"{name}.o", "-"]
        assert run(command, input=code, cwd=tmp_path).returncode == 0
    assert run(["ar", "rcs", "shared.a", "shared.o"], cwd=tmp_path).returncode == 0
    result = run([CHECK, "handler.o", "shared.a"], cwd=tmp_path)
    assert (result.returncode, "random" in result.stderr) == (status, bool(status))


def check_platform(folder, name, code):
    (folder / name).parent.mkdir(parents=True)
    (folder / name).write_text(f"#include <stdio.h>\n{code}\n")
    result = run([CHECK_PLATFORM, folder])
    return result.returncode, result.stderr


@pytest.mark.parametrize(
    "name, code, fault",
    [
        ("agent/core/a.c", "#include <unistd.h>", "includes unistd.h"),
        ("shared/base/a.h", "#  include <sys/mman.h>", "includes sys/mman.h"),
        ("agent/core/a.c", '#include "agent/linux/b.h"', "includes agent/linux/b.h"),
        ("agent/core/linux.c", 'char *maps = "/proc/self/maps";', "names /proc"),
        ("agent/core/a.c", '__asm__("nop");', "has inline assembly"),
        ("shared/base/a.c", "long t = __builtin_ia32_rdtsc();", "uses an x86 builtin"),
        ("agent/core/a.c", "int e = pthread_tryjoin_np(t, 0);", "calls the system directly"),
        ("cli/target/a.c", "#include <linux/limits.h>", "includes linux/limits.h"),
        ("cli/target/a.c", "#include <sys/prctl.h>", "includes sys/prctl.h"),
        ("cli/target/a.c", 'char quote = \'"\', *stat = "/proc/%d/stat";', "names /proc"),
        ("cli/target/a.c", 'char *folder = "/proc";', "names /proc"),
    ],
)
def test_the_platform_check_catches_unportable_code(tmp_path, name, code, fault):
    assert check_platform(tmp_path, name, code) == (1, f"{tmp_path / name}:2: {fault}\n")


@pytest.mark.parametrize(
    "name, code",
    [
        ("agent/core/a.c", '#include <pthread.h>\n#include "agent/core/process.h"'),
        ("agent/core/a.c", '/* No asm here. */ char *text = "syscall()";'),
        ("agent/core/linux/a.c", '#include <sys/prctl.h>\nchar *maps = "/proc/self/maps";'),
        ("agent/unwind/x86_64/a.c", '__asm__("nop");'),
        ("shared/platform/a.h", "#include <unistd.h>"),
        ("cli/target/a.c", '#include <unistd.h>\nchar *why = "/proc is not mounted";'),
        ("cli/target/a.c", '/* It reads "/proc/self". */'),
    ],
)
def test_the_platform_check_accepts_code_in_its_place(tmp_path, name, code):
    assert check_platform(tmp_path, name, code) == (0, "")


def test_the_platform_check_fails_on_a_folder_without_code(tmp_path):
    assert run([CHECK_PLATFORM, tmp_path]).returncode == 1
