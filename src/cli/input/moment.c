#include "cli/input/moment.h"

#include "cli/support/memory.h"
#include "cli/support/message.h"
#include "cli/support/text.h"
#include "shared/base/clock.h"

enum { HOUR_S = 3600, DAY_S = 86400 };

/* People give round times, such as 14:00 to 15:00 for what was recorded from 14:10 to 14:40. */
#define NEARBY_NS (HOUR_S * NS_PER_S)

size_t local_times_of(struct tm parts, time_t found[2])
{
    size_t count = 0;
    time_t as_utc = timegm(&parts);
    /* Around a change of the clocks, the zone has the offset of the day before or the day after. */
    for (time_t near = as_utc - DAY_S; near <= as_utc + DAY_S; near += 2L * DAY_S) {
        struct tm there = {0};
        localtime_r(&near, &there);
        long offset = there.tm_gmtoff;
        time_t time = as_utc - offset;
        localtime_r(&time, &there);
        if (there.tm_gmtoff == offset && (!count || found[0] != time))
            found[count++] = time;
    }
    return count;
}

/* The Unix times in a span, both ends included, at which the clock shows this time of day. */
struct showings {
    size_t count;
    uint64_t first;
    uint64_t second;
};

static struct showings showings_in(const struct moment *moment, struct time_span span)
{
    struct showings found = {0};
    time_t last_day = (time_t)(span.to / NS_PER_S / DAY_S) + 1;
    for (time_t day = (time_t)(span.from / NS_PER_S / DAY_S) - 1;
         day <= last_day && found.count < 2; day++) {
        struct tm parts;
        time_t shown = day * DAY_S + (time_t)(moment->ns / NS_PER_S);
        time_t times[2] = {shown - moment->zone};
        size_t count = moment->has_zone ? 1 : local_times_of(*gmtime_r(&shown, &parts), times);
        for (size_t i = 0; i < count && found.count < 2; i++) {
            uint64_t time = (uint64_t)times[i] * NS_PER_S + moment->ns % NS_PER_S;
            if (times[i] >= 0 && time >= span.from && time <= span.to)
                *(found.count++ ? &found.second : &found.first) = time;
        }
    }
    return found;
}

static struct short_text local_date(uint64_t unix_ns)
{
    struct short_text out = {0};
    struct tm parts;
    if (localtime_r(&(time_t){(time_t)(unix_ns / NS_PER_S)}, &parts))
        strftime(out.text, sizeof(out.text), "%Y-%m-%dT%H:%M:%S%z", &parts);
    return out;
}

/* Returns that time of day on the same day as `when`, or zero if the clock skipped it. */
static uint64_t on_day_of(const struct moment *moment, uint64_t when)
{
    struct tm parts = {0};
    time_t seconds = (time_t)(when / NS_PER_S);
    localtime_r(&seconds, &parts);
    time_t shown = seconds + (moment->has_zone ? moment->zone : parts.tm_gmtoff);
    uint64_t into_day = (uint64_t)((shown + DAY_S) % DAY_S) * NS_PER_S + when % NS_PER_S;
    uint64_t midnight = when > into_day ? when - into_day : 0;
    return showings_in(moment, (struct time_span){midnight, when + DAY_S * NS_PER_S}).first;
}

static struct time_span widened(struct time_span span)
{
    return (struct time_span){span.from > NEARBY_NS ? span.from - NEARBY_NS : 0,
                              span.to + NEARBY_NS};
}

enum reading { AS_TIME_OF_DAY, AS_ELAPSED, AS_EITHER };

