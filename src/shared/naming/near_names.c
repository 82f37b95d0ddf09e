#include "shared/naming/near_names.h"

#include <ctype.h>

enum { MAX_LENGTH = 128 };

static bool same(char a, char b)
{
    return tolower((uint8_t)a) == tolower((uint8_t)b);
}

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/*
 * The edit distance, with swaps, from `wanted` to the closest suffix of `name`. We use a suffix
 * because the user may leave out qualifiers.
 */
static unsigned distance_to_ending(const char *wanted, size_t length, const char *name)
{
    unsigned rows[3][MAX_LENGTH + 1] = {0};
    unsigned *row = rows[0];
    for (unsigned i = 0; i <= length; i++)
        row[i] = i;
    size_t name_length = strlen(name);
    name += name_length > length + 3 ? name_length - length - 3 : 0;
    for (size_t j = 1; name[j - 1]; j++) {
        const unsigned *above = row;
        row = rows[j % 3];
        for (size_t i = 1; i <= length; i++) {
            unsigned best = above[i - 1] + !same(wanted[i - 1], name[j - 1]);
            if (i > 1 && j > 1 && same(wanted[i - 1], name[j - 2]) &&
                same(wanted[i - 2], name[j - 1]))
                best = least(best, rows[(j - 2) % 3][i - 2] + 1);
            row[i] = least(best, least(above[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

void near_names_offer(struct near_names *near, const char *name)
{
    /* Compare only the last two parts: they matter most, and a longer name costs more time. */
    const char *wanted = near->wanted + strlen(near->wanted);
    for (int dots = 0; wanted > near->wanted && (dots += wanted[-1] == '.') < 2;)
        wanted--;
    size_t length = strlen(wanted);
    unsigned distance =
        length <= MAX_LENGTH ? distance_to_ending(wanted, length, name) : UINT16_MAX;
    if (distance > 3 || distance > length / 3)
        return;
    struct near_name *worst = near->best;
    for (struct near_name *kept = near->best; kept < near->best + NEAR_NAMES; kept++) {
        if (strcmp(buffer_text(&kept->name), name) == 0)
            return;
        if (worst->name.size && (!kept->name.size || kept->distance > worst->distance))
            worst = kept;
    }
    if (!worst->name.size || distance < worst->distance) {
        worst->distance = distance;
        buffer_truncate(&worst->name, 0);
        buffer_add_text(&worst->name, name);
    }
}

void near_names_suggest(const struct near_names *near, struct buffer *out)
{
    size_t start = out->size;
    for (unsigned distance = 0; distance <= 3; distance++) {
        for (const struct near_name *kept = near->best; kept < near->best + NEAR_NAMES; kept++) {
            if (kept->name.size && kept->distance == distance)
                buffer_add_format(out, out->size == start ? " Did you mean %s" : ", or %s",
                                  buffer_text(&kept->name));
        }
    }
    buffer_add_text(out, out->size == start ? "" : "?");
}

void near_names_free(struct near_names *near)
{
    for (size_t i = 0; i < NEAR_NAMES; i++)
        buffer_free(&near->best[i].name);
}
