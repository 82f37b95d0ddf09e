"""Runs tests/programs/Store with its database and its pricing service, and sends it requests."""
import contextlib
import http.client
import json
import struct
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from compiling import dotnet
from harness import PATIENCE, PROGRAMS, SOURCES, started
from postgresql import database


class Endpoint(NamedTuple):
    route: str
    handler: str
    path: str
    body: bytes | None = None
    content_type: str = "application/json"

    @property
    def method(self):
        return self.route.split()[0]


# A gRPC message is a flag, a length and a protocol buffer. This one's first field is 3.
PRODUCT_3 = struct.pack(">BI", 0, 2) + b"\x08\x03"

ORDER = Endpoint("GET /orders/{id}", "Store.OrdersController.Get", "/orders/7")
RECEIPT = Endpoint("GET /receipts/{id}", "Store.Receipts.Get", "/receipts/7")
ORDERS = Endpoint("GET /orders", "Store.OrdersController.List", "/orders")
REVIEW = Endpoint(
    "POST /orders/{id}/reviews", "Store.OrdersController.Review", "/orders/7/reviews", b'"Good"'
)
QUOTE = Endpoint("GET /quotes/{id:int}", "Store.Quotes.Get", "/quotes/3")
DEMAND = Endpoint(
    "GET /Reports/Demand/{id?}", "Store.ReportsController.Demand", "/reports/demand/3"
)
TURNOVER = Endpoint(
    "GET /Reports/Turnover/{id?}", "Store.ReportsController.Turnover", "/reports/turnover/3"
)
PAGE = Endpoint("GET /Products/{id:int}", "Store.ProductsModel.OnGetAsync", "/products/3")
GRPC = Endpoint(
    "POST /store.Inventory/CheckStock",
    "Store.InventoryService.CheckStock",
    "/store.Inventory/CheckStock",
    PRODUCT_3,
    "application/grpc",
)
DIAGNOSTICS = Endpoint("GET /diagnostics", "Store.Telemetry.Describe", "/diagnostics")

ENDPOINTS = [ORDER, RECEIPT, ORDERS, REVIEW, QUOTE, DEMAND, TURNOVER, PAGE, GRPC]
BACKGROUND_ROUTE, BACKGROUND_METHOD = "Restock", "Store.RestockService.Restock"
SIGN, FORECAST = "Store.Signer.Sign", "Store.Forecast.Demand"


class Service:
    """A running Store. Once it has ended, `last_words` has the rest of its output."""

    def __init__(self, process):
        line = next((line for line in process.stdout if line.startswith("listening ")), None)
        assert line, "the service did not start"
        _, pid, self.url, self.http2_url = line.split()
        self.pid = int(pid)

    def connect(self):
        address = self.url.removeprefix("http://")
        return contextlib.closing(http.client.HTTPConnection(address, timeout=PATIENCE))

    def ask(self, endpoint, connection=None, **headers):
        """The body of the answer over HTTP/1.1, or over HTTP/2 for gRPC. It must be a success."""
        if endpoint is GRPC:
            return self.ask_over_http2(endpoint)
        with contextlib.nullcontext(connection) if connection else self.connect() as connection:
            headers["Content-Type"] = endpoint.content_type
            connection.request(endpoint.method, endpoint.path, endpoint.body, headers)
            response = connection.getresponse()
            body = response.read()
        assert response.status < 300, (endpoint.route, response.status, body)
        return body

    def ask_over_http2(self, endpoint):
        command = ["curl", "-qsSf", "--noproxy", "*", "--http2-prior-knowledge"]
        command += ["-H", f"Content-Type: {endpoint.content_type}", self.http2_url + endpoint.path]
        command += ["--data-binary", "@-"] if endpoint.body else []
        body = subprocess.check_output(command, input=endpoint.body or b"", timeout=PATIENCE)
        assert body, f"{endpoint.route} failed"  # gRPC's failures have status 200 and no body.
        return body

    def load(self, endpoints, connections):
        """Opens all the connections. Then each asks for every endpoint once, in its own order."""
        all_open = threading.Barrier(connections, timeout=PATIENCE)

        def ask_for_all(first):
            with self.connect() as connection:
                connection.connect()
                all_open.wait()
                for turn in range(len(endpoints)):
                    self.ask(endpoints[(first + turn) % len(endpoints)], connection)

        with ThreadPoolExecutor(connections) as pool:
            list(pool.map(ask_for_all, range(connections)))


@contextlib.contextmanager
def serving(runtime, *settings, launcher=(), env=None):
    """Yields a Service once it listens. It must end well afterwards, and have logged no error."""
    command = [*launcher, dotnet(runtime), PROGRAMS / "store" / "Store.dll", *settings]
    # The service watches its working folder for changes, and saves a key in its home.
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        env = {"HOME": folder, "no_proxy": "*", **(env or {})}
        with started(command, env=env, cwd=folder, stderr=log) as one:
            try:
                service = Service(one)
                yield service
                service.last_words = one.communicate(timeout=PATIENCE)[0]
            finally:
                log.seek(0)
                logged = log.read()
                print(logged)  # pytest shows this if the test fails.
            assert one.returncode == 0 and "fail: " not in logged


@contextlib.contextmanager
def dependencies():
    """Starts the database and the pricing service. Yields the settings that Store needs."""
    with database(SOURCES / "Store" / "schema.sql") as connection_string:
        with serving(10, "--Role=pricing") as pricing:
            yield [f"--Database={connection_string}", f"--Pricing={pricing.url}"]


def exported_spans(file):
    """What the OpenTelemetry SDK exported from a Store that had the setting --Spans=FILE."""
    return [json.loads(line) for line in file.read_text().splitlines()]
