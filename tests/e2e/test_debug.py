"""What `debug` stops at and shows."""
import itertools
import re
import shutil
import signal

import pytest
from compiling import single
from debugging import debuggee, debugging, debugging_attached, debugging_launched, place
from harness import PROGRAMS, SOURCES, corscope, cue, running, workload


@pytest.fixture(
    params=[*itertools.product([8, 10], ["launched", "attached"]), (11, "attached")], ids=str
)
def debug(request):
    """Of a Debug build."""
    runtime, way = request.param
    start = debugging_launched if way == "launched" else debugging_attached
    return lambda work: start(f"debug{runtime}", work)


@pytest.fixture(params=["debug8", "debug10", "release8", "release10", "release11"])
def build(request):
    return request.param


def test_breakpoints(debug):
    with debug("orders") as d:
        total = f"Shop.Cart.Total at {place('total')}"
        assert d("break Cart.Total if discount >= 1") == [f"Breakpoint 1 set in {total}"]
        moved, why = d(f"b {place('no code')}")
        assert moved.endswith(place("loop")) and "no code at line" in why
        assert d(f"break {place('multiply')} if line.Name == \"Größe\"")[0].startswith(
            "Breakpoint 3"
        )
        assert d.stops("continue", "c") == ["loop", "multiply"] and d.value("line.Count") == "1"
        assert d("delete 2 3") == ["Deleted breakpoint 2", "Deleted breakpoint 3"]
        arguments = 'order = Order {…}, discount = 1, note = "Ann€"'
        heading = f"Breakpoint 1, Shop.Cart.Total ({arguments}) at {place('total')} on thread 1"
        assert heading in d("continue")
        assert d("info breakpoints")[1:] == [f"1       1  {total} if discount >= 1"]
        d("break " + place("total").split(":")[1])
        d(f"break {place('checked out')}")
        assert d.stops("continue", "continue") == ["total", "checked out"]
        assert d("delete") == ["Deleted 3 breakpoints"] and d("i b") == ["No breakpoints"]


def test_steps(debug):
    with debug("orders") as d:
        d.run_to("first")
        assert d.stops("next", "next", "next", "next") == ["loop", "add", "loop", "add"]
        steps = ["cost", "multiply", "return cost", "cost ends", "loop", "add", "cost"]
        assert d.stops(*["step"] * 7) == steps
        assert d.stop("finish") == "add" and d.value("sum") == "6.00"
        assert d.stops("next", "next", "step", "step") == ["loop", "count", "framework", "return"]
        d(f"break {place('total ends')}")
        assert d.stops("next", "finish") == ["total ends", "call total"]
        d("delete")
        d.run_to("return cost")
        assert d.stops("up", "finish") == ["add", "call total"]


def test_frames_and_values(debug):
    with debug("orders") as d:
        d.run_to("return cost", "line.Count == 4 && cost > 38.5m")
        assert d.variables("locals") == {"cost": "39.00"}
        assert d.variables("args") == {"line": 'Line {Name = "jam", Price = 9.75, Count = 4}'}
        frames = [re.sub(r" \(.*\)", "", line) for line in d("backtrace")]
        assert frames[:3] == [
            f"#0  Shop.Cart.Cost at {place('return cost')}",
            f"#1  Shop.Cart.Total at {place('add')}",
            f"#2  Shop.Cart.Checkout at {place('call total')}",
        ]
        assert [x.split()[1] for x in frames[3:5]] == ["Shop.Program.Run", "Shop.Program.Main"]
        assert d.stop("frame 1") == "add" and d.variables("locals") == {"sum": "6.00", "i": "2"}
        assert d.variables("args") == {
            "this": 'Cart {owner = "Ann", calls = 0}',
            "order": "Order {Id = 7, Status = Paid, Lines = [Line {…}, Line {…}, Line {…}], "
            'Stock = {"tea": 2}, Previous = null}',
            "discount": "0",
            "note": '"none"',
        }
        values = {"order.Lines[2].Price": "9.75", "order.Lines[i].Name[0]": "'j'", "owner": '"Ann"'}
        values |= {
            "order.Lines.Count": "3",
            "order.Status == Status.Paid": "true",
            "i < 2": "false",
        }
        values |= {"Limit": "100", "Shop.Cart.Opened": "2020-02-29", "visits": "29"}
        values |= {"Currency": '"€"', "Status.Paid": "Paid", "String.Empty": '""'}
        assert {expression: d.value(expression) for expression in values} == values
        assert d.stop("up") == "call total" and d.value("lines[1].Name") == '"jam"'
        assert d.stop("down") == "add"

        source = (SOURCES / "Debuggee" / "Cart.cs").read_text().splitlines()
        first = int(place("add").split(":")[1]) - 5
        expected = [f"{n:<8}{source[n - 1]}".rstrip() for n in range(first, first + 20)]
        assert d("list") + d("list") == expected
        assert d("list Cart.Cost")[5].endswith("// cost") and d("list Program.cs:1")[0][0] == "1"


