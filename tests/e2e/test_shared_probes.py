"""Several clients probe one process at once, and each gets what it would have got alone."""

import contextlib
import itertools
import signal
from pathlib import Path

import pytest
from compiling import single
from harness import (
    CORSCOPE,
    PATIENCE,
    SCALE,
    Profile,
    corscope,
    cue,
    line_marked,
    recording_of,
    running,
    set_apart,
    wait_until,
)
from watching import watch_of

TOTAL = [str(sum(33 * quantity for quantity in range(1, 51) if quantity % 25) + 20)]
EACH_ROUND = {"Shop.Price": 50, "Shop.Tax": 48, "Shop.Fetch": 4, "Shop.CountDown": 10}
OPTIMISED = {"DOTNET_TieredCompilation": "0"}


def line(marker):
    return f"SharedProbes.cs:{line_marked('Single/SharedProbes.cs', marker)}"


def tell(target, command):
    print(command, file=target.stdin, flush=True)
    return [text.rstrip() for text in itertools.takewhile("done\n".__ne__, target.stdout)]


def run_rounds(target, count):
    assert [cue(target) for _ in range(count)] == [TOTAL] * count


def calls_in(path):
    return {row["method"]: row["calls"] for row in Profile(path).tables["methods"]}


def counted(watched):
    """The calls of each method in the rows of --stats. An idle second has a row with none."""
    totals = {}
    for row in watched.hits:
        totals[row["method"]] = totals.get(row["method"], 0) + row["calls"]
    return {method: calls for method, calls in totals.items() if calls}


def times(rounds):
    return {method: calls * rounds for method, calls in EACH_ROUND.items()}


class Client:
    """Starts a client that can leave in any order, unlike one in a `with` statement."""

    def __init__(self, stack, manager):
        self.stack = stack.enter_context(contextlib.ExitStack())
        self.result = self.stack.enter_context(manager)

    def leave(self):
        self.stack.close()
        return self.result


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def target(stack, runtime):
    process = stack.enter_context(running(single(runtime, "SharedProbes.cs"), env=OPTIMISED))
    run_rounds(process, 1)
    return process


def test_eight_clients_with_their_own_conditions_on_one_method(stack, target, tmp_path):
    watches = [
        ["Shop.Price", "--when", "quantity < 4"],
        ["Shop.Price", "--when", "result > 1570"],
        ["Shop.Price", "--throws"],
        ["Shop.*", "--stats"],
        [line("// priced"), "--when", "quantity == 7"],
        [line("// priced"), "--when", "quantity > 48"],
    ]
    clients = [Client(stack, watch_of(target.pid, *options)) for options in watches]
    with recording_of(target.pid, tmp_path / "all", "--calls", "Shop.*"):
        with recording_of(target.pid, tmp_path / "one", "--calls", "Shop.Price"):
            run_rounds(target, 2)
    small, large, thrown, stats, seventh, last = (client.leave() for client in clients)
    assert small.args("quantity") == [1, 2, 3] * 2
    assert [hit["return"] for hit in large.hits] == [1584, 1617] * 2
    assert thrown.args("quantity") == [25, 50] * 2
    assert {hit["exception"]["message"] for hit in thrown.hits} == {"sold out"}
    assert counted(stats) == calls_in(tmp_path / "all") == times(2)
    assert sum(row["errors"] for row in stats.hits) == 4
    assert (seventh.args("quantity"), last.args("quantity")) == ([7] * 2, [49, 50] * 2)
    assert calls_in(tmp_path / "one") == {"Shop.Price": 100}


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2)], ids=str)
def test_each_client_counts_from_its_start_to_its_end(stack, target, path, order):
    clients = []
    for manager in [
        watch_of(target.pid, "Shop.*", "--stats"),
        recording_of(target.pid, path, "--calls", "Shop.*"),
        watch_of(target.pid, "Shop.*", "--stats"),
    ]:
        clients.append(Client(stack, manager))
        run_rounds(target, 1)
    for index in order:
        clients[index].leave()
        run_rounds(target, 1)
    counts = [counted(clients[0].result), calls_in(path), counted(clients[2].result)]
    assert counts == [times(3 - index + order.index(index)) for index in range(3)]


