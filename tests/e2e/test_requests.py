"""What --requests says of a service's routes, against the service's own clock."""
import pytest
from compiling import RUNTIME_ASYNC, single
from harness import (
    CORSCOPE,
    MS,
    OTHER_PROFILER,
    Profile,
    line_marked,
    record_to,
    recording_of,
    report,
    running,
    wait_until,
)
from pytest import approx
from requests_service import (
    Service,
    counts_of,
    findings,
    percentile,
    route_of,
    serving,
    share_of,
    site,
)

LEAVES = ("[running]", "[awaiting]", "[blocked]", "[queued]", "[gc pause]")
AWAITS = ["delay", "http", "semaphore", "channel"]
# The runtime, how the service is built, the version of HTTP, its words and its variables.
CASES = {
    "net8-http1": (8, {}, 1, [], {}),
    "net9-debug-http2-no-activities": (9, {"optimize": False}, 2, ["quiet"], {}),
    "net10-http2-other-profiler": (10, {}, 2, [], OTHER_PROFILER),
    "net11-runtime-async-http1": (11, RUNTIME_ASYNC, 1, [], {}),
}


@pytest.fixture(scope="module")
def downstream():
    with serving(10) as service:
        yield service.urls[1]


def sleep_at(url):
    return f"GET {url.removeprefix('http://')}/sleep/{{id}}"


@pytest.fixture(params=CASES)
def case(request, downstream):
    runtime, how, http, words, env = CASES[request.param]
    with serving(runtime, downstream, *words, env=env, **how) as service:
        yield service, http, not env


@pytest.mark.alone
def test_counts_percentiles_and_shares_agree_with_the_services_clock(path, case):
    service, http, _ = case
    # The service's clock starts after routing. So other requests go first, to have the router's
    # generated code and the probed methods compiled, which that clock would not see.
    profile, truth = service.record(path, "/mix", first="/quick", clients=4, turns=30, http=http)
    route, durations = route_of(profile, "GET /mix"), truth["GET /mix"]
    assert (route["count"], route["errors"], route["open"]) == (120, 0, 0)
    assert route["p50_ns"] == approx(percentile(durations, 50), rel=0.02)
    assert route["p99_ns"] == approx(percentile(durations, 99), rel=0.02)
    assert route["weight"] == approx(sum(durations), rel=0.02)
    # The service's time for an await includes the wait for a connection and for a thread.
    shares = {way: share_of(profile, "GET /mix", site=site("Mix", way)) for way in AWAITS}
    shares |= {way: share_of(profile, "GET /mix", kind=way) for way in ("running", "blocked")}
    assert shares == approx({way: sum(truth[way]) / sum(durations) for way in shares}, abs=0.03)
    assert all(stack[-1] in LEAVES for stack, _ in profile.stacks)


def test_each_wait_has_its_line_and_is_followed_through_other_tasks(path, case, downstream):
    service, http, has_probes = case
    through = ["/pooled", "/limited", "/timed", "/iterated", "/boxed"]
    paths = ["/mix", "/all", "/results", "/commands/#", "/fail", *through]
    profile, _ = service.record(path, *paths, clients=10, turns=10, http=http)
    routes = [f"GET {each.replace('#', '{id}')}" for each in paths]
    assert counts_of(profile) == dict.fromkeys(routes, 10)
    assert {row["route"] for row in profile.routes if row["errors"]} == {"GET /fail"}
    for way in AWAITS:
        assert profile.rows("causes", route="GET /mix", kind=way)[0]["site"] == site("Mix", way)
    assert profile.rows("causes", route="GET /mix", kind="http")[0]["call"] == sleep_at(downstream)
    assert b"hunter" not in path.read_bytes() and "hunter" not in report(path, "--format", "json")
    if not has_probes:
        assert "main profiler slot" in profile.notes[0]
        assert profile.row("calls", route="GET /mix")["calls"] is None
        return
    for each in through:
        assert share_of(profile, f"GET {each}", method="Handlers.Long", kind="delay") > 0.75, each
    # The short one shares the first half of the time with the long one.
    for route, ending in ("GET /all", ""), ("GET /results", "Result"):
        assert share_of(profile, route, method=f"Handlers.Short{ending}") == approx(0.25, abs=0.1)
        assert share_of(profile, route, method=f"Handlers.Long{ending}") == approx(0.75, abs=0.15)
    lookup = profile.row("calls", call="SELECT Name FROM People WHERE Id = ? AND Pin = ?")
    assert (lookup["calls"], lookup["per_request"], lookup["most"]) == (120, 12, 12)
    update = profile.rows("causes", route="GET /commands/{id}", kind="sql")[0]
    assert update["call"] == "UPDATE People SET Seen = ?"
    assert update["site"] == site("Commands", "update")


@pytest.mark.parametrize("runtime, how", [(8, {}), (10, {}), (11, RUNTIME_ASYNC)])
def test_an_await_of_a_stream_says_what_it_reads(path, runtime, how):
    ways = ["socket", "file", "pipe"]
    with serving(runtime, **how) as service:
        profile, _ = service.record(path, *(f"/from{way}" for way in ways), clients=3, turns=30)
    for way in ways:
        longest = profile.rows("causes", route=f"GET /from{way}")[0]
        assert (longest["kind"], longest["site"]) == (way, site(f"From{way.title()}", way))


@pytest.mark.parametrize("source", ["RequestsInFSharp.fs", "RequestsInBasic.vb"])
def test_a_handler_in_another_language_has_its_line(path, source):
    with running(single(10, source, web=True)) as process:
        service, line = Service(process), line_marked(f"Single/{source}", " delay")
        with recording_of(process.pid, path, "--requests"):
            service.send("/quote", clients=4, turns=5)
    profile = Profile(path)
    assert counts_of(profile) == {"GET /quote": 20}
    assert share_of(profile, "GET /quote", kind="delay", site=f"Shop.Price ({source}:{line})") > 0.5


