"""With allocations made to fail: in the agent, and in the command."""
import functools
import re

import pytest
from harness import AGENT, PROGRAMS, ROOT, SCALE, Profile, corscope, run, workload
from storms import EVERYTHING, PROBED, assert_that_every_loop_goes_on, storms


@functools.cache
def allocator_hooks():
    """These pass on the program's own allocations, which it does not expect to fail."""
    symbols = run(["nm", "--print-size", AGENT]).stdout
    found = re.findall(r"^(\w+ \w+) t hook_(?:malloc|calloc|realloc|mmap)$", symbols, re.M)
    assert len(found) == 4
    return " ".join(found)


def scarce(folder, victim, after, one_in):
    return {
        "LD_PRELOAD": str(PROGRAMS / "files" / "libscarce_memory.so"),
        "SCARCE_FOR": victim,
        "SCARCE_EXCEPT": allocator_hooks() if victim == AGENT.stem else "",
        "SCARCE_AFTER": str(after),
        "SCARCE_ONE_IN": str(one_in),
        "SCARCE_LOG": str(folder / "failures"),
    }


def failures(folder):
    return (folder / "failures").stat().st_size


def rising(most, steps):
    return sorted({round(most ** (step / steps)) - 1 for step in range(steps + 1)})


def test_a_launched_program_is_unharmed_and_counts_are_right_or_said_not_to_be(tmp_path, path):
    options = [*EVERYTHING, "--calls", "Workloads.Throwing.Survives"]
    command = workload(10, "exceptions", 30)

    def record(env):
        path.unlink(missing_ok=True)
        return corscope("record", *options, "-o", path, "--", *command, env=env)

    def facts():
        view = Profile(path, "--view", "exceptions")
        return view.total, view.complete, len(view.notes)

    printed = record({}).stdout
    usual = facts()
    counted = 0
    for after in rising(5000, 12 * SCALE):
        result = record(scarce(tmp_path, "libcorscope_agent", after, 1000))
        assert result.stdout == printed and result.returncode in (0, 3), (after, result.stderr)
        if result.returncode:
            continue
        if not path.exists():
            assert "nothing was recorded" in result.stderr, (after, result.stderr)
            continue
        shown = corscope("report", path, "--view=exceptions")
        if shown.returncode:
            # The collector could not start. Any other failure of `report` is a fault.
            assert shown.returncode == 3, (after, shown.stderr)
            assert "has no exceptions view" in shown.stderr, (after, shown.stderr)
        else:
            assert facts() == usual or facts()[1:] != usual[1:], after
            counted += 1
    assert counted > 0
    assert failures(tmp_path) > 12


@pytest.mark.parametrize("one_in", [30, 300, 3000])
def test_a_running_program_is_unharmed(tmp_path, path, one_in):
    verbs = [
        ["record", *EVERYTHING, *PROBED, "-d", "0.3s", "-o", path],
        ["watch", "Soak.Price", "--stack", "-d", "0.2s"],
        ["heap", "-o", path],
        ["stack"],
    ]
    with storms(10, tmp_path, scarce(tmp_path, "libcorscope_agent", one_in, one_in)) as target:
        for _ in range(SCALE):
            for verb in verbs:
                result = corscope(*verb, "-p", target.pid)
                assert result.returncode == 0 or (result.returncode == 3 and result.stderr)
        assert_that_every_loop_goes_on(target)
    assert failures(tmp_path) > 0


@pytest.mark.parametrize("file", sorted((ROOT / "tests/data").glob("*.*e")), ids=lambda f: f.name)
@pytest.mark.parametrize("format", ["text", "html", "pprof"])
def test_a_report_is_whole_or_refused(tmp_path, file, format):
    command = ["report", file, "--format", format]
    whole = corscope(*command).stdout
    for after in rising(20000, 12 * SCALE):
        result = corscope(*command, env=scarce(tmp_path, "corscope", after, 2**60))
        if result.returncode:
            assert result.returncode == 3 and "memory" in result.stderr, (after, result.stderr)
        else:
            assert result.stdout == whole, after
    assert failures(tmp_path) > 3
