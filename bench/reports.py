"""How fast reports are made and shown, and how often the regression check is right."""
import json
import subprocess
import sys
from pathlib import Path
from subprocess import DEVNULL

from profilers import BUILD, CORSCOPE, seconds_of

TESTS = BUILD.parent / "tests"


def make_large(path: Path, samples: int, methods: int) -> None:
    """Writes a large recording, and its exports beside it."""
    seconds_of(sys.executable, TESTS / "e2e" / "large_recording.py", path, samples, methods, 8)
    for extension in ".html", ".pprof", ".speedscope":
        seconds_of(CORSCOPE, "report", path, "-o", path.with_suffix(extension))


def in_browser(script: str, path: Path) -> dict[str, float]:
    printed = json.loads(subprocess.check_output(["node", str(TESTS / "web" / script), str(path)]))
    return {key: value for key, value in printed.items() if isinstance(value, (int, float))}


def gate_fails(before: Path, after: Path) -> bool:
    command = [CORSCOPE, "diff", str(before), str(after), "--fail-over", "10%"]
    status = subprocess.run(command, stdout=DEVNULL, stderr=DEVNULL).returncode
    if status > 1:
        raise subprocess.CalledProcessError(status, command)
    return status == 1