static enum reading reading_of(const struct moment *moment, struct time_span recorded)
{
    struct showings inside = showings_in(moment, recorded);
    bool is_nearby = showings_in(moment, widened(recorded)).count;
    bool elapsed_fits = moment->elapsed <= recorded.to - recorded.from;
    if (inside.count && recorded.from + moment->elapsed - inside.first < NS_PER_MS)
        return AS_ELAPSED; /* the recording began at midnight, so both are the same */
    /* 00:00:30 and 0:45 are lengths of time, except in a recording of that part of the night. */
    if (moment->ns < HOUR_S * NS_PER_S) {
        bool clock_fits = moment->has_seconds ? inside.count > 0 : is_nearby;
        return !clock_fits ? AS_ELAPSED : elapsed_fits ? AS_EITHER : AS_TIME_OF_DAY;
    }
    /* Reports print UTC, so the time may have been copied from one. */
    struct moment in_utc = {.ns = moment->ns, .has_zone = true};
    if (!inside.count && showings_in(&in_utc, recorded).count)
        return AS_EITHER;
    if (!moment->has_seconds)
        return is_nearby || !elapsed_fits ? AS_TIME_OF_DAY : AS_EITHER;
    return is_nearby == elapsed_fits ? AS_EITHER : is_nearby ? AS_TIME_OF_DAY : AS_ELAPSED;
}

static bool settle_as_time_of_day(struct moment *moment, struct time_span recorded,
                                  uint64_t usual_day)
{
    struct showings found = showings_in(moment, recorded);
    if (found.count > 1) {
        say("the clock showed %s more than once while this was recorded. Give the date too, as in "
            "%s or %s.",
            moment->text, local_date(found.first).text, local_date(found.second).text);
        return false;
    }
    found = found.count ? found : showings_in(moment, widened(recorded));
    moment->ns = found.count ? found.first : on_day_of(moment, usual_day);
    moment->kind = MOMENT_DATE;
    return true;
}

static bool settle(struct moment *moment, struct time_span recorded, uint64_t usual_day)
{
    if (moment->kind != MOMENT_TIME_OF_DAY)
        return true;
    enum reading reading = moment->has_elapsed ? reading_of(moment, recorded) : AS_TIME_OF_DAY;
    if (reading == AS_EITHER) {
        say("%s is ambiguous: it may be a time of day, or %s from the start. Write T%s for the "
            "local time, %sZ for UTC, or +%s for the time from the start. The recording is from %s "
            "to %s.",
            moment->text, format_period(moment->elapsed).text, moment->text, moment->text,
            moment->text, local_date(recorded.from).text, local_date(recorded.to).text);
        return false;
    }
    if (reading == AS_ELAPSED) {
        if (!moment->has_seconds || moment->ns >= HOUR_S * NS_PER_S)
            say("taking %s as %s from the start.", moment->text,
                format_period(moment->elapsed).text);
        *moment = (struct moment){.kind = MOMENT_ELAPSED, .ns = moment->elapsed};
        return true;
    }
    if (!settle_as_time_of_day(moment, recorded, usual_day))
        return false;
    if (moment->has_elapsed)
        say("taking %s as the local time of day, which is %s.", moment->text,
            format_date(moment->ns).text);
    return true;
}

bool time_range_settle(struct time_range *range, struct time_span recorded)
{
    struct moment *from = &range->from;
    struct moment *to = &range->to;
    bool has_time_of_day = from->kind == MOMENT_TIME_OF_DAY || to->kind == MOMENT_TIME_OF_DAY;
    if (!settle(from, recorded, recorded.from))
        return false;
    uint64_t start = from->ns + (from->kind == MOMENT_DATE ? 0 : recorded.from);
    bool is_length = to->has_elapsed && to->has_seconds && reading_of(to, recorded) == AS_ELAPSED;
    if (from->kind == MOMENT_DATE && to->kind == MOMENT_TIME_OF_DAY && !is_length) {
        /*
         * After a start that is a date, the end is the next time that the clock shows it, provided
         * that this is in or near the recording.
         */
        struct time_span rest = {start + 1, widened(recorded).to};
        struct showings next = showings_in(to, rest);
        to->ns = next.count ? next.first : on_day_of(to, start);
        to->kind = MOMENT_DATE;
    } else if (!settle(to, recorded, recorded.to)) {
        return false;
    }
    uint64_t end = to->ns + (to->kind == MOMENT_DATE ? 0 : recorded.from);
    if (!has_time_of_day || !to->kind || end > start || (!from->kind && to->kind == MOMENT_DATE))
        return true;
    say("the end must be later than the start, but they are %s and %s.", local_date(end).text,
        local_date(start).text);
    return false;
}
