"""A trace never crashes its target, nor keeps it from starting or exiting."""
import os
import signal

import pytest
from compiling import dotnet, single
from harness import (
    CORSCOPE,
    NOBODY,
    PATIENCE,
    Profile,
    corscope,
    cue,
    in_namespaces,
    running,
    started,
    wait_for_line,
    wait_until,
)
from tracing import Events, finish, port_of, tracing_of

FLOOD = 400_000


@pytest.mark.parametrize(
    "verb, keywords",
    [
        ("events", "clr:gc+type+gcheapdump+gcheapcollect"),
        ("events", "microsoft-windows-dotnetruntime:0x1980001:5"),
        ("events", "clr:gcheapcollect,clr:100000"),
        ("record", "clr:*"),
    ],
)
def test_no_keyword_makes_the_runtime_read_dead_statics(runtime, tmp_path, verb, keywords):
    with running(single(runtime, "DeadPlugins.cs", "stuck")) as target:
        result = corscope(verb, "--providers", keywords, "-d0.1", "-p", target.pid, cwd=tmp_path)
        assert result.returncode == 0 and "gcheapdump (0x100000) is left out" in result.stderr
        assert target.poll() is None and "GCBulk" not in result.stdout.replace("GCBulkType", "")


def test_nor_does_a_trace_beside_a_listener_with_every_keyword(runtime):
    def trace(providers):
        return corscope("events", "-q", "--providers", providers, "-d1ms", "-p", target.pid)

    with running(single(runtime, "DeadPlugins.cs", "listening")) as target:
        refused = trace("clr:exception")
        assert refused.returncode == 3 and "could crash it" in refused.stderr
        assert trace("Traced").returncode == 0 and target.poll() is None
    with running(single(runtime, "Traced.cs", "hears-all")) as target:
        assert trace("clr:exception").returncode == 0


def test_the_target_exits_while_corscope_is_stopped_and_all_events_are_counted(runtime, tmp_path):
    trace = tmp_path / "a.nettrace"
    options = ["--providers", "Traced", "--buffer-size", "1", "-q", "--no-stacks", "-o", trace]
    with running(single(runtime, "Traced.cs", "flood", FLOOD)) as target:
        with tracing_of(target.pid, *options) as cli:
            os.killpg(cli.pid, signal.SIGSTOP)
            cue(target)
            target.stdin.close()
            assert target.wait(PATIENCE) == 0
            os.killpg(cli.pid, signal.SIGCONT)
            assert "exited" in finish(cli, interrupt=False).stderr
    view = Profile(trace, "--view", "events")
    assert view.complete and view.lost_samples > 0
    # The runtime's last event, which describes the process, may be among those that were lost.
    assert view.row("events", event="Numbered")["count"] + view.lost_samples - FLOOD in (0, 1)


def test_a_pager_that_does_not_read_holds_nothing_and_loses_nothing():
    with running(single(10, "Traced.cs", "flood", 30_000)) as target:
        with tracing_of(target.pid, "--providers", "Traced", "--stack") as cli:
            cue(target)
            cue(target)
            target.stdin.close()
            assert target.wait(PATIENCE) == 0
            assert cli.stdout.read().count('"Numbered"') == 60_000


@pytest.mark.parametrize("verb", [["counters"], ["record", "--providers", "Traced"]])
def test_other_verbs_do_not_hold_it_either(tmp_path, verb):
    with running(single(10, "Traced.cs", "flood", FLOOD)) as target:
        with started([CORSCOPE, *verb, "-p", target.pid], cwd=tmp_path) as cli:
            wait_for_line(cli.stderr, f"process {target.pid}")
            os.killpg(cli.pid, signal.SIGSTOP)
            cue(target)
            target.stdin.close()
            assert target.wait(PATIENCE) == 0


