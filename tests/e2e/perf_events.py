"""Whether this machine allows perf events, and how to run a command without them."""
from pathlib import Path

import pytest
from seccomp_filters import forbidding

WITHOUT_PERF_EVENTS = forbidding("perf_event_open", action="fail")


def perf_events_are_allowed():
    paranoia = Path("/proc/sys/kernel/perf_event_paranoid")
    has_filter = "Seccomp:\t0" not in Path("/proc/self/status").read_text()
    return paranoia.exists() and not has_filter and int(paranoia.read_text()) <= 2


needs_perf_events = pytest.mark.skipif(not perf_events_are_allowed(), reason="no perf events here")
