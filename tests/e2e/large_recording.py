"""Writes a recording of a chosen size, for tests and benchmarks: FILE SAMPLES METHODS THREADS."""
import random
import sys

import recording_format as f

PERIOD_US = 10_000
AT_ONCE = 10_000


def in_chunks(make, count):
    return b"".join(
        f.chunk(1, *make(range(i, min(i + AT_ONCE, count)))) for i in range(0, count, AT_ONCE)
    )


def recording_of(threads, samples, end, *chunks):
    """Puts a process and its threads before the chunks, and an orderly end after them."""
    named = [f.record(f.THREAD, i + 1, 100 + i, f"worker {i}") for i in range(threads)]
    process = f.record(f.PROCESS, 100, 0, 0, "shop\0", "/shop", "10.0.0")
    return b"".join(
        [
            f.HEADER,
            f.chunk(0, f.record(f.START, 0, 0, "shop\0")),
            f.chunk(1, process, f.record(f.CPU_RATE, 100, PERIOD_US * 1000), *named),
            *chunks,
            f.chunk(1, f.record(f.PROGRESS, end, samples * PERIOD_US * 1000), f.record(f.END, 0)),
            f.chunk(0, f.record(f.FINISH, end)),
        ]
    )


def large_recording(samples, methods, threads):
    """Each method is one node of a tree with four branches, and has at least one sample."""
    chance = random.Random(1)
    step = PERIOD_US // 8
    end = (samples + 1) * step * 1000

    def code(ids):
        name = "Shop.Area{0}.Type{1}.Method{2}".format
        return [
            f.record(
                f.CODE, i + 1, f.JIT, 4096 * (i + 1), 64, 0, name(i % 97, i % 991, i), 0, 0, b""
            )
            for i in ids
        ]

    def stacks(ids):
        return [
            f.record(f.STACKS, *(n for i in ids for n in (i - (i - 1) // 4 if i else 0, i + 1, 1)))
        ]

    def sampled(ids):
        nodes = (i if i < methods else chance.randrange(methods) for i in ids)
        return [
            f.record(
                f.CPU_SAMPLES,
                0,
                *(n for i, node in zip(ids, nodes) for n in (step, i % threads + 1, node + 1, 1)),
            )
        ]

    parts = in_chunks(code, methods), in_chunks(stacks, methods), in_chunks(sampled, samples)
    return recording_of(threads, samples, end, *parts)


if __name__ == "__main__":
    with open(sys.argv[1], "wb") as out:
        out.write(large_recording(*map(int, sys.argv[2:])))
