"""`corscope env`, and programs that record themselves with what it prints."""
import os
import resource
import shlex
import shutil

import pytest
from harness import (
    AGENT,
    CORSCOPE,
    MS,
    TICK_RATE,
    Profile,
    attach_to,
    corscope,
    cue,
    files_in,
    has_timers,
    on_a_small_disk,
    record_to,
    run,
    running,
    variables,
    wait_until,
    workload,
)
from pytest import approx

FIRST = "Workloads.Shares.First"


def test_a_program_records_itself(tmp_path, runtime):
    env = variables(tmp_path / "new", TICK_RATE, "--gc", "--every", "0.3s")
    result = run(workload(runtime, "lockstep", 50), env=env)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    files = files_in(tmp_path / "new")
    assert len(files) >= 3 and all(Profile(file).complete for file in files)
    whole = Profile(tmp_path / "new", "--view", "cpu", "--lines")
    assert whole.weight("Workloads.Shares.Lockstep") == approx(1000 * MS, rel=0.05)
    # The reader adds lines and native symbols, which the agent does not look up.
    assert any(frame["name"] == FIRST and "line" in frame for frame in whole.frames)
    assert whole.weight("coreclr_execute_assembly") >= whole.weight(FIRST)
    # A rare sample lands in the runtime's assembly code, some of which has wrong unwind data.
    assert [note for note in whole.notes[1:] if "[unknown]" not in note] == []
    assert whole.sound_share() > 0.98


def test_a_collector_that_needs_the_main_slot_gets_it(tmp_path):
    env = variables(tmp_path, "--calls", "Workloads.Shares.*")
    assert run(workload(10, "lockstep", 7), env=env).returncode == 0
    assert Profile(tmp_path, "--view", "calls").row("methods", method=FIRST)["calls"] == 7


def test_it_keeps_what_it_was_told_to(tmp_path):
    env = variables(tmp_path, "--every", "0.2s", "--keep", "2")
    assert run(workload(10, "lockstep", 50), env=env).returncode == 0
    assert len(files_in(tmp_path)) == 2 and Profile(tmp_path).complete


def test_it_can_still_be_attached_to_and_launched(tmp_path, path):
    env = variables(tmp_path / "own", "--every", "0.2s")
    with running(workload(10, "forever", "lines", 50), env=env) as target:
        assert attach_to(path, target.pid, "-d", "0.3").profile().samples > 0
    assert Profile(tmp_path / "own").complete
    shutil.rmtree(tmp_path / "own")
    launched = record_to(path, workload(10, "lockstep", 10), env=env).profile()
    assert len(launched.processes) == 1 and not (tmp_path / "own").exists()


def test_a_full_disk_ends_its_recording_and_nothing_else(tmp_path):
    env = variables(tmp_path / "disk", "--cpu", "--callbacks=gc,suspend")
    command = workload(10, "on-cue", "small-collections", 20)
    with on_a_small_disk(tmp_path / "disk", command, env=env) as (target, seen_as):
        wait_until(lambda: cue(target) and not has_timers(target.pid))
        view = Profile(seen_as, "--view", "callbacks")
        assert cue(target) and view.total > 0 and not view.complete


def test_no_place_to_write_is_no_harm(tmp_path):
    (tmp_path / "file").touch()
    result = run(workload(10, "echo", 7), "hi\n", env=variables(tmp_path / "file" / "below"))
    assert (result.returncode, result.stdout) == (7, run(workload(10, "echo", 7), "hi\n").stdout)

    # Going past this limit would raise SIGXFSZ.
    env = {**variables(tmp_path, "--callbacks"), "DOTNET_EnableWriteXorExecute": "0"}
    result = run(
        workload(10, "lockstep", 30),
        env=env,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert result.returncode == 0 and 0 < files_in(tmp_path)[0].stat().st_size <= 4096
    assert any("File too large" in note for note in Profile(tmp_path).notes)


def test_the_single_file_writes_its_agent_out(tmp_path):
    env = variables(tmp_path / "new", program=shutil.copy(CORSCOPE, tmp_path))
    assert (tmp_path / "new" / AGENT.name).read_bytes() == AGENT.read_bytes()
    assert run(workload(10, "lockstep", 10), env=env).returncode == 0
    assert Profile(tmp_path / "new").weight(FIRST) > 0

    env = variables("/profiles", "--save-agent", tmp_path / "a.so", "--agent", "/opt/a.so")
    assert (tmp_path / "a.so").read_bytes() == AGENT.read_bytes()
    assert env["CORECLR_NOTIFICATION_PROFILERS"].startswith("/opt/a.so=")


def test_each_format_quotes_in_its_own_way():
    folder = '/a b/"$HOME"/100%\\'

    def last_entry(form):
        return corscope("env", "-o", folder, "--format", form).stdout.split("CORSCOPE_FOLDER")[1]

    script = f'eval "$({shlex.join([str(CORSCOPE), "env", "-o", folder, "--format", "shell"])})"'
    assert run(["sh", "-c", script + "; printenv CORSCOPE_FOLDER"]).stdout == folder + "\n"
    assert last_entry("docker") == '="/a b/\\"\\$HOME\\"/100%\\\\"\n'
    assert last_entry("systemd") == '=/a b/\\"$HOME\\"/100%%\\\\"\n'
    assert last_entry("kubernetes") == '\n  value: "/a b/\\"$$HOME\\"/100%\\\\"\n'
    assert variables("relative")["CORSCOPE_FOLDER"] == os.path.abspath("relative")


@pytest.mark.parametrize(
    "words, message",
    [
        ([], "needs a folder"),
        (["profiles"], "Name the folder with -o"),
        (["-o", "a\nb"], "on one line"),
        (["-o", "/p", "--", "dotnet"], "runs no command"),
        (["-o", "/p", "--format", "yaml"], "systemd or kubernetes"),
        (["-o", "/p", "--agent", "/a=b.so"], "has `=` or `;`"),
    ],
)
def test_wrong_usage(words, message):
    result = corscope("env", *words)
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr
