"""What the agent's library may depend on, export, and call from a signal handler."""
import re

import pytest
from harness import AGENT, BUILD, ROOT, run

CHECK = ROOT / "scripts" / "check-signal-safety"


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
    sources = list((ROOT / "src").rglob(pattern))
    return [BUILD / "CMakeFiles" / "agent.dir" / f"{s.relative_to(ROOT)}.o" for s in sources]


def test_handler_code_is_signal_safe():
    result = run([CHECK, *objects_of("*_sigsafe.c")])
    assert (result.returncode, result.stderr) == (0, "")


def test_what_unwinding_callbacks_call_takes_no_lock_and_no_memory():
    """`syscall` is for gettid, and `clr` for whether a method is dynamic, and its name if so."""
    allowed = "pthread_getspecific per_thread_key syscall clr"
    result = run([CHECK, *objects_of("*_nowait.c")], env={"ALSO_ALLOWED": allowed})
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
def test_the_check_catches_unsafe_code(tmp_path, code, culprit):
    assert run(["cc", "-x", "c", "-c", "-o", tmp_path / "bad.o", "-"], input=code).returncode == 0
    result = run([CHECK, tmp_path / "bad.o"])
    assert result.returncode == 1 and culprit in result.stderr
