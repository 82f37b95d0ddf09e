#include "shared/format/collector_descriptor.h"

#include "shared/format/settings.h"

#define DESCRIBE(id, text, code, ...) {.name = (text), __VA_ARGS__},
const struct collector_descriptor collector_descriptors[DESCRIPTOR_COUNT] = {
    EACH_DESCRIPTOR(DESCRIBE, SKIP_ROW)};

/* Two kinds with one number declare the same constant here, which the compiler refuses. */
#define CHECK_KIND(constant, number)                                                   \
    enum { KIND_NUMBER_##number };                                                     \
    _Static_assert((number) >= AGGREGATE_KINDS_END && (number) < AGGREGATE_KIND_LIMIT, \
                   "the number of " #constant " is out of range");
EACH_DESCRIPTOR(SKIP_ROW, CHECK_KIND)

struct descriptor_list descriptors_in_order(const char *order)
{
    struct descriptor_list list = {0};
    bool is_listed[DESCRIPTOR_COUNT] = {0};
    size_t count = 0;
    while (*order) {
        struct span name = {(const uint8_t *)order, strcspn(order, " ")};
        for (size_t i = 0; i < DESCRIPTOR_COUNT; i++) {
            if (!is_listed[i] && span_is(name, collector_descriptors[i].name)) {
                is_listed[i] = true;
                list.all[count++] = &collector_descriptors[i];
            }
        }
        order += name.size + (order[name.size] == ' ');
    }
    for (size_t i = 0; i < DESCRIPTOR_COUNT; i++) {
        if (!is_listed[i])
            list.all[count++] = &collector_descriptors[i];
    }
    return list;
}
