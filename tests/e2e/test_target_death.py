"""Whatever corscope is doing when its target dies, it says so, and names the signal."""
import os
import signal

import pytest

from harness import CORSCOPE, PATIENCE, corscope, running, started, wait_until, workload

# Each verb's arguments, and what it prints once it is at work.
VERBS = {
    "record": (["-o", "r.corscope"], "recording process"),
    "top": ([], "Hottest"),
    "watch": (["Cart.Total"], "quantity = "),
    "counters": ([], "System.Runtime"),
    "events": (["--providers", "clr:exception"], "Ctrl+C"),
}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSYS], ids=lambda how: how.name)
@pytest.mark.parametrize("verb", VERBS)
def test_an_attached_process(verb, how, tmp_path):
    options, sign = VERBS[verb]
    log = tmp_path / "log"
    with running(workload(10, "forever", "checkout")) as target, log.open("w") as out:
        command = [CORSCOPE, verb, *options, "-p", target.pid]
        with started(command, stdout=out, stderr=out, cwd=tmp_path) as cli:
            wait_until(lambda: sign in log.read_text())
            target.send_signal(how)
            cli.wait(PATIENCE)
        assert target.wait(PATIENCE) == -how
    said = f"process {target.pid} exited during the recording: it was killed by {how.name} "
    assert said in log.read_text()


def test_a_process_whose_parent_has_already_waited_for_it(path):
    if [int(x) for x in os.uname().release.split(".")[:2]] < [6, 15]:
        pytest.skip("the kernel keeps no exit status before Linux 6.15")
    with running(workload(10, "on-cue", "nothing")) as target:
        with started([CORSCOPE, "record", "-o", path, "-p", target.pid]) as cli:
            assert "recording process" in cli.stderr.readline()
            cli.send_signal(signal.SIGSTOP)
            target.kill()
            target.wait(PATIENCE)
            cli.send_signal(signal.SIGCONT)
            assert "killed by SIGKILL" in cli.stderr.read()


def test_an_orderly_exit_is_no_death(path):
    with running(workload(10, "on-cue", "nothing")) as target:
        with started([CORSCOPE, "record", "-o", path, "-p", target.pid]) as cli:
            assert "recording process" in cli.stderr.readline()
            target.stdin.close()
            assert "exited during the recording: its status was 0." in cli.stderr.read()


@pytest.mark.parametrize("verb", ["record", "watch", "events"])
def test_a_launched_process(verb, tmp_path):
    command = workload(10, "die", "overflow")
    result = corscope(verb, *VERBS[verb][0], "--", *command, cwd=tmp_path)
    assert result.returncode == 128 + signal.SIGABRT
    assert "died: it was killed by SIGABRT (signal 6, " in result.stderr
