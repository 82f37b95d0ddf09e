"""Runs Routes.cs, and checks a recording's labels against the request that each sample was for."""
import collections
import contextlib

import recording_format as rf
from compiling import single
from harness import running

# As in the program: each kind's requests, and the route of each.
ROUTES = {
    "split": ["GET /heavy/{id}"] * 3 + ["GET /light/{id}"],
    "forms": [
        "GET /early",
        "PUT /api/Carts/{id:int}",
        "GET /Home/Index/{id?}",
        "GET /Home/About/{id?}",
        "DELETE /v1/early",
        "OTHER /any",
        "[not routed]",
    ],
    "broken": ["POST /forget", "GET /source", "GET /span"],
    "events": ["GET /fail", "GET /contend"],
    "overtaken": ["GET /pooled/{id}", "GET /unpooled/{id}"],
}
NO_ROUTE_YET = ("[not routed]", "[route unknown]")


def routes_of(words):
    return [route for word in words for route in ROUTES.get(word, [])]


@contextlib.contextmanager
def service(runtime, *words, env=None):
    with running(single(runtime, "Routes.cs", *words, web=True), env=env) as target:
        yield target


def by_route(profile, method):
    """The weight under a method, for a profile with `--by-route`."""
    weights = collections.Counter()
    for stack, weight in profile.stacks:
        weights[stack[0]] += weight if method in stack else 0
    return +weights


def sample_nodes(fields, kind):
    """A running thread's wall sample repeats a CPU sample, so it gives None."""
    fields.number()
    while fields.more():
        _, _, node, _ = (fields.number() for _ in range(4))
        yield node if kind == rf.CPU_SAMPLES or fields.number() else None


def labelled_samples(data):
    """Yields the methods of Work in each sample, and its label set as label_sets() has it."""
    names = {entry["id"]: entry["name"] for entry in rf.code(data)}
    sets, stacks, labels = [None, *rf.label_sets(data)], [frozenset()], []
    for _, _, payload in rf.chunks(data):
        records = rf.Fields(payload)
        while records.more():
            kind, fields = records.number(), rf.Fields(records.bytes())
            while kind == rf.STACKS and fields.more():
                distance, code, _ = fields.number(), fields.number(), fields.number()
                parent, name = stacks[-distance if distance else 0], names[code]
                stacks.append(parent | {name} if name.startswith("Work.") else parent)
            if kind in (rf.CPU_SAMPLES, rf.WALL_SAMPLES):
                for node, label in zip(sample_nodes(fields, kind), labels):
                    if node and label:
                        yield stacks[node], sets[label]
            labels = []
            while kind == rf.ENTRY_LABELS and fields.more():
                labels.append(fields.number())


def count_wrong_requests(data, routes):
    """Returns how many samples had a trace id, and those that disagree with it.

    The id starts with the request's place in `routes`, and ends with a number that the work shows.
    """
    count, wrong = 0, []
    for methods, (route, trace, *_) in labelled_samples(data):
        if not trace or not trace.startswith(tuple(f"{i + 1:02x}0000" for i in range(len(routes)))):
            continue
        count += 1
        other_parity = "Work.Even" if int(trace[-1]) % 2 else "Work.Odd"
        if route not in (routes[int(trace[:2], 16) - 1], *NO_ROUTE_YET) or other_parity in methods:
            wrong.append((route, trace, methods))
    return count, wrong
