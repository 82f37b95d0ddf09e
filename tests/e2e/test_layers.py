"""scripts/check_layers.py, on small made-up source trees."""
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "check_layers.py"


def function(name, *callees):
    declarations = "".join(f"void {callee}(void);\n" for callee in callees)
    return f"{declarations}void {name}(void) {{ {''.join(f'{x}();' for x in callees)} }}\n"


SOUND = {
    "shared/base/clock.h": "void now(void);\n",
    "shared/base/clock.c": function("now"),
    "agent/core/threads.c": '#include "shared/base/clock.h"\n' + function("threads", "now"),
    "agent/session/session.h": "void session(void);\n",
    "agent/session/session.c": function("session", "threads"),
    "cli/commands/record.c": function("record", "now"),
}


def faults(folder, added, uncompiled=()):
    """Compiles the tree as CMake would, and returns the lines that the script prints."""
    source, build = folder / "src", folder / "build"
    files = SOUND | added
    for name, text in files.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(text)
    for name in files:
        if name.endswith(".c") and name not in uncompiled:
            output = build / "CMakeFiles" / "all.dir" / "src" / f"{name}.o"
            output.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run(["cc", "-c", "-I", source, source / name, "-o", output], check=True)
    result = subprocess.run([sys.executable, SCRIPT, source, build], capture_output=True, text=True)
    assert result.returncode == (1 if result.stderr else 0)
    return result.stderr.splitlines()


def cycle(size):
    return {f"cli/export/{i}.c": function(f"f{i}", f"f{(i + 1) % size}") for i in range(size)}


def test_a_sound_tree_passes(tmp_path):
    assert faults(tmp_path, cycle(3)) == []


@pytest.mark.parametrize("file", ["agent/core/a.h", "cli/commands/a.h", "shared/rotation/a.h"])
def test_an_include_from_a_later_layer_or_another_program(tmp_path, file):
    assert faults(tmp_path, {file: '#include "agent/session/session.h"\n'}) == [
        f"{file} may not include agent/session/session.h"
    ]


@pytest.mark.parametrize("file", ["agent/core/a.c", "cli/commands/a.c", "shared/rotation/a.c"])
def test_a_symbol_that_is_used_without_an_include(tmp_path, file):
    assert faults(tmp_path, {file: function("a", "session")}) == [
        f"{file} may not use session from agent/session/session.c"
    ]


@pytest.mark.parametrize("file", ["agent/loose.c", "cli/misc/loose.h"])
def test_a_file_in_no_layer(tmp_path, file):
    assert faults(tmp_path, {file: function("loose")}) == [f"{file} is in no layer"]


def test_a_cycle_of_four_files(tmp_path):
    assert faults(tmp_path, cycle(4)) == ["these depend on each other: " + ", ".join(cycle(4))]


def test_a_file_that_was_not_compiled_cannot_escape_the_check(tmp_path):
    assert faults(tmp_path, {}, uncompiled=["cli/commands/record.c"]) == [
        "cli/commands/record.c has not been compiled"
    ]
