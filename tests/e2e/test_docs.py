"""The README's commands run, and those of the other pages are at least understood."""
import itertools
import os
import re
import shlex
import shutil
import signal
import subprocess

from harness import (
    BUILD,
    PATIENCE,
    PROGRAMS,
    ROOT,
    corscope,
    record_to,
    run,
    running,
    started,
    wait_until,
    workload,
)

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# For the commands that go on until Ctrl+C, a sign that each is at work.
SIGNS = {
    "record": "recording process",
    "top": "Hottest",
    "watch": "quantity = ",
    "counters": "System.Runtime",
    "events": "Ctrl+C",
}


def commands_in(page, program):
    blocks = "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S))
    lines = [shlex.split(line, comments=True) for line in blocks.replace("\\\n", "").splitlines()]
    return [words for words in lines if words[:1] == [program]]


def run_for_a_moment(words, log, **options):
    with log.open("w") as out, started(words, stdout=out, stderr=out, **options) as process:
        wait_until(lambda: SIGNS[words[1]] in log.read_text() or process.poll() is not None)
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE)
    assert SIGNS[words[1]] in log.read_text()
    return subprocess.CompletedProcess(words, process.returncode, log.read_text(), log.read_text())


def test_the_getting_started_commands_run(tmp_path):
    shutil.copy(PROGRAMS / "portable" / "Workloads.dll", tmp_path / "app.dll")
    shutil.copy(PROGRAMS / "portable" / "Workloads.pdb", tmp_path)
    configuration = PROGRAMS / "portable" / "Workloads.runtimeconfig.json"
    shutil.copy(configuration, tmp_path / "app.runtimeconfig.json")
    shutil.copy(ROOT / "tests" / "data" / "medley.nettrace", tmp_path / "trace.nettrace")
    record_to(tmp_path / "old.corscope", workload(10, "lockstep", 5))
    options = {"cwd": tmp_path, "env": {"PATH": f"{BUILD}:{os.environ['PATH']}"}}
    commands = commands_in(ROOT / "docs" / "getting-started.md", "corscope")
    assert len(commands) > 15
    with running(workload(10, "forever", "checkout")) as target:
        for words in commands:
            stand_ins = {"4242": [str(target.pid)], "app.dll": ["app.dll", "lockstep", "10"]}
            is_endless = "4242" in words and words[1] in SIGNS
            words = [new for word in words for new in stand_ins.get(word, [word])]
            if is_endless:
                result = run_for_a_moment(words, tmp_path / "log", **options)
            else:
                result = run(words, input="", **options)
            assert result.returncode == 0, (words, result.stderr)
            assert result.stdout or result.stderr or "-o" in words
    assert "Workloads.Shares.First" in (tmp_path / "app.html").read_text()


def test_the_demo_runs():
    goals = {words[1] for words in commands_in(ROOT / "README.md", "make")}
    assert goals == {"demo", "install", "test"}, "test_installing.py has the second"
    result = run(["make", "-C", ROOT, "demo"])
    assert result.returncode == 0 and "Anagrams.Words.Unique" in result.stderr
    assert "Anagrams.Words.Unique" in (BUILD / "demo" / "Anagrams.html").read_text()


def test_the_other_pages_commands_parse(tmp_path):
    commands = [words for page in PAGES[1:] for words in commands_in(page, "corscope")]
    assert len(commands) > 15
    for words in commands:
        words = itertools.takewhile(lambda word: word not in ("--", "|", ">"), words[1:])
        result = corscope(*words, "--help", cwd=tmp_path)
        assert result.returncode == 0 and result.stdout.startswith("Usage"), result.stderr


def test_links_lead_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in anchors, f"{page.name} links to {name}#{anchor}"


def test_the_folders_are_described():
    for folder in (ROOT / "src").glob("*/*"):
        assert f"`{folder.relative_to(ROOT)}/`" in (ROOT / "docs" / "architecture.md").read_text()
