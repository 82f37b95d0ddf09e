"""Reports tell the user's code from packages and generated code, and put it first."""
import json
import re
import shutil

import pytest
from compiling import compiled, dotnet, single
from harness import MS, PROGRAMS, Profile, corscope, record_to, recording_of, report, workload
from store import ENDPOINTS, SIGN, dependencies, serving


def own_methods(text):
    """The rows of the first table, as the method and its own share."""
    table = text.split("Your methods")[1].split("\n\n")[0]
    rows = re.findall(r"^ *([\d.]+)% +\S+ m?s +[\d.]+% +\S+ m?s  (\S+)", table, re.M)
    return {name: float(share) for share, name in rows}


def mine(profile):
    return {frame["name"] for frame in profile.frames if frame.get("mine")}


@pytest.fixture(scope="module")
def sorting(tmp_path_factory):
    path = tmp_path_factory.mktemp("sorting") / "test.corscope"
    return record_to(path, single(10, "Problems.cs", "Rank"))


def test_a_method_is_charged_with_the_library_code_beneath_it(sorting):
    text, profile = report(sorting.path), sorting.profile()
    assert text.index("Your methods") < text.index("Hottest by self time")
    (method, share), *_ = own_methods(text).items()
    assert method == "Problems.Rank"
    assert share == pytest.approx(100 * profile.weight(method) / profile.total, abs=0.1)


@pytest.mark.parametrize(
    "pattern", ["System.Private.CoreLib", "system.private.corelib.dll", "System.*"]
)
def test_mine_adds_code(sorting, pattern):
    assert next(iter(own_methods(report(sorting.path, "--mine", pattern)))).startswith("System.")


def test_not_mine_takes_code_away(sorting):
    profile = sorting.profile("--not-mine", "Problems.Rank")
    assert profile.findings[0]["method"] == "Problems.Main" and "Problems.Rank" not in mine(profile)


def test_a_pattern_that_matches_nothing_is_an_error(sorting):
    result = corscope("report", sorting.path, "--mine", "Shop.Data")
    assert result.returncode == 3 and "matches no recorded assembly or method" in result.stderr


def test_packages_and_generated_code_are_not_the_users(path):
    with dependencies() as settings, serving(10, *settings) as service:
        with recording_of(service.pid, path, "--cpu=250"):
            service.load(ENDPOINTS, connections=8)
    profile = Profile(path)
    assert any(frame["name"].startswith("Npgsql.") for frame in profile.frames)
    modules = {frame["module"] for frame in profile.frames if frame["name"] in mine(profile)}
    assert SIGN in mine(profile) and modules <= {"Store.dll", ""}
    assert "lambda_method" not in mine(profile)


def manifest(kind):
    target = ".NETCoreApp,Version=v8.0"
    library = {"type": kind, "serviceable": False, "sha512": ""}
    document = {
        "runtimeTarget": {"name": target},
        "targets": {target: {"Problems/1.0.0": {"runtime": {"Problems.dll": {}}}}},
        "libraries": {"Problems/1.0.0": library},
    }
    return json.dumps(document, indent=2)


@pytest.mark.parametrize(
    "text, is_mine",
    [
        (manifest("project"), True),
        (manifest("package"), False),
        ("\ufeff" + manifest("package").replace("\n", "\r\n"), False),
        ('// "patched\n' + manifest("package").replace('""', '"a//b\\"" /* hash */'), False),
    ],
    ids=["project", "package", "saved-on-windows", "with-comments"],
)
def test_deps_json_decides_and_the_recording_keeps_that(record, tmp_path, text, is_mine):
    folder = shutil.copytree(compiled("Problems.cs").parent, tmp_path / "app")
    (folder / "Problems.deps.json").write_text(text, encoding="utf-8", newline="")
    recording = record([dotnet(10), folder / "Problems.dll", "Rank"])
    shutil.rmtree(folder)
    assert ("Problems.Rank" in mine(recording.profile())) == is_mine


def test_a_single_file_apps_own_code(record):
    profile = record([PROGRAMS / "bundle10" / "Workloads", "recurse", 1, 300]).profile()
    assert "Workloads.Work.Spin" in mine(profile)
    assert all(name.startswith("Workloads.") for name in mine(profile))


def test_idle_threads_are_one_row_of_the_wall_view(record):
    recording = record(workload(10, "waiters", 1000), "--wall")
    text, everything = report(recording.path), report(recording.path, "--idle")
    assert re.search(r"^Idle +.* threads", text, re.M) and not re.search(r"^Idle", everything, re.M)
    spin = "Workloads.Work.Spin"
    assert own_methods(text)[spin] > 10 * own_methods(everything)[spin]
    assert recording.profile().total > 40 * 1000 * MS
