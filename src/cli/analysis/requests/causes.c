#include "cli/analysis/requests/causes.h"

#include "cli/analysis/waits.h"
#include "cli/support/memory.h"

enum {
    RUNNING,
    SQL,
    SQL_POOL,
    SQL_CONNECT,
    HTTP,
    HTTP_POOL,
    CLIENT,
    BLOCKED,
    BLOCKED_ON_TASK,
    BLOCKED_ON_LOCK,
    QUEUED,
    PAUSED,
    FIRST_AWAIT, /* plus an enum await_reason */
};

static const struct cause_kind kinds[FIRST_AWAIT + AWAIT_REASONS_END] = {
    [RUNNING] = {"running", NULL, "running", TIME_RUNNING},
    [SQL] = {"sql", "SQL", "in SQL", TIME_DATABASE},
    [SQL_POOL] = {"sql_pool", "database connection pool",
                  "waiting for a pooled database connection", TIME_DATABASE},
    [SQL_CONNECT] = {"sql_connect", "database connection", "opening a database connection",
                     TIME_DATABASE},
    [HTTP] = {"http", "HTTP", "awaiting", TIME_HTTP},
    [HTTP_POOL] = {"http_pool", "HTTP connection pool", "waiting for a connection for", TIME_HTTP},
    [CLIENT] = {"client", "client", "awaiting the client", TIME_AWAITING},
    [BLOCKED] = {"blocked", NULL, "blocked", TIME_BLOCKED},
    [BLOCKED_ON_TASK] = {"blocked_on_task", NULL, "blocked on a task", TIME_BLOCKED},
    [BLOCKED_ON_LOCK] = {"blocked_on_lock", NULL, "blocked on a lock", TIME_BLOCKED},
    [QUEUED] = {"queued", NULL, "queued for a thread", TIME_QUEUED},
    [PAUSED] = {"gc", NULL, "paused by the garbage collector", TIME_GC},
#define AWAIT(reason, key, frame, phrase) \
    [FIRST_AWAIT + (reason)] = {key, frame, phrase, TIME_AWAITING}
    AWAIT(AWAIT_OTHER, "other", NULL, "awaiting"),
    AWAIT(AWAIT_DELAY, "delay", "delay", "awaiting a delay"),
    AWAIT(AWAIT_SEMAPHORE, "semaphore", "semaphore", "awaiting a semaphore"),
    AWAIT(AWAIT_CHANNEL, "channel", "channel", "awaiting a channel"),
    AWAIT(AWAIT_SOCKET, "socket", "socket", "awaiting a socket"),
    AWAIT(AWAIT_FILE, "file", "file", "awaiting a file"),
    AWAIT(AWAIT_PIPE, "pipe", "pipe", "awaiting a pipe"),
    AWAIT(AWAIT_TASK, "task", "task", "awaiting a task that other code completes"),
    AWAIT(AWAIT_RESPONSE, "response", "ending the response", "ending the response"),
    [FIRST_AWAIT + AWAIT_TASKS] = {"tasks", "tasks not seen", "awaiting tasks that were not seen",
                                   TIME_NOT_SEEN},
    [FIRST_AWAIT + AWAIT_NOT_SEEN] = {"not_seen", "not seen",
                                      "awaiting something that was not seen", TIME_NOT_SEEN},
};

const char *request_state_frame(enum request_state state)
{
    static const char *const frames[] = {[REQUEST_AWAITING] = "[awaiting]",
                                         [REQUEST_BLOCKED] = "[blocked]",
                                         [REQUEST_QUEUED] = "[queued]",
                                         [REQUEST_PAUSED] = "[gc pause]"};
    return state < COUNT_OF(frames) && frames[state] ? frames[state] : "[running]";
}

void causes_init(struct causes *causes, const struct recorded_process *process)
{
    *causes = (struct causes){.process = process, .by_line = {.by_line = true}};
    profile_init(&causes->frames);
    stack_mapper_init(&causes->mapper, process, &causes->by_line, &causes->frames);
    sh_new_arena(causes->index);
}

void causes_free(struct causes *causes)
{
    stack_mapper_free(&causes->mapper);
    profile_free(&causes->frames);
    idmap_free(&causes->by_sample);
    for (size_t i = 0; i < arrlenu(causes->all); i++) {
        free(causes->all[i].what);
        free(causes->all[i].frame);
    }
    arrfree(causes->all);
    shfree(causes->index);
}

static bool starts_with_any(const char *name, const char *const *starts)
{
    return span_starts_with_any(span_of_string(name), starts);
}

static bool contains_any(const char *name, const char *const *parts)
{
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts;
}

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* What a stack's frames say. The innermost library that makes calls decides. */
struct reading {
    enum outgoing_kind library;
    bool opens_connection;
    bool executes;
    bool waits_for_http_connection;
    bool waits_for_task;
    bool waits_for_lock;
    bool ends_in_runtime;
    const struct profile_frame *innermost;
    const struct profile_frame *innermost_method;
    const struct profile_frame *site;
};

