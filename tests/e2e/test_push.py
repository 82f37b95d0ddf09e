"""`push` and `record --push`, against a strict stand-in for Pyroscope."""
import base64
import socket
import ssl
import threading
import time

import pytest
import recording_format as fmt
from compiling import single
from harness import (
    MS,
    ROOT,
    TICK_RATE,
    Profile,
    corscope,
    files_in,
    record_to,
    recording_of,
    run,
    running,
    wait_for_line,
    wait_until,
    workload,
)
from pyroscope_stand_in import ROUTE, stand_in
from pytest import approx

OLD = ROOT / "tests" / "data" / "version-1.corscope"
CPU = "cpu/nanoseconds"
TYPES = {
    "cpu": ("process_cpu", CPU),
    "wall": ("wall", "wall/nanoseconds"),
    "alloc": ("memory", "alloc_size/bytes"),
    "live": ("memory", "inuse_space/bytes"),
    "locks": ("lock", "lock_time/nanoseconds"),
    "exceptions": ("exception", "exception/count"),
}


@pytest.fixture(autouse=True)
def no_proxy_of_the_machine(monkeypatch):
    for name in "http_proxy", "https_proxy", "all_proxy", "no_proxy":
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


def push(url, *options, status=0, **run_options):
    result = corscope("push", OLD, "--now", "--url", url, *options, **run_options)
    assert result.returncode == status, result.stderr
    return result.stderr


def in_turn(*answers):
    left = list(answers)
    return lambda request: left.pop(0) if left else None


def test_every_view_arrives_with_its_total(path):
    options = [TICK_RATE, "--wall", "--alloc", "--live", "--locks", "--exceptions"]
    labels = ["--service", "shöp", "--label", "region=eu west", "--label", "k8s.pod=a=b"]
    with stand_in() as server:
        command = workload(10, "traced-medley", "--secret=hunter2")
        recording = record_to(path, command, *options, "--push", server.url, *labels)
    assert "pushed 6 profiles" in recording.stderr and server.refusals == []
    for view, (name, sample_type) in TYPES.items():
        assert server.weight(sample_type) == recording.view(view).total > 0, view
        (upload,) = [each for each in server.uploads if sample_type in each.types]
        assert upload.labels == {
            "__name__": name,
            "__delta__": "false",
            "service_name": "shöp",
            "region": "eu west",
            "k8s.pod": "a=b",
            "host": socket.gethostname(),
        }
        assert upload.duration == recording.profile().duration_ns and b"hunter2" not in upload.text


def test_an_outage_loses_nothing_and_repeats_nothing(tmp_path):
    is_up = threading.Event()
    with stand_in(lambda request: None if is_up.is_set() else (503, "down", {})) as server:
        with running(workload(10, "forever", "lines", 50)) as target:
            options = ["--push", server.url, "--every", "0.2s"]
            with recording_of(target.pid, tmp_path, *options) as cli:
                wait_for_line(cli.stderr, "HTTP 503: down. Trying again")
                wait_until(lambda: len(files_in(tmp_path)) > 4)
                is_up.set()
                wait_for_line(cli.stderr, "takes profiles again")
    assert server.weight(CPU) == Profile(tmp_path).total and server.refusals == []
    times = [upload.time for upload in server.uploads]
    assert times == sorted(times) and server.uploads[0].labels["service_name"] == "Workloads"


def test_a_server_that_never_answers_holds_nothing_up(tmp_path):
    with stand_in(lambda request: request.server.closed.wait() and (0, "", {})) as server:
        options = [TICK_RATE, "--push", server.url, "--every", "0.2s"]
        recording = record_to(tmp_path, workload(10, "lockstep", 50), *options)
    profile = recording.profile()
    assert profile.weight("Workloads.Shares.Lockstep") == approx(1000 * MS, rel=0.05)
    assert profile.lost_samples == 0 and len(files_in(tmp_path)) > 3
    assert len(server.requests) == 1 and "pushed 0 of" in recording.stderr


def test_a_slow_server_gets_all_of_a_recordings_end(path):
    options = [TICK_RATE, "--wall", "--alloc", "--live", "--locks", "--exceptions"]
    with stand_in(lambda request: time.sleep(1)) as server:
        recording = record_to(path, workload(10, "traced-medley"), *options, "--push", server.url)
    assert "pushed 6 profiles" in recording.stderr


