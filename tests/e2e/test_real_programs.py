"""Programs that nobody here wrote: same output, and sound stacks."""
import json
import re
import signal
import urllib.request

import pytest
from harness import (
    BUILD,
    COMPILER,
    CORSCOPE,
    PATIENCE,
    PROGRAMS,
    SCALE,
    TICK_RATE,
    Profile,
    cue,
    recording_of,
    run,
    running,
    started,
)

SCRIPT = """
$words = 1..20000 | ForEach-Object { "w{0}" -f (($_ * 7919) % 1000) }
$words | Group-Object | Sort-Object Name | Select-Object -First 3 Name, Count | ConvertTo-Json
$sum = 0; foreach ($i in 1..1000000) { $sum += $i % 7 }; $sum
($words -join ' ' | Select-String -AllMatches 'w9\\d+').Matches.Count
"""


def share_of(profile, prefix):
    inside = [
        weight for stack, weight in profile.stacks if any(name.startswith(prefix) for name in stack)
    ]
    return sum(inside) / profile.total


def test_the_csharp_compiler(record, compilation):
    command, printed, output, expected = compilation
    output.unlink()
    recording = record(["sh", "-c", '"$@" && "$@" && "$@"', "sh", *command], TICK_RATE)
    assert (recording.stdout, output.read_bytes()) == (printed * 3, expected)
    profile = recording.profile()
    assert profile.sound_share() > 0.99
    assert profile.uncategorised_share() < 0.02
    assert share_of(profile, "Microsoft.CodeAnalysis.") > 0.5


@pytest.mark.skipif(SCALE == 1, reason="slow, since hooks turn precompiled code off")
def test_the_csharp_compiler_under_hooks(record, compilation):
    command, printed, output, expected = compilation
    output.unlink()
    recording = record(command, "--calls", "Microsoft.CodeAnalysis.CSharp.Binder.*")
    assert (recording.stdout, output.read_bytes()) == (printed, expected)
    assert len(recording.view("calls").tables["methods"]) > 500


def test_the_csharp_compiler_under_probes(path, compilation):
    command, printed, output, expected = compilation
    output.unlink()
    host = ["dotnet", PROGRAMS / "portable" / "Workloads.dll", "on-cue", "host", *command[1:]]
    with running(host) as target:
        with recording_of(target.pid, path, "--calls", "Microsoft.CodeAnalysis.CSharp.Symbols.*"):
            assert cue(target) == printed.splitlines()
    view = Profile(path)
    assert output.read_bytes() == expected and len(view.tables["methods"]) >= 2000
    assert not [note for note in view.notes if "cannot be probed" in note]


def test_every_body_of_the_framework_and_the_compiler_round_trips():
    assemblies = [
        PROGRAMS / "net10" / "System.Private.CoreLib.dll",
        COMPILER.with_name("Microsoft.CodeAnalysis.dll"),
        COMPILER.with_name("Microsoft.CodeAnalysis.CSharp.dll"),
    ]
    result = run([BUILD / "checked" / "tests" / "unit" / "test_il", *assemblies])
    assert result.returncode == 0, result.stderr
    assert sum(map(int, re.findall(r"(\d+) bodies", result.stdout))) > 80_000


def test_powershell(record, tmp_path):
    script = tmp_path / "script.ps1"
    script.write_text(SCRIPT)
    command = ["pwsh", "-NoProfile", "-File", script]
    offline = {
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
        "HOME": str(tmp_path),
    }
    recording = record(command, TICK_RATE, env=offline)
    assert recording.stdout == run(command, env=offline).stdout
    assert "2999998" in recording.stdout
    profile = recording.profile()
    assert profile.sound_share() > 0.99
    assert profile.uncategorised_share() < 0.02
    assert share_of(profile, "System.Management.Automation.") > 0.4
    assert share_of(profile, "lambda_method") > 0


def test_an_aspnet_service_under_load(path):
    service = ["dotnet", PROGRAMS / "service" / "Service.dll"]
    with started(
        [CORSCOPE, "record", TICK_RATE, "-o", path, "--", *service], cwd=path.parent
    ) as cli:
        url = cli.stdout.readline().strip() + "/orders/20"
        load = run(["wrk", "-t1", "-c16", "-d6", "--timeout", "30", url])
        assert "Requests/sec" in load.stdout
        assert "Non-2xx" not in load.stdout and "Socket errors" not in load.stdout
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
            assert json.load(reply)[19] == {"id": 20, "name": "item 20", "price": 25}
        cli.send_signal(signal.SIGTERM)
        assert cli.wait(PATIENCE) == 0
    profile = Profile(path)
    assert profile.complete
    assert profile.sound_share() > 0.99
    assert profile.uncategorised_share() < 0.02
    assert share_of(profile, "Microsoft.AspNetCore.") > 0.2
