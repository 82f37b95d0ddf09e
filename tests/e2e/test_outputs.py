"""The files that corscope writes: which it may replace, who may read them, and what is in them."""
import contextlib
import gzip
import json
import re
import shutil
import signal
import stat

import pytest
from compiling import single
from harness import (
    CORSCOPE,
    PATIENCE,
    ROOT,
    Profile,
    corscope,
    files_in,
    recording_of,
    report,
    run,
    running,
    started,
    wait_for_line,
    wait_until,
    workload,
)

OLD = ROOT / "tests" / "data" / "version-1.corscope"
BRIEFLY = ["--", *workload(10, "lockstep", 1)]
NAME = "Workloads.corscope"
TEXT = "a\x9b2J\x85b\u202ec\u2066d\u200fe\u061cf\x7fg\x1b[2Jh"
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def pid_in(file):
    profile = Profile(file)
    assert profile.complete
    return profile.processes[0]["pid"]


@pytest.mark.parametrize("options, name", [([], NAME), (["-o", "a.html"], "a.corscope")])
def test_a_file_that_was_not_named_is_kept(tmp_path, options, name):
    (tmp_path / name).write_text("older")
    contents = [b"older"]
    for _ in range(2):
        said = corscope("record", *options, *BRIEFLY, cwd=tmp_path).stderr
        kept = re.search(rf"kept the older {name} as (\S+)", said).group(1)
        assert (tmp_path / kept).read_bytes() == contents[-1]
        contents.append((tmp_path / name).read_bytes())
    assert sorted(file.read_bytes() for file in files_in(tmp_path)) == sorted(contents)
    assert Profile(tmp_path / name).complete

    before = sorted(tmp_path.iterdir())
    corscope("record", *options, "--", "./Workloads", cwd=tmp_path)
    assert sorted(tmp_path.iterdir()) == before and (tmp_path / name).read_bytes() == contents[-1]


def test_a_default_name_is_not_followed_to_another_file(tmp_path):
    (tmp_path / "precious").write_text("precious")
    (tmp_path / NAME).symlink_to("precious")
    corscope("record", *BRIEFLY, cwd=tmp_path)
    assert (tmp_path / "precious").read_text() == "precious" and Profile(tmp_path / NAME).complete


def test_a_name_that_cannot_be_had_loses_no_recording(tmp_path):
    (tmp_path / NAME).mkdir()
    said = corscope("record", *BRIEFLY, cwd=tmp_path).stderr
    assert Profile(tmp_path / re.search(r"saved (\S+)\. ", said).group(1)).complete


@pytest.mark.parametrize("has_older", [False, True], ids=["new", "existing"])
def test_runs_at_once_each_keep_their_recording(tmp_path, has_older):
    if has_older:
        shutil.copy(OLD, tmp_path / NAME)
    with contextlib.ExitStack() as stack:
        targets = [stack.enter_context(running(workload(10, "on-cue", "phases", 1))) for _ in "abc"]
        commands = [[CORSCOPE, "record", "-p", target.pid] for target in targets]
        clis = [stack.enter_context(started(command, cwd=tmp_path)) for command in commands]
        for cli in clis:
            wait_for_line(cli.stderr, "recording process")
        for cli in clis:
            cli.send_signal(signal.SIGINT)
        for cli, target in zip(clis, targets):
            assert f"pid {target.pid} " in cli.stderr.read() and cli.wait(PATIENCE) == 0
    expected = [target.pid for target in targets] + [pid_in(OLD)] * has_older
    assert sorted(map(pid_in, tmp_path.iterdir())) == sorted(expected)
    assert (tmp_path / NAME).exists()


