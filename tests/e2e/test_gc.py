"""--gc, against what the runtime tells the program itself."""
import pytest
from harness import MS, workload

SIZES = [f"generation_{n}_bytes" for n in range(3)] + ["large_bytes", "pinned_bytes"]
SMALL_BUDGET = {"DOTNET_GCgen0size": "1000000", "DOTNET_GCDynamicAdaptationMode": "0"}


def check_collections(recording):
    view, own = recording.view("gc"), recording.printed()
    collections = view.tables["collections"]
    assert own["counts"] == [sum(c["generation"] >= n for c in collections) for n in range(3)]
    assert view.total == len(collections) and view.notes == []
    assert view.row("totals")["pause_ns"] == pytest.approx(own["pause_ns"], rel=0.1)

    last = collections[-1]
    assert (last["generation"], last["kind"], last["reason"]) == (2, "blocking", "induced")
    assert [last[key] for key in SIZES] == own["sizes"]
    assert view.row("causes", reason="induced")["method"] == "Workloads.Collecting.Induces"
    assert view.rows("causes", reason="allocation", method="Workloads.Collecting.Allocates")

    background = view.row("collections", number=own["background"])
    assert background["kind"] == "background" and background["pause_ns"] > 0

    pauses = view.row("suspensions", reason="GC")
    assert 0 < pauses["p50_ns"] <= pauses["p90_ns"] <= pauses["p99_ns"] <= pauses["longest_ns"]
    assert pauses["pause_ns"] < view.row("totals")["wall_ns"] <= view.duration_ns


@pytest.mark.alone
def test_collections(record_either_way, runtime):
    check_collections(record_either_way(workload(runtime, "collections"), "--gc", env=SMALL_BUDGET))


def test_server_gc_beside_every_other_collector(record):
    server = {**SMALL_BUDGET, "DOTNET_gcServer": "1"}
    others = ["--cpu", "--wall", "--jit", "--locks", "--exceptions", "--callbacks"]
    check_collections(record(workload(10, "collections"), "--gc", *others, env=server))


def test_percentiles_are_of_the_pauses(record):
    recording = record(workload(10, "small-collections", 1000), "--gc")
    view = recording.profile()
    pauses = sorted(row["pause_ns"] for row in view.tables["collections"])
    assert len(pauses) == int(recording.stdout.split()[0]) == 1000
    row = view.row("suspensions", reason="GC")
    assert [row[key] for key in ("p50_ns", "p90_ns", "p99_ns", "longest_ns")] == [
        pauses[rank - 1] for rank in (500, 900, 990, 1000)
    ]
    middle = view.tables["collections"][500]["time_ns"] // MS
    before = recording.profile("--to", f"{middle}ms").total
    assert 0 < before < 1000 and before + recording.profile("--from", f"{middle}ms").total == 1000


def test_suspensions_that_are_no_collection(record):
    """The runtime stops all threads to delete the stubs that counted calls."""
    eager = {"DOTNET_TC_DeleteCallCountingStubsAfter": "1"}
    view = record(workload(10, "compiles"), "--gc", env=eager).profile()
    assert view.row("suspensions")["reason"] == "other"
    assert view.row("totals")["pause_ns"] == view.total == 0
