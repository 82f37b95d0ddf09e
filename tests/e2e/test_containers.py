"""Scenario: the target has another TMPDIR, other namespaces, or another user."""
import contextlib
import os
import re
import socket
import sys
from pathlib import Path

import pytest
from debugging import debugging
from harness import (
    NOBODY,
    PROGRAMS,
    attach_to,
    corscope,
    has_timers,
    in_namespaces,
    public_copy,
    run,
    running,
    status_field,
    workload,
)

IS_ROOT = os.geteuid() == 0
needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root, to act as two users")
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
BUSY = ["forever", "lines", 50]

# The program's files are at /mnt, where nothing is on the outside. Its root is read-only.
CONTAINER = """
set -e
mount -t tmpfs none /mnt && mkdir /mnt/app /mnt/files
mount --bind "$1/net10" /mnt/app && mount --bind "$1/files" /mnt/files
mount -t tmpfs -o "$2" none /tmp && mount -t tmpfs none /dev/shm
mount -o remount,bind,ro /
shift 2
cd / && WORKLOADS_FILES=/mnt/files HOME=/ exec "$@"
"""


@contextlib.contextmanager
def container(namespaces, tmp_options, prefix, *work):
    """Yields the target's pid as we see it."""
    unshare = in_namespaces("--pid", "--fork", "--mount-proc", *namespaces)
    command = [
        *unshare,
        "sh",
        "-c",
        CONTAINER,
        "sh",
        PROGRAMS,
        tmp_options,
        *prefix,
        "/mnt/app/Workloads",
        *work,
    ]
    with running(command) as outer:
        yield int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())


def agent_paths(pid):
    return set(re.findall(r"/\S*libcorscope_agent.so", Path(f"/proc/{pid}/maps").read_text()))


@pytest.mark.parametrize(
    "prefix", [[], pytest.param(AS_NOBODY, marks=needs_root)], ids=["same-user", "other-user"]
)
@pytest.mark.parametrize("tmp_options", ["exec", "noexec"])
@pytest.mark.parametrize("namespaces", [[], ["--net"]], ids=["shared-net", "own-net"])
def test_a_container_with_a_read_only_root(path, namespaces, tmp_options, prefix):
    with container(namespaces, tmp_options, prefix, "old-dynamic") as pid:
        before = set(os.listdir(f"/proc/{pid}/root/tmp"))
        for _ in range(2):
            profile = attach_to(path, pid, "--cpu=250", "-d", "0.4").profile("--lines")
            assert profile.processes[0]["pid"] == pid
            assert any(
                frame["name"] == "Workloads.Work.Spin" and "line" in frame
                for frame in profile.frames
            )
        assert "Workloads.Running.UntilClosed" in corscope("stack", "-p", pid).stdout

        [loaded_from] = agent_paths(pid)
        assert loaded_from.startswith("/dev/shm/" if tmp_options == "noexec" else "/tmp/corscope-")
        assert os.listdir(f"/proc/{pid}/root/dev/shm") == []
        left = [
            Path(f"/proc/{pid}/root/tmp", name)
            for name in set(os.listdir(f"/proc/{pid}/root/tmp")) - before
        ]
        # Only across network or user namespaces does the agent need a socket file.
        assert len(left) == (1 if namespaces or not IS_ROOT else 0)
        assert all(file.is_socket() and file.stat().st_mode & 0o077 == 0 for file in left)


def test_native_symbols_are_read_through_the_containers_root(path):
    with container([], "exec", [], "forever", "blocked-thread", 100) as pid:
        profile = attach_to(path, pid, "--wall", "-d", "0.5").profile()
    assert not Path("/mnt/files/libworkloads.so").exists()
    assert profile.weight("native_thread") > 0


@pytest.mark.parametrize("length", [60, 75, 100])
def test_a_private_and_long_tmpdir(path, runtime, length):
    with public_copy() as base:
        folder = base / ("x" * (length - len(str(base)) - 1))
        folder.mkdir(0o700)
        with running(workload(runtime, *BUSY), env={"TMPDIR": str(folder)}) as target:
            before = set(folder.iterdir())
            if any(file.is_socket() for file in before):
                assert attach_to(path, target.pid, "-d", "0.3").profile().samples > 0
            else:
                assert length > 60
                assert (
                    "TMPDIR is too long" in corscope("record", "-p", target.pid, "-o", path).stderr
                )
            assert set(folder.iterdir()) == before


def test_nothing_is_loaded_from_a_folder_that_others_can_change(path):
    with public_copy() as folder:
        folder.chmod(0o777)
        with running(workload(10, *BUSY), env={"TMPDIR": str(folder)}) as target:
            attach_to(path, target.pid, "-d", "0.1")
            assert agent_paths(target.pid) == {"/memfd:libcorscope_agent.so"}


@needs_root
def test_another_user_gets_no_further_than_a_message():
    with public_copy() as folder, running(workload(10, *BUSY)) as target:
        attach_to(folder / "root.corscope", target.pid, "-d", "0.1")
        result = run(["./corscope", "record", "-p", target.pid], cwd=folder, **NOBODY)
        assert result.returncode == 3 and "no permission. It runs as root" in result.stderr
        assert re.search(
            rf"{target.pid} +root .*no: no permission",
            run(["./corscope", "ps"], cwd=folder, **NOBODY).stdout,
        )

        [name] = re.findall(rf"@(corscope-{target.pid}-\S+)", Path("/proc/net/unix").read_text())
        client = (
            f"import socket; s = socket.socket({int(socket.AF_UNIX)}); s.connect('\\0{name}')\n"
            "try: s.sendall(b'cpu=100\\0'); print(len(s.recv(100)))\n"
            "except ConnectionError: print(0)"
        )
        assert run([sys.executable, "-c", client], cwd="/", **NOBODY).stdout == "0\n"
        assert not has_timers(target.pid)
        assert int(run([sys.executable, "-c", client]).stdout) > 0


@needs_root
def test_an_ordinary_user_attaches_to_its_own_process():
    files = [PROGRAMS / "bundle10" / "Workloads", PROGRAMS / "files" / "libworkloads.so"]
    with public_copy(*files) as folder:
        env = {"WORKLOADS_FILES": str(folder), "HOME": str(folder)}
        with running(["./Workloads", "deadlock"], cwd=folder, env=env, **NOBODY) as target:
            result = run(
                ["./corscope", "record", "--wall", "-p", target.pid, "-d", "0.5"],
                cwd=folder,
                **NOBODY,
            )
            assert result.returncode == 0 and "Workloads.Work.Spin" in result.stderr
            assert (
                "Workloads.Running.TakeBoth"
                in run(["./corscope", "stack", "-p", target.pid], cwd=folder, **NOBODY).stdout
            )


def test_the_debugger_must_be_run_inside_a_container():
    with container([], "exec", [], "on-cue", "nothing") as pid:
        result = corscope("debug", "-p", pid, input="")
    assert result.returncode == 3 and "`docker exec` or `kubectl exec` and -p 1." in result.stderr


@needs_root
def test_the_debugger_needs_no_root_and_gives_it_up():
    with public_copy(*(PROGRAMS / "debuggee-debug10").iterdir()) as folder:
        with running([folder / "Debuggee", "on-cue", "orders"], cwd=folder, **NOBODY) as target:
            command = ["./corscope", "debug", "-p", target.pid]
            assert "Paused in Shop.Program.Main" in run(command, "", cwd=folder, **NOBODY).stdout
            with debugging("-p", target.pid) as d:
                assert d.value("args[1]") == '"orders"'
                assert status_field(d.helper(), "Uid") == str(NOBODY["user"]) and d.finish() == 0