def test_generic_code(debug):
    with debug("generics") as d:
        d("break Box.Open")
        for name, item, result, opened in [
            ("int>.Open<System.ValueTuple<int, string>", "5", 'Item2 = "five"}', "1"),
            ("string>.Open<int", '"abc"', "3", "1"),
            ("string>.Open<string[]", '"de"', '["de"]', "2"),
        ]:
            assert d("continue")[0].startswith(f"Breakpoint 1, Shop.Box<{name}> (read = Func<")
            assert d("next 3")[-1].endswith("// opened") and d.value("result").endswith(result)
            assert (d.value("item"), d.value("opened")) == (item, opened)


def test_closures_and_iterators_are_reached_through_the_framework(debug):
    with debug("closures") as d:
        d.run_to("yield")
        assert d.variables("locals") == {"n": "1"} and d.variables("args") == {"limit": "2"}
        assert d.stops("step", "step") == ["lambda", "in lambda"]
        assert d.variables("locals") == {"factor": "3", "offset": "10", "sum": "0"}
        assert d.variables("args") == {"square": "1"}
        assert "#1  System.Linq.Enumerable.Sum" in d.said("bt") and d.stop("finish") == "query"
        assert d.variables("args") == {"factor": "3"}
        d.run_to("in local function")
        assert (d.value("sum"), d.value("more")) == ("35", "1")


def step_through_fetch(d):
    d.run_to("before", "id == 2")
    steps = ["await gate", "between", "await delay", "await nothing", "after"]
    for marker, doubled in zip(steps, "44666"):
        assert (d.stop("next"), d.value("id"), d.value("doubled")) == (marker, "2", doubled)
    assert d.stops("next", "next") == ["fetch ends", "fetched"]
    assert d.value("id") == "2"


def test_next_follows_one_call_over_its_awaits(debug):
    with debug("awaits") as d:
        step_through_fetch(d)
        assert d.value("result") == "6"


@pytest.mark.parametrize("build", ["release8", "release10", "release11"])
def test_a_state_machine_that_is_a_struct_is_followed_too(build):
    with debugging_launched(build, "awaits") as d:
        step_through_fetch(d)


def test_step_into_and_finish_an_async_method(build):
    with debugging_launched(build, "awaits") as d:
        d.run_to("call fetch", "id == 3")
        assert d.stop("step") == ("fetch" if "debug" in build else "before")
        assert d.stops("finish", "next") == ["call fetch", "fetched"]
        assert d.value("id") == "3"


def test_threads(debug):
    with debug("threads") as d:
        d(f"break {place('meet again')}")
        squares = {}
        for _ in range(3):
            assert d.stop("continue") == "meet again"
            squares[d.value("index")] = d.value("square")
        assert squares == {"0": "0", "1": "1", "2": "4"}
        assert re.search(rf'^\* .*"worker number {d.value("index")} of', d.said("threads"), re.M)


