"""What a snapshot says about why: its checks, typical paths, statics, and who holds growth."""
import json
import re

import pytest
from compiling import single
from harness import Profile, ask, corscope, running

PAYLOAD = 1024


def snapshot(path, target, *options):
    result = corscope("heap", "-p", target.pid, "-o", path, *options)
    assert result.returncode == 0, result.stderr
    return result.stderr


def snapshot_after(path, runtime, *options, **commands):
    with running(single(runtime, "HeapFaults.cs")) as target:
        for command, count in commands.items():
            ask(target, command, count)
        return snapshot(path, target, *options)


def test_each_fault_is_found_with_its_bytes_and_owner(path, runtime):
    faults = dict(subscribe=2000, poll=1500, register=1200, drop=1100, plugins=2)
    printed = snapshot_after(path, runtime, **faults, customers=30_000, baskets=500)
    view = Profile(path)

    def found(check, **others):
        row = view.row("checks", check=check, **others)
        return row["objects"], row["type"], row["owner"], row["bytes"]

    def about(size):
        return pytest.approx(size, rel=0.15)

    # Each subscriber is in two events, so neither of them retains it alone.
    events = view.rows("checks", check="event_subscribers", type="Faults.Screen")
    assert {(row["owner"], row["objects"]) for row in events} == {
        ("Faults.Bus.Changed", 2000),
        ("Faults.Bus.Closed", 2000),
    }
    assert sum(row["bytes"] for row in events) == about(2000 * (PAYLOAD + 150))
    assert found("timers") == (1500, "Faults.Poller", "the timer queue", about(1500 * 1270))
    assert found("cancellation_registrations") == (
        1200,
        "Faults.Job",
        "Faults.Shop.Stopping",
        about(1200 * 1190),
    )
    assert found("finalizer_queue") == (
        pytest.approx(1100, abs=1),
        "Faults.Undisposed",
        "the finalizer queue",
        about(1100 * PAYLOAD),
    )
    assert found("load_contexts") == (
        2,
        "Faults.Plugin",
        "static Faults.Program.plugins",
        about(2 << 20),
    )
    assert found("duplicate_strings") == (
        29_997,
        "string",
        "Faults.Customer.Country",
        about(30_000 * 224),
    )
    assert found("spare_capacity") == (
        500,
        "System.Collections.Generic.List<long>",
        "Faults.Basket.Prices",
        500 * 999 * 8,
    )
    assert sorted(finding["rule"] for finding in view.findings) == sorted(
        row["check"] for row in view.tables["checks"]
    )
    assert len(view.findings) == 8
    assert "The event in Faults.Bus.Changed has 2,000" in " ".join(printed.split())


def test_pinned_objects_that_keep_gaps_open(path, runtime):
    """This fault stands alone, because the GC would move the others' objects into the gaps."""
    snapshot_after(path, runtime, pin=300)
    view = Profile(path)
    row = view.row("checks", check="pinned_objects")
    assert (row["objects"], row["type"], row["owner"]) == (300, "byte[]", "Faults.Shop.Buffers")
    assert row["bytes"] == pytest.approx(300 * 60_000, rel=0.15)
    assert [finding["rule"] for finding in view.findings] == ["pinned_objects"]


def test_linked_sources_that_are_never_disposed(path):
    snapshot_after(path, 10, link=3000)
    (finding,) = Profile(path).findings
    assert finding["rule"] == "cancellation_registrations"
    assert re.search(r"Shop\.Stopping has 3,000 registrations for .*Linked", finding["text"])


def test_the_same_things_are_no_fault_while_they_are_in_use(path, runtime):
    printed = snapshot_after(path, runtime, healthy=2000)
    view = Profile(path)
    assert view.row("types", type="Faults.Screen")["objects"] == 2000
    assert view.findings == view.tables["checks"] == [] and "Nothing stands out" in printed


