"""Runs libFuzzer on each target, or on those named: run.py SECONDS [TARGET...]."""
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import BUILD, PROGRAMS, ROOT  # noqa: E402
from test_nettrace import version_6  # noqa: E402

WORK = BUILD / "fuzz"
LIBRARY = PROGRAMS / "files" / "libworkloads.so"
FOUND = ROOT / "tests" / "data" / "found"
# An input that needs more than this is a finding too.
LIMITS = ["-timeout=20", "-rss_limit_mb=2500", "-malloc_limit_mb=1024"]


def contents(*paths):
    return [path.read_bytes() for path in paths]


def frame_tables():
    sections = ["-j", ".eh_frame_hdr", "-j", ".eh_frame"]
    subprocess.run(["objcopy", "-O", "binary", *sections, LIBRARY, WORK / "tables"], check=True)
    return contents(WORK / "tables")


def embedded_pdb():
    assembly = (PROGRAMS / "files" / "Plugin.dll").read_bytes()
    return assembly[assembly.index(b"MPDB") :]


SEEDS = {
    "recording": lambda: contents(*(ROOT / "tests" / "data").rglob("*.corscope")),
    "nettrace": lambda: [*contents(ROOT / "tests/data/medley.nettrace"), b"".join(version_6())],
    "gcdump": lambda: contents(ROOT / "tests/data/small.gcdump"),
    "messages": lambda: [
        b"DOTNET_IPC_V1\0\x18\0\xff\0\0\0abcd",
        b"ADVR_V1\0" + bytes(26),
        b"cpu=100,live=2,watch=0x" + b"00" * 64 + b"41004200,",
    ],
    "typed": lambda: [
        b"!(a.b[12].c >= -1.5e3m) && (b.Contains(\"x\\u0041\") || c != 'q') || d == Status.Paid",
        b'clr:gc+jit:verbose, My-Source:0xf0:4:a="b,c";d=e',
        b"System.Runtime[cpu-usage,gc*],Shop",
        b"Cart.Add<T>(int, ref List<string>)",
    ],
    "elf": lambda: contents(LIBRARY),
    "eh_frame": frame_tables,
    "pe": lambda: contents(
        PROGRAMS / "files" / "Plugin.dll",
        PROGRAMS / "debuggee-release10" / "Debuggee.dll",
        PROGRAMS / "net10" / "System.Resources.Writer.dll",
    ),
    "pdb": lambda: [embedded_pdb(), *contents(PROGRAMS / "debuggee-debug10" / "Debuggee.pdb")],
    "il": lambda: [
        bytes.fromhex("16 022c 0117 2a"),
        bytes.fromhex("1b300200 05000000 01000011 00de01dc2a000000 01100000")
        + bytes.fromhex("0200 0000 03 0300 01 00000000"),
    ],
    "signature": lambda: [bytes.fromhex("20 02 01 15 12 05 01 0e 10 08"), b"\7\2\x1d\x08\x45\x1c"],
}


def fuzz(name, seconds):
    corpus, log = WORK / "corpus" / name, WORK / f"{name}.log"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate([*SEEDS[name](), *contents(*FOUND.glob(f"{name}-*"))]):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = [f"-max_total_time={seconds}", f"-artifact_prefix={WORK}/{name}-", "-close_fd_mask=3"]
    with log.open("w") as errors:
        command = [WORK / "tests" / "fuzz" / "fuzzer", *options, *LIMITS, corpus]
        status = subprocess.call(command, env={**os.environ, "FUZZ_TARGET": name}, stderr=errors)
    done = re.search(r"^Done (.*)", log.read_text(errors="replace"), re.M)
    print(f"{name}: {done[1] if done and not status else f'FAILED; see {log}'}", flush=True)
    return status


if __name__ == "__main__":
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sys.exit(any(list(pool.map(lambda name: fuzz(name, sys.argv[1]), sys.argv[2:] or SEEDS))))
