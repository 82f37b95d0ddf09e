"""Stacks show running code under the methods that await it."""
import pytest
from chains import CALLERS, TOP, UNKNOWN, Score
from compiling import RUNTIME_ASYNC, single
from harness import TOP_RATE, Profile, line_marked, record_cpu_time, running

SOURCE = "Single/Chains.cs"
BUILDS = {
    "net8": (8, {}),
    "net9": (9, {}),
    "net10": (10, {}),
    "net11": (11, {}),
    "net10-debug": (10, {"optimize": False}),
    "net11-runtime-async": (11, RUNTIME_ASYNC),
}


def attached(path, build, *arguments, options=(TOP_RATE,), ms=3000, env=None):
    version, how = BUILDS[build]
    with running(single(version, "Chains.cs", 0, *arguments, **how), env=env) as target:
        record_cpu_time(path, target.pid, ms, *options)
    return path


def assert_exact(profile, least):
    score = Score(profile.stacks)
    assert score.share() >= least, score
    assert set(score.exact) == set(CALLERS), score


@pytest.mark.parametrize("build", BUILDS)
def test_every_kind_of_await_has_its_true_callers(path, build):
    assert_exact(Profile(attached(path, build)), 0.97)


@pytest.mark.parametrize("build", ["net8", "net11-runtime-async"])
def test_so_has_code_that_is_optimised_from_the_start(path, build):
    assert_exact(Profile(attached(path, build, env={"DOTNET_TieredCompilation": "0"})), 0.97)


@pytest.mark.parametrize("build, server", [("net10", "0"), ("net9", "1"), ("net11", "0")])
def test_collections_every_few_milliseconds_break_few_chains(path, build, server):
    attached(path, build, 2, ms=5000, env={"DOTNET_gcServer": server})
    assert_exact(Profile(path), 0.95)
