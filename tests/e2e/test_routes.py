"""Each sample and event of a web service has its request's route and ids."""
import json

import pytest
import recording_format as rf
from chains import UNKNOWN
from harness import TICK_RATE, Profile, corscope, files_in, record_cpu_time, recording_of
from harness import variables, wait_for_cpu_time
from routes import ROUTES, by_route, count_wrong_requests, labelled_samples, service

SERVES = "Microsoft.AspNetCore.Server.Kestrel.Core.Internal.Http.HttpProtocol.ProcessRequests"


def recorded(path, runtime, *words, ms=3000, options=(TICK_RATE,)):
    with service(runtime, *words) as target:
        record_cpu_time(path, target.pid, ms, *options)
    return Profile(path, "--by-route")


def assert_mostly(weights, route, least=0.9):
    """The rest may lack a route, but must not have another."""
    assert set(weights) <= {route, "[route unknown]", "[no request]"}, weights
    assert weights[route] >= least * weights.total() > 0, weights


def test_a_split_of_three_to_one_reads_so(path):
    """Of 3,000 samples, 3 points are 3.8 standard errors. A kernel may give only 250 a second."""
    with service(10, "split") as target, recording_of(target.pid, path, TICK_RATE):
        for _ in range(6):
            wait_for_cpu_time(target.pid, 3000)
    weights = by_route(Profile(path, "--by-route"), "Work.Sign")
    assert 0.72 <= weights["GET /heavy/{id}"] / weights.total() <= 0.78
    assert 0.22 <= weights["GET /light/{id}"] / weights.total() <= 0.28


@pytest.mark.parametrize("protocol", ["http1", "http2"])
def test_every_form_of_endpoint_has_its_route(path, runtime, protocol):
    profile = recorded(path, runtime, "forms", protocol)
    assert set(by_route(profile, "Work.Early")) - {"[route unknown]", "[no request]"} == {
        "GET /early",
        "DELETE /v1/early",
        "OTHER /any",
    }
    assert_mostly(by_route(profile, "CartsController.Update"), "PUT /api/Carts/{id:int}", 0.8)
    assert_mostly(by_route(profile, "HomeController.Index"), "GET /Home/Index/{id?}", 0.8)
    assert_mostly(by_route(profile, "HomeController.About"), "GET /Home/About/{id?}", 0.8)
    assert_mostly(by_route(profile, "Work.Unrouted"), "[not routed]", 0.8)
    count, wrong = count_wrong_requests(path.read_bytes(), ROUTES["forms"])
    assert count > 200 and not wrong


@pytest.mark.parametrize("words", [["http1"], ["http2"], ["quiet"]], ids=lambda words: words[0])
def test_no_sample_goes_to_another_request_while_objects_move(path, words):
    profile = recorded(path, 10, "split", "collecting", *words, ms=4000)
    count, wrong = count_wrong_requests(path.read_bytes(), ROUTES["split"])
    assert count > 200 and not wrong
    for stack, _ in profile.stacks:
        assert "Work.Sign" not in stack or "Driver.Pump" not in stack
        assert "Handlers.Heavy" not in stack or stack[0] != "GET /light/{id}"


@pytest.mark.parametrize("logging", ["logging", "quiet"])
def test_a_method_that_has_gone_on_elsewhere_leads_to_no_other_request(path, logging):
    """Its request can end, and a later one can take over its pooled box or its connection."""
    profile = recorded(path, 10, "overtaken", logging, ms=10000)
    count, wrong = count_wrong_requests(path.read_bytes(), ROUTES["overtaken"])
    assert count > 100 and not wrong
    assert by_route(profile, "Handlers.InPooledBox")["GET /pooled/{id}"] > 0


