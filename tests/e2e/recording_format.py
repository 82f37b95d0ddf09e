"""A second reader and writer of recordings, made from docs/recording-format.md alone."""
import struct
import zlib

HEADER = b"CORSCOPE" + struct.pack("<I", 2)
HEADER_OF_VERSION_1 = b"CORSCOPE" + struct.pack("<I", 1)
START, FINISH, PROCESS, PROGRESS, NOTE, END, THREAD, MODULE, CODE, CODE_UNLOAD = range(1, 11)
STACKS, CPU_RATE, CPU_SAMPLES, SYMBOL, DOCUMENT, LINES, WALL_RATE, WALL_SAMPLES = range(11, 19)
COLLECTOR, AGGREGATES = 20, 22
NAME, HEAP_ROOTS, LABEL_SET, ENTRY_LABELS, ASYNC_FACTS = 21, 31, 38, 39, 40
UNKNOWN, TRUNCATED, STUB, LIBRARY, JIT, READY_TO_RUN, DYNAMIC = range(7)
ASYNC_BEGIN, ASYNC_END, CALLER_UNKNOWN, AWAITING, RUNTIME_WORK, INLINED = range(7, 13)
TIERS = ["unknown", "unoptimised", "instrumented", "precompiled", "optimised"]


class Fields:
    def __init__(self, data):
        self.data, self.at = data, 0

    def more(self):
        return self.at < len(self.data)

    def number(self, signed=False):
        value = shift = 0
        while True:
            byte = self.data[self.at]
            self.at += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value - (1 << shift) if signed and byte & 0x40 else value

    def bytes(self):
        size = self.number()
        self.at += size
        return self.data[self.at - size : self.at]


def chunks(data):
    """Yields (offset of its end, stream, records) for each chunk."""
    assert data.startswith((HEADER, HEADER_OF_VERSION_1))
    at = len(HEADER)
    while at < len(data):
        crc, size, stream = struct.unpack_from("<III", data, at)
        assert crc == zlib.crc32(data[at + 4 : at + 12 + size])
        at += 12 + size
        yield at, stream, data[at - size : at]


def records(data, wanted):
    """Yields the fields of each record of one kind."""
    for _, _, payload in chunks(data):
        fields = Fields(payload)
        while fields.more():
            kind, body = fields.number(), fields.bytes()
            if kind == wanted:
                yield Fields(body)


def code(data):
    """The code of a recording with one process, as dictionaries."""
    numbers = ("id", "kind", "address", "size", "load_time")
    found = []
    for f in records(data, CODE):
        entry = {**{key: f.number() for key in numbers}, "name": f.bytes().decode()}
        f.number(), f.number(), f.bytes()  # the module, the token and the build id
        later = [f.number() if f.more() else 0 for _ in range(5)]
        found.append({**entry, "unload_time": None, "tier": TIERS[later[4]]})
    for fields in records(data, CODE_UNLOAD):
        entry = found[fields.number() - 1]
        entry["unload_time"] = fields.number()
    return found


def label_sets(data):
    """Of a recording with one process: route or None, trace id or None, span id, request's span."""
    names = {f.number(): f.bytes().decode() for f in records(data, NAME)}
    found = []
    for f in records(data, LABEL_SET):
        _, route = f.number(), names.get(f.number())
        high, low, span = struct.unpack_from("<QQQ", f.data, f.at)
        f.at += 24
        found.append((route, f"{high:016x}{low:016x}" if high or low else None, span, f.number()))
    return found


def encode(*fields):
    """Integers as unsigned numbers; text and bytes with their length."""
    out = bytearray()
    for field in fields:
        if isinstance(field, int):
            while field >= 0x80:
                out.append(field & 0x7F | 0x80)
                field >>= 7
            out.append(field)
        else:
            data = field.encode() if isinstance(field, str) else field
            out += encode(len(data)) + data
    return bytes(out)


def record(kind, *fields):
    return encode(kind, encode(*fields))


def label_set(number, route, trace, span, request_span=0):
    """The route is the id of a name, and the trace one number of 128 bits."""
    ids = struct.pack("<QQQ", trace >> 64, trace & (1 << 64) - 1, span)
    return encode(LABEL_SET, encode(number, route) + ids + encode(request_span))


def chunk(stream, *parts):
    payload = b"".join(parts)
    checked = struct.pack("<II", len(payload), stream) + payload
    return struct.pack("<I", zlib.crc32(checked)) + checked
