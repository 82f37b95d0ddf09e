"""What `doctor` says is what then happens."""
import json
from pathlib import Path

import pytest
from harness import OTHER_PROFILER, corscope, running, started, workload


def checks(*options, status=0, **run_options):
    result = corscope("doctor", "--format", "json", *options, **run_options)
    assert result.returncode == status, result.stdout + result.stderr
    return {check["check"]: check for check in json.loads(result.stdout)}


def failing(found):
    return {key for key, check in found.items() if check["status"] == "no"}


def test_this_machine():
    found = checks()
    assert {"timers", "launch", "attach", "push"} <= found.keys() and failing(found) == set()
    assert len(corscope("doctor").stdout.splitlines()) == len(found)

    found = checks(status=3, env={"DOTNET_EnableDiagnostics": "0"})
    assert failing(found) == {"launch"} and "Unset it" in found["launch"]["detail"]
    assert failing(checks(env=OTHER_PROFILER)) == {"probes"}


def test_a_process_is_checked_and_left_as_it_was(runtime):
    with running(workload(runtime, "on-cue", "nothing")) as target:
        found = checks("-p", target.pid)
        assert "corscope" not in Path(f"/proc/{target.pid}/maps").read_text()
    assert failing(found) == set() and found["runtime"]["detail"].startswith(f".NET {runtime}.")
    assert found["runtime"]["status"] == ("ok" if runtime >= 10 else "limited")


@pytest.mark.parametrize(
    "env, fails",
    [
        ({"DOTNET_EnableDiagnostics": "0"}, {"process"}),
        ({"DOTNET_EnableDiagnostics_Profiler": "0"}, {"agent", "probes"}),
        ({"DOTNET_EnableDiagnostics_Debugger": "0"}, {"debugger"}),
        (OTHER_PROFILER, {"probes"}),
    ],
)
def test_it_agrees_with_the_verbs(env, fails):
    with running(workload(10, "on-cue", "nothing"), env=env) as target:
        stack = corscope("stack", "-p", target.pid)
        found = checks("-p", target.pid, status=stack.returncode)
    assert failing(found) == fails
    assert all("Restart" in found[key]["detail"] for key in fails - {"probes"})


def test_what_is_no_dotnet_process():
    with started(["sleep", "100"]) as other:
        assert "not a .NET" in checks("-p", other.pid, status=3)["process"]["detail"]
    assert failing(checks("-p", other.pid, status=3)) == {"process"}
    assert corscope("doctor", "1234").returncode == 2
