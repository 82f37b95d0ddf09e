"""Async methods that a web framework calls, and those of Visual Basic and F#."""

import pytest
from compiling import single
from harness import MS, Profile, cue, line_marked, recording_of, running
from watching import watch_launched, watch_of


def calls_in(path):
    return {row["method"]: row["calls"] for row in Profile(path).tables["methods"]}


def test_actions_and_handlers_that_have_served_requests_are_exact(path, runtime):
    with running(single(runtime, "Actions.cs", web=True)) as target:

        def watched(*options):
            with watch_of(target.pid, *options) as result:
                cue(target)
            assert "inlined" not in result.stderr and "left out" not in result.stderr
            return result

        hits = watched("OrdersController.Get").hits
        assert [(hit["args"], hit["return"]) for hit in hits] == [
            ({"id": id}, f"order {id} of Ann") for id in range(4)
        ]
        assert hits[0]["this"]["owner"] == "Ann" and hits[2]["duration_ns"] >= 20 * MS
        condition = 'id > 0 && result.StartsWith("order 3")'
        assert watched("OrdersController.Get", "--when", condition).args("id") == [3]
        hits = watched("OrdersController.Find", "--throws").hits
        assert [hit["exception"]["message"] for hit in hits] == [f"no order {i}" for i in range(4)]
        # Only .NET 10 and later inline a stub of this size.
        unused = hits[0]["args"]["unused"]
        assert unused is None if runtime < 10 else "never used" in unused["$unknown"]
        # Half of these come through the stub, and half do not.
        assert watched("Prices.Quote", "--when", "id != 1").args("id") == [0, 2, 3] * 2
        assert sum(row["calls"] for row in watched("Prices.Quote", "--stats").hits) == 8

        patterns = ["OrdersController.Get", "OrdersController.Find", "Prices.Quote", "Prices.Tax"]
        patterns.append("Program.Main.{lambda}")
        with recording_of(target.pid, path, *(f"--calls={each}" for each in patterns)):
            cue(target)
    assert calls_in(path) == dict(zip(patterns, [4, 4, 8, 8, 4])) and not Profile(path).notes


@pytest.mark.parametrize("source", ["AwaitingVb.vb", "AwaitingFs.fs"])
@pytest.mark.parametrize("optimize", [True, False], ids=["release", "debug"])
def test_other_languages(path, runtime, source, optimize):
    with running(single(runtime, source, optimize=optimize)) as target:

        def watched(*options):
            with watch_of(target.pid, *options) as result:
                cue(target)
            return result.hits

        def variables_at(marker):
            line = line_marked(f"Single/{source}", marker)
            return [{**hit["args"], **hit["locals"]} for hit in watched(f"{source}:{line}")]

        first, second, third = hits = watched("Shop.Total")
        assert [hit["args"] for hit in hits] == [{"quantity": n} for n in (1, 2, 3)]
        assert (first["return"], second["exception"]["message"], third["return"]) == (4, "two", 10)
        assert all(hit["duration_ns"] >= 30 * MS for hit in hits)
        assert variables_at("after the await")[-1] == {"quantity": 3, "price": 9}
        assert [each["area"] for each in variables_at("between the yields")] == [1, 4]
        assert [hit["args"] for hit in watched("Shop.Squares")] == [{"count": 2}]
        with recording_of(target.pid, path, "--calls", "Shop.Total", "--calls", "Shop.Squares"):
            cue(target)
    assert calls_in(path) == {"Shop.Total": 3, "Shop.Squares": 1}


def test_a_debug_build_of_fsharp_from_its_launch():
    command = single(10, "AwaitingFs.fs", optimize=False)
    condition = "quantity > 1 && result > 0"
    (hit,) = watch_launched(command, "Shop.Total", "--when", condition, input="\n").hits
    assert hit["return"] == 10 and hit["duration_ns"] >= 30 * MS


@pytest.mark.parametrize("optimize", [True, False], ids=["release", "debug"])
def test_a_function_that_does_not_always_start_its_task(path, optimize):
    with running(single(10, "AwaitingFs.fs", optimize=optimize)) as target:
        with watch_of(target.pid, "Shop.Checked") as watched:
            cue(target)
        with recording_of(target.pid, path, "--calls", "Shop.Checked"):
            cue(target)
    assert watched.args("quantity") == [1, 2, 3] and calls_in(path) == {"Shop.Checked": 3}
    assert [hit["return"] for hit in watched.hits[1:]] == [2, 3]


def test_tail_calls_stand_in_the_way_only_if_they_may_recur(path):
    with running(single(10, "AwaitingFs.fs", optimize=False)) as target:
        with recording_of(target.pid, path, "--calls", "Shop.Spell", "--calls", "Shop.IsEven"):
            cue(target)
    assert calls_in(path) == {"Shop.Spell": 1}
    assert "Shop.IsEven cannot be probed: its explicit tail calls" in Profile(path).notes[0]


@pytest.mark.parametrize("optimize", [True, False], ids=["release", "debug"])
def test_methods_that_the_runtime_itself_makes_asynchronous(path, optimize):
    flags = ["-features:runtime-async=on", "-nowarn:SYSLIB5007"]
    line = line_marked("Single/Suspending.cs", "// after the await")
    with running(single(11, "Suspending.cs", flags=flags, against=11, optimize=optimize)) as target:

        def watched(*options):
            with watch_of(target.pid, *options) as result:
                assert cue(target) == []
            return result

        first, second, third = hits = watched("Shop.Total").hits
        assert [hit["args"] for hit in hits] == [{"quantity": n, "city": "Lyon"} for n in (1, 2, 3)]
        assert (first["return"]["Amount"], second["exception"]["message"]) == (4, "Lyon 6")
        assert all(hit["duration_ns"] >= 30 * MS for hit in hits)
        condition = 'city == "Lyon" && result.Amount > 4'
        assert watched("Shop.Total", "--when", condition).args("quantity") == [3]
        assert [hit["return"] for hit in watched("Shop.Tax").hits] == [1, 3]
        assert watched("Shop.Run").only("Run")["duration_ns"] >= 90 * MS
        assert watched("Shop.Forward").args("quantity") == [1, 2, 3]
        passes = watched(f"Suspending.cs:{line}").hits
        assert [hit["locals"]["price"] for hit in passes] == [3, 6, 9]
        with recording_of(target.pid, path, "--calls", "Shop.*", "--calls", "!*..ctor"):
            cue(target)
    counts = {"Run": 1, "Forward": 3, "Total": 3, "Tax<T>": 2, "Log": 2}
    assert calls_in(path) == {f"Shop.{name}": count for name, count in counts.items()}
    assert Profile(path).weight("Shop.Tax<T>", "Shop.Log") == Profile(path).weight("Shop.Log")
