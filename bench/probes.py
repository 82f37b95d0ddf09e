"""What a traced or watched call costs, and what stays afterwards. dotnet-trace has no such mode."""
import contextlib
import json
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL, PIPE

from profilers import CORSCOPE, Figures, on_cue


def probing(folder: Path, kind: str) -> list[str]:
    options = {
        "calls": ["record", "-o", str(folder / "run.corscope"), "--calls", "Hot.Add"],
        "when": ["watch", "Hot.Add", "--when", "a < 0"],
        "stats": ["watch", "Hot.Add", "--stats"],
    }
    return [CORSCOPE, *options[kind]]


@contextlib.contextmanager
def probed(command: list[str], pid: int, ending: signal.Signals) -> Iterator[None]:
    with subprocess.Popen([*command, "-p", str(pid)], stdout=DEVNULL, stderr=PIPE) as cli:
        assert cli.stderr
        cli.stderr.readline()
        yield
        cli.send_signal(ending)
        cli.communicate()


def time_calls(folder: Path, program: list[str]) -> dict[str, Figures]:
    """The program's own timings, keyed by the kind of probe that was on it."""
    times = {}
    launched = [*probing(folder, "calls"), "--", *program, "call-cost"]
    times["hooked"] = json.loads(subprocess.run(launched, check=True, capture_output=True).stdout)
    with on_cue([*program, "on-cue", "call-cost"]) as (pid, cue):
        cue()
        times["plain"] = cue()
        for kind, ending in (
            ("calls", signal.SIGINT),
            ("stats", signal.SIGINT),
            ("when", signal.SIGKILL),
        ):
            with probed(probing(folder, kind), pid, ending):
                times[kind] = cue()
            if kind != "stats":
                times[f"after {kind}"] = cue()
    return times
