"""What inlined frames cost: the JIT's record of them, and the agent's work with that record."""
import contextlib
import subprocess
import time
from pathlib import Path

from costs import SMALL_HEAP, STEADY
from profilers import CORSCOPE
from rounds import Run, own, print_row
from service import cpu_seconds, kilobytes, on_core, service_in, under_load

# The cost arises while the JIT compiles, so we measure the start, when it compiles the most.
SECONDS = 30


def twins(folder: Path, turn: int) -> Run:
    """Two services record themselves from their start, on one core. Only one has the frames."""
    variables = subprocess.check_output([CORSCOPE, "env", "-o", folder / "series"], text=True)
    prefix = [*on_core(0), "env", *variables.splitlines(), *STEADY]
    prefix += [f"{name}={value}" for name, value in SMALL_HEAP.items()]
    with contextlib.ExitStack() as stack:
        services = {
            setting: stack.enter_context(
                service_in(folder / "service", *prefix, f"DOTNET_RichDebugInfo={setting}")
            )
            for setting in (turn % 2, 1 - turn % 2)
        }
        loads = {key: stack.enter_context(under_load(url)) for key, (_, url) in services.items()}
        time.sleep(SECONDS)
        speed = [loads[key].requests() / cpu_seconds(services[key][0]) for key in (0, 1)]
        memory = [kilobytes(services[key][0], "VmHWM") / 1024 for key in (0, 1)]
    return Run(0, {"throughput": 100 * (speed[1] / speed[0] - 1), "memory": memory[1] - memory[0]})


def measure_inlined_frames(folder: Path, rounds: int) -> None:
    runs = [twins(folder, turn) for turn in range(rounds)]
    print_row(
        f"Inlined frames: throughput, first {SECONDS} s", "%", [runs, runs], own("throughput")
    )
    print_row("Inlined frames: memory", " MB", [runs, runs], own("memory"))
