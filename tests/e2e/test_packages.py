"""`make package` in a fresh clone of the last commit, and an ordinary user who uses each result."""
import os
import re
import shutil
import tarfile
import zipfile

import pytest
from harness import (
    BUILD,
    NOBODY,
    PROGRAMS,
    ROOT,
    Profile,
    corscope,
    in_namespaces,
    public_copy,
    run,
)

pytestmark = pytest.mark.xdist_group("packages")

IS_ROOT = os.geteuid() == 0
USER = NOBODY if IS_ROOT else {}
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"}
LICENCES = ["zlib", "jansson", "libedit", "ncurses", "libbsd", "libmd", "stb", "libsupc++"]
WORK = ["--cpu", "--exceptions", "--", "./Workloads", "trouble", "exception_storm"]


def check(command, **options):
    result = run(command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def clone():
    if not (ROOT / ".git").exists() or not shutil.which("micromamba"):
        pytest.skip("needs a git checkout, and micromamba")
    with public_copy() as folder:
        check(["git", "clone", "-q", ROOT.as_uri(), folder / "clone"])
        check(["make", "-C", folder / "clone", "package"])
        yield folder / "clone"


@pytest.fixture
def home():
    with public_copy(PROGRAMS / "bundle10" / "Workloads") as folder:
        (folder / "corscope").unlink()
        yield folder


def package(clone, pattern):
    (file,) = (clone / "build" / "packages").glob(pattern)
    return file


def assert_it_profiles(program, home):
    options = {"cwd": home, "env": {"HOME": str(home)}, **USER}
    assert check([program, "--version"], **options) == corscope("--version").stdout
    check([program, "record", "-o", "app.html", *WORK], **options)
    view = Profile(home / "app.corscope", "--view", "exceptions")
    assert view.weight("Workloads.Troubles.Throws") == 3000
    assert "Workloads.Troubles.Throws" in (home / "app.html").read_text()


def assert_it_has_licences(names):
    names = {os.path.basename(name) for name in names}
    assert {"copyright", *(f"{library}.txt" for library in LICENCES)} <= names


def test_the_build_itself(clone, home):
    assert_it_profiles(clone / "build" / "package" / "corscope", home)


def test_the_tarball(clone, home):
    tarball = package(clone, "*.tar.gz")
    check(["tar", "xf", tarball], cwd=home, **USER)
    assert_it_profiles(home / tarball.name.removesuffix(".tar.gz") / "bin" / "corscope", home)
    with tarfile.open(tarball) as archive:
        assert_it_has_licences(archive.getnames())


def test_the_deb(clone, home):
    database = home / "var" / "lib" / "dpkg"
    database.mkdir(parents=True)
    libc = check(["dpkg-query", "--status", "libc6:amd64"])
    (database / "status").write_text(re.sub(r"(?m)^Conffiles:\n( .*\n)*", "", libc))
    install = ["dpkg", f"--root={home}", "--log=/dev/null", "--force-not-root", "--force-bad-path"]
    check([*install, "--install", package(clone, "*.deb")])
    assert_it_profiles(home / "usr" / "bin" / "corscope", home)
    assert_it_has_licences((home / "usr" / "share" / "doc").rglob("*"))
    assert (home / "usr" / "share" / "man" / "man1" / "corscope.1").is_file()


def test_the_dotnet_tool(clone, home):
    tool = package(clone, "*.nupkg")
    command = [shutil.which("dotnet"), "tool", "install", "-g", "--source", tool.parent, "corscope"]
    check(command, cwd=home, env={"HOME": str(home), "DOTNET_CLI_HOME": str(home)}, **USER)
    assert_it_profiles(home / ".dotnet" / "tools" / "corscope", home)
    with zipfile.ZipFile(tool) as archive:
        assert_it_has_licences(archive.namelist())


@pytest.mark.parametrize("name", ["corscope", "libcorscope_agent.so"])
def test_it_is_small_and_needs_only_an_old_glibc(clone, name):
    file = clone / "build" / "package" / name
    facts = check(["readelf", "--dynamic", "--version-info", file])
    assert {"libc.so.6"} <= set(re.findall(r"NEEDED.*\[(lib.*)\]", facts)) <= GLIBC
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", facts))) <= 28
    assert file.stat().st_size < 10_000_000


def test_the_single_file_in_a_bare_root_with_that_glibc(clone, home):
    for name in "lib64", "proc", "dev", "tmp":
        (home / name).mkdir()
    (home / "tmp").chmod(0o1777)
    (glibc,) = (clone / "build" / "tools" / "sysroot").glob("*/sysroot/lib64")
    for name in *GLIBC, "ld-linux-x86-64.so.2":
        shutil.copy(glibc / name, home / "lib64")
    for name in "libstdc++.so.6", "libgcc_s.so.1":
        shutil.copy(BUILD / "tools" / "libstdcxx" / "lib" / name, home / "lib64")
    shutil.copy(package(clone, "corscope"), home)

    script = 'mount -t proc none proc && mount --rbind /dev dev && PATH=$PATH:/usr/sbin chroot "$@"'
    unshare = in_namespaces("--pid", "--fork")
    inside = [*unshare, "sh", "-c", script, "sh", *["--userspec=65534:65534"] * IS_ROOT, "."]
    check([*inside, "/corscope", "record", "-o", "/app.corscope", *WORK], cwd=home)
    view = Profile(home / "app.corscope", "--view", "exceptions")
    assert view.weight("Workloads.Troubles.Throws") == 3000 and view.sound_share() == 1

    doctor = check([*inside, "/corscope", "doctor"], cwd=home)
    assert "glibc 2.28" in doctor and "pushing needs libcurl" in doctor
