"""Made-up recordings of a web service, whose answers are exact."""
import collections

import recording_format as rf
from harness import MS

PERIOD = 10 * MS
LENGTH = 3000 * MS
THROW, CONTENTION, WAIT, ALLOCATION, LARGE, SURVIVAL, DEATH = 1, 8, 9, 25, 26, 27, 28
MARKERS = {"(": rf.ASYNC_BEGIN, ")": rf.ASYNC_END, "?": rf.CALLER_UNKNOWN}

ORDER, ORDERS, CART = "GET /orders/{id:int}", "POST /orders", "GET /carts/{name}"
TRACE, OTHER_TRACE = "4bf92f3577b34da6a3ce929d0e0e4736", "0af7651916cd43dd8448eb211c80319c"
WORKER = "System.Threading.PortableThreadPool.WorkerThread.WorkerThreadStart"

Labels = collections.namedtuple("Labels", "route trace span request_span", defaults=("0", 0, 0))


def resumed(awaiting, *running):
    """A recorded stack on a pool thread, in which a driver has completed the awaited task."""
    return (WORKER, "Db.Reader.Next", "(", awaiting, ")", *running)


class Shop:
    """`facts` are the bits of the Async facts record."""

    def __init__(self, facts=1, pid=42):
        self.pid, self.ids = pid, collections.defaultdict(dict)
        self.records = [rf.record(rf.CPU_RATE, 100, PERIOD), rf.record(rf.THREAD, 1, 43, "worker")]
        self.records += [rf.record(rf.ASYNC_FACTS, facts)] if facts else []

    def define(self, kind, key, make):
        ids = self.ids[kind]
        if key not in ids:
            ids[key] = len(ids) + 1
            self.records.append(make(ids[key]))
        return ids[key]

    def name(self, text):
        return self.define("name", text, lambda n: rf.record(rf.NAME, n, text)) if text else 0

    def node(self, stack):
        parent, frame = self.node(stack[:-1]) if stack[1:] else 0, stack[-1]
        kind, name = (MARKERS[frame], "") if frame in MARKERS else (rf.JIT, frame)
        code = self.define(
            "code", frame, lambda n: rf.record(rf.CODE, n, kind, n, 1, 0, name, 0, 0, "", 0, 0)
        )
        return self.define(
            "node", stack, lambda n: rf.record(rf.STACKS, parent and n - parent, code, 0)
        )

    def add(self, labels, entry):
        if labels:
            fields = self.name(labels.route), int(labels.trace, 16), *labels[2:]
            number = self.define("labels", labels, lambda n: rf.label_set(n, *fields))
            self.records.append(rf.record(rf.ENTRY_LABELS, number))
        self.records.append(entry)
        return self

    def samples(self, count, stack, labels=None):
        for _ in range(count):
            self.add(labels, rf.record(rf.CPU_SAMPLES, 0, 0, 1, self.node(stack), 1))
        return self

    def collectors(self, *names):
        self.records += [rf.record(rf.COLLECTOR, name, 1, 0) for name in names]
        return self

    def events(self, kind, stack, subject, count, amount, labels=None, after_ms=0):
        place = self.node(stack), self.name(subject)
        return self.add(
            labels,
            rf.record(rf.AGGREGATES, kind, after_ms * 1000, 1, 0, *place, 0, 0, count, amount, 0),
        )

    def stream(self, number):
        process = rf.record(rf.PROCESS, self.pid, 0, 0, "shop\0", "/bin/shop", "10.0.0")
        end = rf.record(rf.PROGRESS, LENGTH, 0), rf.record(rf.END, 1)
        return rf.chunk(number, process, *self.records, *end)

    def write(self, path, *other_processes):
        streams = (shop.stream(n) for n, shop in enumerate((self, *other_processes), 1))
        start = rf.chunk(0, rf.record(rf.START, 0, 1, "shop\0"))
        path.write_bytes(
            rf.HEADER + start + b"".join(streams) + rf.chunk(0, rf.record(rf.FINISH, LENGTH))
        )
        return path


GETS = resumed("Shop.Orders.Get", "Shop.Signer.Sign")
POSTS = resumed("Shop.Orders.Post", "Shop.Signer.Sign")
LISTS = resumed("Shop.Carts.Get", "Shop.Carts.List")


def usual_shop(facts=1, posts=20):
    """Of 200 samples, ORDER has 120 (40 in TRACE), ORDERS 20, CART 10 and no request 50."""
    shop = Shop(facts).collectors("alloc", "live", "exceptions", "locks", "jit")
    traced, other = Labels(ORDER, TRACE, 0xA1), Labels(ORDERS, OTHER_TRACE, 0xB1)
    shop.samples(30, GETS, traced).samples(10, GETS, Labels(None, TRACE, 0xA2, 0xA1))
    shop.samples(80, GETS, Labels(ORDER)).samples(posts, POSTS, other)
    shop.samples(10, LISTS, Labels(CART)).samples(50, ("Shop.Program.Main",))
    # Both routes have the same stack here, so only their labels tell them apart.
    for labels, share in (traced, 3), (other, 1):
        shop.events(ALLOCATION, GETS, "byte[]", share, share * 4000, labels)
        shop.events(SURVIVAL, GETS, "byte[]", share, share * 4000, Labels(labels.route))
        shop.events(THROW, GETS, "Shop.Declined", share * 300, 0, labels)
        shop.events(CONTENTION, GETS, "Shop.Keys", share, share * 200 * MS, labels)
    return shop.events(DEATH, GETS, "byte[]", 1, 4000, Labels(ORDER))
