"""Async callers, routes and trace ids in a service with MVC, gRPC, EF Core and OpenTelemetry."""
import collections
import contextlib
import itertools
import json
from typing import NamedTuple

import pytest
import store
from harness import (
    CORSCOPE,
    MS,
    OTHER_PROFILER,
    RUNTIMES,
    SCALE,
    TICK_RATE,
    Profile,
    corscope,
    cpu_ns,
    recording_of,
)
from recording_format import label_sets
from store import BACKGROUND_METHOD, BACKGROUND_ROUTE, ENDPOINTS, FORECAST, ORDER, RECEIPT, SIGN

pytestmark = pytest.mark.xdist_group("store")

CONNECTIONS = 64
CALLERS_TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
HANDLERS = {endpoint.handler: endpoint.route for endpoint in ENDPOINTS}
HANDLERS[BACKGROUND_METHOD] = BACKGROUND_ROUTE
# What a sample gets if its chain is broken, with and without its request's activity.
NO_ROUTE = ("[route unknown]", "[no request]")
HOSTING_EVENTS = "Microsoft.AspNetCore.Hosting"


class Case(NamedTuple):
    runtime: int
    how: str
    telemetry: bool = False
    other_profiler: bool = False

    def __str__(self):
        extras = ["telemetry"] * self.telemetry + ["other-profiler"] * self.other_profiler
        return "-".join([f"net{self.runtime}", self.how, *extras])


# Each case takes ten seconds of a core, so these share the variants out among the runtimes.
CASES = [
    Case(8, "attached", telemetry=True),
    Case(9, "launched", other_profiler=True),
    Case(10, "launched", telemetry=True),
    Case(10, "attached", other_profiler=True),
    Case(11, "attached", telemetry=True, other_profiler=True),
]
if SCALE > 1:
    both = [False, True]
    CASES = [Case(*x) for x in itertools.product(RUNTIMES, ["attached", "launched"], both, both)]


@pytest.fixture(scope="module")
def settings():
    with store.dependencies() as settings:
        yield settings


def what_it_sees(service):
    """Every answer that the service gives, and what it can see of tracing."""
    seen = {endpoint.route: service.ask(endpoint) for endpoint in ENDPOINTS}
    for name, headers in {"alone": {}, "in a trace": {"traceparent": CALLERS_TRACE}}.items():
        seen[name] = json.loads(service.ask(store.DIAGNOSTICS, **headers))
        # The one exception: while chains break, the agent listens here for the ends of requests.
        seen[name]["eventSources"] = set(seen[name]["eventSources"]) - {HOSTING_EVENTS}
    return seen


def sign_enough(service):
    """Signs with all connections at once, until 3 points are five standard errors of the split.

    A request signs without a pause, so its samples are evenly spaced, and their number is off by
    less than one: a variance of at most 1/4. With N requests to each route and n samples, the
    share's standard error is then at most sqrt(N / 4 * (0.25^2 + 0.75^2)) / n. For N = 192 and
    n = 1,250 (five seconds at 250 Hz) that is 0.44 points, and a faster machine needs a larger N:
    twice as fast gives 0.62. If a signature's own cost varies by a fifth, that adds 0.38 in
    quadrature.
    """
    start = cpu_ns(service.pid)
    for rounds in itertools.count(1):
        service.load([ORDER, RECEIPT], CONNECTIONS)
        if rounds >= 3 and cpu_ns(service.pid) - start >= 6000 * MS:
            return


class Session:
    """One recording of the service under load, and what the service had to say."""

    def __init__(self, case, settings, folder):
        self.case, self.path, spans = case, folder / "store.corscope", folder / "spans"
        launcher = [CORSCOPE, "record", TICK_RATE, "-o", self.path, "--"]
        with store.serving(
            case.runtime,
            *settings,
            *([f"--Spans={spans}"] if case.telemetry else []),
            launcher=launcher if case.how == "launched" else (),
            env=OTHER_PROFILER if case.other_profiler else None,
        ) as service, contextlib.ExitStack() as stack:
            self.seen_before = what_it_sees(service)
            if case.how == "attached":
                stack.enter_context(recording_of(service.pid, self.path, TICK_RATE))
            sign_enough(service)
            service.load([one for one in ENDPOINTS if one not in (ORDER, RECEIPT)], 20)
            self.seen = what_it_sees(service)
        self.last_words = service.last_words
        self.spans = store.exported_spans(spans) if case.telemetry else []
        self.profile = Profile(self.path, "--by-route")

    def weights(self, method, key):
        """Of the stacks that have the method, by key(the frames above it)."""
        weights = collections.Counter()
        for stack, weight in self.profile.stacks:
            if method in stack:
                weights[key(stack[: stack.index(method)])] += weight
        return weights


@pytest.fixture(scope="module")
def session_of(settings, tmp_path_factory):
    """Records each case when a test first asks for it."""
    sessions = {}

    def session_of(case):
        if case not in sessions:
            sessions[case] = Session(case, settings, tmp_path_factory.mktemp(str(case)))
        return sessions[case]

    return session_of


@pytest.fixture(params=CASES, ids=str)
def session(request, session_of):
    return session_of(request.param)


def only(condition):
    return pytest.mark.parametrize("session", filter(condition, CASES), ids=str, indirect=True)


