"""--physical, --by-route, --route and --trace-id, and what reports say about routes."""
import json
import re

import pytest
from compiling import single
from harness import (
    MS,
    ROOT,
    TICK_RATE,
    Profile,
    attach_to,
    corscope,
    files_in,
    report,
    running,
    wait_until,
)
from shop_recording import (
    CART,
    CONTENTION,
    GETS,
    LARGE,
    LISTS,
    ORDER,
    ORDERS,
    OTHER_TRACE,
    PERIOD,
    SURVIVAL,
    THROW,
    TRACE,
    WAIT,
    WORKER,
    Labels,
    Shop,
    resumed,
    usual_shop,
)

DATA = ROOT / "tests" / "data"
NO_REQUEST, UNKNOWN_CALLER = "[no request]", "[async: caller unknown]"
BY_ROUTE = {
    "cpu": {ORDER: 120 * PERIOD, NO_REQUEST: 50 * PERIOD, ORDERS: 20 * PERIOD, CART: 10 * PERIOD},
    "alloc": {ORDER: 12000, ORDERS: 4000},
    "live": {ORDER: 8000, ORDERS: 4000},
    "exceptions": {ORDER: 900, ORDERS: 300},
    "locks": {ORDER: 600 * MS, ORDERS: 200 * MS},
}


@pytest.fixture
def shop(path):
    return usual_shop().write(path)


def routes_of(profile):
    return {row["route"]: row["weight"] for row in profile.routes}


def roots_of(profile):
    return {stack[0]: profile.weight(stack[0]) for stack, _ in profile.stacks}


def refusal(*arguments, status=3):
    result = corscope(*arguments)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    return result.stderr


