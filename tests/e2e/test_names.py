"""Methods and types are named as reflection has them, and can be asked for in any spelling."""
import re
import shutil

import pytest
from compiling import single
from harness import Profile, corscope, cue, record_to, recording_of, run, running, started
from watching import watch_launched

either_source = pytest.mark.parametrize("source", [[], ["--no-agent"]], ids=["agent", "trace"])


def types_in(profile):
    return {row["type"] for row in profile.rows("types")}


def test_allocated_types_have_reflections_names(record, runtime):
    recording = record(single(runtime, "Reflected.cs", "small"), "--alloc=exact")
    expected = set(recording.stdout.splitlines())
    assert len(expected) > 2000
    assert expected - types_in(recording.view("alloc", "--top", "0")) == set()


def test_types_in_a_snapshot_have_reflections_names(path, runtime):
    with started(single(runtime, "Reflected.cs", "kept")) as target:
        expected = {line.rstrip("\n") for line in iter(target.stdout.readline, "ready\n")}
        assert corscope("heap", "-p", target.pid, "-o", path).returncode == 0
    assert len(expected) > 2000
    assert expected - types_in(Profile(path, "--top", "0")) == set()
    for typed, name in [
        ("System.Int32*[]", "int*[]"),
        ("Outer`2+Middle+Inner`1[System.Int32,System.String[],List`1[Größe]][]", "Outer<int, "),
    ]:
        (row,) = Profile(path, "--why", typed).rows("paths")
        assert row["type"].startswith(name)


def test_types_in_a_trace_have_reflections_names(record, runtime):
    recording = record(single(runtime, "Reflected.cs", "large"), "--alloc", "--no-agent")
    expected = [line.split("\t")[1] for line in recording.stdout.splitlines()]
    assert len(expected) > 40
    assert set(expected) - types_in(recording.view("alloc", "--top", "0")) == set()


@either_source
def test_methods_have_reflections_names(record, runtime, source):
    recording = record(single(runtime, "Reflected.cs", "methods"), "--jit", *source)
    # Events do not tell a method's own generic arguments.
    expected = set(re.sub("\t.*" if source else "\t", "", recording.stdout).splitlines())
    assert len(expected) > 150
    compiled = {row["method"] for row in recording.view("jit", "--top", "0").rows("methods")}
    assert expected - compiled == set()


CART = "Shop.Cart<int>"
IN_BASIC = [
    f"{CART}.Awaits_Once<double>",
    f"{CART}.Iterates",
    f"{CART}.get_All",
    f"{CART}.CapturesNothing.{{lambda}}",
    f"{CART}.CapturesMe.{{lambda}}",
    f"{CART}.Captures<long>.{{lambda#1}}.{{lambda#1}}",
    f"{CART}.HasAsyncLambda.{{lambda}}",
]
IN_FSHARP = [
    "Shop.Till.Awaits",
    "Shop.Till.Captures.{lambda}",
    "Shop.Orders.Cart<double>.Iterates",
    "Shop.Orders.later",
    "Shop.Orders.recurses.down",
]
either_language = pytest.mark.parametrize(
    "file, names",
    [("NamedInBasic.vb", IN_BASIC), ("NamedInFSharp.fs", IN_FSHARP)],
    ids=["vb", "fs"],
)


def callers_of_mark(profile):
    return {stack[stack.index("Shop.App.Mark") - 1] for stack, _ in profile.stacks}


@either_source
@either_language
def test_frames_of_other_languages_are_named_as_written(record, runtime, source, file, names):
    recording = record(single(runtime, file), "--exceptions", "--jit", *source)
    assert callers_of_mark(recording.view("exceptions")) == set(names)
    compiled = {row["method"] for row in recording.view("jit", "--top", "0").rows("methods")}
    assert set(names) <= compiled
    assert [name for name in compiled if name.startswith("Shop.") and re.search("[$@]", name)] == []


def test_the_closures_of_a_debug_build_of_fsharp_are_named_alike(record):
    recording = record(single(10, "NamedInFSharp.fs", optimize=False), "--exceptions")
    # An inner function is a closure there, and no different from a lambda.
    expected = {name.replace(".down", ".down.{lambda#1}") for name in IN_FSHARP}
    assert callers_of_mark(recording.view("exceptions")) == expected


def test_a_trace_names_what_was_compiled_before_it_and_does_without_the_assembly(path, tmp_path):
    dotnet, assembly = single(10, "NamedInFSharp.fs")
    copy = shutil.copytree(assembly.parent, tmp_path / "app") / assembly.name
    with running([dotnet, copy, "on-cue"]) as target:
        with recording_of(target.pid, path, "--exceptions", "--no-agent"):
            cue(target)
    found = callers_of_mark(Profile(path, "--view", "exceptions"))
    assert {name.replace("<T>", "<double>") for name in found} == set(IN_FSHARP)
    shutil.copy(single(10, "NamedInBasic.vb")[1], copy)
    without = callers_of_mark(Profile(path, "--view", "exceptions"))
    assert {"NamedInFSharp.Awaits", "Shop.Orders.later.{lambda}"} < without


