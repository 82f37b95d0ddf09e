#include "agent/async/heap_reader.h"

#include "machine.h"
#include "shared/base/clock.h"
#include "shared/base/cursor.h"
#include "shared/platform/pages.h"

struct heap_reader trusting_reader;

static bool is_readable(struct heap_reader *reader, uintptr_t address)
{
    uintptr_t page = address & -(uintptr_t)SMALLEST_PAGE_SIZE;
    if (reader == &trusting_reader)
        return page;
    uintptr_t *known =
        &reader->readable_pages[page / SMALLEST_PAGE_SIZE % COUNT_OF(reader->readable_pages)];
    if (page && *known != page && page_is_readable(page))
        *known = page;
    return page && *known == page;
}

/*
 * Other threads change the objects as we read, and some of the words are other functions' locals.
 */
__attribute__((no_sanitize("address"))) static uintptr_t load(uintptr_t address)
{
    return *(const volatile uintptr_t *)address;
}

uintptr_t heap_peek(struct heap_reader *reader, uintptr_t address)
{
    uintptr_t word;
    if (address % sizeof(word) != 0)
        return 0;
    if (reader == &trusting_reader)
        return address >= SMALLEST_PAGE_SIZE ? load(address) : 0;
    if (reader->read_foreign)
        return reader->read_foreign(address, &word, sizeof(word)) ? word : 0;
    return is_readable(reader, address) ? load(address) : 0;
}

__attribute__((no_sanitize("address"))) bool heap_read(struct heap_reader *reader,
                                                       uintptr_t address, void *out, size_t size)
{
    if (reader != &trusting_reader && reader->read_foreign)
        return reader->read_foreign(address, out, size);
    if (size > SMALLEST_PAGE_SIZE || !is_readable(reader, address) ||
        !is_readable(reader, address + size - (size > 0)))
        return false;
    typedef uint64_t __attribute__((aligned(1), may_alias)) any_word;
    size_t at = 0;
    for (; at + sizeof(any_word) <= size; at += sizeof(any_word))
        *(any_word *)((uint8_t *)out + at) = *(const volatile any_word *)(address + at);
    for (; at < size; at++)
        ((uint8_t *)out)[at] = ((const volatile uint8_t *)address)[at];
    return true;
}

uintptr_t heap_word(struct heap_reader *reader, uintptr_t address)
{
    uintptr_t word = heap_peek(reader, address);
    struct read_log *log = reader->log;
    if (reader == &trusting_reader || !log)
        return word;
    /* We could not repeat a read that failed, so such a log must never hold. */
    if (address % sizeof(word) != 0 || !is_readable(reader, address))
        log->count = MAX_LOGGED_READS;
    if (log->count < MAX_LOGGED_READS)
        log->reads[log->count] = (struct logged_read){address, word};
    log->count += log->count <= MAX_LOGGED_READS;
    return word;
}

int32_t heap_int(struct heap_reader *reader, uintptr_t address)
{
    uintptr_t within = address % sizeof(uintptr_t);
    return (int32_t)(heap_word(reader, address - within) >> within * 8);
}

/*
 * The reads are safe in this order, since each match proves that the next word's object is alive.
 */
bool read_log_still_holds(const struct read_log *log)
{
    if (log->count > MAX_LOGGED_READS || (log->expiry && now_ns() >= log->expiry))
        return false;
    for (uint32_t i = 0; i < log->count; i++) {
        if (load(log->reads[i].address) != log->reads[i].value)
            return false;
    }
    return true;
}