def difference(*arguments):
    result = corscope("diff", *arguments, "--format", "json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("view, weights", BY_ROUTE.items())
def test_each_view_is_split_and_filtered_by_route(shop, view, weights):
    assert list(routes_of(Profile(shop, "--view", view)).items()) == list(weights.items())
    assert roots_of(Profile(shop, "--view", view, "--by-route", "--by-thread")) == weights
    for route, weight in weights.items():
        assert Profile(shop, "--view", view, "--route", route).total == weight


def test_the_table_after_the_users_methods_is_by_route(shop):
    table = report(shop).split("\n\n")[3]
    assert [" ".join(line.split()) for line in table.splitlines()] == [
        "Total CPU time by route",
        f"60.0% 1.20 s {ORDER}",
        f"25.0% 500 ms {NO_REQUEST}",
        f"10.0% 200 ms {ORDERS}",
        f"5.0% 100 ms {CART}",
    ]
    assert re.search(r"15.0% +300 ms  and 2 more", report(shop, "--top", "2"))
    assert "Throws by route" in report(shop, "--view", "exceptions")
    assert re.search(
        rf"{ORDERS}\n +10.0% +200 ms    Shop.Signer.Sign\n", report(shop, "--by-route")
    )


def test_a_program_without_requests_has_no_table_of_routes(path):
    Shop().samples(5, GETS).write(path)
    assert "route" not in report(path)
    assert roots_of(Profile(path, "--by-route")) == {NO_REQUEST: 5 * PERIOD}
    assert "nothing was sampled during a request" in refusal("report", path, "--route", "/a")
    assert "No sample has a trace id" in refusal("report", path, "--trace-id", TRACE)


@pytest.mark.parametrize(
    "patterns, routes",
    [
        (["/orders/{id}"], [ORDER]),
        ([" get /Orders/{ID:int}/ "], [ORDER]),
        (["https://shop.example/orders/42?full=1"], [ORDER]),
        (["/orders*"], [ORDER, ORDERS]),
        (["GET *"], [ORDER, CART]),
        (["orders", "/carts/anna"], [ORDERS, CART]),
        (["*"], [ORDER, ORDERS, CART]),
    ],
)
def test_a_route_is_taken_as_users_type_it(shop, patterns, routes):
    options = [word for pattern in patterns for word in ("--route", pattern)]
    assert routes_of(Profile(shop, *options)) == {route: BY_ROUTE["cpu"][route] for route in routes}
    (named,) = re.findall(r"^Route +(.*)", report(shop, *options), re.M)
    assert sorted(named.split(", ")) == sorted(routes)


@pytest.mark.parametrize(
    "text", [TRACE, TRACE.upper(), f"traceparent: 00-{TRACE}-00f067aa0ba902b7-01"]
)
def test_a_trace_is_taken_as_users_type_it(shop, text):
    assert routes_of(Profile(shop, "--trace-id", text)) == {ORDER: 40 * PERIOD}


def test_what_the_recording_lacks_is_an_error_that_lists_what_it_has(shop, path):
    assert f"The nearest are: `{CART}`, " in refusal("report", shop, "--route", "/crats")
    assert f"`{ORDER}`" in refusal("report", shop, "--route", "/orders/abc")
    assert f"`{ORDER}`" in refusal("report", shop, "--trace-id", "1" * 32)
    assert "32 hex digits" in refusal("report", shop, "--trace-id", TRACE[:16], status=2)
    assert "--route takes a route" in refusal("report", shop, "--route", " ", status=2)
    usual_shop().samples(1, GETS, Labels("GET /{tenant}/{page}")).write(path)
    message = refusal("report", path, "--route", "/orders/42")
    assert "fits several routes" in message and ORDER in message and CART not in message


@pytest.mark.parametrize(
    "name, view, why",
    [
        ("version-1.corscope", "cpu", "an older corscope made it"),
        ("medley.nettrace", "exceptions", "only the agent records them"),
        (None, "jit", "the jit view has no routes"),
    ],
)
def test_without_labels_no_route_is_shown_as_if_measured(shop, name, view, why):
    path = DATA / name if name else shop
    for option in ["--route", ORDER], ["--trace-id", TRACE]:
        assert why in refusal("report", path, "--view", view, *option)
    split = Profile(path, "--view", view, "--by-route")
    assert (split.routes, split.traces) == (None, None)
    assert split.stacks == Profile(path, "--view", view).stacks
    assert any(why in note for note in split.notes)


def test_a_process_without_labels_is_not_taken_to_have_no_requests(path):
    usual_shop().write(path, Shop(facts=0, pid=50).samples(7, ("Old.Main",)))
    expected = {**BY_ROUTE["cpu"], "[route unknown]": 7 * PERIOD}
    assert routes_of(Profile(path)) == roots_of(Profile(path, "--by-route")) == expected
    selected = Profile(path, "--route", ORDER)
    assert selected.lower_bound and "Process 50 was recorded without routes" in selected.notes[-1]
    assert not Profile(path, "--route", ORDER, "--process", "42").lower_bound


def test_a_trace_is_a_lower_bound_where_events_lack_ids(shop, path):
    events = ["--view", "exceptions", "--trace-id", TRACE]
    assert not Profile(shop, *events).lower_bound
    usual_shop(facts=3).write(path)
    bounded = Profile(path, *events)
    assert bounded.lower_bound and "too fast to keep their trace ids" in bounded.notes[-1]
    assert "thrown" in bounded.row("sites")["lower_bounds"] and ">=900" in report(path, *events)
    assert not Profile(path, "--trace-id", TRACE).lower_bound
    assert not Profile(path, "--view", "exceptions", "--route", ORDER).lower_bound
    assert "outlives its request" in refusal("report", path, "--view", "live", "--trace-id", TRACE)


def test_work_without_a_route_gets_that_of_its_request(path):
    early, unknown = "[not routed]", "[route unknown]"
    shop = Shop().samples(1, GETS, Labels(early, TRACE, 1))
    shop.samples(2, GETS, Labels(ORDER, TRACE, 1)).samples(4, GETS, Labels(unknown, TRACE, 2, 1))
    shop.samples(8, GETS, Labels(early, OTHER_TRACE, 1))
    shop.samples(16, GETS, Labels(unknown, OTHER_TRACE, 2, 1))
    shop.write(path, Shop(facts=0, pid=50).samples(32, GETS))
    expected = {ORDER: 7 * PERIOD, early: 8 * PERIOD, unknown: 16 * PERIOD}
    assert routes_of(Profile(path, "--route", "*")) == expected
    assert Profile(path, "--route", "not routed").total == 8 * PERIOD


def test_an_activity_that_is_named_after_a_method_is_a_frame_of_its_own(path):
    Shop().samples(3, LISTS, Labels("Shop.Carts.List")).write(path)
    frames = Profile(path, "--by-route").frames
    kinds = {frame["kind"] for frame in frames if frame["name"] == "Shop.Carts.List"}
    assert kinds == {"route", "managed"}


def test_findings_name_the_route_that_dominates(shop, path):
    findings = {finding["rule"]: finding for finding in Profile(shop).findings}
    shares = {"hot_path": "85.7%", "exception_storm": "75.0%", "contended_lock": "75.0%"}
    for rule, share in shares.items():
        assert findings[rule]["route"] == ORDER
        assert f"The route {ORDER} accounts for {share} of " in findings[rule]["text"]
    assert "Findings" not in report(shop, "--route", ORDERS)
    hot = Profile(usual_shop(posts=120).write(path)).findings[-1]
    assert (hot["rule"], hot["route"]) == ("hot_path", "") and "route" not in hot["text"]


def test_findings_about_memory_name_the_route_of_their_own_site(path):
    shop = Shop().collectors("alloc", "live")
    shop.events(LARGE, GETS, "char[]", 30, 150_000_000, Labels(ORDERS))
    for _ in range(10):
        shop.events(SURVIVAL, LISTS, "byte[]", 90, 9_000_000, Labels(CART), after_ms=280)
        shop.events(SURVIVAL, LISTS, "byte[]", 10, 1_000_000, Labels(ORDER))
        shop.events(SURVIVAL, GETS, "byte[]", 80, 8_000_000, Labels(ORDER))
    findings = {finding["rule"]: finding for finding in Profile(shop.write(path)).findings}
    assert f"The route {ORDERS} accounts for 100.0% of those." in findings["large_objects"]["text"]
    assert f"The route {CART} accounts for 90.0% of that." in findings["growing_heap"]["text"]


def test_starvation_is_found_though_logical_stacks_do_not_show_the_pool(path):
    blocks = ("Shop.Orders.Load", "System.Threading.Tasks.Task.SpinThenBlockingWait")
    shop = Shop().collectors("locks")
    shop.events(WAIT, resumed("Shop.Orders.Get", *blocks), None, 9, 900 * MS, Labels(ORDER))
    shop.events(WAIT, ("Shop.Program.Main", *blocks), None, 1, 1000 * MS).write(path)
    profile = Profile(path, "--view", "locks")
    assert not profile.weight(WORKER)
    (found,) = profile.findings
    assert (found["rule"], found["method"], found["route"]) == ("blocked_pool", blocks[0], ORDER)
    assert "for 900 ms" in found["text"]


def test_the_marker_of_a_broken_chain_is_never_blamed(tmp_path, path):
    plumbing = resumed("?", "System.Threading.ExecutionContext.RunInternal")
    shop = Shop().collectors("exceptions", "locks").samples(200, plumbing)
    shop.events(THROW, plumbing, "Oops", 900, 0).events(CONTENTION, plumbing, "Key", 1, 900 * MS)
    findings = Profile(shop.write(path)).findings
    assert len(findings) == 2 and UNKNOWN_CALLER not in json.dumps(findings)
    assert Profile(path, "--view", "exceptions").row("sites")["method"] == plumbing[-1]
    before = Shop().samples(200, GETS).write(tmp_path / "before.corscope")
    Shop().samples(200, GETS).samples(2000, plumbing).write(path)
    gate = corscope("diff", before, path, "--fail-over", "10%")
    assert gate.returncode == 1 and UNKNOWN_CALLER not in gate.stderr


def test_diff_compares_routes(shop, tmp_path):
    after = usual_shop(posts=620).samples(5, LISTS, Labels("GET /new"))
    after = after.write(tmp_path / "after.corscope")
    routes = difference(shop, after)["tables"]["routes"]
    assert [tuple(row.values()) for row in routes[:2]] == [
        (600 * PERIOD, 20 * PERIOD, 620 * PERIOD, ORDERS),
        (5 * PERIOD, 0, 5 * PERIOD, "GET /new"),
    ]
    assert difference(after, shop)["tables"]["routes"][0]["weight_change"] == -600 * PERIOD
    grown = difference(shop, after, "--by-route")["tables"]["grown"]
    assert [(row["route"], row["frame"], row["total_change"] // PERIOD) for row in grown] == [
        (ORDERS, "Shop.Signer.Sign", 600),
        ("GET /new", "Shop.Carts.List", 5),
        ("GET /new", "Shop.Carts.Get", 5),
        (ORDERS, "Shop.Orders.Post", 600),
    ]
    for options, change in (["--route", "/new"], 5), (["--trace-id", OTHER_TRACE], 600):
        totals = difference(shop, after, *options)["tables"]["totals"]
        assert totals[0]["self_change"] == change * PERIOD
    assert "Db.Reader.Next" in str(difference(shop, after, "--physical")["tables"]["grown"])
    assert "The nearest are: `GET /new`" in refusal("diff", shop, after, "--route", "/nwe")
    gate = ["diff", shop, after, "--fail-over", "10%"]
    assert [corscope(*gate, "--route", route).returncode for route in (ORDER, ORDERS)] == [0, 1]
    gated = json.loads(corscope(*gate, "--by-route", "--format", "json").stdout)["tables"]["gate"]
    assert (ORDERS, "failed") in [(row["frame"], row["verdict"]) for row in gated]


def test_diff_scales_routes_and_levels_a_side_without_them(shop, tmp_path):
    scaled = difference(shop, shop, "--before", "..1s", "--after", "..2s", "--per-second")
    (order, *_) = scaled["tables"]["routes"]
    assert (order["weight_before"], order["weight_after"]) == (240 * PERIOD, 120 * PERIOD)
    old = Shop(facts=0).samples(9, (WORKER, "Db.Reader.Next", "Shop.Signer.Sign"))
    old = old.write(tmp_path / "old.corscope")
    new = Shop().samples(9, GETS, Labels(ORDER)).write(tmp_path / "new.corscope")
    same = difference(old, new, "--by-route")
    assert same["tables"]["grown"] == same["tables"]["shrunk"] == [] and same["routes"] is None
    assert "The earlier recording has no async callers" in same["notes"][-1]
    assert f"in {old}, the recording has no routes" in refusal("diff", old, new, "--route", ORDER)


@pytest.mark.parametrize(
    "arguments, remedy",
    [
        (["stack", "--async"], "Leave out --physical"),
        (["watch", "Cart.Total"], "Add --stack"),
        (["record", "--every", "1s"], "Give --physical to `corscope report`"),
    ],
)
def test_physical_is_refused_where_it_would_do_nothing(arguments, remedy):
    assert remedy in refusal(*arguments, "--physical", "--name", "no-such-shop", status=2)


HEAVY, LIGHT, CONTEND = "GET /heavy/{id}", "GET /light/{id}", "GET /contend"


def output_of(*arguments):
    result = corscope(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def check_series(pid, folder):
    collectors = [TICK_RATE, "--wall", "--exceptions", "--locks"]
    attach_to(folder, pid, *collectors, "--every", "1s", "-d", "3s")
    assert len(files_in(folder)) > 1
    for view in "cpu", "wall", "exceptions":
        parts = [Profile(file, "--view", view) for file in files_in(folder)]
        whole = Profile(folder, "--view", view, "--by-route")
        assert routes_of(whole) == roots_of(whole)
        for route in HEAVY, LIGHT, "GET /fail":
            # Only the whole can give early work the route of a request that ends in the next part.
            summed = sum(routes_of(part).get(route, 0) for part in parts)
            assert summed <= routes_of(whole).get(route, 0) <= summed + whole.total / 20
    assert routes_of(Profile(folder, "--view", "exceptions")).keys() == {"GET /fail"}
    heavy = Profile(folder, "--route", "/heavy/7")
    assert heavy.weight("Handlers.Heavy") and not heavy.weight("Handlers.Light")
    trace = Profile(files_in(folder)[-1], "--route", HEAVY).traces[0]
    assert trace["trace_id"][:2] in ("01", "02", "03")
    assert Profile(folder, "--trace-id", trace["trace_id"]).total >= trace["weight"]


def check_top(pid):
    pages = output_of("top", "-p", pid, "-n", 2)
    assert "CPU time by route" in pages and HEAVY in pages
    pages = output_of("top", "-p", pid, "-n", 2, "--route", "/HEAVY/*", "--by-route")
    assert re.search(r"/heavy/{id}\n.*    Work.Compute", pages) and LIGHT not in pages
    missing = corscope("top", "-p", pid, "-n", 1, "--route", "/haevy")
    assert missing.returncode == 3 and f"The nearest are: `{HEAVY}`" in missing.stderr


def check_stack(pid):
    def contending(*options):
        dump = json.loads(output_of("stack", "-p", pid, "--format", "json", *options))
        assert dump["knows_requests"]
        for group in dump["groups"]:
            names = [frame["name"] for frame in group["frames"]]
            if "Work.Contend" in names and group["threads"][0].get("route"):
                assert group["threads"][0]["route"] == CONTEND
                assert group["threads"][0]["trace_id"].startswith("06")
                assert (WORKER in names) == bool(options)
                return True

    wait_until(contending)
    wait_until(lambda: contending("--physical"))
    line = re.compile(rf"^  \d+ works for {CONTEND}, trace 06[0-9a-f]{{30}}$", re.M)
    wait_until(lambda: line.search(output_of("stack", "-p", pid)))


def check_physical_in_watch_and_record(pid, output):
    for options in [], ["--physical"]:
        hit = output_of("watch", "Work.Contend", "-p", pid, "-n", 1, "--stack", *options)
        assert (WORKER in hit) == bool(options) and "Handlers.Contend" in hit
    attach_to(output, pid, "-d", "1s", "--physical")
    assert re.search(rf"{WORKER};.*Work.Compute", output.read_text())
    logical = report(output.with_suffix(".corscope"), "--format", "folded")
    assert "Work.Compute" in logical and not re.search(rf"{WORKER};.*Work.Compute", logical)


def test_every_verb_on_a_running_service(tmp_path):
    """One test, so that the service starts only once."""
    with running(single(10, "Routes.cs", "split", "events", web=True)) as service:
        check_top(service.pid)
        check_series(service.pid, tmp_path / "series")
        check_stack(service.pid)
        check_physical_in_watch_and_record(service.pid, tmp_path / "own.folded")
