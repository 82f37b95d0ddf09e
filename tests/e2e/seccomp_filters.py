"""Runs commands under seccomp filters."""
from harness import PROGRAMS

CALLS = {
    "getsockopt": 55,
    "ptrace": 101,
    "timer_create": 222,
    "timer_settime": 223,
    "timer_delete": 226,
    "perf_event_open": 298,
    "process_vm_readv": 310,
    "process_vm_writev": 311,
    "mincore": 27,
}


def forbidding(*names, action="kill"):
    """The start of a command. The action is kill, trap or fail."""
    numbers = ",".join(str(CALLS[name]) for name in names)
    return [PROGRAMS / "files" / "forbid_calls", action, numbers]