@pytest.mark.parametrize("succeeds", [True, False], ids=["whole", "failed"])
def test_a_run_that_was_overtaken_leaves_the_later_file_alone(tmp_path, succeeds):
    script = 'read line; "$@"' if succeeds else "read line"
    command = [CORSCOPE, "record", "-o", "a.txt", "--", "sh", "-c", script, *BRIEFLY]
    with started(command, cwd=tmp_path) as first:
        wait_until((tmp_path / "a.corscope").exists)
        corscope("record", "-o", "a.json", *BRIEFLY, cwd=tmp_path)
        later = (tmp_path / "a.corscope").read_bytes()
        said = first.communicate("\n", timeout=PATIENCE)[1]
    assert (tmp_path / "a.corscope").read_bytes() == later
    assert len(files_in(tmp_path)) == 1 + succeeds
    if succeeds:
        saved = re.search(r"saved a.txt and (\S+)", said).group(1)
        assert (tmp_path / "a.txt").read_text() == report(saved) != report(tmp_path / "a.corscope")


def test_the_file_behind_standard_output_is_not_replaced(tmp_path):
    script = 'echo first >log; "$0" report "$1" --format folded -o /dev/stdout >>log'
    assert run(["sh", "-c", script, CORSCOPE, OLD], cwd=tmp_path).returncode == 0
    assert (tmp_path / "log").read_text() == "first\n" + report(OLD, "--format", "folded")


@pytest.mark.parametrize(
    "arguments",
    [
        ["report", "input", "-o", "link.txt"],
        ["report", ".", "-o", "member.txt"],
        ["diff", "input", OLD, "-o", "./input"],
        ["record", "-o", "input", "--", "./input"],
        ["record", "-o", "link.txt", "--", "echo", "--data=input"],
    ],
)
def test_an_input_is_not_replaced(tmp_path, arguments):
    for name, link in ("input", "link.txt"), ("a.corscope", "member.txt"):
        shutil.copy(OLD, tmp_path / name)
        (tmp_path / link).symlink_to(name)
    result = corscope(*arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "") and "another" in result.stderr
    assert {file.read_bytes() for file in tmp_path.iterdir()} == {OLD.read_bytes()}


def test_all_that_is_made_is_for_its_owner_alone(tmp_path):
    names = ["a.txt", "a.html", "a.json", "a.folded", "a.pprof", "a.speedscope", "a.perfetto"]
    for name in "a.txt", "b.html", "c.corscope":
        (tmp_path / name).write_text("open to all")
        (tmp_path / name).chmod(0o666)
    for arguments in [
        *(["report", OLD, "-o", name] for name in names),
        ["diff", OLD, OLD, "-o", "b.html"],
        ["record", "-o", "c.corscope", *BRIEFLY],
        ["record", "-o", "d.html", *BRIEFLY],
        ["record", "--every", "1s", "-o", "deep/series", *BRIEFLY],
        ["events", "--providers", "clr:gc", "-o", "e.nettrace", *BRIEFLY],
    ]:
        assert corscope(*arguments, cwd=tmp_path, umask=0).returncode == 0
    modes = {file: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.rglob("*")}
    assert len(modes) >= 15 and modes == {file: 0o700 if file.is_dir() else 0o600 for file in modes}


@pytest.mark.parametrize(
    "verb, rest",
    [
        ("record", ["--", "echo", "ran"]),
        ("record", ["--every", "1s", "--", "echo", "ran"]),
        ("env", []),
        ("heap", ["--name", "no such program"]),
        ("events", ["--providers", "clr", "--", "echo", "ran"]),
        ("report", [OLD]),
        ("report", [OLD, "--format", "json"]),
        ("diff", [OLD, OLD, "--format", "html"]),
    ],
)
def test_another_formats_name_is_refused(tmp_path, verb, rest):
    names = "a.svg a.PDF a.csv a.gcdump a.jfr a.zip a.corscope.gz a.cpuprofile a.NETTRACE".split()
    for name in names:
        result = corscope(verb, "-o", name, *rest, cwd=tmp_path)
        assert (result.returncode, result.stdout) == (2, ""), name
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "name, form, fits",
    [
        ("a.html", "json", False),
        ("a.speedscope.json", "json", False),
        ("a.txt", "pprof", False),
        ("a.json", "folded", False),
        ("a.json", "perfetto", True),
        ("a.txt", "folded", True),
        ("a.gz", "pprof", True),
        ("a.v2", "html", True),
    ],
)
def test_a_format_must_fit_the_name(tmp_path, name, form, fits):
    result = corscope("report", OLD, "--format", form, "-o", name, cwd=tmp_path)
    assert (result.returncode, (tmp_path / name).exists()) == (0 if fits else 2, fits)


