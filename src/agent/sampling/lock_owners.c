#include "agent/sampling/lock_owners.h"

#include "agent/naming/instance.h"
#include "agent/sampling/monitors.h"
#include "agent/sampling/waiting.h"
#include "agent/symbols/runtime_code.h"
#include "shared/base/clock.h"
#include "shared/platform/os_thread.h"

enum { MAX_FRAMES = 32, MAX_WORDS = 1024 };

/* The registers of the innermost frames. Unlike words on the stack, they are never stale. */
struct frame_registers {
    uint32_t count;
    uintptr_t of[MAX_FRAMES][REGISTER_COUNT];
};

struct words {
    size_t count;
    uintptr_t each[MAX_WORDS];
};

/* The start of the runtime's AwareLock, in .NET 8 to 10. */
struct monitor {
    uint32_t state;
    uint32_t recursion;
    uint64_t holder;
    uint64_t holder_tid;
    int32_t pins;
    uint32_t index;
    uintptr_t event;
};

static void keep_registers(struct unwinder *unwinder, void *context)
{
    struct frame_registers *registers = context;
    if (registers->count < MAX_FRAMES)
        memcpy(registers->of[registers->count++], unwinder->registers, sizeof(*registers->of));
}

static bool has_word(const struct words *words, uintptr_t word)
{
    for (size_t i = 0; i < words->count; i++) {
        if (words->each[i] == word)
            return true;
    }
    return false;
}

static void add_word(struct words *words, uintptr_t word)
{
    if (word && words->count < MAX_WORDS && !has_word(words, word))
        words->each[words->count++] = word;
}

static void add_registers(struct words *words, const uintptr_t *registers)
{
    for (int i = 0; i < REGISTER_COUNT; i++)
        add_word(words, PRESERVED_REGISTERS >> i & 1 ? registers[i] : 0);
}

static bool is_thread(uint64_t tid)
{
    return tid > 0 && tid <= INT32_MAX && os_thread_exists((pid_t)tid);
}

/* We recognize the lock because the runtime's frames hold both it and its event's address. */
static pid_t find_monitor_owner(const struct words *words)
{
    enum { LOCKED = 1, FIRST_WAITER = 1 << 6 };
    pid_t owner = 0;
    for (size_t i = 0; i < words->count; i++) {
        struct monitor monitor;
        if (!has_word(words, words->each[i] + offsetof(struct monitor, event)) ||
            !waiting_read(words->each[i], &monitor, sizeof(monitor)) || !(monitor.state & LOCKED) ||
            monitor.state < FIRST_WAITER || monitor.recursion == 0 || monitor.pins <= 0 ||
            !(monitor.index >> 31) || !is_thread(monitor.holder_tid))
            continue;
        if (owner)
            return 0;
        owner = (pid_t)monitor.holder_tid;
    }
    return owner;
}

/* Returns the class System.Threading.Lock if the frame is in its waiting method, and else zero. */
static ClassID lock_class_of(struct frame frame)
{
    FunctionID function = ((const struct managed_code *)frame.code)->function_id;
    ClassID type = 0;
    /* Only code that can be unloaded has a description, and the framework's code cannot be. */
    if (((const struct managed_code *)frame.code)->description ||
        (!function && FAILED(CLR(GetFunctionFromIP,
                                 (const uint8_t *)frame.code->start + frame.offset, &function))))
        return 0;
    if (method_is(function, "System.Threading", "Lock", "TryEnterSlow"))
        CLR(GetFunctionInfo, function, &type, NULL, NULL);
    return type;
}

/* Since .NET 11, a lock that has had a Monitor.Wait keeps its event inside another object. */
static bool holds_event(const struct words *words, uintptr_t lock, uintptr_t event)
{
    enum { FIELDS = 5 };
    uintptr_t fields[FIELDS] = {0};
    if (has_word(words, event))
        return true;
    if (monitors_are_managed())
        waiting_read(event, fields, sizeof(fields));
    for (size_t i = 1; i < FIELDS; i++) {
        if (fields[i] != lock && has_word(words, fields[i]))
            return true;
    }
    return false;
}

/* The frames may hold other locks from the caller, so we take the one whose event they hold. */
static struct lock_holding find_object_owner(const struct words *words, ClassID type)
{
    bool is_managed = monitors_are_managed();
    uint32_t owner_offset = field_offset(type, "_owningThreadId");
    uint32_t event_offset = field_offset(type, is_managed ? "_waitEventOrCondition" : "_waitEvent");
    struct lock_holding found = {.kind = LOCK_OBJECT};
    for (size_t i = 0; owner_offset && event_offset && i < words->count; i++) {
        uintptr_t object = words->each[i];
        uintptr_t word;
        uint32_t id;
        if (!waiting_read(object, &word, sizeof(word)) || word != type ||
            !waiting_read(object + event_offset, &word, sizeof(word)) ||
            !holds_event(words, object, word) ||
            !waiting_read(object + owner_offset, &id, sizeof(id)))
            continue;
        pid_t tid = is_managed ? monitors_thread_of(id) : (pid_t)id;
        if (!is_thread((uint64_t)tid) || (found.owner && found.owner != tid))
            return (struct lock_holding){0};
        found.owner = tid;
        /* The frames may also hold the lock's old address, from before a collection moved it. */
        if (is_managed && monitors_has(object))
            found.kind = LOCK_MONITOR;
    }
    return found;
}

static struct lock_holding inspect(const struct frame *frames,
                                   const struct frame_registers *registers)
{
    static struct words words;
    words.count = 0;
    uint32_t i = 0;
    for (; i < registers->count && frames[i].code->kind == CODE_LIBRARY; i++) {
        if (code_is_runtime(frames[i].code))
            add_registers(&words, registers->of[i]);
    }
    pid_t owner = find_monitor_owner(&words);
    if (owner)
        return (struct lock_holding){LOCK_MONITOR, owner};

    enum { FRAMES_BELOW_LOCK = 12 };
    words.count = 0;
    for (uint32_t last = i + FRAMES_BELOW_LOCK; i <= last && i + 1 < registers->count; i++) {
        add_registers(&words, registers->of[i]);
        uintptr_t end = registers->of[i + 1][REGISTER_SP];
        for (uintptr_t slot = registers->of[i][REGISTER_SP], word;
             slot < end && words.count < MAX_WORDS && waiting_read(slot, &word, sizeof(word));
             slot += sizeof(word))
            add_word(&words, word);
        ClassID type = code_is_managed(frames[i].code) ? lock_class_of(frames[i]) : 0;
        if (type)
            return find_object_owner(&words, type);
    }
    return (struct lock_holding){0};
}

bool lock_owner_find(pid_t waiter, struct lock_holding *holding)
{
    static struct frame_registers registers;
    registers.count = 0;
    uint64_t cpu_time;
    const struct frame *frames = waiting_walk(waiter, &cpu_time, keep_registers, &registers);
    if (frames)
        *holding = inspect(frames, &registers);
    return frames && holding->owner && os_thread_cpu_ns(waiter) == cpu_time;
}
