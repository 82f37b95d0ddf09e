"""A loopback server that decodes pushes with Google's protobuf and holds them to Pyroscope's rules.

The rules are the defaults of the server's pkg/validation, which judges a profile's age by its time
stamp alone. Protobuf refuses strings that are not UTF-8, as the server does.
"""
import collections
import contextlib
import gzip
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

ROUTE = "/push.v1.PusherService/Push"
MOST_SAMPLES, DEEPEST, MOST_LABELS = 16_000, 1000, 30
LARGEST_BURST, LARGEST_PROFILE, LONGEST_SYMBOL = 2 << 20, 4 << 20, 65535

# Fields in the order of their numbers. A star repeats, and a dash is a number that is not used.
MESSAGES = {
    "Request": "series:*Series",
    "Series": "labels:*Label samples:*Raw",
    "Label": "name:string value:string",
    "Raw": "profile:bytes id:string",
    "Profile": "types:*Type samples:*Sample mappings:*Mapping locations:*Location "
    "functions:*Function strings:*string - - time:int64 duration:int64 period_type:Type "
    "period:int64 comments:*int64",
    "Type": "type:int64 unit:int64",
    "Sample": "locations:*uint64 values:*int64 labels:*SampleLabel",
    "SampleLabel": "key:int64 text:int64",
    "Mapping": "id:uint64",
    "Location": "id:uint64 mapping:uint64 address:uint64 lines:*Line",
    "Line": "function:uint64 line:int64",
    "Function": "id:uint64 name:int64 system_name:int64 file:int64",
}


def message_classes():
    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="push.proto", syntax="proto3")
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, entry in enumerate(fields.split(), 1):
            for title, star, kind in re.findall(r"(\w+):(\*?)(\w+)", entry):
                label = kinds.LABEL_REPEATED if star else kinds.LABEL_OPTIONAL
                field = message.field.add(name=title, number=number, label=label)
                if kind in MESSAGES:
                    field.type, field.type_name = kinds.TYPE_MESSAGE, f".{kind}"
                else:
                    field.type = getattr(kinds, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    factory = message_factory.MessageFactory(pool)
    return [factory.GetPrototype(pool.FindMessageTypeByName(n)) for n in ("Request", "Profile")]


Request, Profile = message_classes()
Upload = collections.namedtuple("Upload", "labels types stacks time duration text sample_labels")


class Refusal(Exception):
    pass


def require(condition, reason):
    if not condition:
        raise Refusal(reason)


def labels_of(series):
    labels = {label.name: label.value for label in series.labels}
    require(len(labels) == len(series.labels) <= MOST_LABELS, "too many or repeated labels")
    require(labels.get("service_name") and labels.get("__name__"), "a needed label is missing")
    require(re.fullmatch(r"[a-zA-Z_:][\w:]*", labels["__name__"], re.A), "invalid metric name")
    for name, value in labels.items():
        require(re.fullmatch(r"[a-zA-Z_][\w.]{0,1023}", name, re.A), f"invalid label name {name}")
        require(len(value.encode()) <= 2048, f"the value of {name} is too long")
    return labels


def stacks_of(profile):
    """Pairs of names, root first, and values."""
    functions = {function.id: profile.strings[function.name] for function in profile.functions}
    names = {place.id: functions[place.lines[0].function] for place in profile.locations}
    require(0 not in functions and 0 not in names, "an id is 0")
    require(len(names) == len(profile.locations), "two locations have one id")
    for sample in profile.samples:
        require(len(sample.values) == len(profile.types), "a sample has the wrong values")
        require(len(sample.locations) <= DEEPEST, "a stack would be cut at its leaf")
        require(min(sample.values) >= 0, "a value is negative")
        yield tuple(names[place] for place in reversed(sample.locations)), list(sample.values)


def upload_of(labels, raw):
    data = gzip.decompress(raw)
    require(len(data) <= min(LARGEST_PROFILE, LARGEST_BURST), "the profile is too large")
    profile = Profile.FromString(data)
    strings = profile.strings
    types = [f"{strings[each.type]}/{strings[each.unit]}" for each in profile.types]
    require(strings[0] == "" and types and "-" not in "".join(types), "bad strings or types")
    require(max(len(text.encode()) for text in strings) <= LONGEST_SYMBOL, "a name would be cut")
    require(0 < len(profile.samples) <= MOST_SAMPLES, "no samples, or too many")
    require(
        -3600 < profile.time / 1e9 - time.time() < 600,
        "profile is outside of the ingestion window",
    )
    own = [{strings[it.key]: strings[it.text] for it in each.labels} for each in profile.samples]
    for each in own:
        # Every label of a sample but this one becomes a label of its series.
        require(len((labels | each).keys() - {"span_id"}) <= MOST_LABELS, "too many labels")
    stacks = list(stacks_of(profile))
    return Upload(labels, types, stacks, profile.time, profile.duration, data, own)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def take(self, body):
        require(self.headers["Content-Type"] == "application/proto", "the wrong content type")
        for series in Request.FromString(body).series:
            for sample in series.samples:
                self.server.keep(upload_of(labels_of(series), sample.profile))

    def answer(self, body):
        if not self.path.endswith(ROUTE):
            return 404, "404 page not found", {}
        try:
            self.take(body)
        except (Refusal, DecodeError, LookupError, OSError) as error:
            self.server.refusals.append(str(error))
            return 400, json.dumps({"code": "invalid_argument", "message": str(error)}), {}
        return 200, "", {}

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((time.monotonic(), self.path, self.headers))
        status, text, headers = self.server.meddle(self) or self.answer(body)
        if not status:
            self.close_connection = True
            return
        self.send_response(status)
        for name, value in {"Content-Length": len(text.encode()), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())


class Server(ThreadingHTTPServer):
    """`meddle` may answer a request instead: with a status (0 hangs up), a text and headers."""

    def __init__(self, meddle):
        super().__init__(("127.0.0.1", 0), Handler)
        self.meddle, self.closed = meddle, threading.Event()
        self.requests, self.uploads, self.refusals = [], [], []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, *_):
        """Clients hang up on slow replies and on certificates that they do not trust."""

    def keep(self, upload):
        def key(each):
            return each.labels, each.types, each.time // 1_000_000

        clash = any(key(upload) == key(each) for each in self.uploads)
        require(not clash, "the series has a profile of that millisecond, so one would be lost")
        self.uploads.append(upload)

    def weight(self, sample_type, frame=None):
        return sum(
            values[upload.types.index(sample_type)]
            for upload in self.uploads
            if sample_type in upload.types
            for names, values in upload.stacks
            if frame is None or frame in names
        )


@contextlib.contextmanager
def stand_in(meddle=lambda request: None, tls=None):
    with Server(meddle) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http", "https")
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.closed.set()
            server.shutdown()