def test_other_threads_are_listed_and_entered(debug):
    with debug("parked") as d:
        d(f"break {place('all parked')}")
        assert d.stop("continue") == "all parked"
        listed = d.said("threads")
        workers = re.findall(
            r'^. (\d+) +tid (\d+) +"worker number (\d) of three" +Shop.Crowd.Work', listed, re.M
        )
        assert len(workers) == 3, listed
        for number, tid, index in workers:
            for name in number, tid:
                d("thread 1")
                assert d.stop(f"thread {name}") == "meet again" and d.value("index") == index


def test_a_thread_that_is_just_leaving_a_breakpoint_has_its_frames(runtime):
    with running(single(runtime, "Restless.cs", *["visit"] * 6, optimize=False)) as target:
        with debugging("-p", target.pid) as d:
            d("break Restless.Visit")
            for _ in range(100):
                assert d.said("continue\nthreads").count(" at Restless.cs:") == 1 + 7
            assert d.finish() == 0


def test_a_step_stays_on_its_thread_while_the_others_run(debug):
    with debug("threads") as d:
        d.run_to("meet", "index == 1")
        for marker in "square", "meet again":
            assert (d.stop("next"), d.value("index")) == (marker, "1")


def test_catch(debug):
    with debug("throws") as d:
        assert d('catch InvalidOperationException if why != "first"') == [
            "Catchpoint 1 set for InvalidOperationException"
        ]
        d("catch FormatException")
        assert d("continue")[0].startswith("Catchpoint 2, System.FormatException: ")
        assert d("continue")[-3] == 'Catchpoint 1, Shop.Program.OutOfStock: "second"'
        assert d.stop("frame") == "fail" and d.value("$exception._message") == '"second"'
        assert d.stop("next") == "catch"
        assert d("next 2")[-1].endswith("// caught") and d.value("caught._message") == '"second"'


def test_debugger_break_and_log(debug):
    with debug("signals") as d:
        *logged, stop, _ = d("continue")
        assert logged == [r"Log: shop: Größe\x1b[2J", "Log: second line"]
        assert (
            stop == f"Debugger.Break() in Shop.Program.Signals () at {place('break')} on thread 1"
        )
        assert d.value("answer") == "42"


def test_an_unhandled_exception(build):
    with debugging_launched(build, "unhandled") as d:
        assert d("continue")[0] == 'Unhandled exception Shop.Program.OutOfStock: "for good"'
        assert d.stop("frame") == "fail" and d.value("why") == '"for good"'
        assert re.fullmatch(r"Process \d+ exited with status 134", d("continue")[-1])
        assert d.process.wait() == 134


def test_a_breakpoint_is_pending_until_its_module_loads_and_again(debug):
    with debug("plugin") as d:
        assert "Breakpoint 1 is pending" in d.said(f"break {place('twice')}")
        assert d("info breakpoints")[1].endswith("(pending)")
        for price in "01":
            assert (d.stop("continue"), d.value("price")) == ("twice", price)


def test_a_launched_program_is_held_before_main(build):
    with debugging_launched(build, "orders") as d:
        assert "held before Main" in d.start[0] and "nothing has run yet" in d.said("bt")
        assert d.value("Cart.Limit") in ("<not initialised yet>", "0")
        assert d("step")[0].startswith("Shop.Program.Main (args = ")
        d.run_to("return cost")
        assert d("locals" if "debug" in build else "print line.Count") in (
            ["cost = 5.00"],
            ["line.Count = 2"],
        )


def test_precompiled_code_is_compiled_afresh_at_launch():
    with debugging("--", PROGRAMS / "composite" / "Workloads", "values") as d:
        (line,) = d("break Shop.Values.Primitives")
        assert line.startswith("Breakpoint 1 set") and "plain = -123456" in d("continue")[0]
        assert d.finish() == 0


