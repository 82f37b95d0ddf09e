"""The snapshots of dotnet-gcdump, against its own report and against ours."""
import json
import re

import pytest
from compiling import single
from harness import BUILD, Profile, ask, corscope, run, running

GCDUMP = BUILD / "tools" / "bin" / "dotnet-gcdump"
pytestmark = pytest.mark.xdist_group("gcdump")


def gcdump(*arguments):
    result = run([GCDUMP, *arguments], env={"DOTNET_ROLL_FORWARD": "Major"})
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gcdump")
    with running(single(10, "HeapFaults.cs")) as target:
        for name, orders in ("before", 1000), ("after", 4000):
            ask(target, "orders", orders)
            ask(target, "originals", 10)
            gcdump("collect", "-p", target.pid, "-o", folder / f"{name}.gcdump")
        assert corscope("heap", "-p", target.pid, "-o", folder / "after.corscope").returncode == 0
    return folder


def test_it_agrees_with_dotnet_gcdumps_report(folder):
    theirs = gcdump("report", folder / "after.gcdump").replace(",", "")
    view = Profile(folder / "after.gcdump")
    totals = view.row("totals")
    assert totals["bytes"] == int(re.search(r"(\d+) +GC Heap bytes", theirs)[1])
    counts = re.findall(r"^ +\d+ +(\d+) +(\S+)", theirs.partition("Type")[2], re.M)
    assert totals["objects"] == sum(int(count) for count, name in counts if name != "UNDEFINED")
    for ours, name in (
        ("byte[]", "System.Byte[]"),
        ("Faults.Order",) * 2,
        ("string", "System.String"),
    ):
        expected = sum(int(count) for count, other in counts if other == name)
        assert view.row("types", type=ours)["objects"] == expected > 0
    assert (totals["pause_ns"], totals["duplicated_bytes"], view.notes) == (None, None, [])


def test_it_agrees_with_a_snapshot_of_ours(folder):
    theirs, ours = Profile(folder / "after.gcdump"), Profile(folder / "after.corscope")
    for name in ("Faults.Order", "Faults.OrderCache", "System.Collections.Generic.List<int>"):
        assert theirs.row("types", type=name) == ours.row("types", type=name)
    (row,) = Profile(folder / "after.gcdump", "--why", "OrderCache").tables["paths"]
    assert row["path"] == ["static [unknown].shop", "Faults.Shop"]


def test_a_diff_names_who_holds_the_growth(folder):
    result = corscope("diff", folder / "before.gcdump", folder / "after.gcdump", "--format", "json")
    tables = json.loads(result.stdout)["tables"]
    assert {row["type"]: row["objects_change"] for row in tables["grown"]}["Faults.Order"] == 4000
    first = tables["holders"][0]
    assert (first["root"], first["holder"]) == ("static [unknown].shop", "Faults.OrderCache")


def test_it_is_not_compared_with_a_snapshot_of_ours(folder):
    result = corscope("diff", folder / "before.gcdump", folder / "after.corscope")
    assert (result.returncode, result.stdout) == (3, "") and "the same tool" in result.stderr


def test_two_are_not_added_up(folder):
    result = corscope("report", folder / "before.gcdump", folder / "after.gcdump")
    assert (result.returncode, result.stdout) == (3, "") and "Give it alone" in result.stderr


def test_a_cut_file_is_refused(folder, tmp_path):
    whole = (folder / "before.gcdump").read_bytes()
    for size in (10, 70, 1000, len(whole) // 2, len(whole) - 1000):
        (tmp_path / "cut.gcdump").write_bytes(whole[:size])
        result = corscope("report", tmp_path / "cut.gcdump")
        assert result.returncode == 3 and re.search(r"\.gcdump.* again", result.stderr)