@pytest.mark.parametrize("options", [[], ["--strings"]])
def test_the_text_of_strings_is_saved_only_on_request(path, options):
    snapshot_after(path, 10, *options, customers=3000)
    row = Profile(path).tables["strings"][0]
    assert (row["copies"], row["owner"]) == (1000, "Faults.Customer.Country")
    assert (b"x" * 100 in path.read_bytes()) == row["text"].startswith("x" * 100) == bool(options)


def test_a_typical_path_is_the_one_that_holds_most_bytes(path):
    """Most images are thumbnails, and the originals are spread over the branches of a tree."""
    snapshot_after(path, 10, thumbnails=5000, originals=100)
    for name in ("Faults.Image", "byte[]"):
        assert Profile(path).row("typical_paths", type=name)["path"][0].endswith(".originals")


def test_generic_and_thread_statics_are_named_and_can_be_searched_for(path, runtime):
    snapshot_after(path, runtime, statics=0)
    view = Profile(path)
    for name, field in {
        "InPool": "Pool<Faults.InPool>.Free",
        "InPoolOfThread": "Pool<Faults.InPoolOfThread>.OfThread",
        "InThread": "Program.ofThread",
    }.items():
        root = f"static Faults.{field}"
        assert view.row("typical_paths", type=f"Faults.{name}")["path"][0] == root
        assert PAYLOAD < view.weight(root) < PAYLOAD + 200
        assert Profile(path, "--include", f"Faults.{field}").total == view.weight(root)
    assert view.weight("static Faults.Pool<long>.Free") == 32 + 8024
    assert Profile(path, "--why", "byte[]", "--include", "ofThread").total == PAYLOAD


def holders_of_growth(before, after):
    result = corscope("diff", before, after, "--format", "json")
    return json.loads(result.stdout)["tables"]["holders"]


def test_a_diff_names_who_holds_the_growth(tmp_path):
    files = tmp_path / "before.corscope", tmp_path / "after.corscope"
    with running(single(10, "HeapFaults.cs")) as target:
        for file, orders, thumbnails in zip(files, (1000, 5000), (10, 3000)):
            ask(target, "orders", orders)
            ask(target, "thumbnails", thumbnails)
            snapshot(file, target)
    first, second, *rest = holders_of_growth(*files)
    assert (first["root"], first["holder"], first["type"]) == (
        "static Faults.Program.shop",
        "Faults.OrderCache.Orders",
        "byte[]",
    )
    assert first["path"][:3] == [first["root"], "Faults.Shop.Cache", first["holder"]]
    assert first["path"][-1] == "Faults.Order.Bytes"
    assert first["bytes_change"] == pytest.approx(5000 * (PAYLOAD + 160), rel=0.05)
    assert second["holder"] == second["root"] == "static Faults.Program.thumbnails"
    assert second["objects_change"] == 6000
    assert sum(row["bytes_change"] for row in rest) < 0.05 * first["bytes_change"]
    assert re.search(r"MB +\+\S+ +Faults.OrderCache.Orders\n", corscope("diff", *files).stdout)


def test_a_new_path_to_the_same_objects_is_no_growth(tmp_path):
    files = tmp_path / "before.corscope", tmp_path / "after.corscope"
    with running(single(10, "HeapFaults.cs")) as target:
        ask(target, "orders", 5000)
        snapshot(files[0], target)
        ask(target, "shortcut", 0), ask(target, "orders", 100)
        snapshot(files[1], target)
    first = holders_of_growth(*files)[0]
    assert first["path"][:2] == ["static Faults.Program.shortcut", first["holder"]]
    assert first["objects_change"] == pytest.approx(100 * 5, abs=5)


def test_what_a_thread_is_using_stays_with_its_static_field(path, runtime):
    snapshot_after(path, runtime, orders=10, use=0)
    (row,) = Profile(path, "--why", "Faults.OrderCache").tables["paths"]
    assert row["path"] == ["static Faults.Program.shop", "Faults.Shop.Cache"]