def test_ctrl_c_pauses():
    with running(debuggee("debug10", "on-cue", "storm")) as target:
        with debugging("-p", target.pid) as d:
            print(file=target.stdin, flush=True)
            d.run_to("tick")
            # One Ctrl+C does it, even if it comes before `continue` has been read.
            for script in ["continue", "threads\n" * 20 + "continue"]:
                d.process.send_signal(signal.SIGSTOP)
                d.send(script)
                d.process.send_signal(signal.SIGINT)
                d.process.send_signal(signal.SIGCONT)
                assert d.answer()[-2].startswith("Paused in Shop.")
            d.run_to("tick")
            assert d.finish() == 0
        assert cue(target) == []


@pytest.mark.parametrize("runtime", [8, 10, 11])
def test_it_is_honest_about_optimised_code(runtime):
    command = debuggee(f"release{runtime}", "on-cue", "orders")
    with running(command, env={"DOTNET_TieredCompilation": "0"}) as target:
        with debugging("-p", target.pid) as d:
            print(file=target.stdin, flush=True)
            assert re.search("inlined.*corscope watch", d.said("break Cart.Total"))
            assert d.stop("continue") == "first" and d.value("order.Id") == "7"
            d("delete")
            assert d.stop("finish") == "call total"
            said = d.said("locals")
            assert "= <optimised away>" in said and "`corscope watch`" in said
            assert d.finish() == 0


@pytest.mark.parametrize("tiers", "01")
@pytest.mark.parametrize("runtime", [8, 10, 11])
def test_next_follows_an_optimised_call_over_its_awaits(runtime, tiers):
    command = debuggee(f"release{runtime}", "on-cue", "awaits")
    with running(command, env={"DOTNET_TieredCompilation": tiers}) as target:
        with debugging("-p", target.pid) as d:
            print(file=target.stdin, flush=True)
            d("break Awaiting.Fetch if id == 2")
            assert d.stops("continue", "next", "next", "next") == [
                "before",
                "await gate",
                "between",
                "await delay",
            ]
            assert (d.value("id"), d.value("doubled")) == ("2", "6")
            assert d("finish")[0].startswith("Shop.Awaiting.Request (id = 2, ")
            assert d.finish() == 0


def test_a_module_without_its_pdb(tmp_path):
    shutil.copy(
        PROGRAMS / "portable" / "Workloads.runtimeconfig.json",
        tmp_path / "Debuggee.runtimeconfig.json",
    )
    assembly = (PROGRAMS / "debuggee-debug10" / "Debuggee.dll").read_bytes()
    # The assembly tells where the compiler put it.
    (tmp_path / "Debuggee.dll").write_bytes(assembly.replace(b"Debuggee.pdb", b"Vanished.pdb"))
    with debugging("--", "dotnet", tmp_path / "Debuggee.dll", "orders") as d:
        assert "no PDB for Debuggee.dll" in d.said(f"break {place('first')}")
        assert "Debuggee.dll has no PDB" in d.said("break Cart.Total")
        assert d("continue")[0].endswith('note = "none") in Debuggee.dll on thread 1')
        assert d.value("order.Lines[0].Price") == "2.50"
        assert all("PDB" in d.said(command) for command in ["locals", "list", "next", "p sum"])
        assert d.finish() == 0


def test_sources_that_have_moved_or_changed(tmp_path):
    for name in "Workloads.runtimeconfig.json", "Debuggee.dll", "Debuggee.pdb":
        folder = PROGRAMS / ("portable" if "json" in name else "debuggee-debug10")
        content = (folder / name).read_bytes().replace(b"\x08programs", b"\x08vanished")
        (tmp_path / name.replace("Workloads", "Debuggee")).write_bytes(content)
    source = (SOURCES / "Debuggee" / "Cart.cs").read_bytes()
    for name, content in ("changed", b"\n" + source), ("windows", source.replace(b"\n", b"\r\n")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "Cart.cs").write_bytes(content)
    with debugging("--", "dotnet", "Debuggee.dll", "orders", cwd=tmp_path) as d:
        assert "directory FOLDER" in d.said("list Cart.Cost")
        d("directory changed")
        assert "has changed since it was built" in d("list Cart.Cost")[0]
        d("directory windows")
        assert d("list Cart.Cost")[5].endswith("// cost") and d.finish() == 0