def test_without_a_folder_nothing_is_kept(tmp_path):
    with stand_in() as server:
        command = workload(10, "lockstep", 20)
        result = corscope("record", "--push", server.url, "--", *command, cwd=tmp_path)
    assert result.returncode == 0 and "pushing every 15 s" in result.stderr
    assert server.weight(CPU, "Workloads.Shares.First") > 0 and not any(tmp_path.iterdir())


def test_failures_are_retried_after_growing_pauses():
    def slowly(request):
        time.sleep(0.1)
        return answer(request)

    answer = in_turn((0, "", {}), (429, "", {"Retry-After": "1"}), (500, "", {}))
    with stand_in(slowly) as server:
        assert "takes profiles again" in push(server.url)
    times = [when for when, _, _ in server.requests]
    pauses = [later - earlier for earlier, later in zip(times, times[1:4])]
    assert pauses[0] >= 0.125 and pauses[1] >= 1 and pauses[2] >= 0.5
    assert server.weight(CPU) == Profile(OLD).total


def test_a_dead_server_is_given_up_on():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        said = push(f"http://127.0.0.1:{unheard.getsockname()[1]}", "--retry", "0.5s", status=3)
    assert said.count("cannot push") == 1 and "wait longer with --retry" in said


@pytest.mark.parametrize(
    "answer, message",
    [
        ((401, '{"message": "no such key"}', {}), "HTTP 401: no such key. Check --tenant"),
        ((400, "<b>\x1b[2Jbad</b>", {}), "HTTP 400: <b>\\x1b[2Jbad</b>"),
        ((307, "", {"Location": "/elsewhere"}), "Redirects are not followed"),
    ],
)
def test_a_refusal_is_reported_and_not_retried(answer, message):
    with stand_in(lambda request: answer) as server:
        assert message in push(server.url, status=3)
    assert len(server.requests) == 1


def test_an_old_recording_needs_now(tmp_path):
    made_up(tmp_path / "old.corscope", time.time() - 7200)
    with stand_in() as server:
        result = corscope("push", tmp_path, "--url", server.url)
        assert result.returncode == 3 and "ingestion window. Check the clock" in result.stderr
        assert corscope("push", tmp_path, "--url", server.url, "--now").returncode == 0


@pytest.mark.parametrize("age, options", [(0, []), (86400, ["--now"])])
def test_a_recording_of_hours_is_taken(path, age, options):
    made_up(path, time.time() - age - 7200, seconds=7200)
    with stand_in() as server:
        result = corscope("push", path, "--url", server.url, *options)
    assert result.returncode == 0, result.stderr
    (upload,) = server.uploads
    assert (upload.duration, server.weight(CPU)) == (7_200_000 * MS, 2 * MS)


def test_a_series_of_days_is_taken_as_new_and_in_order(tmp_path):
    for index, start in enumerate([0, 0.0001, 0.0002, 60, 86400, 3 * 86400]):
        made_up(tmp_path / f"{index}.corscope", 1e9 + start + 0.0005, width=index + 1, lost=index)
    with stand_in() as server:
        result = corscope("push", tmp_path, "--url", server.url, "--now")
    assert result.returncode == 0 and "as if made in the last 50 min" in result.stderr
    in_order = sorted(server.uploads, key=lambda upload: upload.time)
    assert [len(upload.stacks) for upload in in_order] == [2, 3, 4, 5, 6, 7]
    assert 1 <= result.stderr.count(" lost") <= 2


def test_memory_that_no_collection_has_judged_is_explained(runtime):
    command = single(runtime, "Keeps.cs")
    env = {"DOTNET_GCgen0size": "0x10000000"}
    with stand_in() as server:
        said = corscope("record", "--live", "--push", server.url, "--", *command, env=env).stderr
        assert "no inuse_space is sent" in said and server.weight("alloc_size/bytes") > 0
        assert not any("inuse_space/bytes" in upload.types for upload in server.uploads)
        said = corscope(
            "record", "--live=collect", "--push", server.url, "--", *command, env=env
        ).stderr
    assert "no inuse_space" not in said
    assert server.weight("inuse_space/bytes") == approx(20_000_000, rel=0.35)


