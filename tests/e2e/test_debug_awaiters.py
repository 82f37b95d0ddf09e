"""The debugger's backtrace has the methods that await the running code."""
import contextlib
import re

import pytest
from chains import CALLERS, UNKNOWN
from compiling import RUNTIME_ASYNC, single
from completing import BUILDS, completing, line
from debugging import debugging
from harness import line_marked, running

MACHINE_BUILDS = ["net8", "net9-debug", "net11"]


def backtrace(d, command="backtrace"):
    """Pairs of a name and a line, innermost first."""
    frames = []
    for number, text in enumerate(d.results(command)):
        found = re.fullmatch(rf"#{number} +(.*?)(?: \(.*\))?(?: at \S+:(\d+)| in \S+\.dll)?", text)
        frames.append((found[1], found[2] and int(found[2])))
    return frames


def names(d, command="backtrace"):
    return [name for name, _ in backtrace(d, command)]


def stop(d, command):
    return d.results(command)[-1].split(" // ")[-1]


def run_to(d, marker, condition=""):
    d(f"break Completing.cs:{line(marker)} {condition and 'if ' + condition}")
    assert stop(d, "continue") == marker
    d("delete")


@contextlib.contextmanager
def serving(build, *options):
    """Completing.cs with a debugger, which was there before its code was compiled."""
    with debugging(*options, "--", *completing(build, "once")) as d:
        yield d
        assert d.finish() == 0, d.rest


@pytest.mark.parametrize(
    "runtime, how, attaches",
    [
        (8, {}, True),
        (9, {"optimize": False}, False),
        (10, {}, True),
        (11, RUNTIME_ASYNC, True),
        (11, {**RUNTIME_ASYNC, "optimize": False}, False),
    ],
    ids=["net8", "net9-debug", "net10", "runtime-async", "runtime-async-debug"],
)
def test_every_kind_of_await_has_the_callers_that_a_recording_has(runtime, how, attaches):
    with contextlib.ExitStack() as stack:
        target = ["--", *single(runtime, "Chains.cs", 1_000_000, **how)]
        if attaches:
            command = single(runtime, "Chains.cs", 0, **how)
            options = {"env": {"DOTNET_TieredCompilation": "0"}} if runtime == 10 else {}
            target = ["-p", stack.enter_context(running(command, **options)).pid]
        d = stack.enter_context(debugging(*target))
        for method, callers in CALLERS.items():
            d(f"break {method}")
            wanted = [method, *reversed(callers)]
            # A method can resume before its caller has awaited it, or need not wait at all.
            for _ in range(20):
                d("continue")
                found = [name.replace("<string>", "<T>") for name in names(d)]
                assert "Driver.Pump" not in found
                if found == wanted:
                    break
            assert found == wanted
            d("delete")
        d.send("quit")


@pytest.mark.parametrize("build", BUILDS)
def test_awaiting_frames_have_their_lines_and_variables(build):
    with serving(build) as d:
        run_to(d, "sign", "id == 2")
        assert backtrace(d) == [
            ("Mark.Sign", line("sign")),
            ("Shop.Price", line("call sign")),
            ("Shop.Wrap<string>", line("await price")),
            ("Shop.Order", line("await wrap")),
            ("Shop.Serve", line("await order")),
            (UNKNOWN, None),
        ]
        assert d("backtrace 5")[-1] == "and 1 more"
        assert stop(d, "frame 2") == "await price"
        this = 'Shop {owner = "Ann"}'
        assert d.variables("args") == {"this": this, "label": '"label"', "id": "2"}
        assert [d.value(name) for name in ("twice", "owner", "Fee")] == ["4", '"Ann"', "5"]
        assert stop(d, "up") == "await wrap" and d.variables("locals") == {"note": '"order 2"'}
        assert "no method is known to await frame 4" in d.said("up 2")


@pytest.mark.parametrize("build", MACHINE_BUILDS)
def test_a_step_in_an_awaiting_frame_waits_for_that_call(build):
    with serving(build) as d:
        run_to(d, "sign", "id == 2")
        d("frame 3")
        assert stop(d, "next") == "noted" and d.value("note") == '"order 2"'
        run_to(d, "sign")
        d("frame 2")
        assert stop(d, "finish") == "await wrap" and d.value("id") == "3"