def test_work_that_nothing_awaits_says_so_and_has_its_request(path, runtime):
    profile = recorded(path, runtime, "broken", ms=5000)
    assert_mostly(by_route(profile, "Work.Forgotten"), "POST /forget", 0.7)
    assert_mostly(by_route(profile, "Work.ForSource"), "GET /source", 0.7)
    assert all(s[1] == UNKNOWN for s, _ in profile.stacks if "Work.Forgotten" in s)
    data = path.read_bytes()
    assert all(trace for work, (_, trace, *_) in labelled_samples(data) if "Work.Forgotten" in work)
    assert not count_wrong_requests(data, ROUTES["broken"])[1]


def test_without_activities_the_context_accessor_leads_to_an_open_request(path):
    profile = recorded(path, 10, "broken", "quiet", "accessor")
    assert_mostly(by_route(profile, "Work.ForSource"), "GET /source")


def test_a_sample_has_its_own_span_and_that_of_its_request(path):
    recorded(path, 10, "broken", "split")
    spans = {"Work.InSpan": set(), "Work.Sign": set()}
    for work, (_, _, span, request_span) in labelled_samples(path.read_bytes()):
        for method in work & set(spans):
            spans[method].add((bool(span), bool(request_span), span == request_span))
    assert spans == {"Work.InSpan": {(True, True, False)}, "Work.Sign": {(True, False, False)}}


def test_other_work_goes_by_its_root_activity(path):
    assert_mostly(by_route(recorded(path, 10, "split", "jobs"), "Work.OfJob"), "Invoices.Send")


def test_events_have_their_routes(path, runtime):
    options = ("--alloc", "--live", "--exceptions", "--locks", "--wall")
    recorded(path, runtime, "allocating", "events", options=options)

    def weights(view, method):
        return by_route(Profile(path, "--by-route", "--view", view), method)

    assert_mostly(weights("alloc", "Work.AllocateForA"), "GET /a")
    assert_mostly(weights("alloc", "Work.AllocateForB"), "GET /b")
    assert_mostly(weights("exceptions", "Work.Fail"), "GET /fail", 0.8)
    assert_mostly(weights("locks", "Work.Contend"), "GET /contend", 0.8)
    assert_mostly(weights("wall", "Work.Contend"), "GET /contend", 0.97)


def test_a_thread_that_waits_during_a_collection_has_its_request_and_its_callers(path):
    with service(10, "events", "collecting") as target:
        record_cpu_time(path, target.pid, 1500, "--wall")
        dumps = [corscope("stack", "-p", target.pid, "--format", "json").stdout for _ in range(8)]
    assert_mostly(by_route(Profile(path, "--by-route"), "Work.Contend"), "GET /contend", 0.97)
    assert not count_wrong_requests(path.read_bytes(), ROUTES["events"])[1]
    groups = [json.dumps(group) for dump in dumps for group in json.loads(dump)["groups"]]
    sleeping = [group for group in groups if "Work.Contend" in group and "Thread.Sleep" in group]
    assert sleeping and all(SERVES in group for group in sleeping)


def test_a_requests_stack_starts_where_kestrel_serves_it(path):
    stacks = [
        stack[1:]
        for stack, _ in recorded(path, 10, "split", ms=1500).stacks
        if "Work.Sign" in stack
    ]
    assert any(stack[0].startswith(SERVES) for stack in stacks)
    assert all(stack[0].startswith((SERVES, UNKNOWN)) for stack in stacks)


def test_top_follows_one_trace_and_otherwise_keeps_no_ids(tmp_path):
    """It would keep a label set for nearly every sample, for as long as it runs."""
    env = variables(tmp_path, TICK_RATE)
    env["CORSCOPE_AGENT"] = "no_ids=1," + env["CORSCOPE_AGENT"]
    with service(10, "split", "jobs", env=env) as target:
        wait_for_cpu_time(target.pid, 1500)
        page = corscope(
            "top", "-p", target.pid, "-n", "2", "--by-route", "--trace-id", "f" * 32
        ).stdout
    assert "Invoices.Send" in page and "/heavy" not in page
    sets = [each for file in files_in(tmp_path) for each in rf.label_sets(file.read_bytes())]
    assert ("GET /heavy/{id}", None, 0, 0) in sets and not any(trace for _, trace, *_ in sets)
