""".NET 11 prefers DOTNET_ variables to CORECLR_ ones, and another profiler may use either."""
import json

import pytest
from harness import CORSCOPE, OTHER_PROFILER, Profile, corscope, run, running, workload

CLASS, LIBRARY = OTHER_PROFILER["CORECLR_PROFILER"], OTHER_PROFILER["CORECLR_PROFILER_PATH"]
IN_MAIN_SLOT = {name.replace("CORECLR_", "DOTNET_"): x for name, x in OTHER_PROFILER.items()}
LISTS = {
    "list": {
        "DOTNET_ENABLE_NOTIFICATION_PROFILERS": "1",
        "DOTNET_NOTIFICATION_PROFILERS": f"{LIBRARY}={CLASS};",
    },
    "off": {"DOTNET_ENABLE_NOTIFICATION_PROFILERS": "0"},
    "list64": {
        "DOTNET_ENABLE_NOTIFICATION_PROFILERS": "1",
        "DOTNET_NOTIFICATION_PROFILERS_64": f"{LIBRARY}={CLASS};",
    },
}
OTHERS_WORD = "the other profiler saw"
SPIN = "Workloads.Work.Spin"
WORK = ["recurse", 1, 200]


@pytest.mark.parametrize("version", [10, 11])
@pytest.mark.parametrize("others", [*LISTS, "main"])
def test_a_launch_is_recorded_and_the_other_still_loads(record, version, others):
    command, env = workload(version, *WORK), LISTS.get(others, IN_MAIN_SLOT)
    recording = record(command, env=env)
    assert recording.profile().weight(SPIN) > 0
    assert (OTHERS_WORD in recording.stdout) == (version == 11 and others != "off")


def test_probes_name_the_variable_that_is_in_their_way():
    result = corscope("watch", "Work.Spin", "--", *workload(11, *WORK), env=IN_MAIN_SLOT)
    assert result.returncode == 3 and "Unset DOTNET_ENABLE_PROFILING" in result.stderr


def test_probes_work_beside_one_that_is_switched_off():
    env = {**IN_MAIN_SLOT, "DOTNET_ENABLE_PROFILING": "0"}
    assert "ms = 200" in corscope("watch", "Work.Spin", "--", *workload(11, *WORK), env=env).stdout


@pytest.mark.parametrize("version, status", [(10, "ok"), (11, "no")])
def test_doctor_goes_by_the_runtime(version, status):
    with running(workload(version, "on-cue", "nothing"), env=IN_MAIN_SLOT) as target:
        checks = json.loads(corscope("doctor", "-p", target.pid, "--format", "json").stdout)
    assert [x["status"] for x in checks if x["check"] == "probes"] == [status]


@pytest.mark.parametrize(
    "script",
    [
        'eval "$("$0" env -o "$1" --format shell)" && shift && exec "$@"',
        'lines=$("$0" env -o "$1") && shift && exec env $lines "$@"',
    ],
    ids=["shell", "plain"],
)
def test_env_in_a_shell_that_has_one(tmp_path, script):
    command = ["sh", "-c", script, CORSCOPE, tmp_path, *workload(11, *WORK)]
    assert OTHERS_WORD in run(command, env=LISTS["list64"]).stdout
    assert Profile(tmp_path).weight(SPIN) > 0
