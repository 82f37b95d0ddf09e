"""An action or a minimal-API handler is named, though ASP.NET Core's own code has inlined it."""
import time

import pytest
from compiling import single
from harness import TICK_RATE, Profile, record_to, recording_of, running

INVOKER = ".{invoker}"


def lambda_number(number):
    return f"Program.Map.{{lambda#{number}}}"


def through_invoker(handler, *callees):
    return (handler + INVOKER, handler, *callees)


# For each path, the frames outside the framework that lead to Stock.Mark.
MARKS = {
    "/marks/small": [through_invoker("OrdersController.Small")],
    "/marks/called": [through_invoker("OrdersController.Called")],
    "/marks/async": [through_invoker("OrdersController.Awaits")],
    "/marks/lambda/1": [through_invoker(lambda_number(2))],
    "/marks/filtered": [("lambda_method", "Program.Filter", *through_invoker(lambda_number(3)))],
    "/marks/parsed/x": [
        through_invoker(lambda_number(4)),
        (lambda_number(4) + INVOKER, "Sku.TryParse"),
    ],
    "/marks/written": [("Receipt.get_Total",)],
    "/marks/expression": [through_invoker("Program.Compiled", "lambda_method")],
}
BLOCKS = {"/blocks/action": "OrdersController.Blocks", "/blocks/lambda": lambda_number(1)}


def request(target, *paths):
    print(*paths, file=target.stdin, flush=True)
    assert target.stdout.readline() == "done\n"


def paths_to_mark(profile):
    counts = {}
    for stack, weight in profile.stacks:
        # The invoker writes this result, unless it has left that to a tail call.
        hidden = ("System.", "Microsoft.", "[", lambda_number(5) + INVOKER)
        own = [name for name in stack if not name.startswith(hidden)]
        assert own.pop() == "Stock.Mark"
        counts[tuple(own)] = counts.get(tuple(own), 0) + weight
    return counts


FOUR_OF_EACH = {stack: 4 for stacks in MARKS.values() for stack in stacks}


def test_handlers_are_named_on_launch(path, runtime):
    command = single(runtime, "Handlers.cs", web=True)
    recording = record_to(path, command, "--exceptions", "--jit", input=" ".join(MARKS) + "\n")
    assert paths_to_mark(recording.view("exceptions")) == FOUR_OF_EACH
    compiled = {row["method"] for row in recording.view("jit", "--top", "0").rows("methods")}
    assert "OrdersController.Called" in compiled
    assert not {"OrdersController.Small", lambda_number(2)} & compiled, "they were not inlined"
    small = recording.view("exceptions", "--include", "OrdersController.Small")
    assert small.total == 4


def test_handlers_are_named_on_attach_while_objects_move(path, runtime):
    command = single(runtime, "Handlers.cs", *MARKS, web=True)
    with running(command, env={"COMPACTS": "1"}) as target:
        with recording_of(target.pid, path, "--exceptions"):
            # The agent looks up an old dynamic method soon after a stack has led through it. It
            # leaves that for the next such stack if the runtime has freed any other meanwhile,
            # as it does with the stubs that reflection makes.
            for _ in range(3):
                request(target, *MARKS)
                time.sleep(0.3)
    assert paths_to_mark(Profile(path, "--view", "exceptions")).keys() >= FOUR_OF_EACH.keys()


def test_starvation_is_blamed_on_the_handler(path, runtime):
    with running(single(runtime, "Handlers.cs", *BLOCKS, web=True)) as target:
        for route, handler in BLOCKS.items():
            with recording_of(target.pid, path, "--wall"):
                request(target, *[route] * 4)
            (finding,) = [one for one in Profile(path).findings if one["rule"] == "blocked_pool"]
            assert finding["method"] == handler
            assert f" in {handler}: await the task there." in finding["text"]


def test_a_hot_handler_is_not_said_to_be_called_from_its_invoker(path):
    with running(single(10, "Handlers.cs", "/spins", web=True)) as target:
        with recording_of(target.pid, path, TICK_RATE):
            request(target, "/spins")
    (finding,) = [one for one in Profile(path).findings if one["rule"] == "hot_path"]
    assert finding["method"] == lambda_number(6)
    assert INVOKER not in finding["text"]


@pytest.mark.parametrize("source", [[], ["--no-agent"]], ids=["agent", "trace"])
def test_a_compiled_expression_has_no_number(record, source):
    command = single(10, "Handlers.cs", "/marks/expression", web=True)
    view = record(command, "--exceptions", *source, input="").view("exceptions")
    assert view.weight("Program.Compiled", "lambda_method", "Stock.Mark") == 1
