/* What the agent does with clients that read, and with one that does not. */
#include "agent/core/channel.h"
#include "unit.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

struct reader {
    struct client *client;
    int fd;
    struct buffer received;
};

static struct reader join(void)
{
    int pair[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair), 0);
    struct client *client = client_new("", true);
    struct stat status;
    assert_int_equal(fstat(pair[0], &status), 0);
    channel_adopt(client, (struct local_socket){pair[0], status.st_ino});
    return (struct reader){.client = client, .fd = pair[1]};
}

/* False once the agent has closed its side. */
static bool receive(struct reader *reader)
{
    uint8_t piece[1 << 16];
    ssize_t count;
    while ((count = read(reader->fd, piece, sizeof(piece))) > 0)
        buffer_add(&reader->received, piece, (size_t)count);
    return count != 0;
}

/* Returns the number of heap records, each of which must have its own number in its first byte. */
static size_t leave(struct reader *reader, size_t *notes)
{
    channel_end(reader->client);
    do
        channel_send_queued();
    while (receive(reader));
    size_t count = *notes = 0;
    struct cursor chunks = cursor_over(buffer_span(&reader->received));
    for (struct chunk chunk; chunk_read(&chunks, &chunk) == CHUNK_WHOLE;) {
        struct cursor records = cursor_over(chunk.records);
        for (struct record record; record_read(&records, &record);) {
            assert_int_equal(*notes, 0);
            if (record.kind == RECORD_NOTE)
                ++*notes;
            else
                assert_int_equal(cursor_u8(&record.body), count++ % 256);
        }
    }
    assert_true(chunks.left == 0 && channel_is_closed(reader->client));
    client_free(reader->client);
    buffer_free(&reader->received);
    close(reader->fd);
    return count;
}

TEST(a_client_that_falls_far_behind_gets_a_whole_beginning_and_the_other_gets_all)
{
    enum { ROUNDS = 1000, SIZE = 32 << 10, FIT_IN_16_MB = 512 };
    static uint8_t body[SIZE];
    struct reader quick = join();
    struct reader stopped = join();
    for (size_t round = 0; round < ROUNDS; round++) {
        body[0] = (uint8_t)round;
        FOR_EACH_CLIENT (client, channel_clients())
            record_write(&client->out, RECORD_HEAP_OBJECTS, (struct span){body, SIZE});
        channel_send();
        receive(&quick);
        assert_true(channel_is_wanted(stopped.client) || round >= FIT_IN_16_MB);
    }
    assert_true(channel_is_wanted(quick.client) && !channel_is_wanted(stopped.client));
    size_t notes;
    assert_in_range(leave(&stopped, &notes), FIT_IN_16_MB, FIT_IN_16_MB + 64);
    assert_int_equal(notes, 1);
    assert_int_equal(leave(&quick, &notes), ROUNDS);
    assert_int_equal(notes, 0);
    channel_clear();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_client_that_falls_far_behind_gets_a_whole_beginning_and_the_other_gets_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
