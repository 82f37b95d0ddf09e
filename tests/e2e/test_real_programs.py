"""Programs that nobody here wrote: same output, and sound stacks."""
import json
import shutil
import signal
import urllib.request
from pathlib import Path

from harness import CORSCOPE, PATIENCE, PROGRAMS, SOURCES, TOP_RATE, Profile, run, started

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


def test_the_csharp_compiler(record, tmp_path):
    root = Path(shutil.which("dotnet")).resolve().parent
    compiler = max(root.glob("sdk/*/Roslyn/bincore/csc.dll"))
    references = max(root.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*")).glob("*.dll")
    usings = tmp_path / "usings.cs"
    spaces = ["", ".Collections.Generic", ".IO", ".Linq", ".Threading", ".Threading.Tasks"]
    usings.write_text("".join(f"global using System{space};\n" for space in spaces))
    output = tmp_path / "out.dll"
    command = [
        "dotnet",
        compiler,
        "-nologo",
        "-unsafe",
        "-nullable",
        "-optimize",
        "-deterministic",
        f"-out:{output}",
        *(f"-r:{file}" for file in references),
        usings,
        *(SOURCES / "Workloads").glob("*.cs"),
    ]
    plain = run(command)
    expected = output.read_bytes()
    output.unlink()

    recording = record(["sh", "-c", '"$@" && "$@" && "$@"', "sh", *command], TOP_RATE)
    assert (recording.stdout, output.read_bytes()) == (plain.stdout * 3, expected)
    profile = recording.profile()
    assert profile.sound_share() > 0.99
    assert share_of(profile, "Microsoft.CodeAnalysis.") > 0.5


def test_powershell(record, tmp_path):
    script = tmp_path / "script.ps1"
    script.write_text(SCRIPT)
    command = ["pwsh", "-NoProfile", "-File", script]
    offline = {
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
        "HOME": str(tmp_path),
    }
    recording = record(command, TOP_RATE, env=offline)
    assert recording.stdout == run(command, env=offline).stdout
    assert "2999998" in recording.stdout
    profile = recording.profile()
    assert profile.sound_share() > 0.99
    assert share_of(profile, "System.Management.Automation.") > 0.4
    assert share_of(profile, "lambda_method") > 0


def test_an_aspnet_service_under_load(path):
    service = ["dotnet", PROGRAMS / "service" / "Service.dll"]
    with started(
        [CORSCOPE, "record", TOP_RATE, "-o", path, "--", *service], cwd=path.parent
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
    assert share_of(profile, "Microsoft.AspNetCore.") > 0.2
