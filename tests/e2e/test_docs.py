"""The docs' first commands run, the others are valid, and all that the docs point to exists."""
import itertools
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest
from harness import (
    BUILD,
    PATIENCE,
    PROGRAMS,
    ROOT,
    Profile,
    corscope,
    record_to,
    run,
    running,
    started,
    wait_until,
    workload,
)

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GETTING_STARTED = ROOT / "docs" / "getting-started.md"
USAGE_ERROR = 2
# Linux gives out no process id above 2^22.
NO_PID = str(2**22 + 1)

# For the commands that go on until Ctrl+C, a sign that each is at work.
SIGNS = {
    "record": "recording process",
    "top": "Hottest",
    "watch": "quantity = ",
    "counters": "System.Runtime",
    "events": "Ctrl+C",
}


def blocks_in(page, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))


def commands_among(lines, program):
    commands = [shlex.split(line, comments=True) for line in lines]
    return [words for words in commands if words[:1] == [program]]


def commands_in(page, program):
    return commands_among(blocks_in(page, "sh").replace("\\\n", "").splitlines(), program)


def commands_shown_with_output(page):
    return commands_among(re.findall(r"^\$ (.*)", blocks_in(page, "console"), re.M), "corscope")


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
    commands = commands_in(GETTING_STARTED, "corscope")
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
    assert result.returncode == 0, result.stderr
    demo = BUILD / "demo"
    assert "GET /search" in (demo / "Bookshop.html").read_text()
    assert (demo / "Anagrams.dll").exists()
    by_route = Profile(demo / "Bookshop.corscope", "--by-route")
    searching = (
        "Bookshop.Api.Search",
        "Bookshop.Catalog.FindSimilar",
        "Bookshop.Spelling.Distance",
    )
    assert by_route.weight("GET /search") >= by_route.weight(*searching) > 0.4 * by_route.total
    # The README shows this run last, so each name in that example must be in the summary.
    example = blocks_in(ROOT / "README.md", "console").split("$ corscope")[-1]
    shown = re.findall(r"GET /\S+|Bookshop\.[A-Z][\w.]+\w", example)
    assert len(shown) > 4 and [name for name in shown if name not in result.stderr] == []


def made_harmless(words, folder, url):
    """The words, changed to reach no process or server, and no file outside the folder."""
    stand_ins = {"-p": NO_PID, "--pid": NO_PID, "--name": uuid.uuid4().hex}
    stand_ins |= {"--push": url, "--url": url, "--proxy": url, "--": folder / "no-such-program"}
    previous = None
    for word in itertools.takewhile(lambda word: word not in ("|", ">", ">>"), words):
        assert not re.match(rf"-p.|({'|'.join(stand_ins)})=", word), f"put a space in {word}"
        yield stand_ins.get(previous, f"{folder}{word}" if word.startswith("/") else word)
        if previous == "--":
            break
        previous = word
    # `ps` would question every .NET process here. It has no options that could conflict.
    if words[0] == "ps":
        yield "--help"


def try_out(command):
    with tempfile.TemporaryDirectory() as name, socket.socket() as closed_port:
        folder = Path(name)
        (folder / "key").write_text("a secret that an example reads")
        closed_port.bind(("127.0.0.1", 0))
        url = "http://{}:{}".format(*closed_port.getsockname())
        words = made_harmless(command[1:], folder, url)
        return corscope(*words, cwd=folder, input="", env={"no_proxy": "*"})


def is_accepted(result):
    """It worked, or it got as far as missing its process, file or program."""
    said = result.stdout + result.stderr
    missed = re.search(r"no such (process|file)|no \.NET process is named", said, re.I)
    return result.returncode == 0 or (result.returncode != USAGE_ERROR and bool(missed))


def test_every_documented_command_is_valid():
    commands = [
        (page.name, words)
        for page in PAGES
        for words in commands_in(page, "corscope") + commands_shown_with_output(page)
    ]
    assert len(commands) > 100
    for page, words in commands:
        result = try_out(words)
        assert is_accepted(result), (page, shlex.join(words), result.returncode, result.stderr)


@pytest.mark.parametrize(
    "command",
    [
        "record --every 60s --providers Shop -p 4242",
        "record --keep 7d -p 4242",
        "record -p 4242 -- dotnet app.dll",
        "record -o app.svg -- dotnet app.dll",
        "report app.corscope -o app.html --format json",
        "diff app.corscope",
        "watch -p 4242",
        "push profiles",
        "ps --format csv",
    ],
)
def test_an_invalid_command_would_be_noticed(command):
    result = try_out(["corscope", *command.split()])
    assert result.returncode == USAGE_ERROR and not is_accepted(result), result.stderr


def test_the_command_reference_is_up_to_date():
    result = corscope("manual", "--format", "markdown")
    assert result.returncode == 0
    page = (ROOT / "docs" / "commands.md").read_text()
    assert page == result.stdout, "run: build/corscope manual --format markdown > docs/commands.md"


def test_the_command_reference_has_every_option():
    sections = (ROOT / "docs" / "commands.md").read_text().split("\n## ")[1:-1]
    assert len(sections) > 15
    for section in sections:
        help_text = corscope(section.split()[0], "--help").stdout
        in_help = re.findall(r"^  (?:-\w, )?(--[a-z-]+)", help_text, re.M)
        assert re.findall(r"^\| `(?:-\w, )?(--[a-z-]+)", section, re.M) == in_help


def test_the_manual_refuses_another_format():
    result = corscope("manual", "--format", "pdf")
    assert result.returncode == USAGE_ERROR and "man or markdown" in result.stderr


def test_the_readme_lists_every_page():
    for page in PAGES[1:]:
        assert f"](docs/{page.name})" in PAGES[0].read_text()


def test_the_source_files_that_are_named_exist():
    """A name is a path from the top folder, or the ending of a source file's path."""
    folders = "bench cmake examples include scripts src tests web".split()
    paths = [f"/{path.relative_to(ROOT)}" for top in folders for path in (ROOT / top).rglob("*")]
    names = [
        (page.name, name)
        for page in PAGES
        for name in re.findall(r"`([\w./-]+)`", page.read_text())
        if re.search(rf"^({'|'.join(folders)})/.|\w\.(c|h|js|py)$", name)
    ]
    assert len(names) > 80
    missing = [
        (page, name)
        for page, name in names
        if not any(path.endswith(f"/{name.rstrip('/')}") for path in paths)
    ]
    assert missing == []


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