def route_of(callers):
    return callers[0]


def test_two_routes_split_the_signing_three_to_one(session):
    routes = session.weights(SIGN, route_of)
    assert routes[ORDER.route] / routes.total() == pytest.approx(0.75, abs=0.03), routes
    assert routes[RECEIPT.route] / routes.total() == pytest.approx(0.25, abs=0.03), routes
    assert set(routes) <= {ORDER.route, RECEIPT.route, *NO_ROUTE}


def test_the_signers_callers_are_the_handlers_and_not_the_database_driver(session):
    assert set(session.weights(SIGN, lambda above: above[-1])) == {ORDER.handler, RECEIPT.handler}
    completers = (
        "Npgsql.",
        "Microsoft.EntityFrameworkCore.",
        "System.Net.",
        "Store.OrderRepository",
    )
    for method in SIGN, FORECAST:
        callers = {name for above in session.weights(method, tuple) for name in above}
        assert not [name for name in callers if name.startswith(completers)]


def test_that_would_be_noticed_in_physical_stacks(session):
    stacks = Profile(session.path, "--physical").stacks
    assert any(SIGN in stack and "Npgsql." in ";".join(stack) for stack, _ in stacks)


def test_chains_reach_the_server_through_the_middleware(session):
    def is_whole(above):
        starts_well = "HttpProtocol.ProcessRequests" in above[1]
        return starts_well and above.count("Store.ErrorMiddleware.InvokeAsync") == 1

    whole = session.weights(SIGN, is_whole)
    assert whole[True] >= 0.97 * whole.total(), session.weights(SIGN, tuple).most_common(6)


def test_each_kind_of_endpoint_and_the_background_service_have_their_routes(session):
    """Some handlers have only a dozen samples, so the close limit is for all of them together."""
    everything = collections.Counter()
    for handler, route in HANDLERS.items():
        routes = session.weights(handler, route_of)
        assert set(routes) <= {route, *NO_ROUTE}, (handler, routes)
        assert routes[route] > 2 * sum(routes[name] for name in NO_ROUTE), (handler, routes)
        everything += routes
    assert sum(everything[name] for name in NO_ROUTE) <= 0.03 * everything.total(), everything


def route_of_span(span):
    """In our words. The SDK has its own for conventional routes, so this goes by the path."""
    if span["kind"] != "Server":
        return span["name"]
    request = span["tags"]["http.request.method"], span["tags"]["url.path"]
    return {(one.method, one.path): one.route for one in [*ENDPOINTS, store.DIAGNOSTICS]}[request]


@only(lambda case: case.telemetry)
def test_trace_and_span_ids_are_those_that_opentelemetry_exported(session):
    spans = {int(span["span"], 16): span for span in session.spans}
    routes, kinds = set(), set()
    for route, trace, span, request_span in label_sets(session.path.read_bytes()):
        if not trace:
            continue
        if not span:
            # Until a request's activity has started, it has only the id in its caller's header.
            assert trace in CALLERS_TRACE
            continue
        assert spans[span]["trace"] == trace
        root = spans[span]
        while int(root["parent"], 16) in spans:
            root = spans[int(root["parent"], 16)]
        assert int(root["span"], 16) == (request_span or span)
        # A name in brackets says that routing has yet to run, or that the route is unknown.
        if route and not route.startswith("["):
            assert route == route_of_span(root)
            routes.add(route)
        kinds.add(spans[span]["kind"])
    assert routes >= set(HANDLERS.values())
    assert kinds == {"Server", "Client", "Internal"}


def shapes(spans):
    """The kinds of span that the requests made, without their ids and values."""
    by_id = {span["span"]: span for span in spans}
    return {
        (span["name"], frozenset(span["tags"]), by_id.get(span["parent"], {}).get("name"))
        for span in spans
    }


@only(lambda case: case.how == "attached")
def test_attaching_changes_nothing_that_the_service_sees(session):
    assert session.seen == session.seen_before
    assert session.seen["in a trace"]["parentId"] == CALLERS_TRACE
    assert session.seen["alone"]["hasListeners"] == session.case.telemetry


@only(lambda case: case.how == "launched" and case.telemetry)
def test_nor_does_launching(session, settings, tmp_path):
    with store.serving(session.case.runtime, *settings, f"--Spans={tmp_path / 'spans'}") as service:
        assert session.seen == what_it_sees(service)
    assert shapes(session.spans) == shapes(store.exported_spans(tmp_path / "spans"))


@only(lambda case: case.other_profiler)
def test_the_other_profiler_held_the_main_slot_to_the_end(session):
    assert "the other profiler saw" in session.last_words


@pytest.mark.parametrize("version", [8, 10])
def test_its_memory_gets_no_findings(tmp_path, settings, version):
    native, snapshot = tmp_path / "native.corscope", tmp_path / "heap.corscope"
    with store.serving(version, *settings) as service:
        service.load(ENDPOINTS, 4)
        with recording_of(service.pid, native, "--native-alloc"):
            service.load(ENDPOINTS, 8)
        assert corscope("heap", "-p", service.pid, "-o", snapshot).returncode == 0
    assert Profile(native, "--view", "native-alloc").weight(SIGN) > 0
    assert Profile(snapshot).row("totals")["objects"] > 50_000
    assert Profile(native).findings == Profile(snapshot).findings == []
