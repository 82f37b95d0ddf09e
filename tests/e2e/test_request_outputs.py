"""The requests view through each option, format and verb."""
import gzip
import json

import pytest
from harness import MS, Profile, corscope, files_in, in_browser, recording_of, report, variables
from pyroscope_stand_in import Profile as Pprof
from pyroscope_stand_in import stand_in
from pytest import approx
from requests_service import NO_PROXY, counts_of, route_of, serving, share_of, site, trace_id

pytestmark = pytest.mark.xdist_group("request outputs")

TAIL = "GET /tail/{id}"


@pytest.fixture(scope="module")
def service():
    with serving(10) as downstream, serving(10, downstream.urls[1]) as one:
        yield one


@pytest.fixture(scope="module")
def tail(service, tmp_path_factory):
    """Of its hundred requests, those numbered 24, 49, 74 and 99 wait 400 ms for another service."""
    path = tmp_path_factory.mktemp("requests") / "tail.corscope"
    service.send("/tail/24")
    service.record(path, "/tail/#", clients=4, turns=25)
    return path


def test_a_trace_id_gives_one_request_and_its_timeline(tail):
    profile = Profile(tail, "--trace-id", trace_id(49))
    request = profile.row("requests")
    assert (request["route"], request["status"]) == (TAIL, 200)
    assert profile.total == approx(request["duration_ns"], rel=0.01)
    step = max(profile.tables["timeline"], key=lambda row: row["length_ns"])
    assert step["site"] == site("Tail", "tail") and step["length_ns"] > 300 * MS
    assert profile.row("calls")["calls"] == 1
    assert f"Request     {TAIL}, started " in report(tail, "--trace-id", trace_id(49))


def test_an_unknown_trace_id_is_explained(tail):
    result = corscope("report", tail, "--trace-id", trace_id(1000))
    assert result.returncode == 3 and "keeps only its slow and failed" in result.stderr


def test_slower_than_shows_what_the_slow_ones_did(tail):
    profile = Profile(tail, "--slower-than", "390ms")
    assert {row["trace_id"] for row in profile.tables["requests"]} == {
        trace_id(number) for number in (24, 49, 74, 99)
    }
    assert counts_of(profile) == {TAIL: 4} and share_of(profile, TAIL, kind="http") > 0.75
    assert profile.tables["slow"][0]["site"] == site("Tail", "tail")
    assert Profile(tail, "--slower-than", "0.39").total == profile.total


@pytest.mark.parametrize(
    "options, message",
    [
        (["--slower-than", "390"], "390ms or 390s"),
        (["--slower-than", "soon"], "soon"),
    ],
)
def test_a_wrong_limit_is_refused(tail, options, message):
    result = corscope("report", tail, *options)
    assert result.returncode == 2 and message in result.stderr


def test_every_format_has_all_of_the_time(tail):
    def export(extension):
        report(tail, "-o", tail.with_suffix(extension))
        return tail.with_suffix(extension)

    profile = Profile(tail)
    total = approx(route_of(profile, TAIL)["weight"], rel=0.001)
    assert profile.total == total
    lines = export(".folded").read_text().splitlines()
    assert sum(int(line.rsplit(" ", 1)[1]) for line in lines) == total
    assert any("Handlers.Tail;" in line and "/sleep/{id}];[awaiting] " in line for line in lines)
    pprof = Pprof.FromString(gzip.decompress(export(".pprof").read_bytes()))
    assert sum(sample.values[-1] for sample in pprof.samples) == total
    speedscope = json.loads(export(".speedscope.json").read_text())
    assert sum(sum(each["weights"]) for each in speedscope["profiles"]) == total
    assert TAIL in export(".perfetto.json").read_text()
    (shown,) = in_browser("inspect.js", export(".html"), "HTTP: GET")
    named = [weight for stack, weight in profile.stacks if stack[-2].startswith("[HTTP: GET")]
    assert shown["matched_percent"] == approx(100 * sum(named) / profile.total, abs=1)
    assert shown["matched_percent"] > 10
    assert shown["errors"] == []


def test_diff_says_which_route_got_slower_and_in_what(path, service, tail):
    service.record(path, "/tail/0", "/quick", clients=2, turns=50)
    tables = json.loads(corscope("diff", path, tail, "--format", "json").stdout)["tables"]
    first = tables["latencies"][0]
    assert (first["route"], first["count_before"], first["count_after"]) == (TAIL, 50, 100)
    cause = tables["slower"][0]
    assert (cause["route"], cause["method"]) == (TAIL, "Handlers.Tail")
    assert "/sleep/{id}" in cause["what"] and cause["each_change"] == approx(16 * MS, rel=0.3)


def test_a_series_counts_each_request_once(tmp_path, service):
    with recording_of(service.pid, tmp_path, "--requests", "--every", "0.5s"):
        service.send("/sleep/1500", "/quick", clients=2, turns=2)
        service.send("/commands/#", turns=40)
    profile = Profile(tmp_path)
    assert counts_of(profile) == {"GET /sleep/{ms}": 2, "GET /quick": 2, "GET /commands/{id}": 40}
    route = route_of(profile, "GET /sleep/{ms}")
    assert route["open"] == 0 and route["weight"] == approx(2 * route["mean_ns"], rel=0.1)
    assert profile.total_of("calls", "calls") == 40 * 13
    alone = [Profile(file).routes or [] for file in files_in(tmp_path)]
    assert len(alone) > 3 and any(row["open"] for rows in alone for row in rows)


def test_push_sends_all_of_the_time(tail):
    with stand_in() as server:
        result = corscope("push", tail, "--url", server.url, env=NO_PROXY)
    assert result.returncode == 0 and server.refusals == [], result.stderr
    assert server.weight("request_time/nanoseconds") == Profile(tail).total > 0


def test_a_service_that_env_has_set_up_counts_its_requests(tmp_path):
    with serving(10, env=variables(tmp_path, "--requests")) as service:
        service.send("/quick", "/commands/#", clients=2, turns=10)
        service.process.stdin.close()
        service.process.wait()
    profile = Profile(tmp_path)
    assert counts_of(profile) == {"GET /quick": 10, "GET /commands/{id}": 10}
    assert profile.total_of("calls", "calls") == 10 * 13
