"""What async callers and request labels add to --cpu, beside the runtime's events for tasks.

Throughput varies by more than they cost. So perf also samples the service, and we count the samples
that fall in the agent. The baseline is a build of the last commit that had no async callers.
"""
import contextlib
import subprocess
import time
from collections import Counter
from pathlib import Path
from subprocess import DEVNULL

from clients import change_in_throughput
from costs import warm_twins
from profilers import BUILD, Corscope, DotnetTrace, Figures, Profiler
from rounds import Run, added, alternate, own, print_cells, print_row, spread
from service import under_load

# The keywords TaskTransfer and Tasks: the least that tells which code awaits which task.
TPL_EVENTS = "System.Threading.Tasks.TplEventSource:0x3:5"
AWAITING_CALLERS = 15
# This gives each service 50,000 samples, so a share of 0.5% has a standard error of 0.03 points.
PERF_SECONDS = 20
# It must not divide the kernel's tick, on which the agent's signals come.
PERF_PERIOD_NS = 173_000
AGENT_THREAD = "corscope"


def git(*arguments: str) -> bytes:
    return subprocess.run(["git", "-C", BUILD.parent, *arguments], capture_output=True).stdout


def build_without_chains() -> Path | None:
    """Builds that commit, unless an earlier run has. None if the history is not here."""
    commits = git("log", "--format=%P", "--diff-filter=A", "--", "src/agent/async").split()
    if not commits:
        return None
    commit = commits[-1].decode()
    folder = BUILD / "baselines" / commit
    program = folder / "build" / "corscope"
    if not program.exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-x", "-C", folder], input=git("archive", commit), check=True)
        subprocess.run(["make", "-C", folder, "all"], check=True, stdout=DEVNULL)
    return program


def place_of(thread: str, modules: list[str]) -> str:
    """A sample in the kernel belongs to the code that entered it."""
    if thread == AGENT_THREAD:
        return "thread"
    innermost = next((module for module in modules if "[kernel" not in module), "")
    return "handler" if "corscope_agent" in innermost else "service"


def agents_shares(folder: Path, pids: list[int]) -> list[Figures]:
    """For each process, the percentage of its CPU time that went to each part of the agent."""
    data = folder / "agents.perf"
    record = ["perf", "record", "-g", "-ecpu-clock", f"-c{PERF_PERIOD_NS}", "--no-buildid"]
    record += ["--no-bpf-event", "-o", str(data), "-p", ",".join(map(str, pids))]
    subprocess.run([*record, "sleep", str(PERF_SECONDS)], check=True, capture_output=True)
    script = ["perf", "script", "-i", str(data), "-Fcomm,pid,ip,dso", "--no-inline"]
    printed = subprocess.check_output(script, text=True, stderr=DEVNULL)
    if "[kernel" not in printed:
        raise PermissionError("perf may not sample the kernel: set kernel.perf_event_paranoid=1")
    counts: dict[int, Counter[str]] = {pid: Counter() for pid in pids}
    for sample in printed.strip().split("\n\n"):
        heading, *frames = sample.strip().splitlines()
        thread, pid = heading.rsplit(maxsplit=1)
        counts[int(pid)][place_of(thread, frames)] += 1
    shares = []
    for count in counts.values():
        if not count["handler"] or not count["thread"]:
            raise LookupError(f"perf's samples do not show the agent: {count}")
        parts = {part: 100 * count[part] / count.total() for part in ("handler", "thread")}
        shares.append({**parts, "both": sum(parts.values())})
    return shares


def measure_directly(folder: Path, rounds: int, twins: list[tuple[int, str]], old: Path) -> None:
    """A process keeps the first agent that it loads, so each twin has its own build."""
    without = Corscope(folder)
    without.program, without.output = str(old), folder / "without.corscope"
    with contextlib.ExitStack() as stack:
        for profiler, (pid, url) in zip([Corscope(folder), without], twins):
            stack.enter_context(under_load(url))
            stack.enter_context(profiler.attached(pid))
        time.sleep(5)  # At first the agents are naming methods.
        pairs = [agents_shares(folder, [pid for pid, _ in twins]) for _ in range(rounds)]
    ours, theirs = ([Run(0, pair[which]) for pair in pairs] for which in (0, 1))
    print_cells("The agent's share of the service's CPU", ["with chains", "without", "added"])
    for title, key in [("Taking samples", "handler"), ("Its thread", "thread"), ("Both", "both")]:
        columns = [(ours, own(key)), (theirs, own(key)), (ours, added(key))]
        print_cells(title, [spread("%", runs, theirs, figure, 2) for runs, figure in columns])


def measure_async_costs(folder: Path, rounds: int) -> None:
    old = build_without_chains()
    tpl = DotnetTrace(folder, "--providers", TPL_EVENTS)
    profilers = [Profiler(folder), Corscope(folder), tpl]
    path = f"/layers/{AWAITING_CALLERS}"
    with warm_twins(folder / "service", "WithLogger=1", path=path) as twins:
        runs = alternate(profilers, rounds, lambda one: change_in_throughput(one, twins))
        print_cells("Async callers, by", ["nothing", "--cpu", "TPL events"])
        print_row("Throughput of the async service", "%", [runs[0], *runs], own("change"))
        if old:
            measure_directly(folder, rounds, twins, old)
        else:
            print("What chains add is not measured: that needs a clone with the project's history.")
