"""What `watch` shows of calls and of lines."""

import datetime
import re

import pytest
from harness import MS, PROGRAMS, line_marked, workload
from watching import watch_launched, watch_on_cue

SOURCE = "Workloads/Shop.cs"
BUILDS = {
    "net8": workload(8),
    "net9": workload(9),
    "net10": workload(10),
    "net11": workload(11),
    "debug": ["dotnet", PROGRAMS / "debug" / "Workloads.dll"],
    "precompiled": [PROGRAMS / "bundle8" / "Workloads"],
    "trimmed": [PROGRAMS / "bundle10" / "Workloads"],
}


@pytest.fixture(params=BUILDS)
def program(request):
    return BUILDS[request.param]


def point(x, y):
    return {"$type": "Shop.Point", "X": x, "Y": y}


def place(marker):
    return f"Shop.cs:{line_marked(SOURCE, marker)}"


def test_values_of_every_kind(watch_either_way, program):
    watched = watch_either_way([*program, "values"], "Shop.Values.*", "--depth", "3")
    assert watched.only("Primitives")["args"] == {
        "yes": True,
        "letter": "é",
        "tiny": -5,
        "small": 65535,
        "plain": -123456,
        "least": -(2**63),
        "most": 2**64 - 1,
        "single": 0.1,
        "twice": 1e100,
        "nan": "NaN",
        "native": -1,
        "pointer": "0x1234",
    }
    assert watched.only("Texts")["args"] == {
        "plain": "Lyon",
        "none": None,
        "odd": '"é😀"\n\0\x1b[2J\ufffd',
        "endless": "x" * 256 + "… 99,744 more",
        "slice": "slice",
    }
    assert watched.only("Texts")["cut"] and "cut" not in watched.only("Primitives")
    assert '"price":-1234.50,' in watched.stdout
    assert watched.only("Framework")["args"] == {
        "price": -1234.5,
        "utc": "2024-02-29T13:05:09.1200000Z",
        "there": "2000-12-31T23:00:00-03:30",
        "wait": "-1.02:03:04",
        "day": "1900-03-01",
        "id": "00112233-4455-6677-8899-aabbccddeeff",
        "some": 5,
        "none": None,
    }
    enums = {"known": "Shipped", "unknown": 9, "flags": "Box | Card", "boxed": "Open"}
    assert watched.only("Enums")["args"] == enums
    assert watched.only("Collections")["args"] == {
        "many": [*range(32), {"$more": 968}],
        "structs": [{"$type": "Shop.Odd", "A": n, "B": n + 1, "C": n + 2} for n in (1, 4)],
        "grid": [[1, 2, 3], [4, 5, 6]],
        "list": ["a", "b"],
        "map": {"a": point(1, 2)},
        "set": [4, 5],
        "span": [point(3, 4)],
        "empty": [],
    }

    objects = watched.only("Objects")
    order = objects["args"]["order"]
    assert (order["Status"], objects["return"]["Status"], order["id"]) == ("Paid", "Shipped", 7)
    assert order["Lines"][1] == {"$type": "Shop.Line", "Item": "cup", "Price": 12}
    assert (order["Pair"]["Item2"], order["Best"]["value"]) == ("one", point(1, 2))
    assert order["Foreign"]["$type"] == "System.Text.Json.JsonElement"
    assert order["Next"]["Next"]["Next"] == {"$type": "Shop.Order", "$more": 8}

    references, unreadable = watched.only("References"), {"$unknown": "cannot be read"}
    assert references["args"] == {
        "counter": 41,
        "name": "set",
        "corner": point(8, 9),
        "nowhere": unreadable,
        "pastTheEnd": unreadable,
    }
    assert references["args_after"]["counter"] == 42 and "corner" not in references["args_after"]
    assert watched.only("First")["return"] == 6
    assert [hit["return"] for hit in watched.of("Same<T>")] == [5, "five", point(5, 6)]


def test_instances_constructors_overloads_and_exceptions(watch_either_way, runtime):
    watched = watch_either_way(workload(runtime, "checkout"), "Shop.Cart.*", "--stack")
    assert watched.only("..ctor")["this"] == {"$type": "Shop.Cart", "owner": "Ann", "calls": 0}
    assert [hit["args"] for hit in watched.of("Add")] == [{"count": 2}, {"item": "tea", "count": 3}]
    totals = watched.of("Total")
    assert [(hit["this"]["calls"], hit["args"]["quantity"]) for hit in totals] == [
        (n - 1, n) for n in range(1, 9)
    ]
    slow, failed = totals[2], totals[6]
    assert slow["return"] == 12.5 and slow["duration_ns"] >= 80 * MS
    assert failed["exception"] == {
        "type": "System.ArgumentException",
        "message": "Ann wants too many",
    }
    assert "return" not in failed and slow["thread"] == slow["pid"]
    age = datetime.datetime.now(datetime.UTC) - datetime.datetime.fromisoformat(slow["time"])
    assert 0 < age.total_seconds() < 60
    for hit in totals:
        caller, outer = hit["stack"][:2]
        assert (caller["name"], outer["name"]) == ("Shop.Checkout.Buy", "Shop.Checkout.Run")
        assert caller["line"] == line_marked(SOURCE, "// buys")