@either_language
def test_their_stack_traces_name_those_frames(record, file, names):
    recording = record(single(10, file), "--exceptions")
    for line, name in zip(recording.stdout.splitlines(), names, strict=True):
        assert name in callers_of_mark(recording.view("exceptions", "--include", line)), line


@pytest.mark.parametrize(
    "file, pattern, names",
    [
        ("NamedInBasic.vb", "Cart.CapturesMe.*", {"Shop.Cart<T>.CapturesMe.{lambda}"}),
        ("NamedInFSharp.fs", "Till.Captures.{lambda}", {"Shop.Till.Captures.{lambda}"}),
        ("NamedInFSharp.fs", "recurses.down", {"Shop.Orders.recurses.down"}),
    ],
)
def test_their_lambdas_are_probed_by_those_names(record, file, pattern, names):
    view = record(single(10, file), "--calls", pattern).view("calls")
    assert {row["method"] for row in view.rows("methods")} == names


def probed(path, *patterns):
    """How often Mark was called by each of the methods that the patterns name."""
    options = [word for pattern in patterns for word in ("--calls", pattern)]
    view = record_to(path, single(10, "Named.cs", optimize=False), *options).view("calls")
    return {row["method"].removeprefix("Shop."): row["calls"] for row in view.rows("methods")}


IN_CSHARP = [
    "Cart..ctor",
    "Cart.op_UnaryNegation",
    "Cart.get_Item",
    "Cart.Shop.IPay.Pay",
    *["Cart.Add"] * 4,
    "Cart.Load",
    "Cart.Items",
    "Cart.Total.{lambda#1}",
    "Cart.Total.{lambda#2}",
    "Cart.Total.Round",
    "Repo<TItem>.Save",
    "Repo<TItem>.Cursor.Next<TKey>",
]


@pytest.fixture(scope="module")
def spellings():
    """For each method of IN_CSHARP, its line in a stack trace and its name in reflection."""
    printed = run(single(10, "Named.cs", optimize=False)).stdout
    return [line.split("\t") for line in printed.splitlines()]


def test_a_line_of_a_stack_trace_probes_just_its_method(path, spellings):
    for (line, _), name in zip(spellings, IN_CSHARP, strict=True):
        assert probed(path, line) == {name: 1}, line


@pytest.mark.parametrize(
    "pattern, name",
    [
        ("public int Add(string? note, params (int, long)[] pairs)", "Cart.Add"),
        ("Cart.Add(int? count = null)", "Cart.Add"),
        ("Cart.Add(ByRef count As Integer)", "Cart.Add"),
        ("Cart.Add (count: int)", "Cart.Add"),
        ("Int32 Add(System.Nullable`1[System.Int32])", "Cart.Add"),
        ("Cart.Total(int).Round(long)", "Cart.Total.Round"),
        ("Repo<int>.Save(int, int[])", "Repo<TItem>.Save"),
        ("Repo(Of String).Cursor.Next", "Repo<TItem>.Cursor.Next<TKey>"),
        ("Cart.Pay", "Cart.Shop.IPay.Pay"),
    ],
)
def test_a_declaration_probes_just_its_method(path, pattern, name):
    assert probed(path, pattern) == {name: 1}


def test_filters_take_the_same_spellings(path, spellings):
    probed(path, "Shop.Cart.*", "Shop.Repo*")
    others = [(["Repo<int>.Save"], "Repo<TItem>.Save")]
    for patterns, name in [*zip(spellings, IN_CSHARP, strict=True), *others]:
        for pattern in patterns:
            stacks = Profile(path, "--view", "calls", "--include", pattern).stacks
            # A filter has no assembly to read, so the compiler's name stands for all the lambdas.
            meant = {f"Shop.{one}" for one in IN_CSHARP if one.split("#")[0] == name.split("#")[0]}
            assert any(f"Shop.{name}" in stack for stack, _ in stacks), pattern
            assert all(meant & set(stack) for stack, _ in stacks), pattern


def test_watch_and_debug_take_a_pasted_line(spellings):
    command = single(10, "Named.cs", optimize=False)
    line = spellings[IN_CSHARP.index("Cart.Load")][0]
    assert [hit["method"] for hit in watch_launched(command, line).hits] == ["Shop.Cart.Load"]
    script = f"break {line}\ncatch Shop.Refused`1[System.Int32]\ncontinue\ncontinue\n"
    said = corscope("debug", "--", *command, input=script).stdout
    assert re.search(
        r"Breakpoint 1\b[^\n]* Shop\.Cart\.Load .*Shop\.Refused<int>", said, re.S
    ), said
