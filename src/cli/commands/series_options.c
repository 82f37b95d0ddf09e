#include "cli/commands/series_options.h"

#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"
#include "shared/format/settings.h"

#include <ctype.h>

#define SHORTEST_PART_NS (200 * NS_PER_MS)
#define USUAL_BYTES_KEPT (UINT64_C(1) << 30)

static bool take_limit(struct retention *keep, const char *text)
{
    uint64_t limit = 0;
    if (strcmp(text, "all") == 0)
        return true;
    if (*text && !text[strspn(text, "0123456789")])
        return options_integer("--keep", text, 1, UINT32_MAX, &keep->count);
    if (parse_size(text, &limit) && limit)
        keep->bytes = limit;
    /* We refuse 500M, which is more likely a size without its B than a number of minutes. */
    else if (*text && isalpha((unsigned char)text[strlen(text) - 1]) &&
             text[strlen(text) - 1] != 'M' && parse_time(text, &limit) && limit >= NS_PER_S)
        keep->age = limit;
    else {
        say("--keep takes a count (100), a size (500MB), an age (12h, 7d) or `all`, not `%s`.",
            text);
        return false;
    }
    return true;
}

bool series_take_option(struct series_choice *choice, int option)
{
    if (option == OPTION_KEEP) {
        choice->keep_given = true;
        return take_limit(&choice->keep, optarg);
    }
    if (!options_time("--every", optarg, &choice->every))
        return false;
    if (choice->every < SHORTEST_PART_NS)
        say("--every takes 0.2s or more, not `%s`. 60s suits most services.", optarg);
    return choice->every >= SHORTEST_PART_NS;
}

bool series_settle(struct series_choice *choice, const char *collectors)
{
    if (!choice->keep_given)
        choice->keep.bytes = USUAL_BYTES_KEPT;
    if (choice->keep_given && !choice->every)
        say("--keep is for a series of files. Add --every 60s.");
    else if (choice->every && settings_number(settings_find(collectors, "live")) == LIVE_EXACT)
        say("--alloc=exact --live follows each object to the program's end, so it cannot be cut "
            "into a series. Use --live alone.");
    else
        return true;
    return false;
}

char *series_describe(const struct series_choice *choice)
{
    struct retention keep = choice->keep;
    struct buffer text = {0};
    const char *separator = " at most ";
    buffer_add_format(&text, "a file every %s, keeping", format_period(choice->every).text);
    if (keep.count) {
        buffer_add_format(&text, "%s%s file%s", separator, format_count(keep.count).text,
                          plural(keep.count));
        separator = " and ";
    }
    if (keep.bytes) {
        buffer_add_format(&text, "%s%s", separator, format_bytes(keep.bytes).text);
        separator = " and ";
    }
    if (keep.age)
        buffer_add_format(&text, "%s%s", separator, format_period(keep.age).text);
    buffer_add_text(&text, keep.count || keep.bytes || keep.age ? "" : " all");
    return buffer_take(&text);
}
