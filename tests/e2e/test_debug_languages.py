"""`debug` on async methods and iterators in Visual Basic and F#."""
import contextlib
import re

import pytest
from compiling import single
from debugging import debugging
from harness import line_marked, running

BASIC, FSHARP = "SteppedBasic.vb", "SteppedTasks.fs"


@pytest.fixture(params=[(8, False), (10, True), (11, False), (11, True)], ids=str)
def launch(request):
    runtime, optimize = request.param

    @contextlib.contextmanager
    def start(program):
        with debugging("--", *single(runtime, program, optimize=optimize)) as d:
            d.is_release = optimize
            yield d
            assert d.finish() == 0, d.rest

    return start


def place(program, marker):
    comment = "'" if program == BASIC else "//"
    return f"{program}:{line_marked(f'Single/{program}', f'{comment} {marker}')}"


def stops(d, *commands):
    """The comments that end the lines at which the commands stop."""
    return [re.split(r" (?:'|//) ", d.results(command)[-1])[-1] for command in commands]


def run_to(d, program, marker, condition=""):
    d(f"break {place(program, marker)} {condition and 'if ' + condition}")
    assert stops(d, "continue") == [marker]
    d("delete")


def frames(d):
    return [line.split()[1] for line in d("backtrace") if " at " in line]


def test_a_captured_argument_is_never_out_of_date(launch):
    with launch("Captured.cs") as d:
        for marker in "unused", "returned", "in a struct", "before an await", "dropped":
            run_to(d, "Captured.cs", marker)
            is_hidden = d.is_release and marker != "in a struct"
            assert d.value("amount") == ("<optimised away>" if is_hidden else "11"), marker
            assert d.value("step") == "10"
        d("continue")


def test_basic_steps_follow_one_call_over_its_awaits(launch):
    with launch(BASIC) as d:
        assert d("break Shop.Total if quantity == 4")[0].startswith(
            "Breakpoint 1 set in Shop.Total"
        )
        assert d("continue")[0].startswith("Breakpoint 1, Shop.Total (quantity = 4)")
        assert frames(d) == ["Shop.Total", "Program.Work", "Program.Main"]
        if not d.is_release:
            assert stops(d, "next") == ["price"]
        assert stops(d, "next", "next", "next") == ["delay", "call rate", "sum"]
        assert d.variables("locals") == {"price": "12", "tax": "3"}
        assert d.variables("args") == {"quantity": "4", "this": "Shop {fee = 5}"}
        assert stops(d, "next", "next") == ["end total", "other"]


def test_basic_step_into_and_finish(launch):
    with launch(BASIC) as d:
        run_to(d, BASIC, "call rate", "quantity == 4")
        assert d("step")[0].startswith("Shop.Rate (amount = 12)")
        assert stops(d, "finish", "next") == ["call rate", "sum"] and d.value("tax") == "3"


def test_basic_iterators_closures_and_statics(launch):
    with launch(BASIC) as d:
        run_to(d, BASIC, "give", "number == 3")
        assert d.variables("args") == {"count": "3"} and d.value("number") == "3"
        assert frames(d)[:2] == ["Shop.Squares", "Program.Work"]
        assert "may not have been initialised" in d.said("print Opened")
        run_to(d, BASIC, "scale")
        assert d.variables("locals") == {"factor": "2", "offset": "3"}
        assert frames(d)[:2] == ["Shop.Scaled.{lambda}", "Shop.Scaled"]
        run_to(d, BASIC, "count")
        assert d("print Opened") == ["Opened = 9"]
        assert not [name for name in d.variables("locals") if "$" in name]


def test_fsharp_steps_follow_one_call_over_its_awaits(launch):
    with launch(FSHARP) as d:
        d("break Till.Total if quantity == 4")
        assert d("continue")[0].startswith("Breakpoint 1, Shop.Till.Total (quantity = 4)")
        assert [name.removesuffix(".{lambda}") for name in frames(d)] == [
            "Shop.Till.Total",
            "Shop.work",
            "Shop.main",
        ]
        if not d.is_release:
            assert stops(d, "next") == ["price"]
        assert stops(d, "next", "next", "next") == ["delay", "call rate", "keep"]
        assert {**d.variables("locals"), **d.variables("args")} == {
            "this": "Till {fee = 5}",
            "quantity": "4",
            "price": "12",
            "tax": "3",
        }
        assert stops(d, "next", "next") == ["sum", "other"]


def test_fsharp_step_into_and_finish(launch):
    with launch(FSHARP) as d:
        run_to(d, FSHARP, "call rate", "quantity == 4")
        assert d("step")[0].startswith("Shop.rate (amount = 12)")
        assert stops(d, "next") == ["wait"]
        assert stops(d, "finish") == ["keep"] and d.value("tax") == "3"


def test_fsharp_sequences(launch):
    with launch(FSHARP) as d:
        run_to(d, FSHARP, "give", "square == 9")
        assert d.value("count") == "3" and frames(d)[0] == "Shop.squares"


def test_a_breakpoint_on_an_optimised_task_is_not_hit_again_as_it_resumes():
    with running(single(10, FSHARP, "on-cue")) as target:
        with debugging("-p", target.pid) as d:
            print(file=target.stdin, flush=True)
            d("break Till.Total\nbreak Shop.squares")
            said = [d.results("continue")[0].split(",")[0] for _ in range(3)]
            assert said == ["Breakpoint 1", "Breakpoint 1", "Breakpoint 2"] and d.finish() == 0