def made_up(path, unix_time, width=1, depth=1, seconds=1, lost=0):
    """A stack of this depth, and as many shallow ones as its width. Each has one sample of 1 ms."""
    count = width + depth
    names = [f"M{index}" + "é" * (40_000 if index == 0 else 30) for index in range(count)]
    code = [fmt.record(fmt.CODE, i, fmt.JIT, i, 1, 0, n, 0, 0, b"") for i, n in enumerate(names, 1)]
    nodes = [number for i in range(count) for number in (int(i > width), i + 1, 0)]
    samples = [number for node in [*range(1, width + 1), count] for number in (1, 1, node, 1)]
    path.write_bytes(
        fmt.HEADER
        + fmt.chunk(0, fmt.record(fmt.START, 0, int(unix_time * 1e9), b"made\0"))
        + fmt.chunk(
            1,
            fmt.record(fmt.PROCESS, 1, 0, 0, b"made\0", "", ""),
            fmt.record(fmt.THREAD, 1, 1, ""),
            fmt.record(fmt.CPU_RATE, 1000, MS),
            *code,
            fmt.record(fmt.STACKS, *nodes),
            fmt.record(fmt.CPU_SAMPLES, lost, *samples),
        )
        + fmt.chunk(0, fmt.record(fmt.FINISH, seconds * 1000 * MS))
    )
    return names


def test_what_is_past_the_servers_limits_is_divided_or_cut_at_the_root(path):
    names = made_up(path, time.time(), width=20_000, depth=1500)
    with stand_in() as server:
        result = corscope("push", path, "--url", server.url)
    assert result.returncode == 0 and len(server.uploads) > 1, result.stderr
    assert server.weight(CPU) == 20_001 * MS
    deepest = max((stack for upload in server.uploads for stack, _ in upload.stacks), key=len)
    assert deepest == ("[truncated]", *names[-999:])


def test_credentials_come_from_the_environment_or_a_file(tmp_path):
    (tmp_path / "secret").write_bytes("\ufeffpä:ss\r\n".encode())
    basic = "Basic " + base64.b64encode("me:pä:ss".encode()).decode()
    with stand_in() as server:
        for options, env, expected in [
            (["--user", "me", "--password-file", tmp_path / "secret"], {}, basic),
            (["--user", "me"], {"CORSCOPE_PUSH_PASSWORD": "pä:ss"}, basic),
            ([], {"CORSCOPE_PUSH_TOKEN": "t0k"}, "Bearer t0k"),
            ([], {}, None),
        ]:
            push(server.url + "/below/", "--tenant", "team-a", *options, env=env)
            _, route, headers = server.requests[-1]
            assert (route, headers["X-Scope-OrgID"]) == ("/below" + ROUTE, "team-a")
            assert headers["Authorization"] == expected

        command = ["record", "--push", server.url, "--", "env"]
        assert "t0k" not in corscope(*command, env={"CORSCOPE_PUSH_TOKEN": "t0k"}).stdout


def test_a_certificate_must_be_trusted(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    run([*making.split(), *names, "-keyout", key, "-out", certificate])
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with stand_in(tls=tls) as server:
        assert "--ca-file" in push(server.url, status=3) and server.requests == []
        push(server.url, "--ca-file", certificate)
    assert server.weight(CPU) == Profile(OLD).total


def test_a_proxy_is_used():
    with stand_in() as server, stand_in() as proxy:
        push(server.url, "--proxy", proxy.url)
        push(server.url, env={"http_proxy": proxy.url})
    assert [route for _, route, _ in proxy.requests] == [server.url + ROUTE] * 2
    assert server.requests == []


@pytest.mark.parametrize(
    "options, message",
    [
        (["--label", "a-b=c"], "NAME=VALUE"),
        (["--label", "a=1", "--label", "a=2"], "given twice"),
        (["--label", "__name__=x"], "the server's own"),
        ([f"--label=a{index}=1" for index in range(27)], "26 labels"),
        (["--tenant", "a\r\nHost: b"], "one line"),
        (["--user", "me"], "needs a password"),
        (["--token-file", "/no/such/file"], "cannot read"),
        (["--url", "127.0.0.1:4040"], "is written http://"),
        (["--url", "http://me:secret@127.0.0.1"], "any user can read"),
    ],
)
def test_wrong_usage(options, message):
    with stand_in() as server:
        said = push(server.url, *options, status=2)
    assert message in said and "me:secret" not in said and server.requests == []


def test_there_is_no_default_server():
    result = corscope("push", OLD)
    assert result.returncode == 2 and "no default server" in result.stderr
    assert "--push URL" in corscope("record", "--service", "shop", "--", "true").stderr
