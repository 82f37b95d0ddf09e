/* The layout is that of RealCodeHeader, in the runtime's codeman.h. */
#include "cli/target/code_header.h"

enum { WORD = 8, MAX_BODY_SIZE = 4 << 20, MAX_FUNCLETS = 10000, MAX_UNWIND_GAP = 1 << 20 };
enum { HEADER_METHOD = 24, HEADER_FUNCTION_COUNT = 32, HEADER_FUNCTIONS = 36 };

/* The header ends with one RUNTIME_FUNCTION for the method, and one for each funclet. */
enum { FUNCTION_BEGIN = 0, FUNCTION_END = 4, FUNCTION_UNWIND_DATA = 8, FUNCTION_SIZE = 12 };

static uint64_t read_u32(struct process_memory *memory, uint64_t address)
{
    return process_memory_number(memory, address, sizeof(uint32_t));
}

bool code_header_read(struct process_memory *memory, uint64_t start, uint64_t address,
                      struct code_header *header)
{
    uint64_t count = read_u32(memory, address + HEADER_FUNCTION_COUNT);
    if (!count || count > MAX_FUNCLETS)
        return false;
    uint64_t first = address + HEADER_FUNCTIONS;
    uint64_t begin = read_u32(memory, first + FUNCTION_BEGIN);
    uint64_t end = begin;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t function = first + i * FUNCTION_SIZE;
        uint64_t next_end = read_u32(memory, function + FUNCTION_END);
        if (read_u32(memory, function + FUNCTION_BEGIN) < end || next_end <= end)
            return false;
        end = next_end;
    }
    uint64_t unwind_data = read_u32(memory, first + FUNCTION_UNWIND_DATA);
    if (end - begin > MAX_BODY_SIZE || unwind_data - end > MAX_UNWIND_GAP ||
        (start - begin) % WORD != 0)
        return false;
    header->method = process_memory_number(memory, address + HEADER_METHOD, WORD);
    header->code_size = (uint32_t)(end - begin);
    return true;
}
