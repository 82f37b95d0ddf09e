"""Everything at once. `make test` goes through it once, and `make soak` for half an hour."""
import collections
import itertools
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import (
    CORSCOPE,
    PROGRAMS,
    RUNTIMES,
    Profile,
    corscope,
    cpu_ns,
    files_in,
    has_timers,
    record_to,
    recording_of,
    started,
    status_field,
    wait_for_line,
    wait_until,
    workload,
)
from pytest import approx
from routes import count_wrong_requests, routes_of, service
from storms import (
    EVENTS,
    EVERYTHING,
    PROBED,
    SECONDS,
    assert_that_every_loop_goes_on,
    storms,
    under_load,
)

only_at_length = pytest.mark.skipif(not SECONDS, reason="for `make soak`")

VIEWS = [
    "requests",
    "cpu",
    "wall",
    "alloc",
    "live",
    "exceptions",
    "gc",
    "jit",
    "locks",
    "callbacks",
    "calls",
]


def rounds():
    """At least one."""
    end = time.monotonic() + SECONDS
    return itertools.takewhile(lambda round: not round or time.monotonic() < end, itertools.count())


def succeeds(*words):
    result = corscope(*words)
    assert result.returncode == 0, result.stderr
    return result.stdout


class Sessions:
    """Each public method is one thing that a user does to the process."""

    def __init__(self, target, folder):
        self.target, self.pid, self.folder = target, target.pid, folder
        self.path = folder / "last.corscope"
        self.random = random.Random(1)

    def _time(self):
        return f"{self.random.uniform(0.05, 5 if SECONDS else 0.5):.2f}s"

    def _check(self, path):
        for view in VIEWS:
            profile = Profile(path, "--view", view)
            assert profile.complete and not [note for note in profile.notes if "damaged" in note]
        assert Profile(path, "--view", "exceptions").weight("Workloads.Soak.Faults") > 0

    def record(self):
        with recording_of(self.pid, self.path, *EVERYTHING, *PROBED):
            assert_that_every_loop_goes_on(self.target)
        self._check(self.path)

    def series(self):
        options = [*EVERYTHING, *PROBED, "--every", "0.2s", "--keep", "all"]
        with recording_of(self.pid, self.folder / "series", *options):
            assert_that_every_loop_goes_on(self.target)
        self._check(self.folder / "series")
        for file in files_in(self.folder / "series"):
            file.unlink()

    def killed(self):
        options = ["-p", self.pid, "-o", self.folder / "cut.corscope", *EVERYTHING, *PROBED]
        with started([CORSCOPE, "record", *options]) as cli:
            wait_for_line(cli.stderr, "recording process")
            time.sleep(self.random.uniform(0, 0.3))
        wait_until(lambda: not has_timers(self.pid))
        for file in self.folder.glob("cut.corscope*"):
            file.unlink()

    def watch(self):
        what = ["Soak.Price", "--stack"], ["Soak.Twice"], ["Soak.Fetch"], ["Soak.Heap", "--stats"]
        succeeds("watch", *self.random.choice(what), "-p", self.pid, "-d", self._time())

    def heap(self):
        succeeds("heap", "-p", self.pid, "-o", self.path)
        trees = Profile(self.path).row("types", type="Workloads.Soak.Tree")
        assert 2047 <= trees["objects"] < 40 * 2047

    def stack(self):
        assert "Workloads.Soak.Run" in succeeds("stack", "-p", self.pid)

    def stack_async(self):
        assert "Workloads.Soak.Pending" in succeeds("stack", "--async", "-p", self.pid)

    def events(self):
        keywords = self.random.choice(["exception+gc+loader", "0x1988009"])
        options = ["--providers", f"clr:{keywords}", "-d", self._time()]
        succeeds("events", *options, "-q", "-o", self.folder / "last.nettrace", "-p", self.pid)

    def _record_briefly(self):
        path = self.folder / "brief.corscope"
        succeeds("record", "-p", self.pid, "-d", self._time(), "-o", path, *EVERYTHING, *PROBED)
        assert Profile(path).complete

    def several_at_once(self):
        path = self.folder / "beside.corscope"
        others = [self._record_briefly, self.watch, self.heap, self.stack, self.stack_async]
        with recording_of(self.pid, path, *EVERYTHING, *PROBED), ThreadPoolExecutor(3) as pool:
            for running in [pool.submit(other) for other in self.random.sample(others, 3)]:
                running.result()
            assert_that_every_loop_goes_on(self.target)
        self._check(path)

    def debug(self):
        stops = ["", "break Soak.LengthOf\ncontinue\nbacktrace\ncontinue\n"]
        result = corscope("debug", "-p", self.pid, input=self.random.choice(stops) + "detach\n")
        assert result.returncode == 0 and "runs on" in result.stdout + result.stderr, result.stderr
        assert_that_every_loop_goes_on(self.target)


