"""Visual Basic's and F#'s variables and fields go by the names that they have in the source."""

import pytest
from compiling import single
from harness import RUNTIMES, line_marked
from watching import watch_launched

either_build = pytest.mark.parametrize("optimize", [True, False], ids=["release", "debug"])


def at(source, marker, *options, **build):
    place = f"{source}:{line_marked(f'Single/{source}', marker)}"
    (hit,) = watch_launched(single(RUNTIMES[-1], source, **build), place, *options).hits
    return hit


@either_build
def test_visual_basic(optimize):
    resumes = at("Hoisted.vb", "' resumes", "--when", "price == 12", optimize=optimize)
    assert resumes["this"] == {"$type": "Till", "Owner": "Ann", "_calls": 1}
    assert resumes["args"] == {"quantity": 4} and resumes["locals"].keys() == {"price", "tag"}
    assert (resumes["locals"]["price"], resumes["locals"]["tag"]["City"]) == (12, "Lyon")
    captures = at("Hoisted.vb", "' captures", "--when", "factor == 2", optimize=optimize)
    assert (captures["args"], captures["locals"]) == ({"x": 7}, {"factor": 2, "offset": 5})
    assert captures["this"] == resumes["this"]
    yields = at("Hoisted.vb", "' yields", optimize=optimize)
    assert (yields["args"], yields["locals"]) == ({"start": 8}, {"later": 9})


@either_build
def test_a_captured_argument_is_seen_as_it_is_now(optimize):
    changes = at("Hoisted.vb", "' changes", "--when", "amount == 11", optimize=optimize)
    assert changes["args"] == {"amount": 11}


@either_build
@pytest.mark.parametrize(
    "marker", ["unused", "returned", "in a struct", "before an await", "after an await"]
)
def test_so_is_one_whose_closure_is_in_no_variable(optimize, marker):
    hit = at("Captured.cs", f"// {marker}", "--when", "amount == 11", optimize=optimize)
    assert (hit["args"]["amount"], hit["args"]["step"], hit["locals"]) == (11, 10, {})


def test_one_whose_closure_is_gone_is_unknown_if_it_may_have_changed():
    hit = at("Captured.cs", "// dropped", "--when", "step == 10 && !(amount == 1)")
    assert hit["args"] == {"amount": {"$unknown": "optimised away"}, "step": 10}


def test_fsharp():
    resumes = at("Hoisted.fs", "// resumes", "--when", "price == 12")
    assert resumes["this"] == {"$type": "Hoisted.Till", "Owner": "Ann"}
    assert (resumes["args"], resumes["locals"]["price"]) == ({"quantity": 4}, 12)
    assert at("Hoisted.fs", "// continues")["locals"] == {"quantity": 4, "price": 12}
    yields = at("Hoisted.fs", "// yields")
    assert (yields["args"]["start"], yields["locals"]) == (8, {"next": 9})
    assert "redirect" not in yields["args"]


def test_the_types_of_fsharp():
    watched = watch_launched(single(RUNTIMES[-1], "Hoisted.fs"), "Hoisted.take")
    shown = dict(zip(watched.args("name"), watched.args("value")))
    assert shown["record"] == {"$type": "Hoisted.Customer", "Name": "Bo", "Age": 7}
    assert shown["anonymous"]["City"] == "Lyon"
    assert (shown["voucher"]["Tag"], shown["card"]["number"]) == ("Voucher", "42")
    assert (shown["list"], shown["empty"]) == ([1, 2, 3], [])
    assert shown["long"][:32] == list(range(1, 33)) and shown["long"][32]["$at_least"]
    assert list(shown["map"].items()) == [(str(n), n * n) for n in range(1, 21)]
    assert shown["set"] == sorted(n * 7 % 23 for n in range(1, 21))
    assert shown["options"] == shown["value options"] == ["a", None]
