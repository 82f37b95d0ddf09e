"""How much of the application's stack a probe takes."""

import pytest
from compiling import single
from harness import cue, line_marked, recording_of, running, unsanitized
from watching import watch_of

# Five times the 16 bytes that the smallest frame has without a probe.
MOST_FOR_A_FRAME = 80


def frame_size(target):
    (size,) = cue(target)
    return int(size)


@pytest.mark.parametrize("tiering", ["1", "0"], ids=["tiered", "optimised"])
def test_a_probed_frame_is_small_from_its_first_call(path, runtime, tiering):
    line = line_marked("Single/Recursion.cs", "// recurses")
    command = single(runtime, "Recursion.cs", "length")
    with running(command, env={"DOTNET_TieredCompilation": tiering}) as target:
        with recording_of(target.pid, path, "--calls", "Link.Length"):
            traced = frame_size(target)
        assert traced < MOST_FOR_A_FRAME
        for options in [
            ["Link.Length", "--depth", "0", "--when", "result == 1999", "--stack"],
            ["Link.Length", "--stats"],
            [f"Recursion.cs:{line}", "--when", "this.Next.Next == null"],
        ]:
            with watch_of(target.pid, *options) as watched:
                size = frame_size(target)
            assert watched.hits and size <= traced + 16 and size < MOST_FOR_A_FRAME


def test_a_recursion_that_had_inlined_the_method_stays_optimised(runtime):
    with running(single(runtime, "Recursion.cs", "sum")) as target:
        with watch_of(target.pid, "Link.Weight", "--stats") as watched:
            assert frame_size(target) <= 32
    assert sum(row["calls"] for row in watched.hits) == 999 + 1999


@unsanitized
def test_a_deep_value_is_read_at_the_very_end_of_a_stack(runtime):
    with running(single(runtime, "Recursion.cs", "brink", 6000)) as target:
        with watch_of(target.pid, "Brink.Inspect", "--depth", "10", "--stack") as watched:
            assert cue(target) == []
    shallow, deepest, deep = watched.hits
    assert shallow["args"] == {"nested": "shallow"}
    assert deepest["args"] == deep["args"] and str(deep["args"]).count("0.1") >= 4
    assert len(deepest["stack"]) > len(deep["stack"]) > 1000
