#ifndef CORSCOPE_TESTS_UNIT_H
#define CORSCOPE_TESTS_UNIT_H

#include "cli/support/file.h"
#include "cli/support/memory.h"
#include "shared/base/idmap.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* The same sequence on every run. */
static inline uint64_t random_below(uint64_t limit)
{
    static uint64_t counter = 20260101;
    return limit ? hash_u64(counter++) % limit : 0;
}

static inline struct buffer read_fixture(const char *path)
{
    struct buffer bytes = {0};
    assert_int_equal(file_read(path, &bytes), 0);
    return bytes;
}

/* A copy with a few bytes changed and perhaps its end cut, sized so that any overrun is caught. */
static inline struct span mutate(struct span original)
{
    static const uint8_t extremes[] = {0, 1, 0x7f, 0x80, 0xff};
    size_t size = random_below(8) ? original.size : random_below(original.size);
    uint8_t *copy = xrealloc(NULL, size);
    if (original.data)
        memcpy(copy, original.data, size);
    for (uint64_t changes = 1 + random_below(6); size > 0 && changes > 0; changes--) {
        /* Headers come first, and matter most. */
        size_t place = random_below(random_below(2) || size < 1024 ? size : 1024);
        copy[place] = random_below(2) ? (uint8_t)random_below(256) : extremes[random_below(5)];
    }
    return (struct span){copy, size};
}

#endif
