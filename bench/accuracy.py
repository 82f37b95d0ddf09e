"""How close the sampled shares come to what a program measures with its own clock."""
from pathlib import Path

from profilers import Corscope, DotnetTrace, Profiler
from rounds import print_cells, run

# With this many samples, chance alone misplaces about 0.6 points among the six parts.
SAMPLES = 20_000
SHORT_THREAD_SECONDS = 30
TRIAL_ROUNDS = 100


def misplaced_and_leaf_share(profiler: Profiler, rounds: int) -> list[float]:
    """Time asleep is left out, since dotnet-trace's sampler does not claim to show CPU alone."""
    costs = run(profiler, "fine-mix", rounds).result["parts"]
    truth = {f"Workloads.Mix.{part}": cost for part, cost in costs.items() if part != "Sleeps"}
    stacks = {
        stack: weight
        for stack, weight in profiler.stacks().items()
        if "Workloads.Mix.Run" in stack and "Workloads.Mix.Sleeps" not in stack
    }
    total = sum(stacks.values())

    def share(name: str) -> float:
        return sum(weight for stack, weight in stacks.items() if name in stack) / total

    shortfalls = [max(0, cost / sum(truth.values()) - share(part)) for part, cost in truth.items()]
    return [sum(shortfalls), share("Workloads.Mix.Leaf")]


def share_of_short_threads(profiler: Profiler, ms: int) -> float:
    result = run(profiler, "short-threads", 1000 * SHORT_THREAD_SECONDS // ms, ms).result
    stacks = profiler.stacks().items()
    seen = sum(weight for stack, weight in stacks if "Workloads.Shares.First" in stack)
    return seen / float(result["spent_ns"])


def measure_accuracy(folder: Path, _: int) -> None:
    """Each tool has one long run, of as many samples."""
    trial = run(Profiler(folder), "fine-mix", TRIAL_ROUNDS).result["parts"]
    rounds_a_second = TRIAL_ROUNDS * 1e9 / sum(trial.values())
    by_rate: dict[int, list[Profiler]] = {
        100: [Corscope(folder)],
        1000: [Corscope(folder, "--cpu=1000"), DotnetTrace(folder)],
    }
    for rate, profilers in by_rate.items():
        rounds = round(SAMPLES / rate * rounds_a_second)
        figures = [misplaced_and_leaf_share(profiler, rounds) for profiler in profilers]
        for title, row in zip(["Misplaced share", "Share in a tiny leaf method"], zip(*figures)):
            print_cells(f"{title}, {rate:,} Hz", [f"{share:.1%}" for share in row])
    for ms in 1, 5, 20:
        share = share_of_short_threads(Corscope(folder, "--cpu=250"), ms)
        print_cells(f"Time seen of threads that live {ms} ms", [f"{share:.1%}"])
