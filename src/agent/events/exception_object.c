#include "agent/events/exception_object.h"

#include "agent/naming/instance.h"

static struct {
    atomic_bool known;
    _Atomic uint32_t message;
    _Atomic uint32_t stack_trace;
    _Atomic uint32_t string_length;
    _Atomic uint32_t string_units;
} offsets;

static ClassID parent_of(ClassID type)
{
    ClassID parent = 0;
    CLR(GetClassIDInfo2, type, NULL, NULL, &parent, 0, NULL, NULL);
    return parent;
}

/*
 * The runtime wraps any other thrown object, so System.Exception is always the base class just
 * below System.Object.
 */
static __attribute__((noinline)) void find_offsets(ClassID type)
{
    for (ClassID parent; (parent = parent_of(type)) && parent_of(parent);)
        type = parent;
    uint32_t length;
    uint32_t units;
    if (FAILED(CLR(GetStringLayout2, &length, &units)))
        return;
    offsets.string_length = length;
    offsets.string_units = units;
    offsets.stack_trace = field_offset(type, "_stackTrace");
    offsets.message = field_offset(type, "_message");
    offsets.known = offsets.message && offsets.stack_trace;
}

struct exception_object exception_object_read(ObjectID exception)
{
    struct exception_object object = {0};
    if (!exception || FAILED(CLR(GetClassFromObject, exception, &object.type)))
        return object;
    if (!offsets.known)
        find_offsets(object.type);
    if (!offsets.known)
        return object;
    object.thrown_before = *(const ObjectID *)(exception + offsets.stack_trace);
    ObjectID message = *(const ObjectID *)(exception + offsets.message);
    if (message) {
        uint32_t length = *(const uint32_t *)(message + offsets.string_length);
        object.message = (struct text){(const WCHAR *)(message + offsets.string_units),
                                       length < MAX_MESSAGE_UNITS ? length : MAX_MESSAGE_UNITS};
    }
    return object;
}
