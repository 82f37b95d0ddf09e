/* The recording format's constants. docs/recording-format.md gives each record's fields. */
#ifndef CORSCOPE_RECORDING_FORMAT_H
#define CORSCOPE_RECORDING_FORMAT_H

#define RECORDING_MAGIC "CORSCOPE"
#define RECORDING_EXTENSION ".corscope"

enum {
    RECORDING_MAGIC_SIZE = 8,
    RECORDING_VERSION = 1,
    CHUNK_HEADER_SIZE = 12,
    CHUNK_MAX_SIZE = 64 << 20,
    /* The stream of records about the recording as a whole. Each process has one of its own. */
    STREAM_RECORDING = 0,
};

enum record_kind {
    RECORD_START = 1,
    RECORD_FINISH = 2,

    RECORD_PROCESS = 3,
    RECORD_PROGRESS = 4,
    RECORD_NOTE = 5,
    RECORD_END = 6,
    RECORD_THREAD = 7,
    RECORD_MODULE = 8,
    RECORD_CODE = 9,
    RECORD_CODE_UNLOAD = 10,
    RECORD_STACKS = 11,
    RECORD_CPU_RATE = 12,
    RECORD_CPU_SAMPLES = 13,
    RECORD_WALL_RATE = 17,
    RECORD_WALL_SAMPLES = 18,
    RECORD_HEAP_SUMMARY = 19,

    /* Added by the CLI, from files on the recording machine. */
    RECORD_SYMBOL = 14,
    RECORD_DOCUMENT = 15,
    RECORD_LINES = 16,

    /* Sent from agent to CLI, and not kept. */
    RECORD_TOKEN = 100,
    RECORD_IL_MAP = 101,
    RECORD_EMBEDDED_PDB = 102,
    RECORD_REFUSAL = 103,
};

enum code_kind {
    CODE_UNKNOWN = 0,   /* code that nothing is known about, or the root of a broken walk */
    CODE_TRUNCATED = 1, /* the root of a stack that was too deep */
    CODE_STUB = 2,      /* glue that the runtime made and that belongs to no method */
    CODE_LIBRARY = 3,
    CODE_JIT = 4,
    CODE_READY_TO_RUN = 5,
    CODE_DYNAMIC = 6,
};

enum thread_state { STATE_RUNNING = 0, STATE_WAITING = 1 };

enum end_reason {
    END_PROCESS_EXIT = 0,
    END_RECORDING_STOPPED = 1,
};

/* IL offsets are stored plus IL_OFFSET_BIAS, below which lie the parts that have no IL. */
enum { IL_NONE = 0, IL_PROLOGUE = 1, IL_EPILOGUE = 2, IL_OFFSET_BIAS = 3 };

#endif