@pytest.mark.parametrize("method, factor", [("Shop.Fetch", 2), ("Shop.Block", 3)])
def test_calls_that_are_under_way_when_others_join_and_leave(stack, target, path, method, factor):
    def begin_with(manager):
        client = Client(stack, manager)
        tell(target, "begin")
        return client

    first = begin_with(watch_of(target.pid, method))
    tracer = begin_with(recording_of(target.pid, path, "--calls", method))
    leaver = begin_with(watch_of(target.pid, method))
    late = begin_with(watch_of(target.pid, method))
    assert leaver.leave().hits == []
    # This one takes over the slot of the client whose calls are still open.
    successor = begin_with(watch_of(target.pid, method))
    tell(target, "end")
    for client, ids in [(first, [1, 2, 3, 4, 5]), (late, [4, 5]), (successor, [5])]:
        watched = client.leave()
        assert sorted((hit["args"]["id"], hit["return"]) for hit in watched.hits) == [
            (id, id * factor) for id in ids
        ]
        assert "had not completed" not in watched.stderr
    assert ("2 async calls had not completed" in leaver.result.stderr) == (method == "Shop.Fetch")
    tracer.leave()
    assert calls_in(path) == {method: 4}


def test_async_methods_that_the_runtime_suspends(stack, path):
    flags = ["-features:runtime-async=on", "-nowarn:SYSLIB5007"]
    target = stack.enter_context(running(single(11, "Suspending.cs", flags=flags, against=11)))
    after = f"Suspending.cs:{line_marked('Single/Suspending.cs', '// after the await')}"
    with watch_of(target.pid, "Shop.Total") as whole, watch_of(target.pid, after) as passes:
        with recording_of(target.pid, path, "--calls", "Shop.Total"):
            with watch_of(target.pid, "Shop.Total", "--throws") as thrown:
                assert cue(target) == []
    assert (whole.args("quantity"), thrown.args("quantity")) == ([1, 2, 3], [2])
    assert [hit["locals"]["price"] for hit in passes.hits] == [3, 6, 9]
    assert calls_in(path) == {"Shop.Total": 3}


def test_the_one_step_that_all_fsharp_tasks_share_in_a_debug_build(path):
    with running(single(10, "AwaitingFs.fs", optimize=False)) as target:
        with watch_of(target.pid, "Shop.Total") as every:
            with watch_of(target.pid, "Shop.Total", "--when", "quantity > 1") as some:
                with recording_of(target.pid, path, "--calls", "Shop.Total"):
                    cue(target)
            cue(target)
    assert (every.args("quantity"), some.args("quantity")) == ([1, 2, 3] * 2, [2, 3])
    assert some.hits[-1]["return"] == 10 and calls_in(path) == {"Shop.Total": 3}


@pytest.mark.parametrize("tiering", ["1", "0"], ids=["tiered", "optimised"])
def test_nothing_is_lost_under_load_while_others_come_and_go(stack, runtime, tmp_path, tiering):
    command = single(runtime, "SharedProbes.cs")
    target = stack.enter_context(running(command, env={"DOTNET_TieredCompilation": tiering}))
    run_rounds(target, 1)
    with watch_of(target.pid, "Shop.*", "--stats") as stats:
        with recording_of(target.pid, tmp_path / "stays", "--calls", "Shop.*"):
            tell(target, "load")
            for _ in range(2 * SCALE):
                with watch_of(target.pid, "Shop.Fetch", "--stack"):
                    with recording_of(target.pid, tmp_path / "goes", "--calls", "Program.Round"):
                        pass
                with watch_of(target.pid, line("// priced")):
                    pass
                with watch_of(target.pid, "Shop.*", "--depth", "3") as killed:
                    killed.cli.kill()
                    killed.cli.wait()
            (rounds,) = map(int, tell(target, "end"))
    assert rounds > 10 and counted(stats) == calls_in(tmp_path / "stays") == times(rounds)


def test_a_stopped_client_costs_the_others_nothing(target):
    with watch_of(target.pid, "Shop.Price", "--when", "quantity == 1") as stopped:
        stopped.cli.send_signal(signal.SIGSTOP)
        with watch_of(target.pid, "Shop.*", "--stats") as stats:
            run_rounds(target, 3)
        assert counted(stats) == times(3)
        stopped.cli.send_signal(signal.SIGCONT)
    assert stopped.args("quantity") == [1] * 3


def test_a_flood_uses_up_only_its_own_clients_rate_limit(target):
    with watch_of(target.pid, "Shop.Price") as flooded:
        with watch_of(target.pid, "Shop.Price", "--when", "quantity == 1") as narrow:
            run_rounds(target, 400)
    assert "came too fast" in flooded.stderr and "left out" not in narrow.stderr
    assert narrow.args("quantity") == [1] * 400


def test_a_refusal_goes_only_to_its_own_client(target):
    with watch_of(target.pid, "Shop.Price", "--stats") as stats:
        with watch_of(target.pid, "Shop.*", "--when", "amount == 30") as picky:
            run_rounds(target, 1)
    assert "Shop.Price cannot be probed" in picky.stderr and picky.args("amount") == [30]
    assert "cannot be probed" not in stats.stderr and counted(stats) == {"Shop.Price": 50}


