#include "indexes/moment.h"

#include <time.h>

#include "base/number.h"

/* With more, a week's seconds would pass 64 bits, or the years those of a struct tm. */
enum { OFFSET_DIGITS_MAX = 13, MONTH_DIGITS_MAX = 9 };

static const struct {
    const char *name;
    int64_t seconds;
    int months;
} units[] = {
    { "s", 1, 0 },      { "m", 60, 0 }, { "h", 3600, 0 }, { "d", 86400, 0 },
    { "w", 604800, 0 }, { "mo", 0, 1 }, { "y", 0, 12 },
};

static int64_t number_of(const char *digits, size_t count)
{
    int64_t number = 0;

    for (size_t i = 0; i < count; i++)
        number = number * 10 + digits[i] - '0';
    return number;
}

/* Day zero of a month is the last of the month before. */
static int64_t add_months(int64_t seconds, int64_t months)
{
    struct tm date;

    gmtime_r(&(time_t){ seconds }, &date);
    struct tm month_end = date;

    month_end.tm_year += (int)(months / 12);
    month_end.tm_mon += (int)(months % 12) + 1;
    month_end.tm_mday = 0;
    int64_t month_end_s = timegm(&month_end);

    if (date.tm_mday >= month_end.tm_mday)
        return month_end_s;
    return month_end_s - (int64_t)(month_end.tm_mday - date.tm_mday) * 86400;
}

static bool parse_offset(struct kevy_bytes text, int64_t *seconds)
{
    size_t digit_count = kevy_leading_digits(kevy_bytes_after(text, 1)).len;

    if ((text.data[0] != '+' && text.data[0] != '-') || digit_count == 0 ||
        digit_count > OFFSET_DIGITS_MAX)
        return false;
    int64_t count = number_of(text.data + 1, digit_count) * (text.data[0] == '-' ? -1 : 1);

    for (size_t i = 0; i < KEVY_COUNT_OF(units); i++) {
        if (kevy_bytes_is(kevy_bytes_after(text, 1 + digit_count), units[i].name) &&
            (units[i].months == 0 || digit_count <= MONTH_DIGITS_MAX)) {
            *seconds = add_months(*seconds, count * units[i].months) + count * units[i].seconds;
            return true;
        }
    }
    return false;
}

static bool has_form(struct kevy_bytes text, const char *form)
{
    for (size_t i = 0; i < text.len && form[i] != '\0'; i++) {
        if (form[i] == '9' ? kevy_leading_digits(kevy_bytes_after(text, i)).len == 0
                           : text.data[i] != form[i])
            return false;
    }
    return text.len == strlen(form);
}

/* timegm() carries an impossible date over to the next month, which shows in the fields. */
static bool parse_date(struct kevy_bytes text, int64_t *seconds_out)
{
    bool has_time = has_form(text, "9999-99-99T99:99:99");

    if (!has_time && !has_form(text, "9999-99-99"))
        return false;
    struct tm given = {
        .tm_year = (int)number_of(text.data, 4) - 1900,
        .tm_mon = (int)number_of(text.data + 5, 2) - 1,
        .tm_mday = (int)number_of(text.data + 8, 2),
        .tm_hour = has_time ? (int)number_of(text.data + 11, 2) : 0,
        .tm_min = has_time ? (int)number_of(text.data + 14, 2) : 0,
        .tm_sec = has_time ? (int)number_of(text.data + 17, 2) : 0,
    };
    struct tm real = given;

    *seconds_out = timegm(&real);
    return real.tm_mon == given.tm_mon && real.tm_mday == given.tm_mday &&
           real.tm_hour == given.tm_hour && real.tm_min == given.tm_min;
}

bool kevy_moment_parse(struct kevy_bytes text, int64_t now_s, int64_t *seconds_out)
{
    size_t now_len = strlen("@now");

    if (text.len < now_len || text.data[0] != '@')
        return false;
    if (!kevy_bytes_is((struct kevy_bytes){ text.data, now_len }, "@now"))
        return parse_date(kevy_bytes_after(text, 1), seconds_out);
    *seconds_out = now_s;
    return text.len == now_len || parse_offset(kevy_bytes_after(text, now_len), seconds_out);
}