def test_a_name_gets_its_format_in_any_case(tmp_path):
    for name in "a.SpeedScope.JSON", "b.HTM", "c.CORSCOPE", "d.v2":
        assert corscope("record", "-o", name, *BRIEFLY, cwd=tmp_path).returncode == 0
    assert "speedscope" in json.loads((tmp_path / "a.SpeedScope.JSON").read_text())["$schema"]
    assert (tmp_path / "b.HTM").read_text().lower().startswith("<!doctype html")
    assert len(Profile(tmp_path, tmp_path / "d.v2").processes) == 4


def test_controls_are_escaped_in_every_output(path):
    def check(*arguments):
        result = corscope(*arguments, errors="strict", encoding="utf-8")
        assert result.returncode == 0 and not UNSAFE.search(
            result.stdout + result.stderr
        ), arguments
        assert "\\u202ec" in result.stdout, arguments
        return result.stdout

    with running(single(10, "Controls.cs", TEXT)) as target:
        with recording_of(target.pid, path, "--wall", "--exceptions", "--providers", "Controls"):
            wait_until(lambda: "202ec" in corscope("report", path, "--view", "exceptions").stdout)
            wait_until(lambda: "Said" in corscope("events", path).stdout)
        for form in "text", "json":
            at = ["-p", target.pid, "--format", form]
            check("stack", *at)
            check("watch", "Controls.Fail", "-n", "1", *at)
            check("events", path, "--stack", "--format", form)
        for form in "text", "csv", "json":
            options = ["--counters", "Controls.Meter", "-n", "1", "--format", form]
            check("counters", "-p", target.pid, *options)

    options = [path, "--view", "exceptions", "--by-thread"]
    for form in "text", "folded", "html":
        check("report", *options, "--format", form)
    for form in "json", "speedscope", "perfetto":
        json.loads(check("report", *options, "--format", form))
    assert Profile(*options).command.endswith(TEXT)
    report(*options, "-o", path.with_suffix(".pprof"))
    strings = gzip.decompress(path.with_suffix(".pprof").read_bytes())
    assert b"\\u202ec" in strings and "\u202e".encode() not in strings


def test_a_byte_that_is_not_text_is_spelled_out():
    assert "a\\x9b2J" in corscope("report", "a\udc9b2J").stderr


def test_env_destroys_no_other_agent_and_displaces_no_other_profiler(tmp_path):
    program = shutil.copy(CORSCOPE, tmp_path)
    folder = tmp_path / "profiles"
    folder.mkdir()
    (folder / "libcorscope_agent.so").write_text("of another version")
    other = "/other.so={11111111-2222-3333-4444-555555555555};"
    env = {"CORECLR_ENABLE_NOTIFICATION_PROFILERS": "1", "CORECLR_NOTIFICATION_PROFILERS": other}
    script = 'eval "$("$0" env -o "$1" --format shell)"; ' * 2
    script += "printenv CORECLR_NOTIFICATION_PROFILERS"
    ours, rest = run(["sh", "-c", script, program, folder], env=env).stdout.split(";", 1)
    assert ours.startswith(f"{folder}/libcorscope_agent.so=") and rest == other + "\n"
    (kept,) = folder.glob("libcorscope_agent-*.so")
    assert kept.read_text() == "of another version"
