"""Requests that do not end, very many at once, and those that a client makes up."""
import contextlib
import json
import socket

import pytest
from compiling import RUNTIME_ASYNC
from harness import (
    MS,
    OTHER_PROFILER,
    Profile,
    corscope,
    recording_of,
    report,
    started,
    status_field,
)
from pytest import approx
from requests_service import (
    NO_PROXY,
    counts_of,
    findings,
    route_of,
    serving,
    share_of,
    site,
    trace_id,
)


def stack_of(pid, *options):
    result = corscope("stack", "-p", pid, *options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(
    "version, how, http, env",
    [(8, {}, 2, OTHER_PROFILER), (10, {}, 1, {}), (11, RUNTIME_ASYNC, 2, {})],
)
def test_a_hang_that_began_before_we_came(path, version, how, http, env):
    with serving(10) as downstream, serving(version, downstream.urls[1], env=env, **how) as service:
        service.send("/mix", http=http)
        with service.holding("/stuck", http=http), service.holding("/holdboth", http=http):
            service.send("/sleep/300")
            service.ask("collect")
            listed = json.loads(stack_of(service.pid, "--format", "json"))
            text = stack_of(service.pid)
            with recording_of(service.pid, path, "--requests"):
                service.send("/sleep/2000")
    assert [each["route"] for each in listed["requests"]] == ["GET /stuck", "GET /holdboth"]
    stuck, both = listed["requests"]
    assert stuck["age_ns"] > both["age_ns"] > 300 * MS and both["trace_id"] == trace_id(0)
    assert [branch["kind"] for branch in stuck["branches"]] == ["blocked"]
    assert {branch["site"]: branch["kind"] for branch in both["branches"]} == {
        site("Hold", "hold"): "task",
        site("Downstream", "downstream"): "http",
    }
    assert f"{site('Downstream', 'downstream')} is awaiting GET 127.0.0.1" in text

    profile = Profile(path)
    for name in "GET /stuck", "GET /holdboth":
        route = route_of(profile, name)
        assert (route["count"], route["open"]) == (1, 1) and "p99_ns" in route["lower_bounds"]
        assert profile.row("requests", route=name)["outcome"] == "open"
    assert share_of(profile, "GET /stuck", kind="blocked") > 0.95
    assert share_of(profile, "GET /holdboth", site=site("Hold", "hold")) == approx(0.5, abs=0.05)
    assert "still open at the end" in findings(profile)["open_request"]["text"]


def test_five_thousand_open_requests_are_counted_and_weighed(path):
    with serving(10) as service:
        service.send("/quick", http=2)
        with contextlib.ExitStack() as stack:
            with recording_of(service.pid, path, "--requests"):
                stack.enter_context(service.holding("/hold", clients=5000, http=2))
                before = int(status_field(service.pid, "VmRSS"))
                service.send("/sleep/3000")
                assert int(status_field(service.pid, "VmRSS")) - before < 20_000
            listed = corscope("stack", "-p", service.pid, "--format", "json")
    profile = Profile(path)
    route = route_of(profile, "GET /hold")
    assert (route["count"], route["open"]) == (5000, 5000)
    assert route["weight"] == approx(5000 * route["mean_ns"], rel=0.1)
    assert share_of(profile, "GET /hold", site=site("Hold", "hold")) > 0.9
    assert path.stat().st_size < 2_000_000
    assert listed.returncode == 0, listed.stderr
    count = json.loads(listed.stdout)["open_requests"]
    assert count == 5000 or (count < 5000 and "Some requests may be missing" in listed.stderr)


def test_what_a_client_makes_up_adds_no_rows(path):
    def ask(number):
        odd = f"\x1b[2J<script>{number}"
        host, port = service.urls[1].removeprefix("http://").split(":")
        for target in f"/nowhere{number}", f"/status/{200 + number % 2}?q={number}":
            with socket.create_connection((host, int(port))) as connection:
                request = f"VERB{number} {target} HTTP/1.0\r\ntraceparent: {odd}\r\n\r\n"
                connection.sendall(request.encode())
                assert connection.recv(1000).startswith(b"HTTP/1.1 40")

    with serving(10) as service:
        with recording_of(service.pid, path, "--requests"):
            for number in range(150):
                ask(number)
            service.send("/distinct/#", clients=2, turns=750)
    profile = Profile(path)
    assert counts_of(profile) == {
        "[not routed]": 150,
        "OTHER 405 HTTP Method Not Supported": 150,
        "GET /distinct/{id}": 1500,
    }
    assert len(profile.tables["calls"]) <= 1001 and profile.total_of("calls", "calls") == 1500
    assert "<script>" not in report(path, "--format", "json")


def test_the_service_answers_the_same_while_recordings_come_and_go_in_collections(tmp_path):
    paths = ["/mix", "/all", "/commands/#", "/boxed", "/quick", "/quick"]
    with serving(10) as downstream, serving(10, downstream.urls[1], "collecting", "jobs") as one:
        with started(one.client(*paths, clients=12, turns=1_000_000), env=NO_PROXY) as client:
            for turn in range(3):
                first, second = (tmp_path / f"{name}{turn}.corscope" for name in "ab")
                with recording_of(one.pid, first, "--requests=1000") as cli:
                    with recording_of(one.pid, second, "--requests", "--cpu"):
                        stack_of(one.pid)
                        one.send("/status/201", turns=20)
                    if turn == 1:
                        cli.kill()
                        cli.wait()
                profile = Profile(second, "--view", "requests")
                assert counts_of(profile)["GET /status/{code}"] == 20
            assert client.poll() is None
        assert "GET /mix" in one.figures()


@pytest.mark.parametrize("options", [[], ["--requests"]], ids=["events", "probes"])
def test_top_has_a_table_of_routes(options):
    with serving(10) as service:
        with started(service.client("/sleep/50", "/fail", turns=10**6), env=NO_PROXY):
            page = corscope("top", "-p", service.pid, "-n", "4", *options).stdout
    table = page.split("Requests in the last 5 s")[-1]
    rows = {line.split()[1]: line.split()[2:] for line in table.splitlines()[2:4]}
    assert rows["/sleep/{ms}"][1] == "0" and rows["/fail"][0] == rows["/fail"][1] != "0"
