"""How long the debugger takes to attach."""
import subprocess
import time
from subprocess import DEVNULL, PIPE

from profilers import CORSCOPE


def seconds_to_ready(pid: int) -> float:
    """The time from starting `corscope debug` until it answers its first command."""
    start = time.perf_counter()
    command = [CORSCOPE, "debug", "-p", str(pid)]
    with subprocess.Popen(command, text=True, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as tool:
        assert tool.stdin and tool.stdout
        print("echo ready", file=tool.stdin, flush=True)
        if "ready\n" not in tool.stdout:
            raise subprocess.CalledProcessError(tool.wait(), command)
        seconds = time.perf_counter() - start
        tool.communicate()
    return seconds
