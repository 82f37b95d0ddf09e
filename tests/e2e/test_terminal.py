"""`top` and the progress line, piped and in a real terminal."""
import re
import shlex

import pytest
from debugging import debuggee
from harness import (
    CORSCOPE,
    Profile,
    corscope,
    cpu_ns,
    cue,
    run,
    running,
    started,
    wait_until,
    workload,
)


def test_top_prints_plain_snapshots_when_piped(runtime):
    with running(workload(runtime, "deadlock")) as target:
        before = cpu_ns(target.pid)
        result = corscope("top", "-p", target.pid, "-n", "2")
        seconds_used = (cpu_ns(target.pid) - before) / 1e9
    assert result.returncode == 0 and "\x1b" not in result.stdout
    assert len(re.findall(r"by self time\n.*s  Workloads.Work.Spin\n", result.stdout)) == 2
    assert len(re.findall(r"^.* spinner  tid \d+$", result.stdout, re.M)) == 2
    # Each snapshot is of one second. The kernel's figure also has the time that attaching took.
    first, second = (float(share) / 100 for share in re.findall(r"CPU ([\d.]+)%", result.stdout))
    assert seconds_used / 2 < first + second < seconds_used + 0.1
    assert 0 < first < 1.1 and 0 < second < 1.1


def test_top_counts_collections_and_the_heap(runtime):
    with running(workload(runtime, "on-cue", "collects")) as target:
        cue(target)
        with started([CORSCOPE, "top", "-p", target.pid, "-n", "4"]) as top:
            top.stdout.readline()
            cue(target)
            text = top.stdout.read()
    assert int(re.findall(r"gen2 (\d+)", text)[-1]) in (3, 4)  # the allocation may cause one more
    assert 100 <= float(re.findall(r"Heap ([\d.]+) MB", text)[-1]) < 105


def test_top_of_a_command_passes_its_status_on():
    result = corscope(
        "top", "--", "sh", "-c", '"$@"; exit 4', "sh", *workload(10, "recurse", 2, 1500)
    )
    assert result.returncode == 4 and "Workloads.Work.Spin" in result.stdout


class Terminal:
    def __init__(self, socket):
        self.tmux = ["tmux", "-S", socket, "-f", "/dev/null"]

    def type(self, *keys):
        run([*self.tmux, "send-keys", *keys])

    def enter(self, *words):
        self.type(shlex.join(map(str, words)) + "; echo status $?", "Enter")

    def screen(self):
        return run([*self.tmux, "capture-pane", "-p"]).stdout

    def cursor_column(self):
        return int(run([*self.tmux, "display-message", "-p", "#{cursor_x}"]).stdout)

    def wait_for(self, pattern):
        wait_until(lambda: re.search(pattern, self.screen()))


@pytest.fixture
def terminal(tmp_path):
    terminal = Terminal(tmp_path / "tmux")
    with started([*terminal.tmux, "-D"]):
        wait_until((tmp_path / "tmux").exists)
        run([*terminal.tmux, "new-session", "-d", "-x", "100", "-y", "30", "-c", tmp_path, "sh"])
        yield terminal
        run([*terminal.tmux, "kill-server"])


@pytest.mark.parametrize("key", ["q", "C-c"])
def test_top_in_a_terminal(terminal, tmp_path, key):
    with running(workload(10, "deadlock")) as target:
        terminal.type("stty -g > before", "Enter")
        terminal.enter(CORSCOPE, "top", "-p", target.pid)
        terminal.wait_for(r"by self time\n.*Workloads.Work.Spin")
        assert terminal.screen().startswith("s sort by total")
        terminal.type("s")
        terminal.wait_for("by total time")
        terminal.type("p")
        terminal.wait_for("PAUSED")
        terminal.type(key)
        terminal.wait_for("status 0")
        assert "stty -g > before" in terminal.screen() and "Hottest" not in terminal.screen()
        terminal.type("stty -g > after; echo compared $?", "Enter")
        terminal.wait_for("compared 0")
        assert (tmp_path / "after").read_text() == (tmp_path / "before").read_text()


def test_counters_in_a_terminal(terminal):
    with running(workload(10, "measures")) as target:
        terminal.enter(CORSCOPE, "counters", "-p", target.pid, "--counters", "Test.Meter")
        terminal.wait_for(r"temperature +-1.25")
        terminal.type("q")
        terminal.wait_for("status 0")


def test_debug_in_a_terminal(terminal, tmp_path):
    terminal.type("stty -g > before", "Enter")
    terminal.enter(CORSCOPE, "debug", "--", *debuggee("debug10", "endless"))
    terminal.wait_for(r"\(corscope\)")
    terminal.type("ho Größe!", "BSpace", "C-a", "ec", "Enter")
    terminal.wait_for(r"\nGröße\n\(corscope\)")
    terminal.type("Up", " again", "Enter")
    terminal.wait_for(r"\nGröße again\n\(corscope\)")
    terminal.type("dropped")
    terminal.wait_for("dropped")
    terminal.type("C-c")
    terminal.wait_for(r"dropped.*\n\(corscope\)")
    terminal.type(
        "break Tick", "Enter", "continue", "Enter", "delete 1", "Enter", "finish", "Enter"
    )
    terminal.wait_for(r"Thread.Yield(.*\n){1,2}\(corscope\)")
    terminal.type("continue", "Enter")
    terminal.wait_for(r"Thread.Yield(.*\n){1,2}\(corscope\) continue\n")
    # Until the editor has read Enter, Ctrl+C would rightly discard the line instead.
    wait_until(lambda: terminal.cursor_column() == 0)
    terminal.type("C-c")
    terminal.wait_for(r"Paused in Shop\.")
    terminal.type("quit", "Enter")
    terminal.wait_for("status 0")
    terminal.type("stty -g > after; echo compared $?", "Enter")
    terminal.wait_for("compared 0")
    assert (tmp_path / "after").read_text() == (tmp_path / "before").read_text()


def test_record_shows_progress_until_ctrl_c(terminal, path):
    with running(workload(10, "deadlock")) as target:
        terminal.enter(CORSCOPE, "record", "-p", target.pid, "-o", path)
        terminal.wait_for(rf"Recording {target.pid}: [1-9]\d* s")
        terminal.type("C-c")
        terminal.wait_for("status 0")
        assert "Ctrl+C ends it" not in terminal.screen()
        assert target.poll() is None
    assert Profile(path).complete