@pytest.mark.parametrize(
    "name, methods",
    [
        ("Cart.Add(string, Int64)", ["Shop.Cart.Add"]),
        ("Shop.Cart.Cart", ["Shop.Cart..ctor"]),
        ("Cart.Calls", ["Shop.Cart.get_Calls"]),
    ],
)
def test_methods_are_named_as_in_csharp(name, methods):
    assert [hit["method"] for hit in watch_launched(workload(10, "checkout"), name).hits] == methods


def test_a_generic_struct_in_shared_code(watch_either_way, runtime):
    hit = watch_either_way(workload(runtime, "values"), "Box.With").only("Box<T>.With<TOther>")
    assert hit["this"] == {"$type": "Shop.Box<string>", "content": "in"}
    assert (hit["return"]["Item1"], hit["return"]["Item2"]) == ("in", 2.5)


def test_a_framework_method(watch_either_way, runtime):
    watched = watch_either_way(workload(runtime, "checkout"), "System.Threading.Thread.Sleep(int)")
    (hit,) = [hit for hit in watched.hits if hit["args"] == {"millisecondsTimeout": 80}]
    assert hit["duration_ns"] >= 80 * MS


def test_async_methods_are_timed_to_their_end(watch_either_way, program):
    watched = watch_either_way([*program, "awaiting"], "Shop.Awaiting.*")
    fetched = {hit["args"]["id"]: hit for hit in watched.of("Fetch")}
    assert [fetched[n].get("return") for n in range(4)] == ["order 0", "order 1", None, "order 3"]
    assert fetched[2]["exception"] == {"type": "System.TimeoutException", "message": "no answer"}
    for hit, ms in [(fetched[1], 120), (fetched[2], 60), (watched.only("Save"), 40)]:
        # The runtime's timers go by a clock that ticks every few milliseconds.
        assert (ms - 10) * MS < hit["duration_ns"] < watched.only("Awaiting.Run")["duration_ns"]
    assert {str(hit["return"]) for hit in watched.of("Wrap<T>")} == {"text", str(point(1, 2))}
    assert [(hit["args"]["n"], hit["return"]) for hit in watched.of("Pooled")] == [
        (0, 1),
        (1, 2),
        (2, 3),
    ]
    assert watched.only("Forget")["duration_ns"] > 20 * MS
    assert watched.only("Pass")["return"]["$type"] == "System.Threading.Tasks.Task<string>"
    assert "Shop.Awaiting.Pass returns a task without awaiting it" in watched.stderr


def test_each_of_a_crowd_of_async_calls_gets_its_own_result(runtime):
    watched = watch_on_cue(workload(runtime, "async-crowd"), "Awaiting.Twice")
    results = sorted((hit["args"]["n"], hit["return"]) for hit in watched.hits)
    assert results == [(n, 2 * n) for n in range(3000)]


def test_a_line_shows_its_locals(watch_either_way, program):
    watched = watch_either_way([*program, "watched-lines"], place("// sums"))
    assert [(hit["locals"]["i"], hit["locals"]["total"]) for hit in watched.hits] == [
        (0, 0),
        (1, 5),
        (2, 12),
    ]
    hit = watched.hits[0]
    assert hit["args"] == {"prices": [5, 7, 9], "label": "ab"} and hit["method"] == "Shop.Lines.Sum"
    assert hit["file"].endswith(SOURCE) and hit["line"] == line_marked(SOURCE, "// sums")


@pytest.mark.parametrize("build", ["net10", "debug"])
def test_lines_in_lambdas_handlers_and_async_methods(build):
    def at(marker, *options):
        (hit,) = watch_launched([*BUILDS[build], "watched-lines"], place(marker), *options).hits
        return hit

    scales, handles = at("// scales", "--when", "factor == 2"), at("// handles")
    assert (scales["args"], scales["locals"]) == ({"x": 24}, {"factor": 2})
    assert (handles["locals"]["error"]["_message"], handles["locals"]["factor"]) == ("bad", 2)
    assert "i" not in handles["locals"]
    resumes = at("// resumes", "--when", 'name.EndsWith("4")')
    assert (resumes["args"], resumes["locals"]) == ({"id": 4}, {"name": "order 4"})


def test_a_line_without_code_stands_for_the_next():
    watched = watch_launched(workload(10, "watched-lines"), place("// before the statement"))
    line = line_marked(SOURCE, "// sums")
    assert [hit["line"] for hit in watched.hits] == [line] * 3 and f"line {line}" in watched.stderr


def test_text_is_for_people_and_safe_for_a_terminal():
    options = ["--format", "text", "--max-string", "12", "--max-items", "2", "--depth", "1"]
    text = watch_launched(workload(10, "values"), "Shop.Values.*", *options).stdout
    assert re.search(
        r"^\d\d:\d\d:\d\d\.\d{3}  Shop.Values.Texts  [\d.]+ .s  on Workloads \(\d+\)$", text, re.M
    )
    for line in [
        '  odd = "\\"é😀\\"\\n\\u0000\\u001b[2J\ufffd"',
        '  endless = "xxxxxxxxxxxx"… 99,988 more',
        "  many = [0, 1, … 998 more]",
        '  map = {"a": Point {…}}',
        "  counter, afterwards = 42",
        "  return = Point {X = 5, Y = 6}",
    ]:
        assert line in text.splitlines()
    assert "\x1b" not in text
