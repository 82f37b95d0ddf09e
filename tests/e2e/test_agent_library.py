"""What the agent's library may depend on, export, and call from a signal handler."""
import re

import pytest
from harness import BUILD, ROOT, run

AGENT = BUILD / "libcorscope_agent.so"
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


def test_handler_code_is_signal_safe():
    sources = list((ROOT / "src").rglob("*_sigsafe.c"))
    objects = [
        BUILD / "CMakeFiles" / "agent.dir" / f"{source.relative_to(ROOT)}.o" for source in sources
    ]
    result = run([CHECK, *objects])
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