def test_mistakes_are_explained():
    mistakes = {
        "break Cart.cs:1": "no code at line 1 of",
        "break Cart.cs:9999": "no code at line 9999",
        "break Cart.cs:x": "`x` is no line",
        "break Cart.cs": "give a method or a file's line",
        "break Cart.Totl": "Did you mean Shop.Cart.Total",
        "break Cart.Total(int)": "Its parameters are (Order,int,ref string)",
        "break System.IO.Stream.Flush": "abstract",
        "break System.*": "Narrow it",
        "break Cart.Total if a = 1": "needs `==`",
        "break": "break LOCATION",
        "delete 9": "no breakpoint has the number `9`",
        "print nope": "This frame has: this, order, discount, note, sum",
        "print order.Size": "no field `Size`, only: Id, Status",
        "print order.Lines[3]": "no element 3, as there are 3",
        "print order.Previous.Id": "before `Id` is null",
        "print order.Lines[note]": "no index",
        "print sum + 1": "help print",
        "print order == 1": "cannot be compared",
        "frame 99": "no such frame",
        "down": "no such frame",
        "thread 9999999": "`threads` lists them",
        "next x": "no number",
        "list Cart.cs:9999": "has only",
        "continue 2": "takes nothing more",
        "directory /nowhere": "no folder",
        "jump": "`help` lists them",
    }
    with debugging_launched("debug10", "orders") as d:
        d.run_to("first")
        for command, advice in mistakes.items():
            (line,) = d(command)
            assert line.startswith("corscope: ") and advice in line, command
        assert d("info breakpoints") == ["No breakpoints"] and d.stop("frame") == "first"
        assert "Check the spelling" in d.said("catch Nope") and "getters" in d.said("help p")
        d(f"break {place('add')} if nope > 1")
        assert "cannot be judged: no variable is named `nope`" in d("continue")[0]


SCRIPT = (
    '# a comment\n\n  break\tCart.Cost if line.Name == "Größe" \ncontinue\n// more\np line.Count'
)


@pytest.mark.parametrize(
    "ending, encoding",
    [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-8"), ("\r\n", "utf-16")],
)
def test_a_script_runs_in_order_and_detaches_at_its_end(tmp_path, ending, encoding):
    (tmp_path / "script").write_bytes(SCRIPT.replace("\n", ending).encode(encoding))
    with open(tmp_path / "script") as script:
        result = corscope("debug", "--", *debuggee("debug10", "orders"), stdin=script)
    lines = result.stdout.splitlines()
    assert result.returncode == 0 and lines[3:7] == ["line.Count = 1", "45.00", "44.00", "43.00"]
    assert all("held before" in x or "detached" in x for x in result.stderr.splitlines())


@pytest.mark.parametrize("runtime", [8, 9, 10, 11])
def test_values_read_as_in_watch(runtime):
    command = workload(runtime, "values")
    watched = corscope("watch", "Shop.Values.*", "--", *command).stdout
    calls = re.findall(r"^\S+  Shop\.Values\.(\w+).*\n((?:  .*\n)+)", watched, re.M)
    assert len(calls) > 10
    with debugging("--", *command) as d:
        d("break Shop.Values.*")
        d("continue")
        for name, lines in calls:
            assert f"Shop.Values.{name}" in d("continue")[0]
            # `watch` has an `out` argument as it is at the end.
            ours = d.variables("args")
            theirs = dict(line.strip().split(" = ", 1) for line in lines.splitlines())
            assert ours == {key: ours[key] if key == "name" else theirs[key] for key in ours} != {}
        assert d.finish() == 0
