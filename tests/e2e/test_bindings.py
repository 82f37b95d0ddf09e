"""The public headers: they stand alone, match the runtime's tables, and their helpers work."""

import csv
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "include"
HEADERS = sorted(path.name for path in (INCLUDE / "corscope").glob("*.h"))
SLOTS = ROOT.parent / "shared" / "runtime" / "slots.tsv"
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


def test_interface_ids(tmp_path, slots):
    expected = {row["interface"]: row["iid"].upper() for row in slots}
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
    printed = run(tmp_path, "\n".join(f"show(&IID_{name});" for name in expected), show)
    assert dict(zip(expected, printed.split())) == expected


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

    files = ["cordebug.h", "debug_events.c"]
    text = "".join((ROOT / "src" / "cli" / "debugger" / x).read_text() for x in files).replace(
        "Library", ""
    )
    methods = re.findall(r"(?:METHOD\(|_table, )(\w*), (\d+), (\w+)", text)
    assert len(methods) > 70
    # COM's own IStream, which is not in the runtime's table.
    methods.remove(("Stream", "3", "Read"))
    for name, slot, method in methods:
        assert has(f"ICorDebug{name}", int(slot), method)
    for name, numbers in re.findall(r"GUID IID_(\w+) = ([^;]*)", text):
        assert "".join(re.findall(r"0x(\w+)", numbers)) == ids[name]
