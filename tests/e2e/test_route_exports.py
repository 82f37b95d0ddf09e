"""Each format carries routes and trace ids where it has a place for them."""
import collections
import gzip
import json

import pytest
from harness import Profile, corscope, in_browser, report, run
from pyroscope_stand_in import Profile as Pprof
from pyroscope_stand_in import stand_in
from shop_recording import (
    CART,
    GETS,
    ORDER,
    ORDERS,
    OTHER_TRACE,
    PERIOD,
    TRACE,
    Labels,
    Shop,
    usual_shop,
)

FIRST, CHILD, OTHER = (f"{span:016x}" for span in (0xA1, 0xA2, 0xB1))
SAMPLES = {
    (ORDER, TRACE, FIRST): 30,
    (ORDER, TRACE, CHILD): 10,
    (ORDER, None, None): 80,
    (ORDERS, OTHER_TRACE, OTHER): 20,
    (CART, None, None): 10,
    (None, None, None): 50,
}


@pytest.fixture
def shop(path):
    return usual_shop().write(path)


def request_of(labels):
    return labels.get("route"), labels.get("trace_id"), labels.get("span_id")


def export(path, extension, *options):
    report(path, "-o", path.with_suffix(extension), *options)
    return path.with_suffix(extension)


def test_json_has_the_routes_of_each_stack_and_the_heaviest_traces(shop):
    thrown = json.loads(report(shop, "--format", "json", "--view", "exceptions"))
    assert [stack["routes"] for stack in thrown["stacks"]] == [{ORDER: 900, ORDERS: 300}]
    assert Profile(shop).traces == [
        {"trace_id": TRACE, "route": ORDER, "weight": 40 * PERIOD},
        {"trace_id": OTHER_TRACE, "route": ORDERS, "weight": 20 * PERIOD},
    ]
    assert Profile(shop, "--view", "live").traces is None
    usual_shop(facts=3).write(shop)
    assert Profile(shop, "--view", "alloc").traces[0]["lower_bounds"] == ["weight"]


def test_pprof_samples_have_labels(shop):
    file = export(shop, ".pprof")
    profile = Pprof.FromString(gzip.decompress(file.read_bytes()))
    strings = profile.strings
    assert {
        request_of({strings[it.key]: strings[it.text] for it in sample.labels}): list(sample.values)
        for sample in profile.samples
    } == {request: [count, count * PERIOD] for request, count in SAMPLES.items()}
    focused = run(["go", "tool", "pprof", "-top", "-symbolize=none", "-tagfocus=route=POST", file])
    assert "accounting for 200ms, 10.00% of 2000ms total" in focused.stdout, focused.stderr


def test_perfetto_slices_and_instants_have_the_request_as_arguments(shop):
    def events(*options):
        return json.loads(export(shop, ".perfetto.json", *options).read_text())["traceEvents"]

    microseconds, open_slices = collections.Counter(), []
    for event in events():
        if event["ph"] == "B":
            open_slices.append(event)
        elif event["ph"] == "E" and (begin := open_slices.pop()) and not open_slices:
            microseconds[request_of(begin.get("args", {}))] += event["ts"] - begin["ts"]
    assert microseconds == {request: count * PERIOD / 1000 for request, count in SAMPLES.items()}
    throws = [event["args"] for event in events("--view", "exceptions") if event["ph"] == "i"]
    assert {request_of(args): args["count"] for args in throws} == {
        (ORDER, TRACE, FIRST): 900,
        (ORDERS, OTHER_TRACE, OTHER): 300,
    }


def test_speedscope_has_routes_as_frames(shop):
    file = json.loads(export(shop, ".speedscope.json", "--by-route").read_text())
    (profile,) = file["profiles"]
    roots = {file["shared"]["frames"][stack[0]]["name"] for stack in profile["samples"]}
    assert roots == {ORDER, ORDERS, CART, "[no request]"}


def test_the_page_splits_by_route_and_leaves_out_views_that_cannot_be_filtered(shop):
    (shown,) = in_browser("inspect.js", export(shop, ".html", "--by-route"), "carts/")
    assert shown["errors"] == [] and shown["matched_percent"] == 5
    usual = export(shop, ".html").read_text()
    assert '"kind":"route"' in usual and '"key":"routes"' in usual and '"routes":false' in usual
    filtered = export(shop, ".html", "--route", ORDER).read_text()
    assert "The jit view is left out" in filtered and '"name":"jit"' not in filtered


def test_a_hostile_route_stays_text(path):
    route = "GET /a;b</script>\n\x1b[2J"
    Shop().samples(150, GETS, Labels(route)).write(path)
    assert Profile(path).routes == [{"route": route, "weight": 150 * PERIOD}]
    folded = report(path, "--by-route", "--format", "folded")
    assert (folded.count("\n"), folded.count(";")) == (1, 2)
    assert "\x1b" not in folded + report(path) + corscope("report", path, "--route", "/x").stderr
    assert export(path, ".html").read_text().count("</script>") == 2


def pushed(path, *options):
    """The CPU samples that a server gets for each request, and what corscope says."""
    with stand_in() as server:
        proxies = {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        result = corscope("push", path, "--now", "--url", server.url, *options, env=proxies)
    assert result.returncode == 0, result.stderr
    counts = collections.Counter()
    for upload in server.uploads:
        for labels, (_, values) in zip(upload.sample_labels, upload.stacks, strict=True):
            if upload.labels["__name__"] == "process_cpu":
                counts[request_of(labels)] += values[0]
    return counts, result.stderr


def test_push_sends_the_route_and_the_outermost_span_but_no_trace_id(shop):
    assert pushed(shop)[0] == {
        (ORDER, None, FIRST): 40,
        (ORDER, None, None): 80,
        (ORDERS, None, OTHER): 20,
        (CART, None, None): 10,
        (None, None, None): 50,
    }


@pytest.mark.parametrize("labels", [["route="], [f"own{n}=x" for n in range(26)]])
def test_push_leaves_the_route_out_for_the_labels_of_the_user(shop, labels):
    counts, _ = pushed(shop, *(f"--label={label}" for label in labels))
    assert counts == {(None, None, FIRST): 40, (None, None, OTHER): 20, (None, None, None): 140}


def test_push_sends_a_bounded_number_of_routes(path):
    shop = Shop()
    for number in range(250):
        shop.samples(1, GETS, Labels(f"Job {number}"))
    counts, said = pushed(shop.write(path))
    assert len(counts) == 201 and counts["[other routes]", None, None] == 50
    assert said.count("too many routes") == 1
