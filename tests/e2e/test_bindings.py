"""The public headers: they stand alone, match the runtime's tables, and their helpers work."""

import csv
import re
import shutil
import subprocess
import uuid
import zlib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "include"
HEADERS = sorted(path.name for path in (INCLUDE / "corscope").glob("*.h"))
SLOTS = ROOT.parent / "shared" / "runtime" / "slots.tsv"
DOTNET = Path(shutil.which("dotnet")).resolve().parent
STRICT = "-std=c17 -O1 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror".split()

PRELUDE = r"""
#include <corscope/clr.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))
"""


def succeed(command, source=None):
    result = subprocess.run(command, input=source, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout


def build(directory, source):
    program = directory / "program"
    succeed(["cc", *STRICT, "-I", INCLUDE, "-x", "c", "-", "-o", program], source)
    return program


def run(directory, body, definitions=""):
    """Runs `body` as a C program's main function and returns what it printed."""
    return succeed([build(directory, f"{PRELUDE}{definitions}\nint main(void) {{\n{body}\n}}\n")])


def vtable(row):
    """All versions of an interface share one table."""
    return row["interface"].rstrip("0123456789") + "Vtbl"


def evaluate(directory, expressions):
    """Maps each C expression to its value, counted in slots."""
    body = "\n".join(f'printf("%zu\\n", {text} / sizeof(void *));' for text in expressions)
    return dict(zip(expressions, map(int, run(directory, body).split())))


@pytest.fixture(scope="module")
def slots():
    if not SLOTS.exists():
        pytest.skip(f"no reference table at {SLOTS}")
    with SLOTS.open(newline="") as file:
        table = csv.DictReader(file, delimiter="\t")
        rows = [row for row in table if row["interface"].startswith("ICorProfiler")]
    assert rows
    return rows


@pytest.mark.parametrize("header", HEADERS)
def test_header_compiles_alone_and_twice(tmp_path, header):
    build(tmp_path, f"#include <corscope/{header}>\n" * 2 + "int main(void) { return 0; }\n")


def test_umbrella_header_reaches_every_other():
    rule = succeed(["cc", "-I", INCLUDE, "-MM", "-x", "c", "-"], "#include <corscope/clr.h>\n")
    assert {Path(word).name for word in rule.split()} >= set(HEADERS)


def test_methods_are_in_their_slots(tmp_path, slots):
    expected = {}
    for row in slots:
        expected[f"offsetof({vtable(row)}, {row['method']})"] = int(row["slot"])
        for slot, method in enumerate(["QueryInterface", "AddRef", "Release"]):
            expected[f"offsetof({vtable(row)}, {method})"] = slot
    assert evaluate(tmp_path, expected) == expected


def test_tables_end_at_their_last_slot(tmp_path, slots):
    ascending = sorted(slots, key=lambda row: int(row["slot"]))
    expected = {f"sizeof({vtable(row)})": int(row["slot"]) + 1 for row in ascending}
    assert evaluate(tmp_path, expected) == expected


def printed_ids(directory, interfaces):
    show = r"""
        static void show(const GUID *id)
        {
            printf("%08X-%04X-%04X", id->data1, id->data2, id->data3);
            for (int i = 0; i < 8; i++) {
                printf("%s%02X", i == 0 || i == 2 ? "-" : "", id->data4[i]);
            }
            puts("");
        }
    """
    printed = run(directory, "\n".join(f"show(&IID_{name});" for name in interfaces), show)
    return dict(zip(interfaces, printed.split(), strict=True))


def test_interface_ids(tmp_path, slots):
    expected = {row["interface"]: row["iid"].upper() for row in slots}
    assert printed_ids(tmp_path, expected) == expected


# The three tests above need a table from outside the project, and the next three do not. The
# runtime never moves a method, so figures that once agreed with that table stay right. Change one
# only for a new method, and only while the tests above pass.
TABLES = {  # the number of slots, and the checksum of the pairs of slot and name
    "ICorProfilerCallbackVtbl": (98, 0xE64FE2CA),
    "ICorProfilerInfoVtbl": (115, 0xE122E94D),
    "ICorProfilerObjectEnumVtbl": (8, 0x1DED5967),
    "ICorProfilerFunctionEnumVtbl": (8, 0x1DED5967),
    "ICorProfilerModuleEnumVtbl": (8, 0x1DED5967),
    "ICorProfilerFunctionControlVtbl": (6, 0x4B46A159),
    "ICorProfilerMethodEnumVtbl": (8, 0x1DED5967),
    "ICorProfilerThreadEnumVtbl": (8, 0x1DED5967),
    "ICorProfilerAssemblyReferenceProviderVtbl": (4, 0x792420A3),
}


def checksum(rows):
    return zlib.crc32(repr(sorted(rows)).encode())


def declared_methods():
    """Maps the name of each of the profiling API's tables to the names of its methods."""
    text = succeed(["cc", "-I", INCLUDE, "-E", "-P", "-x", "c", "-"], "#include <corscope/clr.h>\n")
    tables = re.findall(r"struct (ICorProfiler\w*Vtbl)\s*\{(.*?)\}", text, re.S)
    return {name: re.findall(r"\(\s*\*\s*(\w+)\s*\)\s*\(", body) for name, body in tables}


def test_methods_stay_in_the_slots_that_were_verified(tmp_path):
    found = {}
    for table, methods in declared_methods().items():
        offsets = evaluate(tmp_path, [f"offsetof({table}, {method})" for method in methods])
        found[table] = checksum(zip(offsets.values(), methods))
    assert found == {table: verified for table, (_, verified) in TABLES.items()}


def test_tables_keep_the_sizes_that_were_verified(tmp_path):
    expected = {f"sizeof({table})": size for table, (size, _) in TABLES.items()}
    assert evaluate(tmp_path, expected) == expected


def runtime_library(name):
    libraries = DOTNET.glob(f"shared/Microsoft.NETCore.App/10.*/{name}")
    return max(libraries).read_bytes()


def test_the_runtime_has_every_interface_id(tmp_path):
    headers = "".join((INCLUDE / "corscope" / header).read_text() for header in HEADERS)
    ids = printed_ids(tmp_path, re.findall(r"GUID IID_(ICorProfiler\w+) =", headers))
    assert len(set(ids.values())) == len(ids) > 25
    library = runtime_library("libcoreclr.so")
    assert [name for name, id in ids.items() if uuid.UUID(id).bytes_le not in library] == []


DEFAULTS = """
    ICorProfilerCallbackVtbl table = {0};
    corscope_callback_defaults(&table);
    ICorProfilerCallback profiler = {&table};
    ICorProfilerCallback *self = &profiler;
"""


def test_defaults_fill_every_slot(tmp_path):
    run(
        tmp_path,
        DEFAULTS
        + """
        uintptr_t addresses[98];
        CHECK(sizeof addresses == sizeof table);
        memcpy(addresses, self->vtbl, sizeof addresses);
        for (size_t slot = 0; slot < 98; slot++) {
            CHECK(addresses[slot] != 0);
        }
    """,
    )


def test_callback_list_is_in_slot_order(tmp_path):
    run(
        tmp_path,
        """
        size_t slot = 3;
        #define X(name, parameters) \\
            CHECK(offsetof(ICorProfilerCallbackVtbl, name) == slot++ * sizeof(void *));
        CORSCOPE_CALLBACKS(X)
        CHECK(slot * sizeof(void *) == sizeof(ICorProfilerCallbackVtbl));
    """,
    )


def test_defaults_leave_the_runtime_unchanged(tmp_path):
    run(
        tmp_path,
        DEFAULTS
        + """
        CHECK(self->vtbl->AddRef(self) == 1);
        CHECK(self->vtbl->Release(self) == 1);
        CHECK(self->vtbl->Initialize(self, NULL) == S_OK);
        CHECK(self->vtbl->ObjectReferences(self, 1, 2, 0, NULL) == S_OK);
        CHECK(self->vtbl->Shutdown(self) == S_OK);

        BOOL answer = -1;
        CHECK(self->vtbl->JITInlining(self, 1, 2, &answer) == S_OK && answer == TRUE);
        answer = -1;
        CHECK(self->vtbl->JITCachedFunctionSearchStarted(self, 1, &answer) == S_OK);
        CHECK(answer == TRUE);
        answer = -1;
        CHECK(self->vtbl->LoadAsNotificationOnly(self, &answer) == S_OK && answer == FALSE);
    """,
    )


def test_default_query_interface(tmp_path):
    names = ["IUnknown", "ICorProfilerCallback"]
    names += [f"ICorProfilerCallback{version}" for version in range(2, 12)]
    accepted = "".join(
        f"""
        object = NULL;
        CHECK(self->vtbl->QueryInterface(self, &IID_{name}, &object) == S_OK && object == self);
    """
        for name in names
    )
    run(
        tmp_path,
        DEFAULTS
        + "void *object;"
        + accepted
        + """
        GUID near_miss = IID_ICorProfilerCallback11;
        near_miss.data4[7] ^= 1;
        CHECK(self->vtbl->QueryInterface(self, &near_miss, &object) == E_NOINTERFACE);
        CHECK(object == NULL);
        CHECK(self->vtbl->QueryInterface(self, &IID_ICorProfilerInfo, &object) == E_NOINTERFACE);
        CHECK(self->vtbl->QueryInterface(self, &IID_IUnknown, NULL) == E_POINTER);
    """,
    )


def test_query_info_takes_the_newest_version_on_offer(tmp_path):
    ids = ", ".join(f"&IID_ICorProfilerInfo{suffix}" for suffix in ["", *range(2, 16)])
    runtime = (
        f"static const GUID *const ids[] = {{{ids}}};"
        + """
        static ICorProfilerInfo versions[15];
        static int offered, references;

        static HRESULT query(IUnknown *self, const GUID *iid, void **object)
        {
            (void)self;
            for (int i = 0; i < offered; i++) {
                if (corscope_guid_equal(iid, ids[i])) {
                    references++;
                    *object = &versions[i];
                    return S_OK;
                }
            }
            return E_NOINTERFACE;
        }
    """
    )
    run(
        tmp_path,
        """
        IUnknownVtbl table = {.QueryInterface = query};
        IUnknown unknown = {&table};
        for (offered = 0; offered <= 15; offered++) {
            ICorProfilerInfo *info = versions;
            references = 0;
            CHECK(corscope_query_info(&unknown, &info) == offered);
            CHECK(info == (offered > 0 ? &versions[offered - 1] : NULL));
            CHECK(references == (offered > 0));
        }
    """,
        runtime,
    )


# The reference table is older than this method, which test_debug_awaiters.py calls on .NET 11.
SINCE_NET11 = ("Process12", "3", "GetAsyncStack")


def declared_for_debugging():
    """The debugger's methods as (interface, slot, name), and its interfaces' ids by name."""
    folder = ROOT / "src" / "cli" / "debugger"
    text = "".join((folder / x).read_text() for x in ["cordebug.h", "debug_events.c"])
    text = text.replace("Library", "")
    methods = re.findall(r"(?:METHOD\(|_table, )(\w*), (\d+), (\w+)", text)
    assert len(methods) > 70
    # COM's own IStream, which is not in the runtime's table.
    methods.remove(("Stream", "3", "Read"))
    ids = re.findall(r"GUID IID_(\w+) = ([^;]*)", text)
    return methods, {name: "".join(re.findall(r"0x(\w+)", numbers)) for name, numbers in ids}


def test_the_debuggers_slots_and_ids():
    if not SLOTS.exists():
        pytest.skip(f"no reference table at {SLOTS}")
    with SLOTS.open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    bases = {row["interface"]: row["extends"] for row in rows}
    known = {(row["interface"], int(row["slot"]), row["method"]) for row in rows}
    ids = {row["interface"]: row["iid"].replace("-", "").upper() for row in rows}

    def has(interface, *method):
        return (
            (interface, *method) in known or interface in bases and has(bases[interface], *method)
        )

    methods, our_ids = declared_for_debugging()
    methods.remove(SINCE_NET11)
    del our_ids[f"ICorDebug{SINCE_NET11[0]}"]
    for name, slot, method in methods:
        assert has(f"ICorDebug{name}", int(slot), method)
    for name, id in our_ids.items():
        assert id == ids[name]


def test_the_debuggers_slots_are_those_verified_and_the_library_has_its_ids():
    """Change the checksum only for a new method, and only while the test above passes."""
    methods, ids = declared_for_debugging()
    assert checksum(methods) == 0xA519853D
    library = runtime_library("libmscordbi.so")
    assert len(set(ids.values())) == len(ids) > 20
    [newest] = ROOT.glob("build/programs/runtime11/shared/*/*/libmscordbi.so")
    assert uuid.UUID(ids.pop(f"ICorDebug{SINCE_NET11[0]}")).bytes_le in newest.read_bytes()
    assert [name for name, id in ids.items() if uuid.UUID(id).bytes_le not in library] == []
