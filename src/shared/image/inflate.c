#include "shared/image/inflate.h"

enum { MAX_BITS = 15, LITERALS = 288, DISTANCES = 32, END_OF_BLOCK = 256 };
enum { STORED, FIXED, DYNAMIC };

struct stream {
    struct cursor input;
    uint32_t bits;
    unsigned bit_count;
    uint8_t *out;
    size_t done;
    size_t size;
};

/* A canonical Huffman code: the number of codes of each length, and the symbols in code order. */
struct code {
    uint16_t counts[MAX_BITS + 1];
    uint16_t symbols[LITERALS];
};

static uint32_t take_bits(struct stream *s, unsigned count)
{
    for (; s->bit_count < count; s->bit_count += 8)
        s->bits |= (uint32_t)cursor_u8(&s->input) << s->bit_count;
    uint32_t value = s->bits & ((1U << count) - 1);
    s->bits >>= count;
    s->bit_count -= count;
    return value;
}

static void build(struct code *code, const uint8_t *lengths, size_t count)
{
    size_t used = 0;
    for (unsigned length = 1; length <= MAX_BITS; length++) {
        size_t first = used;
        for (size_t symbol = 0; symbol < count; symbol++) {
            if (lengths[symbol] == length)
                code->symbols[used++] = (uint16_t)symbol;
        }
        code->counts[length] = (uint16_t)(used - first);
    }
}

/* `rank` is the position of the bits read so far among the codes that are at least that long. */
static unsigned take_symbol(struct stream *s, const struct code *code)
{
    const uint16_t *symbols = code->symbols;
    for (uint32_t length = 1, rank = 0; length <= MAX_BITS; length++) {
        rank = rank << 1 | take_bits(s, 1);
        if (rank < code->counts[length])
            return symbols[rank];
        rank -= code->counts[length];
        symbols += code->counts[length];
    }
    cursor_fail(&s->input);
    return 0;
}

/*
 * Decodes a length or a distance. After the first few, the symbols come in groups, and each group
 * has one more extra bit than the group before.
 */
static size_t take_amount(struct stream *s, unsigned symbol, unsigned group_bits)
{
    unsigned group = 1U << group_bits;
    if (symbol < 2 * group)
        return symbol;
    unsigned extra = symbol / group - 1;
    return ((size_t)(group + symbol % group) << extra) + take_bits(s, extra);
}

static bool take_compressed(struct stream *s, const uint8_t *lengths, size_t literal_count,
                            size_t distance_count)
{
    enum { LONGEST_SYMBOL = 285, LONGEST = 258, SHORTEST = 3 };
    struct code literals;
    struct code distances;
    build(&literals, lengths, literal_count);
    build(&distances, lengths + literal_count, distance_count);
    for (unsigned symbol; (symbol = take_symbol(s, &literals)) != END_OF_BLOCK;) {
        if (s->input.failed || s->done == s->size || symbol > LONGEST_SYMBOL)
            return false;
        if (symbol < END_OF_BLOCK) {
            s->out[s->done++] = (uint8_t)symbol;
            continue;
        }
        size_t length = symbol == LONGEST_SYMBOL
                            ? LONGEST
                            : SHORTEST + take_amount(s, symbol - END_OF_BLOCK - 1, 2);
        size_t distance = 1 + take_amount(s, take_symbol(s, &distances), 1);
        if (distance > s->done || length > s->size - s->done)
            return false;
        for (; length > 0; length--, s->done++)
            s->out[s->done] = s->out[s->done - distance];
    }
    return true;
}

static bool take_fixed(struct stream *s)
{
    uint8_t lengths[LITERALS + DISTANCES];
    for (size_t i = 0; i < sizeof(lengths); i++)
        lengths[i] = i >= LITERALS ? 5 : i >= 280 || i < 144 ? 8 : i >= 256 ? 7 : 9;
    return take_compressed(s, lengths, LITERALS, DISTANCES);
}

static bool take_dynamic(struct stream *s)
{
    enum { REPEAT = 16, FEW_ZEROS = 17 };
    static const uint8_t order[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                    11, 4,  12, 3, 13, 2, 14, 1, 15};
    size_t literal_count = 257 + take_bits(s, 5);
    size_t count = literal_count + 1 + take_bits(s, 5);
    uint8_t lengths[LITERALS + DISTANCES] = {0};
    for (size_t i = 0, given = 4 + take_bits(s, 4); i < given && i < sizeof(order); i++)
        lengths[order[i]] = (uint8_t)take_bits(s, 3);
    struct code code;
    build(&code, lengths, sizeof(order));

    for (size_t done = 0, run; done < count; done += run) {
        unsigned symbol = take_symbol(s, &code);
        run = symbol < REPEAT       ? 1
              : symbol == REPEAT    ? 3 + take_bits(s, 2)
              : symbol == FEW_ZEROS ? 3 + take_bits(s, 3)
                                    : 11 + take_bits(s, 7);
        if (run > count - done || (symbol == REPEAT && done == 0))
            return false;
        memset(lengths + done,
               symbol < REPEAT    ? (int)symbol
               : symbol == REPEAT ? lengths[done - 1]
                                  : 0,
               run);
    }
    return take_compressed(s, lengths, literal_count, count - literal_count);
}

static bool take_stored(struct stream *s)
{
    s->bits = s->bit_count = 0;
    uint16_t size = cursor_u16(&s->input);
    bool sound = (size ^ cursor_u16(&s->input)) == UINT16_MAX && size <= s->size - s->done;
    struct span bytes = cursor_bytes(&s->input, size);
    if (sound && bytes.size)
        memcpy(s->out + s->done, bytes.data, bytes.size);
    s->done += bytes.size;
    return sound;
}

bool inflate_exactly(struct span input, uint8_t *out, size_t size)
{
    struct stream s = {.input = cursor_over(input), .size = size};
    s.out = out;
    for (bool last = false; !last;) {
        last = take_bits(&s, 1);
        uint32_t kind = take_bits(&s, 2);
        bool sound = kind == STORED  ? take_stored(&s)
                     : kind == FIXED ? take_fixed(&s)
                                     : kind == DYNAMIC && take_dynamic(&s);
        if (!sound || s.input.failed)
            return false;
    }
    return s.done == size;
}
