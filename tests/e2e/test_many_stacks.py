"""Bursts of events of which each has a stack of its own."""
import re
import signal

import pytest
from compiling import single
from harness import CORSCOPE, PATIENCE, cue, report, started, wait_for_line

LIMIT = "60,000 stacks"


def report_of_burst(path, option, runtime, kind, count, threads):
    """corscope stands still meanwhile, so that all of the burst has to wait in the process."""
    command = single(runtime, "ManyStacks.cs", kind, count, 17, threads)
    with started([CORSCOPE, "record", "-o", path, option, "--", *command]) as cli:
        wait_for_line(cli.stdout, "ready")
        cli.send_signal(signal.SIGSTOP)
        cue(cli)
        cli.send_signal(signal.SIGCONT)
        cli.communicate(timeout=PATIENCE)
    assert cli.returncode == 0
    text = report(path)
    assert "could not be found" not in text and " lost" not in text, text
    return text


def row_of(text, method):
    return re.search(rf"^  .* ManyStacks\.{method}$", text, re.M).group().split()


@pytest.mark.parametrize(
    "option, kind, count, threads",
    [
        ("--alloc=exact", "allocate", 50_000, 64),
        ("--exceptions", "throw", 25_000, 1),
        ("--locks", "wait", 25_000, 200),
    ],
)
def test_a_burst_keeps_its_whole_stacks(path, runtime, option, kind, count, threads):
    text = report_of_burst(path, option, runtime, kind, count, threads)
    assert f"{count:,}" in row_of(text, kind.title()), text
    assert "[truncated]" not in text and LIMIT not in text


def test_past_the_limit_events_keep_their_method_and_the_report_names_it(path):
    text = report_of_burst(path, "--alloc=exact", 10, "allocate", 130_000, 2)
    assert "130,000" in row_of(text, "Allocate") and LIMIT in text
    cut = report(path, "--tree", "--include", "[truncated]", "--include", "Parcel")
    assert re.search(r"\[truncated\]\n.* ManyStacks\.Allocate\n", cut), cut
