"""Each lambda of a method has a name of its own, which is the same wherever corscope shows it."""
import json
import re

import pytest
from compiling import RUNTIME_ASYNC, single
from harness import Profile, attach_to, corscope, running
from watching import watch_launched

each_language = pytest.mark.parametrize(
    "file", ["Lambdas.cs", "LambdasInBasic.vb", "LambdasInFSharp.fs"], ids=["cs", "vb", "fs"]
)


def callers_of_mark(recording, *options):
    stacks = recording.view("exceptions", *options).stacks
    return {stack[stack.index("App.Mark") - 1] for stack, _ in stacks}


def assert_named_as_expected(recording):
    """The Nth lambda that runs prints its name and throws N times, so no two can swap names."""
    names = recording.stdout.splitlines()
    assert len(names) > 5
    thrown = {}
    for stack, weight in recording.view("exceptions").stacks:
        name = stack[stack.index("App.Mark") - 1]
        thrown[name] = thrown.get(name, 0) + weight
    assert thrown == {name: count for count, name in enumerate(names, 1)}


@each_language
@pytest.mark.parametrize("optimize", [True, False], ids=["release", "debug"])
def test_lambdas_are_numbered_from_top_to_bottom(record, file, optimize):
    assert_named_as_expected(record(single(10, file, optimize=optimize), "--exceptions"))


@each_language
def test_a_trace_has_the_same_numbers(record, file):
    assert_named_as_expected(record(single(10, file), "--exceptions", "--no-agent"))


def test_lambdas_that_the_runtime_suspends_have_the_same_numbers(record):
    assert_named_as_expected(record(single(11, "Lambdas.cs", **RUNTIME_ASYNC), "--exceptions"))


def test_a_number_stays_when_a_method_is_added(record):
    command = single(10, "Lambdas.cs", flags=["-define:MOVED"])
    assert_named_as_expected(record(command, "--exceptions"))


@pytest.mark.parametrize(
    "file, method, numbers",
    [
        ("Lambdas.cs", "Cart<T>.Awaits", ["{lambda#1}", "{lambda#2}", "{lambda#2}.{lambda#1}"]),
        (
            "LambdasInBasic.vb",
            "Cart<T>.Awaits",
            ["{lambda#1}", "{lambda#2}", "{lambda#2}.{lambda#1}"],
        ),
        (
            "LambdasInFSharp.fs",
            "App.pipes",
            ["{lambda#1}", "{lambda#2}", "{lambda#2}.{lambda#1}", "{lambda#3}"],
        ),
    ],
    ids=["cs", "vb", "fs"],
)
def test_a_probe_takes_one_lambda_or_all(record, file, method, numbers):
    def probed(pattern):
        view = record(single(10, file), "--calls", pattern).view("calls")
        return {row["method"] for row in view.rows("methods")}

    assert probed(f"{method}.{{lambda}}") == {f"{method}.{number}" for number in numbers}
    assert probed(f"{method}.{{lambda#2}}") == {f"{method}.{{lambda#2}}"}


def test_a_filter_takes_one_lambda_or_all(record):
    recording = record(single(10, "Lambdas.cs"), "--exceptions")
    scopes = {name for name in recording.stdout.splitlines() if ".Scopes." in name}
    assert callers_of_mark(recording, "--include", "Scopes.{lambda}") == scopes
    for name in scopes:
        assert callers_of_mark(recording, "--include", name) == {name}


def test_watch_and_debug_take_one_lambda():
    command = single(10, "Lambdas.cs", optimize=False)
    hits = watch_launched(command, "Scopes.{lambda#3}").hits
    assert [hit["method"] for hit in hits] == ["Cart<T>.Scopes.{lambda#3}"]
    script = "break Awaits.{lambda#2}\ncontinue\nbacktrace\n"
    said = corscope("debug", "--", *command, input=script).stdout
    assert re.search(r"#0 +Cart<int>\.Awaits\.\{lambda#2} ", said), said
    assert said.index("Awaits.{lambda#1}\n") < said.index("#0")


def test_a_suspended_lambda_has_its_number(path):
    outer, inner = "App.Waits.{lambda#2}", "App.Waits.{lambda#2}.{lambda#1}"
    with running(single(10, "Lambdas.cs", "waits")) as target:
        result = corscope("stack", "--async", "--format", "json", "-p", target.pid)
        attach_to(path, target.pid, "--wall", "--duration", "300ms")
    chains = [[f["name"] for f in group["frames"]] for group in json.loads(result.stdout)["groups"]]
    assert ["App.Waits.{lambda#1}"] in chains
    assert [inner, outer] in chains
    assert Profile(path, "--view", "wall").weight(outer, inner, "App.ReadsInput")
