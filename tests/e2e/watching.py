"""Runs `corscope watch`, and reads what it prints."""

import contextlib
import signal
import tempfile

from harness import CORSCOPE, PATIENCE, corscope, cue, running, set_apart, started


class Watched:
    def __init__(self, stdout="", stderr=""):
        self.stdout, self.stderr = stdout, stderr

    @property
    def hits(self):
        return set_apart(self.stdout, "method")[0]

    def of(self, method):
        return [hit for hit in self.hits if hit["method"].endswith(method)]

    def only(self, method):
        (hit,) = self.of(method)
        return hit

    def args(self, name):
        return [hit["args"][name] for hit in self.hits]


def watch_launched(command, *options, status=0, **run_options):
    result = corscope("watch", "--format", "json", *options, "--", *command, **run_options)
    assert result.returncode == status, result.stderr
    return Watched(result.stdout, result.stderr)


@contextlib.contextmanager
def watch_of(pid, *options, until="watching"):
    """A `watch -p` whose probes are in. Ctrl+C ends it afterwards, and fills in what is yielded."""
    command = [CORSCOPE, "watch", "--format", "json", "-p", pid, *options]
    with tempfile.TemporaryFile("w+") as out, started(command, stdout=out) as cli:
        watched = Watched()
        watched.cli = cli
        while until not in watched.stderr:
            line = cli.stderr.readline()
            assert line, watched.stderr
            watched.stderr += line
        yield watched
        if cli.poll() is None:
            cli.send_signal(signal.SIGINT)
            assert cli.wait(PATIENCE) == 0
        watched.stderr += cli.stderr.read()
        out.seek(0)
        watched.stdout = out.read()


def watch_on_cue(command, *options, **run_options):
    """Has a program do its work once unwatched, so that it is compiled, and once watched."""
    place = 2 if command[0] == "dotnet" else 1
    with running([*command[:place], "on-cue", *command[place:]], **run_options) as target:
        printed = cue(target)
        with watch_of(target.pid, *options) as watched:
            assert cue(target) == printed
    return watched
