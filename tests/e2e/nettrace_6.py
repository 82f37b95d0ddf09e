"""Writes version 6 of the nettrace format, which no runtime yet does, from its specification."""
import struct

from recording_format import encode

OBJECT, BOOL32, I32, U64, DOUBLE, GUID, STRING, ARRAY = 1, 3, 9, 12, 14, 17, 18, 19
VARINT, VARUINT, FIXED_ARRAY, UTF8, RELATIVE, ABSOLUTE, BOOL8 = range(20, 27)
TRACE, EVENTS, METADATA, SEQUENCE_POINT, STACKS, THREADS, REMOVE_THREAD, LABELS = range(1, 9)
TICKS_A_SECOND = 10_000_000


def sized(data):
    return struct.pack("<H", len(data)) + data


def utf16(value):
    return (value + "\0").encode("utf-16-le")


def block(kind, *parts):
    data = b"".join(parts)
    return struct.pack("<I", kind << 24 | len(data)) + data


def header(major=6):
    """Of a trace that starts at the first tick of 2025."""
    clock = struct.pack("<8hqq", 2025, 1, 3, 1, 0, 0, 0, 0, 0, TICKS_A_SECOND)
    trace = block(TRACE, clock, struct.pack("<ii", 8, 1), encode("ProcessId"), encode("77"))
    return b"Nettrace" + struct.pack("<III", 0, major, 0) + trace


def fields(**types):
    rows = [sized(encode(name) + bytes(codes)) for name, codes in types.items()]
    return struct.pack("<H", len(rows)) + b"".join(rows)


def metadata(index, provider, name, described, opcode=0):
    optional = sized(bytes([1, opcode, 8, 4]))
    row = encode(index) + encode(provider) + encode(index) + encode(name) + described + optional
    return block(METADATA, sized(b""), sized(row))


def thread(index, pid, tid, name):
    facts = b"\1" + encode(name) + b"\2" + encode(pid) + b"\3" + encode(tid)
    return block(THREADS, sized(encode(index) + facts))


def stack(index, *addresses):
    return block(
        STACKS, struct.pack(f"<III{len(addresses)}Q", index, 1, 8 * len(addresses), *addresses)
    )


def activity(index, guid):
    return block(LABELS, struct.pack("<II", index, 1), b"\4", bytes(8), b"\x81", guid.bytes_le)


def event(kind, payload, *, ms, thread, sequence, stack=0, labels=0, compressed=True):
    """In a block of its own."""
    ticks = ms * TICKS_A_SECOND // 1000
    if compressed:
        numbers = [kind, sequence - 1, thread, 0, thread, stack, ticks, labels, len(payload)]
        row = b"\x9f" + b"".join(map(encode, numbers)) + payload
    else:
        numbers = [kind, sequence, thread, thread, 0, stack, ticks, labels, len(payload)]
        row = struct.pack("<IIQQIIQII", *numbers) + payload
        row = struct.pack("<I", len(row)) + row
    return block(EVENTS, struct.pack("<hhqq", 20, compressed, ticks, ticks), row)


def sequence_point(ms, thread, sequence):
    start = struct.pack("<QII", ms * TICKS_A_SECOND // 1000, 0, 1)
    return block(SEQUENCE_POINT, start, encode(thread), encode(sequence))


END = block(0)