static void read_frame(struct reading *reading, const struct recorded_code *code,
                       const struct profile_frame *frame)
{
    const char *name = frame->is.name;
    bool opens = code->is_of_connection ? strstr(name, ".Open") != NULL
                                        : strstr(name, ".RelationalConnection.Open") != NULL;
    enum outgoing_kind library = code->is_of_command || code->is_of_connection || opens
                                     ? OUTGOING_SQL
                                 : starts_with_any(name, LIST("System.Net.Http.")) ? OUTGOING_HTTP
                                                                                   : OUTGOING_NONE;
    reading->library = reading->library ? reading->library : library;
    /* The user's code may run below a library too, as a handler or an interceptor does. */
    if (library && library == reading->library)
        reading->site = NULL;
    else if (!reading->site && frame_is_applications(frame))
        reading->site = frame;
    reading->executes |= code->is_of_command && !reading->opens_connection;
    reading->opens_connection |= opens;
    reading->waits_for_http_connection |=
        contains_any(name, LIST("HttpConnectionWaiter", "TaskCompletionSourceWithCancellation")) ||
        (!reading->innermost && strstr(name, ".SendWithVersionDetectionAndRetryAsync"));
    reading->waits_for_task |= is_task_wait(name);
    reading->waits_for_lock |= starts_with_any(
        name, LIST("System.Threading.Monitor.Enter", "System.Threading.Monitor.TryEnter",
                   "System.Threading.Monitor.ReliableEnter", "System.Threading.Lock."));
    reading->innermost = reading->innermost ? reading->innermost : frame;
    if (!reading->innermost_method && recorded_code_is_method(code))
        reading->innermost_method = frame;
    reading->ends_in_runtime |= !reading->innermost_method && code->kind == CODE_RUNTIME_WORK;
}

/* A thread waits in the runtime unasked while another compiles a method or sets up a type. */
static bool is_held_up_by_runtime(const struct reading *reading)
{
    return reading->ends_in_runtime && reading->innermost_method &&
           !starts_with_any(reading->innermost_method->is.name, LIST("System.Threading."));
}

static struct reading read_stack(const struct causes *causes, uint32_t node)
{
    const struct recorded_process *process = causes->process;
    const struct stack_links *links = &causes->mapper.links;
    struct reading reading = {0};
    for (uint32_t id = stack_links_leaf(links, node); id && id != NODE_CALLER_UNKNOWN;
         id = stack_links_caller(links, id))
        read_frame(&reading, &process->code[process->nodes[id - 1].code - 1],
                   &causes->frames.frames[causes->mapper.frames[id]]);
    return reading;
}

/* A driver opens a connection from its pool without a socket, and without running for long. */
static unsigned kind_in_database(const struct reading *reading,
                                 const struct recorded_request_sample *sample)
{
    if (!reading->opens_connection)
        return SQL;
    bool waits = sample->state == REQUEST_AWAITING
                     ? sample->reason != AWAIT_SOCKET
                     : sample->state == REQUEST_BLOCKED && reading->waits_for_task;
    return waits && !reading->executes ? SQL_POOL : SQL_CONNECT;
}

static unsigned kind_of(const struct reading *reading, const struct recorded_request_sample *sample)
{
    bool is_blocked = sample->state == REQUEST_BLOCKED;
    if (sample->state == REQUEST_QUEUED || sample->state == REQUEST_PAUSED)
        return sample->state == REQUEST_QUEUED ? QUEUED : PAUSED;
    if (sample->reason == AWAIT_COMMAND)
        return SQL;
    if (reading->library == OUTGOING_SQL)
        return kind_in_database(reading, sample);
    if (sample->state != REQUEST_AWAITING && !is_blocked)
        return RUNNING;
    if (reading->library == OUTGOING_HTTP && !is_held_up_by_runtime(reading))
        return reading->waits_for_http_connection ? HTTP_POOL : HTTP;
    if (is_blocked)
        return reading->waits_for_task   ? BLOCKED_ON_TASK
               : reading->waits_for_lock ? BLOCKED_ON_LOCK
                                         : BLOCKED;
    if (sample->reason != AWAIT_RESPONSE && reading->innermost &&
        starts_with_any(reading->innermost->is.name, LIST("Microsoft.AspNetCore.Server.Kestrel.")))
        return CLIENT;
    return FIRST_AWAIT + (sample->reason < AWAIT_REASONS_END ? sample->reason : AWAIT_OTHER);
}

/* The agent gives the nearest call that it saw, which counts only if the stack is within such a
 * one. */
static struct cause describe(const struct causes *causes,
                             const struct recorded_request_sample *sample)
{
    struct reading reading = read_stack(causes, sample->node);
    unsigned kind = kind_of(&reading, sample);
    bool is_http = kind == HTTP || kind == HTTP_POOL;
    bool has_call =
        sample->call_kind == (is_http ? OUTGOING_HTTP : OUTGOING_SQL) && (is_http || kind == SQL);
    struct cause cause = {.kind = &kinds[kind],
                          .call =
                              events_name(&causes->process->events, has_call ? sample->call : 0),
                          .site = reading.site ? reading.site->label : "",
                          .method = reading.site ? reading.site->is.name : ""};
    cause.what = *cause.call
                     ? xformat("%s%s %s", cause.kind->phrase, is_http ? "" : ":", cause.call)
                     : xformat("%s%s", cause.kind->phrase, is_http ? " an HTTP call" : "");
    if (cause.kind->frame)
        cause.frame = xformat("[%s%s%s]", cause.kind->frame, *cause.call ? ": " : "", cause.call);
    return cause;
}

uint32_t causes_find(struct causes *causes, const struct recorded_request_sample *sample)
{
    const uint32_t words[] = {sample->node, sample->call, sample->call_kind, sample->state,
                              sample->reason};
    uint64_t key = hash_bytes(0, words, sizeof(words)) | 1;
    uint32_t known = (uint32_t)idmap_get(&causes->by_sample, key);
    if (known)
        return known - 1;
    struct cause cause = describe(causes, sample);
    char *text = xformat("%s\n%s", cause.site, cause.what);
    known = shget(causes->index, text);
    if (known) {
        free(cause.what);
        free(cause.frame);
    } else {
        arrput(causes->all, cause);
        known = (uint32_t)arrlenu(causes->all);
        shput(causes->index, text, known);
    }
    free(text);
    must(idmap_put(&causes->by_sample, key, known));
    return known - 1;
}