@pytest.mark.parametrize("build", MACHINE_BUILDS)
def test_finish_goes_to_the_awaiter_and_never_to_the_completer(build):
    with serving(build) as d:
        run_to(d, "sign", "id == 2")
        assert [stop(d, "finish") for _ in range(2)] == ["call sign", "await price"]
        assert d.value("id") == "2"
        run_to(d, "part")
        d("up")
        order = d.value("id")
        d("down")
        assert stop(d, "finish") == "await parts" and d.value("id") == order
        run_to(d, "forgotten")
        assert "none of your code called this or awaits it" in d.said("finish")
        run_to(d, "ran")
        d("frame 1")
        order = d.value("id")
        d("frame 0")
        assert stop(d, "finish") == "await run" and d.value("id") == order


def test_steps_under_runtime_async_end_at_the_next_line_of_the_awaiter():
    with serving("net11-runtime-async") as d:
        run_to(d, "await price", "id == 2")
        d("step")
        assert stop(d, "next") == "call sign" and d.value("id") == "2"
        assert [stop(d, each) for each in ("step", "finish", "next")] == [
            "sign",
            "call sign",
            "priced",
        ]
        assert stop(d, "next") == "wrapped" and d.value("id") == "2"
        assert stop(d, "finish") == "noted" and d.value("id") == "2"
        run_to(d, "sign")
        d("frame 2")
        assert stop(d, "finish") == "noted" and d.value("id") == "3"
        assert stop(d, "next") == "await between"
        assert stop(d, "next") == "await pool" and d.value("id") == "3"
        run_to(d, "part")
        d("up")
        order = d.value("id")
        assert stop(d, "next") == "after parts" and d.value("id") == order


def test_an_attach_warns_of_breakpoints_in_runtime_async_methods():
    with running(completing("net11-runtime-async")) as target, debugging("-p", target.pid) as d:
        assert "runtime-async" not in d.said("break Mark.Sign")
        assert "ignores breakpoints in a runtime-async method" in d.said("break Shop.Order")
        assert d.finish() == 0


@pytest.mark.parametrize("source", ["ChainsInBasic.vb", "ChainsInFSharp.fs"])
@pytest.mark.parametrize("optimize", [True, False], ids=["release", "debug"])
def test_the_other_languages_have_awaiters_too(source, optimize):
    # A Debug build of F# has closures in place of state machines, which do not tell their await.
    wanted = ("Orders.Outer", line_marked(f"Single/{source}", "awaits Inner"))
    if source.endswith(".fs") and not optimize:
        wanted = ("Orders.Outer.{lambda#1}", None)
    with debugging("--", *single(10, source, 1_000_000, optimize=optimize)) as d:
        d("break Orders.Compute")
        assert any(d("continue") and wanted in backtrace(d) for _ in range(20)), backtrace(d)
        d(f"frame {backtrace(d).index(wanted)}")
        assert d.value("milliseconds") == "1000000"
        d.send("quit")


def test_the_backtrace_of_a_request_ends_in_the_server():
    with running(single(11, "Routes.cs", "split", web=True)) as target:
        with debugging("-p", target.pid) as d:
            d("break Work.Even")
            assert any(d("continue") and ".ProcessRequests<" in names(d)[-1] for _ in range(20))
            assert names(d)[2] in ("Handlers.Heavy", "Handlers.Light") and d.finish() == 0


def test_the_physical_backtrace_on_request():
    with serving("net10") as d:
        run_to(d, "sign")
        logical = backtrace(d)
        d("up")
        physical = backtrace(d, "bt physical")
        assert physical[:2] == logical[:2] and physical[-1][0] == "Program.Main"
        assert stop(d, "frame") == "call sign"
        number = physical.index(("Driver.Complete", line("complete")))
        assert stop(d, f"frame {number}") == "complete"
        assert backtrace(d, "where --physical") == physical and backtrace(d) == logical
        assert stop(d, "frame") == "sign" and len(d("bt 2 phys")) == 3
        assert "no number, nor `physical`" in d.said("bt full")
    with serving("net10", "--physical") as d:
        run_to(d, "sign")
        assert backtrace(d) == physical and backtrace(d, "bt logical") == logical
