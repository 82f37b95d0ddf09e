"""Help, suggestions, the man page and completion."""
import itertools
import os
import re
import shlex

import pytest
from harness import BUILD, corscope, run, running, wait_until, workload

VERBS = "record report diff ps top stack heap watch events counters debug".split()
VERBS += "env push doctor completion manual".split()
ON_PATH = {"PATH": f"{BUILD}:{os.environ['PATH']}"}


def options_of(verb):
    return set(re.findall(r"^  (?:-\w, )?(--[a-z-]+)", corscope(verb, "--help").stdout, re.M))


@pytest.mark.parametrize("verb", VERBS)
def test_help_has_examples_that_parse(verb, tmp_path):
    text = corscope(verb, "--help").stdout
    assert text.startswith(f"Usage: corscope {verb}") and text == corscope("help", verb).stdout
    assert max(map(len, text.splitlines())) <= 100
    examples = re.findall(rf"^  corscope {verb}(.*)", text.split("\nExamples\n")[1], re.M)
    assert examples
    (tmp_path / "key").write_text("a secret that an example reads")
    for example in examples:
        # Help comes last, so the words before it are parsed, and nothing is run.
        words = itertools.takewhile(lambda word: word not in ("--", "|", ">"), shlex.split(example))
        words = [] if verb == "completion" else words
        result = corscope(verb, *words, "--help", cwd=tmp_path)
        assert (result.returncode, result.stdout) == (0, text), result.stderr


@pytest.mark.parametrize(
    "words, message",
    [
        (["reprot"], "Did you mean report?"),
        (["tpo"], "Did you mean top?"),
        (["xylophone"], "`xylophone`. `corscope --help` lists"),
        (["record", "--aloc=exact"], "Did you mean --alloc, or --native-alloc?"),
        (["diff", "--failover", "5"], "Did you mean --fail-over?"),
        (["report", "-tree"], "Did you mean --tree?"),
        (["report", "--tree=1"], "--tree takes no value"),
        (["report", "--view"], "--view needs a value"),
        (["completion", "csh"], "bash, zsh or fish"),
    ],
)
def test_a_mistake_gets_a_suggestion(words, message):
    result = corscope(*words)
    assert result.returncode == 2 and message in result.stderr


def test_the_manual_has_every_option():
    page = run(["groff", "-man", "-ww", "-Tascii", "-P-cbou"], input=corscope("manual").stdout)
    assert (page.returncode, page.stderr) == (0, "")
    for verb in VERBS:
        section = re.split(r"\n {0,3}\S", page.stdout.split(f"\n   {verb}\n")[1])[0]
        assert options_of(verb) <= set(re.findall(r"--[a-z-]+", section))


def in_bash(line):
    words = shlex.join(line.split(" "))
    return f"""eval "$(corscope completion bash)"; COMP_WORDS=({words})
        COMP_CWORD={line.count(" ")}; _corscope; printf '%s\\n' "${{COMPREPLY[@]}}" """


def in_fish(line):
    return f"corscope completion fish | source; complete -C '{line}'"


@pytest.mark.parametrize("shell, script", [("bash", in_bash), ("fish", in_fish)])
def test_completion(shell, script, tmp_path):
    def offered(line):
        result = run([shell, "-c", script(line)], env={**ON_PATH, "HOME": str(tmp_path)})
        assert result.stderr == ""
        return {row.split("\t")[0] for row in result.stdout.splitlines()}

    assert set(VERBS) <= offered("corscope ")
    for verb in "record", "report", "ps":
        assert {word.rstrip("=") for word in offered(f"corscope {verb} --")} == options_of(verb) | {
            "--help"
        }
    assert offered("corscope report --format sp") == {"speedscope"}
    views = re.search("takes (.*), not", corscope("report", "--view", "none").stderr).group(1)
    assert offered("corscope diff --view ") == set(re.split(", | or ", views))
    with running(workload(10, "on-cue", "nothing")) as target:
        assert str(target.pid) in offered("corscope top -p ")


def test_completion_in_zsh(tmp_path):
    """Zsh completes only at a terminal."""
    (tmp_path / "_corscope").write_text(corscope("completion", "zsh").stdout)
    (tmp_path / ".zshrc").write_text(f"fpath+=({tmp_path}); autoload compinit; compinit -u -D\n")
    (tmp_path / "shop.corscope").touch()
    tmux = ["tmux", "-S", tmp_path / "socket"]
    run([*tmux, "new", "-d", "-c", tmp_path, "zsh"], env={**ON_PATH, "ZDOTDIR": str(tmp_path)})
    try:
        run([*tmux, "send-keys", "corscope rep\tsho\t--form\tspe\t--by-t\t"])
        wanted = "corscope report shop.corscope --format=speedscope --by-thread"
        wait_until(lambda: wanted in run([*tmux, "capture-pane", "-pJ"]).stdout)
    finally:
        run([*tmux, "kill-server"])
