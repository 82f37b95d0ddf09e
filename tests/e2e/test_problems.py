"""Ordinary problems, each recorded as the manual says for its symptom.

The first finding must name the user's method and the cause. With the remedy in place of the
problem, there must be no finding.
"""
import contextlib
import http.client
from concurrent.futures import ThreadPoolExecutor

import pytest
from compiling import single
from harness import MS, NO_INLINED_FRAMES, PATIENCE, Profile, cpu_ns, recording_of, running

HIGH_CPU = []
# The method, the options, and words that give the cause.
IN_A_PROGRAM = [
    ("Deduplicate", HIGH_CPU, ["List<T>.Contains"]),
    ("Concatenate", HIGH_CPU, ["allocating objects"]),
    ("Rank", HIGH_CPU, ["List<int>.Sort"]),
    ("Validate", HIGH_CPU, ["compile new code again and again", "Create the Regex once"]),
    ("Filter", HIGH_CPU, ["compile new code again and again", "Compile the expression once"]),
    ("Serialize", HIGH_CPU, ["JsonSerializer.Serialize"]),
    ("ParseNumbers", HIGH_CPU, ["throwing exceptions"]),
    ("Describe", HIGH_CPU, ["GetCustomAttribute"]),
    ("Poll", HIGH_CPU, ["spinning"]),
    ("Tidy", HIGH_CPU, ["System.GC.Collect", "garbage collection"]),
    ("Export", HIGH_CPU, ["WriteByte"]),
    ("Download", ["--cpu", "--alloc"], ["Large objects", "byte[]"]),
    ("Reload", ["--alloc", "--gc"], ["GC", "Order"]),
    ("Remember", ["--live"], ["growing", "byte[]"]),
    ("Decode", ["--native-alloc"], ["Native memory keeps growing"]),
    ("LookUp", ["--exceptions"], ["storm", "KeyNotFoundException"]),
    ("Save", ["--locks"], ["lock is contended"]),
    ("Fetch", ["--wall"], ["blocked on tasks"]),
]
# The handler, the options, how many clients there are, and words that give the cause.
IN_A_SERVICE = [
    ("Basket", ["--requests"], 2, ["15 times a request", "/prices/{id}"]),
    ("Stock", ["--requests"], 2, ["block"]),
    ("Dashboard", ["--requests"], 2, ["3 calls", "one after another"]),
    ("Ship", ["--requests"], 6, ["MaxConnectionsPerServer"]),
    ("Pay", ["--requests"], 4, ["slow now and then", "a delay"]),
    ("Book", ["--requests"], 6, ["semaphore"]),
    ("Search", HIGH_CPU, 2, ["Create the Regex once"]),
    ("Sign", HIGH_CPU, 2, ["Pbkdf2"]),
]
by_method = {"ids": lambda value: value if isinstance(value, str) else ""}


def assert_comes_first(findings, method, words):
    assert findings and findings[0]["method"] == method, findings
    assert all(word in findings[0]["text"] for word in [method, *words]), findings


@pytest.mark.parametrize("method, options, words", IN_A_PROGRAM, **by_method)
def test_a_problem_in_a_program(record, method, options, words):
    broken = record(single(10, "Problems.cs", method), *options)
    assert_comes_first(broken.profile().findings, f"Problems.{method}", words)
    fixed = record(single(10, "Problems.cs", method, "fixed"), *options)
    assert fixed.profile().findings == []


def test_blocking_is_found_after_the_wait_has_been_inlined(record):
    recording = record(single(10, "Problems.cs", "Fetch"), "--wall", env=NO_INLINED_FRAMES)
    findings = recording.profile("--last", "2s").findings
    assert_comes_first(findings, "Problems.Fetch", ["blocked on tasks"])


@contextlib.contextmanager
def shop(*arguments, upstream=""):
    command = single(10, "ServiceProblems.cs", *arguments, web=True)
    with running(command, env={"no_proxy": "*", "UPSTREAM": upstream}) as process:
        yield process.pid, process.stdout.readline().strip()


@pytest.fixture(scope="module")
def upstream():
    with shop() as (_, url):
        yield url


def send(url, path, clients, turns):
    def client(_):
        connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=PATIENCE)
        with contextlib.closing(connection):
            for _ in range(turns):
                connection.request("GET", path)
                response = connection.getresponse()
                assert response.status == 200, response.read()
                response.read()

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))


def findings_under_load(path, service, handler, options, clients):
    pid, url = service
    route = f"/shop/{handler.lower()}"
    send(url, route, clients, turns=3)
    with recording_of(pid, path, *options):
        end = cpu_ns(pid) + (2200 * MS if options == HIGH_CPU else 0)
        send(url, route, clients, turns=60 // clients)
        while cpu_ns(pid) < end:
            send(url, route, clients, turns=100)
    return Profile(path).findings


# On a busy machine, requests do queue and stall, and findings rightly say so.
@pytest.mark.alone
@pytest.mark.parametrize("handler, options, clients, words", IN_A_SERVICE, **by_method)
def test_a_problem_in_a_service(path, upstream, handler, options, clients, words):
    with shop(upstream=upstream) as service:
        findings = findings_under_load(path, service, handler, options, clients)
    assert_comes_first(findings, f"Shop.{handler}", words)
    assert findings[0]["route"] == f"GET /shop/{handler.lower()}"


@pytest.mark.alone
def test_the_service_with_its_remedies(path, upstream):
    with shop("fixed", upstream=upstream) as service:
        for handler, options, clients, _ in IN_A_SERVICE:
            assert findings_under_load(path, service, handler, options, clients) == [], handler
