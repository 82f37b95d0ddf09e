"""A PostgreSQL server of the tests' own, which listens only on a socket in a private folder."""
import contextlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

from harness import NOBODY, PATIENCE, run, started, wait_for_line

# The server's input is a pipe from us, so it stops even if we are killed. QUIT skips its last
# checkpoint, and unlike KILL lets it free its shared memory.
UNTIL_INPUT_ENDS = (
    'exec 3<&0; "$@" & server=$!; (read -r _ <&3; kill -QUIT $server) 2>&- & wait $server'
)
SETTINGS = {"listen_addresses": "", "fsync": "off", "lc_messages": "C", "max_connections": 200}


def programs():
    """Debian keeps the server's programs off the PATH, in a folder for each version."""
    found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    initdb = max(found, key=lambda path: float(path.parts[-3]), default=shutil.which("initdb"))
    assert initdb, "PostgreSQL is not installed: run scripts/install-missing test"
    return Path(initdb).resolve().parent


@contextlib.contextmanager
def database(schema):
    """Yields Npgsql's connection string for a new database that this SQL file has filled."""
    with tempfile.TemporaryDirectory() as name:
        folder, tools = Path(name), programs()
        options = {"cwd": folder, "env": {"LD_PRELOAD": "", "PGPORT": "5432"}}
        # PostgreSQL refuses to run as root.
        if os.geteuid() == 0:
            os.chown(folder, NOBODY["user"], NOBODY["group"])
            options |= NOBODY

        def call(program, *arguments, input=None):
            result = run([tools / program, *arguments], input, **options)
            assert result.returncode == 0, result.stderr

        call("initdb", "-D", "data", "-U", "test", "-A", "trust", "--no-locale", "--no-sync")
        command = ["sh", "-c", UNTIL_INPUT_ENDS, "sh", tools / "postgres", "-D", "data", "-k", name]
        command += [f"--{setting}={value}" for setting, value in SETTINGS.items()]
        with started(command, **options) as server:
            try:
                wait_for_line(server.stderr, "ready to accept connections")
                login = ["-h", name, "-U", "test", "-d", "postgres"]
                call("psql", "-X", *login, "-v", "ON_ERROR_STOP=1", input=schema.read_text())
                yield f"Host={name};Username=test;Database=postgres"
            finally:
                server.communicate(timeout=PATIENCE)


# The benchmark runs this with a schema, and closes its input when it is done.
if __name__ == "__main__":
    with database(Path(sys.argv[1])) as connection_string:
        print(connection_string, flush=True)
        sys.stdin.read()
