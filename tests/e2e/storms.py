"""A program that does all that a profiler can get in the way of, and the options to try on it."""
import contextlib
import json
import os
import signal

from harness import PATIENCE, PROGRAMS, TICK_RATE, cue, started, wait_for_line, wait_until, workload

SECONDS = float(os.environ.get("CORSCOPE_SOAK_SECONDS", 0))
EVENTS = ["--alloc", "--live", "--exceptions", "--gc", "--jit", "--locks"]
EVERYTHING = ["--requests", TICK_RATE, "--wall=1000", *EVENTS, "--native-alloc", "--callbacks"]
PROBED = ["--calls", "Workloads.Soak.*", "--calls", "Plugin.*"]


@contextlib.contextmanager
def under_load(url):
    with started(["wrk", "-t1", "-c1", "-d1h", "--timeout", "120", url + "/orders/200"]) as load:
        yield
        load.send_signal(signal.SIGINT)
        result = load.communicate(timeout=PATIENCE)[0]
    assert "Requests/sec" in result and "Non-2xx" not in result and "Socket errors" not in result


@contextlib.contextmanager
def storms(runtime, folder, env):
    """At length, they rage inside a service that is under load."""
    command = workload(runtime, "soak")
    if SECONDS:
        command = [PROGRAMS / f"service{runtime}" / "Service", command[0].with_suffix(".dll")]
    log = folder / "errors"
    with log.open("w") as errors, started(command, cwd=folder, env=env, stderr=errors) as target:
        with under_load(target.stdout.readline().strip()) if SECONDS else contextlib.nullcontext():
            wait_for_line(target.stdout, "ready")
            try:
                yield target
            finally:
                assert (target.poll(), log.read_text()) == (None, "")
        target.stdin.close()
        assert target.wait(PATIENCE) == 0


def assert_that_every_loop_goes_on(target):
    before = json.loads(cue(target)[0])
    wait_until(lambda: all(map(int.__gt__, json.loads(cue(target)[0]), before)))
