"""SQL in the requests view: Npgsql and SQLite, each plain and through EF Core."""
import pytest
import store
from harness import OTHER_PROFILER, Profile, line_marked, recording_of
from requests_service import counts_of, findings, share_of
from store import ORDERS, QUOTE, Endpoint

pytestmark = pytest.mark.xdist_group("queries")

SLOW_SUM = "WITH RECURSIVE n(i) AS (SELECT ? UNION ALL SELECT i + ? FROM n WHERE i < ?)"
# Each has its handler, the mark on its line, and how its statement starts.
QUERIES = {
    "plain": ("Plain", "plain", "SELECT pg_sleep(?), ?"),
    "synchronous": ("Synchronous", "synchronous", "SELECT pg_sleep(?) AS synchronous"),
    "raw": ("Raw", "raw", "SELECT pg_sleep(?) AS raw"),
    "sqlite": ("Sqlite", "sqlite", SLOW_SUM),
    "sqlite-raw": ("SqliteRaw", "through EF Core", SLOW_SUM),
}


def query(name):
    return Endpoint(f"GET /queries/{name}", "", f"/queries/{name}")


def site(method, marker):
    return f"Store.Queries.{method} (Queries.cs:{line_marked('Store/Queries.cs', '// ' + marker)})"


@pytest.fixture(scope="module")
def settings():
    with store.dependencies() as those:
        yield those


@pytest.mark.parametrize("version, env", [(8, {}), (11, {}), (10, OTHER_PROFILER)])
def test_statements_have_their_time_their_count_and_their_line(tmp_path, settings, version, env):
    endpoints = [*map(query, QUERIES), query("batch"), ORDERS, QUOTE]
    crowded = query("one-connection")
    telemetry = [f"--Spans={tmp_path / 'spans'}"] if version == 8 else []
    path = tmp_path / "queries.corscope"
    with store.serving(version, *settings, *telemetry, env=env) as service:
        service.load([*endpoints, crowded], 2)
        with recording_of(service.pid, path, "--requests"):
            service.load(endpoints * 5, 2)
            service.load([crowded] * 4, 6)
    profile = Profile(path)
    counts = {**{each.route: 10 for each in endpoints}, crowded.route: 24}
    assert counts.items() <= counts_of(profile).items()
    assert "hunter" not in str(profile.tables["calls"])
    assert share_of(profile, query("batch").route, kind="sql") > 0.5
    assert share_of(profile, crowded.route, kind="sql_pool") > 0.5
    assert site("OneConnection", "open") in findings(profile)["connection_pool"]["text"]
    for name, (method, marker, statement) in QUERIES.items():
        cause = profile.rows("causes", route=query(name).route, kind="sql")[0]
        assert cause["site"] == site(method, marker)
        # Only a probe sees the statement of a call that stays on its thread.
        if not env or name in ("plain", "raw"):
            assert cause["call"].startswith(statement)
        if not env:
            assert profile.row("calls", route=query(name).route, call=cause["call"])["calls"] == 10
    if not env:
        text = findings(profile)["n_plus_one"]["text"]
        assert "GET /orders runs one statement 40 times a request, from Store.OrdersC" in text
        assert profile.row("calls", route=QUOTE.route, kind="http")["calls"] == 10