def test_overloads_that_are_refused_for_one_reason_share_a_note(target, path):
    with recording_of(target.pid, path, "--calls", "Shop.Price", "--calls", "Avx512F.Add"):
        run_rounds(target, 1)
    assert sum("Avx512F.Add cannot be probed" in note for note in Profile(path).notes) == 1


def test_the_threads_of_another_clients_probes_are_not_shown_as_the_programs(target, path):
    with watch_of(target.pid, "Shop.Price"):
        names = [task.read_text() for task in Path(f"/proc/{target.pid}/task").glob("*/comm")]
        stacks = corscope("stack", "-p", target.pid).stdout
        assert (
            corscope("record", "--wall", "-d", "0.3s", "-o", path, "-p", target.pid).returncode == 0
        )
    assert "corscope\n" in names
    assert ".NET Finalizer" in stacks and '"corscope"' not in stacks
    wall = Profile(path)
    assert wall.thread_weight(".NET Finalizer") > 0 and wall.thread_weight("corscope") == 0


def frames(target):
    return [text.split()[0] for text in tell(target, "code")]


def test_code_is_restored_when_the_last_client_of_a_method_leaves(stack, target):
    original = tell(target, "code")
    assert frames(target) == ["CallsLeft", "CallsBoth", "CallsBoth", "CallsVirtual"]
    right = Client(stack, watch_of(target.pid, "Code.Right", "--stats"))
    left, killed = (Client(stack, watch_of(target.pid, "Code.Left", "--stats")) for _ in range(2))
    assert frames(target) == ["Left", "Left", "Right", "Left"]
    assert counted(left.leave()) == {"Code.Left": 3}
    assert frames(target) == ["Left", "Left", "Right", "Left"]

    killed.result.cli.kill()
    calls_of_right = 2

    def is_inlined_again():
        nonlocal calls_of_right
        calls_of_right += 1
        return frames(target) == ["CallsLeft", "CallsBoth", "Right", "CallsVirtual"]

    wait_until(is_inlined_again)
    assert tell(target, "code")[0] == original[0]
    assert counted(right.leave()) == {"Code.Right": calls_of_right + 1}
    assert tell(target, "code") == original


def test_a_caller_does_not_go_back_to_code_that_inlined_a_probed_method(target):
    original = tell(target, "code")
    with contextlib.ExitStack() as stack:
        callers = Client(stack, watch_of(target.pid, "Code.Calls*", "--stats"))
        tell(target, "code")
        with watch_of(target.pid, "Code.Left", "--stats") as left:
            assert sum(counted(callers.leave()).values()) == 3
            assert frames(target) == ["Left", "Left", "CallsBoth", "Left"]
    assert counted(left) == {"Code.Left": 3}
    assert tell(target, "code") == original


def test_a_client_that_traced_the_whole_framework_leaves(target, path):
    with watch_of(target.pid, "Shop.*", "--stats") as stats:
        with recording_of(target.pid, path, "--calls", "*"):
            run_rounds(target, 1)
        run_rounds(target, 2)
    assert counted(stats) == times(3) and times(1).items() <= calls_in(path).items()


def attach_to_launched(launcher, path):
    """Has clients join a launched program between its first round and its third."""
    pid = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()[0]
    with watch_of(pid, line("// counts down")) as passes:
        with watch_of(pid, "Shop.Price", "--throws") as thrown:
            with recording_of(pid, path, "--calls", "Shop.Price", "--calls", "Shop.Fetch"):
                assert cue(launcher)[-1:] == TOTAL
    assert passes.args("steps") == list(range(9, 0, -1))
    assert thrown.args("quantity") == [25, 50]
    assert calls_in(path) == {"Shop.Price": 50, "Shop.Fetch": 4}


def test_clients_join_a_program_that_is_traced_with_hooks(runtime, tmp_path):
    options = ["record", "-o", tmp_path / "hooks", "--calls", "Shop.*", "--"]
    command = [CORSCOPE, *options, *single(runtime, "SharedProbes.cs")]
    with running(command, env=OPTIMISED) as launcher:
        run_rounds(launcher, 1)
        attach_to_launched(launcher, tmp_path / "probes")
        run_rounds(launcher, 1)
    assert calls_in(tmp_path / "hooks") == times(3)


def test_clients_join_a_program_that_is_watched_from_its_launch(runtime, path):
    options = ["watch", "--format", "json", "Shop.Block", "--"]
    with running([CORSCOPE, *options, *single(runtime, "SharedProbes.cs")]) as launcher:
        tell(launcher, "begin")
        attach_to_launched(launcher, path)
        output, _ = launcher.communicate("end\n", timeout=PATIENCE)
    (hit,), _ = set_apart(output, "method")
    assert (hit["args"]["id"], hit["return"], launcher.returncode) == (1, 3, 0)
