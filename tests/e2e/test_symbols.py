"""`report --symbols`, against a local server that has the debug file of a stripped library."""
import contextlib
import re
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest
from harness import PROGRAMS, corscope, record_to, workload

LIBRARY = "libworkloads.so"


class Stripped(NamedTuple):
    recording: str
    build_id: str
    debug_file: bytes


@pytest.fixture(scope="module")
def stripped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stripped")
    library = shutil.copy(PROGRAMS / "files" / LIBRARY, folder)
    subprocess.run(["objcopy", "--only-keep-debug", library, folder / "kept"], check=True)
    subprocess.run(["strip", library], check=True)
    notes = subprocess.check_output(["readelf", "-n", library], text=True)
    command = workload(10, "gc-and-native", 500)
    recording = record_to(folder / "test.corscope", command, env={"WORKLOADS_FILES": str(folder)})
    build_id = re.search(r"Build ID: (\w+)", notes).group(1)
    return Stripped(recording.path, build_id, (folder / "kept").read_bytes())


@contextlib.contextmanager
def server_of(files):
    """Yields its address and the paths that were asked for. A text stands for a redirection."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            file = files.get(self.path, b"")
            self.send_response(302 if isinstance(file, str) else 200 if file else 404)
            if isinstance(file, str):
                self.send_header("Location", file)
                file = b""
            self.send_header("Content-Length", str(len(file)))
            self.end_headers()
            self.wfile.write(file)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


@pytest.fixture
def names(stripped, tmp_path):
    """Reports, and returns whether the library's own function has its name, and the messages."""

    def report(*options, debuginfod=""):
        env = {"XDG_CACHE_HOME": str(tmp_path), "DEBUGINFOD_URLS": debuginfod, "no_proxy": "*"}
        result = corscope("report", stripped.recording, "--format", "folded", *options, env=env)
        assert result.returncode == 0, result.stderr
        assert ";native_spin;" in result.stdout  # which the library exports
        return ";native_spin;native_inner" in result.stdout, result.stderr

    return report


def ssqp_key(stripped):
    return f"/_.debug/elf-buildid-sym-{stripped.build_id}/_.debug"


def test_a_symbol_server_that_redirects_and_then_the_cache(stripped, names):
    files = {"/symbols" + ssqp_key(stripped): "/blob", "/blob": stripped.debug_file}
    with server_of(files) as (url, asked):
        assert names(f"--symbols={url}/symbols/")[0]
        assert names(f"--symbols={url}/symbols/")[0]
    assert asked.count("/blob") == 1


def test_debuginfod_servers_are_asked_in_turn(stripped, names):
    key = f"/buildid/{stripped.build_id}/debuginfo"
    with server_of({"/second" + key: stripped.debug_file}) as (url, asked):
        assert names("--symbols=", debuginfod=f" {url}/first  {url}/second/ ")[0]
    assert [path for path in asked if path.endswith(key)] == ["/first" + key, "/second" + key]


def test_nothing_is_fetched_unless_asked_for(names):
    with server_of({}) as (url, asked):
        assert names(debuginfod=url) == (False, "")
    assert asked == []


def test_a_wrong_file_is_neither_used_nor_kept(stripped, names, tmp_path):
    other_build = (PROGRAMS / "files" / "libtransient_a.so").read_bytes()
    for wrong in b"<html>Sign in</html>", other_build:
        with server_of({ssqp_key(stripped): wrong}) as (url, _):
            has_name, said = names(f"--symbols={url}")
        assert not has_name and f"other than the debug file of this build of {LIBRARY}" in said
    assert list((tmp_path / "corscope" / "symbols").iterdir()) == []


def test_a_server_that_is_down_is_named_once(names):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        has_name, said = names(f"--symbols={url}")
    assert not has_name and said.count(f"from {url}") == 1
