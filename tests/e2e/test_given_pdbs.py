"""A PDB that is given to Assembly.Load with its image serves as one on disk does."""
import shutil

import pytest
from compiling import compiled, single
from debugging import debugging
from harness import Profile, cue, line_marked, record_to, recording_of, running
from watching import watch_launched, watch_of

SPIN, PRINT = (line_marked("Single/Script.cs", f"// {x}") for x in ("spin", "print"))


@pytest.fixture
def script(tmp_path):
    """Its image and its PDB. The image no longer tells where the compiler put that."""
    built = compiled("Script.cs", "-target:library", optimize=False)
    image = built.read_bytes().replace(b"Script.pdb", b"Hidden.pdb")
    (tmp_path / "image").write_bytes(image)
    return tmp_path / "image", shutil.copy(built.with_suffix(".pdb"), tmp_path / "symbols")


def host(runtime, when, *files):
    return single(runtime, "FromBytes.cs", when, *files)


def stop_in_script(d):
    said = d.said("break Script.Twice\ncontinue")
    assert said.count("Breakpoint 1 set in Script.Twice at Script.cs:") == 1
    assert "Breakpoint 1, Script.Twice (number = 21) at" in said and "no PDB" not in said
    d(f"break Script.cs:{PRINT}\ncontinue")
    assert d.value("doubled") == "42" and d.finish() == 0


@pytest.mark.parametrize("when", ["once", "early", "late"])
def test_debug(runtime, when, script):
    if when == "once":
        with debugging("--", *host(runtime, when, *script)) as d:
            return stop_in_script(d)
    with running(host(runtime, when, *script)) as target, debugging("-p", target.pid) as d:
        print(file=target.stdin, flush=True)
        stop_in_script(d)


@pytest.mark.parametrize("when", ["once", "early", "late"])
def test_watch_and_lines(runtime, when, script, path):
    command = host(runtime, when, *script)
    place = f"Script.cs:{PRINT}"
    until = "watching" if when == "early" else "if it loads"
    if when == "once":
        watched = watch_launched(command, place)
        profile = record_to(path, command).profile("--lines")
    else:
        with running(command) as target, watch_of(target.pid, place, until=until) as watched:
            cue(target)
        with running(command) as target, recording_of(target.pid, path):
            cue(target)
        profile = Profile(path, "--lines")
    assert watched.only("Script.Run")["locals"]["doubled"] == 42
    assert (profile.frames[0]["name"], profile.frames[0]["line"]) == ("Script.Run", SPIN)


def test_a_stop_in_a_module_without_a_pdb_is_told_of_there(script):
    with debugging("--", *host(10, "once", script[0])) as d:
        said = d.said("break Script.Run\ncontinue")
        assert "Breakpoint 1 set in Script.Run in " in said and "has no PDB" in said
        assert "Breakpoint 1, Script.Run (ms = 300) in " in said
        assert d.value("ms") == "300" and "FromBytes.Main" in d.said("up")
        assert d.finish() == 0