def test_a_descendant_starts_and_is_traced_while_corscope_is_stopped():
    shell = ["sh", "-c", 'echo waiting; read -r _; "$@"; echo ended', "-"]
    options = ["--format", "json", "--providers", "Traced", "--", *shell]
    with started([CORSCOPE, "events", *options, *single(10, "Traced.cs", "kinds")]) as cli:
        assert cli.stdout.readline() == "waiting\n"
        cli.send_signal(signal.SIGSTOP)
        print(file=cli.stdin)
        cli.stdin.close()
        wait_for_line(cli.stdout, "ended")
        cli.send_signal(signal.SIGCONT)
        assert '"Reached"' in cli.stdout.read()


def hiding(folders, options="rw"):
    script = f'for f in {folders}; do mount -t tmpfs -o {options} none $f; done; exec "$@"'
    return ["sh", "-ec", script, "-"]


@pytest.mark.parametrize(
    "kinds, sandbox",
    [
        ([], hiding("/tmp", "ro")),
        (["--pid", "--fork", "--mount-proc", "--net"], hiding("/tmp /var/tmp /dev/shm")),
        (["--map-root-user"], hiding("/dev")),
    ],
    ids=["read-only-tmp", "all-private", "no-shm"],
)
def test_a_descendant_in_a_sandbox_starts_and_is_traced(kinds, sandbox):
    if str(dotnet(10)).startswith(("/tmp", "/var/tmp")):
        pytest.skip("the sandbox would hide the programs")
    command = [*in_namespaces(*kinds), *sandbox, *single(10, "Traced.cs", "flood", 3)]
    options = ["--format", "json", "--providers", "Traced"]
    result = corscope("events", *options, "--", *command, input="\n")
    assert result.returncode == 0 and len(Events(result).all) == 3, result.stderr


@pytest.mark.parametrize("ending", ["duration", "kill"])
@pytest.mark.parametrize("sandboxed", [False, True], ids=["plain", "sandboxed"])
def test_a_descendant_that_starts_after_the_trace_does_not_hang(ending, sandboxed):
    sandbox = [*in_namespaces(), *hiding("/dev/shm")] if sandboxed else []
    shell = ["sh", "-c", 'echo $$; read -r _; exec "$@"', "-", *sandbox]
    options = ["--providers", "Traced", *(["-d", "0.2"] if ending == "duration" else [])]
    command = [CORSCOPE, "events", *options, "--", *shell, *single(10, "Traced.cs", "flood", 1)]
    with started(command) as cli:
        port = port_of(int(cli.stdout.readline()))
        if ending == "kill":
            cli.kill()
            cli.wait()
        else:
            wait_for_line(cli.stderr, "runs on")
        assert port.exists() and cli.communicate("\n", timeout=PATIENCE)[0] == "ready\n"
    wait_until(lambda: not port.parent.exists())


def test_a_descendant_that_showed_no_environment_for_a_while_is_not_kept_waiting():
    """Every process shows none in the middle of an exec. This one draws that moment out."""
    script = 'env -i sh -c \'sleep 2.5; exec env "$@"\' - "PATH=$PATH" $(env | grep ^DOTNET_) "$@"'
    sandboxed = [*in_namespaces(), *hiding("/dev/shm"), *single(10, "Traced.cs", "flood", 1)]
    command = ["sh", "-c", script, "-", *sandboxed]
    result = corscope("events", "--providers", "Traced", "--", *command, input="\n")
    # After five seconds, the runtime would say that it is waiting for a diagnostic port.
    assert "ready" in result.stdout and "pause during startup" not in result.stdout


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to run as another user")
@pytest.mark.parametrize("sandboxed", [False, True], ids=["plain", "sandboxed"])
def test_a_descendant_of_another_user_runs_untraced(tmp_path, sandboxed):
    sandbox = [*in_namespaces(), *hiding("/dev/shm")] if sandboxed else []
    become = ["setpriv", f"--reuid={NOBODY['user']}", f"--regid={NOBODY['group']}"]
    # The program's folder may be closed to others.
    become += ["--clear-groups", "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    command = [*sandbox, *become, *single(10, "Traced.cs", "flood", 1)]
    result = corscope("events", "--providers", "clr", "--", *command, env={"TMPDIR": str(tmp_path)})
    assert result.stdout == "ready\n" and "another user" in result.stderr
