"""Runs Requests.cs, sends it requests, and reads the figures of its own clock."""
import contextlib
import json
import math

from compiling import single
from harness import Profile, line_marked, recording_of, run, running, started, wait_until

NO_PROXY = {"no_proxy": "*"}


class Service:
    def __init__(self, process):
        self.process, self.pid = process, process.pid
        self.urls = dict(zip((1, 2), process.stdout.readline().split()))

    def ask(self, line=""):
        print(line, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def figures(self):
        """Lists of nanoseconds since the last call: by route, and by what a route waited for."""
        return self.ask()

    def client(self, *paths, clients=1, turns=1, http=1):
        return single(
            10, "Requests.cs", "send", http, self.urls[http], clients, turns, *paths, web=True
        )

    def send(self, *paths, **options):
        result = run(self.client(*paths, **options), env=NO_PROXY)
        assert result.returncode == 0, result.stderr

    @contextlib.contextmanager
    def holding(self, *paths, clients=1, http=1):
        """Has one request of each client under way meanwhile. They take the paths in turn."""
        held = self.ask("held") + clients
        with started(self.client(*paths, clients=clients, http=http), env=NO_PROXY) as client:
            wait_until(lambda: self.ask("held") == held)
            yield client

    def record(self, path, *paths, options=("--requests",), first=None, **load):
        """Records a load once its code is compiled. Returns the view and the figures."""
        self.send(*paths, clients=len(paths), http=load.get("http", 1))
        self.figures()
        with recording_of(self.pid, path, *options):
            if first:
                self.send(first, turns=2, http=load.get("http", 1))
            self.send(*paths, **load)
        return Profile(path), self.figures()


@contextlib.contextmanager
def serving(runtime, *words, env=None, launcher=(), **options):
    command = [*launcher, *single(runtime, "Requests.cs", *words, web=True, **options)]
    with running(command, env={**NO_PROXY, **(env or {})}) as process:
        yield Service(process)


def trace_id(number):
    return f"ab{number:030x}"


def site(method, marker):
    return f"Handlers.{method} (Requests.cs:{line_marked('Single/Requests.cs', '// ' + marker)})"


def route_of(profile, name):
    (row,) = [row for row in profile.routes if row["route"] == name]
    return row


def counts_of(profile):
    return {row["route"]: row["count"] for row in profile.routes}


def percentile(values, percent):
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def share_of(profile, route, **wanted):
    """Of the route's time, in the causes that have these values."""
    time = profile.total_of("causes", "time_ns", route=route, **wanted)
    return time / route_of(profile, route)["weight"]


def findings(profile):
    return {finding["rule"]: finding for finding in reversed(profile.findings)}
