"""`make install`, and a third party's profiler built from what it installs."""
import re

import pytest
from harness import ROOT, corscope, run, workload

EXAMPLE = ROOT / "examples" / "jit_logger" / "jit_logger.c"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staged")
    result = run(["make", "-C", ROOT, "install", f"DESTDIR={folder}", "PREFIX=/opt/tools"])
    assert result.returncode == 0, result.stderr
    return folder / "opt" / "tools"


def test_the_installed_program_finds_its_agent(prefix, path):
    command = workload(10, "small-collections", 2)
    result = run([prefix / "bin" / "corscope", "record", "--gc", "-o", path, "--", *command])
    assert result.returncode == 0 and "2 collections" in result.stderr


def test_the_manual_and_the_completion_scripts_are_installed(prefix):
    for name, words in {
        "man/man1/corscope.1": ["manual"],
        "bash-completion/completions/corscope.bash": ["completion", "bash"],
        "zsh/site-functions/_corscope": ["completion", "zsh"],
        "fish/vendor_completions.d/corscope.fish": ["completion", "fish"],
    }.items():
        assert (prefix / "share" / name).read_text() == corscope(*words).stdout


def test_the_example_profiler_builds_and_runs(prefix, tmp_path, runtime):
    source = EXAMPLE.read_text()
    assert len(source.splitlines()) < 80
    search = {"PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}
    flags = run(["pkg-config", "--cflags", "corscope"], env=search).stdout.split()
    library = tmp_path / "libjit_logger.so"
    built = run(["cc", "-shared", "-fPIC", "-Wall", "-Werror", *flags, "-o", library, EXAMPLE])
    assert built.returncode == 0, built.stderr
    loaded = {
        "CORECLR_ENABLE_PROFILING": "1",
        "CORECLR_PROFILER": re.search(r"CORECLR_PROFILER='(.*)'", source).group(1),
        "CORECLR_PROFILER_PATH": str(library),
    }
    result = run(workload(runtime, "nothing"), env=loaded)
    assert result.returncode == 0 and "compiled Workloads.Program.Main\n" in result.stderr
