#include "shared/image/inflate.h"
#include "unit.h"

#include <zlib.h>

/* Noise, runs and repeats, so that every kind of block and code comes up. */
static struct buffer random_content(void)
{
    struct buffer content = {0};
    for (uint64_t parts = random_below(40); parts > 0; parts--) {
        size_t distance = random_below(2) ? random_below(content.size + 1) : 0;
        uint64_t alphabet = 1 + random_below(256);
        for (uint64_t size = random_below(UINT64_C(1) << random_below(13)); size > 0; size--)
            buffer_add_byte(&content, distance ? content.data[content.size - distance]
                                               : (uint8_t)random_below(alphabet));
    }
    return content;
}

static struct buffer deflated(struct buffer *content)
{
    z_stream z = {.next_in = content->data, .avail_in = (uInt)content->size};
    assert_int_equal(deflateInit2(&z, (int)random_below(10), Z_DEFLATED, -MAX_WBITS,
                                  1 + (int)random_below(9), (int)random_below(Z_FIXED + 1)),
                     Z_OK);
    struct buffer out = {0};
    z.avail_out = (uInt)(2 * content->size + 100);
    z.next_out = buffer_extend(&out, z.avail_out);
    assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
    buffer_truncate(&out, z.total_out);
    deflateEnd(&z);
    return out;
}

TEST(what_zlib_deflates_comes_back_and_damage_is_survived)
{
    for (int round = 0; round < 300; round++) {
        struct buffer content = random_content();
        struct buffer stream = deflated(&content);
        uint8_t *out = xrealloc(NULL, content.size + 1);
        assert_false(inflate_exactly(buffer_span(&stream), out, content.size + 1));
        assert_false(content.size &&
                     inflate_exactly(buffer_span(&stream), out + 2, content.size - 1));
        assert_false(
            inflate_exactly((struct span){stream.data, stream.size - 1}, out + 1, content.size));
        assert_true(inflate_exactly(buffer_span(&stream), out + 1, content.size));
        assert_memory_equal(out + 1, buffer_text(&content), content.size);
        for (int i = 0; i < 10; i++) {
            struct span damaged = mutate(buffer_span(&stream));
            inflate_exactly(damaged, out + 1, content.size);
            free((void *)damaged.data);
        }
        free(out);
        buffer_free(&stream);
        buffer_free(&content);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_zlib_deflates_comes_back_and_damage_is_survived)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