@pytest.fixture(scope="module")
def service(downstream):
    with serving(10, downstream) as one:
        yield one


@pytest.mark.xdist_group("requests")
@pytest.mark.parametrize(
    "paths, clients, turns, rule, words",
    [
        ("/tail/#", 4, 50, "slow_tail", ["is slow now and then", site("Tail", "tail")]),
        ("/commands/#", 1, 5, "n_plus_one", ["one statement 12 times", "Handlers.Commands"]),
        ("/blocking", 2, 6, "sync_over_async", ["Handlers.Blocking"]),
        ("/queue", 6, 5, "connection_pool", [site("Queue", "queue"), "MaxConnectionsPerServer"]),
        ("/sequence", 2, 10, "sequential_awaits", ["3 calls", site("Sequence", "third")]),
        ("/pooled", 2, 5, "slow_route", ["awaiting a delay, in Handlers.Long"]),
    ],
    ids=lambda value: value if "_" in str(value) else "",
)
def test_a_finding_names_the_route_and_the_line(path, service, paths, clients, turns, rule, words):
    profile, _ = service.record(path, paths, clients=clients, turns=turns)
    finding = findings(profile)[rule]
    assert finding["route"] == f"GET {paths.replace('#', '{id}')}"
    assert all(word in finding["text"] for word in words), finding


@pytest.mark.alone
def test_a_healthy_service_has_no_findings(path, service):
    profile, _ = service.record(path, "/quick", "/status/404", "/allocate", clients=2, turns=300)
    assert profile.findings == [] and not any(row["errors"] for row in profile.routes)


@pytest.mark.xdist_group("requests")
def test_cpu_time_and_allocated_bytes_of_a_request(path, service):
    profile, _ = service.record(path, "/allocate", "/sleep/10", turns=200)
    assert route_of(profile, "GET /allocate")["allocated_per_request"] == approx(1e6, rel=0.25)
    profile, _ = service.record(path, "/mix", clients=4, turns=15)
    assert 2 * MS < route_of(profile, "GET /mix")["cpu_per_request_ns"] < 25 * MS


def test_pauses_that_make_the_tail(path):
    with serving(9) as service:
        profile, truth = service.record(path, "/collect/#", turns=100)
    assert route_of(profile, "GET /collect/{id}")["gc_ns"] == approx(sum(truth["gc"]), rel=0.2)
    assert "paused by the garbage collector" in findings(profile)["slow_tail_by_pauses"]["text"]


def test_a_starved_pool_names_the_route_that_holds_the_threads(path):
    with serving(10, "starved", env={"DOTNET_PROCESSOR_COUNT": "2"}) as service:
        profile, _ = service.record(path, "/sleep/20", "/nap", clients=8, turns=10, http=2)
    text = findings(profile)["pool_starvation"]["text"]
    assert "GET /sleep/{ms} spends" in text and "mostly with GET /nap, blocked" in text


def test_waiting_for_the_runtime_within_an_http_call_is_not_the_other_servers_time(path, runtime):
    with serving(runtime) as service:
        service.send("/quick")
        with recording_of(service.pid, path, "--requests"):
            service.send("/initializing")
    profile = Profile(path)
    assert share_of(profile, "GET /initializing", kind="blocked") > 0.5
    assert share_of(profile, "GET /initializing", kind="http") < 0.1


def test_a_root_activity_counts_as_a_request(path, downstream):
    with serving(8, downstream, "jobs") as service:
        with recording_of(service.pid, path, "--requests"):
            service.send("/sleep/3000")
    profile = Profile(path)
    assert counts_of(profile).keys() == {"GET /sleep/{ms}", "Mail.Awaited", "Mail.Forgotten"}
    for name in "Mail.Awaited", "Mail.Forgotten":
        assert route_of(profile, name)["p50_ns"] > 75 * MS
        assert share_of(profile, name, site=site("Job", "job")) > 0.4
        calls = profile.row("calls", route=name, call=sleep_at(downstream))["calls"]
        assert calls == approx(route_of(profile, name)["count"], abs=2)


@pytest.mark.parametrize("runtime, how", [(8, {}), (11, RUNTIME_ASYNC)])
def test_a_program_without_requests_shows_its_outermost_calls(path, runtime, how):
    job = single(runtime, "AwaitingJob.cs", **how)
    profile = record_to(path, job, "--requests", input="\n").profile()
    for method, seconds in ("Download", 2), ("Upload", 1):
        line = line_marked("Single/AwaitingJob.cs", f"// {method.lower()}")
        time = profile.total_of("causes", "time_ns", site=f"Job.{method} (AwaitingJob.cs:{line})")
        assert time == approx(seconds * 1000 * MS, abs=400 * MS)


@pytest.mark.parametrize("env", [{}, OTHER_PROFILER], ids=["probes", "other-profiler"])
def test_a_launched_service_is_counted_from_its_first_request(path, env):
    launcher = [CORSCOPE, "record", "--requests", "-o", path, "--"]
    with serving(10, launcher=launcher, env=env) as service:
        service.send("/quick", "/status/503", "/nowhere", clients=3, turns=10)
        service.process.stdin.close()
        wait_until(lambda: service.process.poll() is not None)
    profile = Profile(path)
    assert counts_of(profile) == {"GET /quick": 10, "GET /status/{code}": 10, "[not routed]": 10}
    assert route_of(profile, "GET /status/{code}")["errors"] == 10