def resident_mb(pid):
    return int(status_field(pid, "VmRSS")) / 1024


def thirds(figures):
    size = len(figures) // 3
    return [round(statistics.median(figures[i * size :][:size]), 1) for i in range(3)]


@pytest.mark.parametrize(
    "runtime, server_gc",
    itertools.product(RUNTIMES, (0, 1)) if SECONDS else [(8, 1), (9, 0), (10, 1), (11, 0)],
)
def test_every_verb_in_every_storm(tmp_path, runtime, server_gc):
    env = {"DOTNET_gcServer": str(server_gc), "DOTNET_GCgen0size": "1000000"}
    done, resident = collections.Counter(), []
    with storms(runtime, tmp_path, env) as target:
        sessions = Sessions(target, tmp_path)
        names = [name for name in vars(Sessions) if not name.startswith("_")]
        for _ in rounds():
            for name in names:
                getattr(sessions, name)()
                done[name] += 1
            resident.append(resident_mb(target.pid))
            sessions.random.shuffle(names)
        assert_that_every_loop_goes_on(target)
    if len(resident) >= 9:
        print(f"{sum(done.values())} sessions; resident MB by thirds: {thirds(resident)}")
        assert thirds(resident)[2] < 1.15 * thirds(resident)[1]


@only_at_length
def test_always_on(tmp_path):
    """The service's own heap is held small and its code still, so that any growth is ours."""
    env = {"DOTNET_gcServer": "0", "DOTNET_GCgen0size": "400000", "DOTNET_TieredCompilation": "0"}
    options = ["--requests", "--cpu", "--wall", *EVENTS, "--every", "10s", "--keep", "all"]
    resident = {"service": [], "corscope": []}
    with started([PROGRAMS / "service10" / "Service"], cwd=tmp_path, env=env) as target:
        url = target.stdout.readline().strip()
        with recording_of(target.pid, tmp_path, *options) as cli:
            before = cpu_ns(target.pid)
            with under_load(url):
                for _ in rounds():
                    time.sleep(1)
                    resident["service"].append(resident_mb(target.pid))
                    resident["corscope"].append(resident_mb(cli.pid))
            used = cpu_ns(target.pid) - before
    files = files_in(tmp_path)
    sampled = sum(Profile(file, "--view", "cpu").total for file in files)
    print(f"{len(files)} files of {sum(file.stat().st_size for file in files) / 1e6:.1f} MB")
    print(f"{sampled / 1e9:.2f} s sampled of {used / 1e9:.2f} s")
    assert sampled == approx(used, rel=0.05) and sampled == Profile(tmp_path, "--view", "cpu").total
    for name, figures in resident.items():
        print(f"{name}: resident MB by thirds: {thirds(figures)}")
        assert thirds(figures)[2] - thirds(figures)[1] < 2


@only_at_length
@pytest.mark.parametrize("runtime, server_gc", [(8, "0"), (11, "1")])
def test_no_sample_goes_to_another_request(path, runtime, server_gc):
    words, count = ["split", "broken", "collecting"], 0
    with service(runtime, *words, env={"DOTNET_gcServer": server_gc}) as target:
        for _ in rounds():
            succeeds("record", "-p", target.pid, "-d", "20s", "-o", path, *EVERYTHING)
            checked, wrong = count_wrong_requests(path.read_bytes(), routes_of(words))
            count += checked
            assert checked and not wrong
    print(f"{count} samples, each with its own request")


@only_at_length
def test_a_thousand_short_runs(path):
    ways = itertools.product(RUNTIMES, ["main", "worker", "native"], "01")
    for runtime, how, server_gc in itertools.islice(itertools.cycle(ways), int(SECONDS / 1.8)):
        command, env = workload(runtime, "exit-storm", how), {"DOTNET_gcServer": server_gc}
        recording = record_to(path, command, *EVERYTHING, status=7, env=env)
        assert recording.profile().complete


@only_at_length
def test_the_csharp_compiler(path, compilation):
    command, printed, output, expected = compilation
    for round in rounds():
        output.unlink()
        options = [*EVERYTHING, "--calls", "Microsoft.CodeAnalysis.CSharp.Binder.*"]
        recording = record_to(path, command, *options, env={"DOTNET_gcServer": str(round % 2)})
        assert (recording.stdout, output.read_bytes()) == (printed, expected)
        assert recording.profile().complete
