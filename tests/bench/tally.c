#include "tests/bench/tally.h"

#include <err.h>

static void end_value(struct tally *tally, struct tally_cursor *cursor)
{
    if (cursor->values_owed > 0)
        cursor->values_owed--;
    else
        tally->replies++;
}

/* The length in a line such as "$32\r\n". */
static size_t announced_length(struct kevy_bytes line)
{
    size_t length = 0;

    for (size_t i = 1; i + 2 < line.len; i++)
        length = length * 10 + (size_t)(line.data[i] - '0');
    return length;
}

static void scan_line(struct tally *tally, struct tally_cursor *cursor, struct kevy_bytes line)
{
    char type = line.data[0];

    if ((type == '$' || type == '*') && line.data[1] == '-')
        tally->nulls++;
    else if (type == '$')
        cursor->bytes_owed = announced_length(line) + 2;
    else if (type == '*')
        cursor->values_owed += announced_length(line);
    else if (type == '-' && tally->errors++ == 0)
        warnx("first error: %.*s", (int)line.len - 3, line.data + 1);
}

/* With its end, or 0 if that has not come. Lines are too short to repay a call of memchr(). */
static size_t line_length(struct kevy_bytes input)
{
    for (size_t i = 0; i < input.len; i++)
        if (input.data[i] == '\n')
            return i + 1;
    return 0;
}

struct kevy_bytes tally_scan(struct tally *tally, struct tally_cursor *cursor,
                             struct kevy_bytes input)
{
    while (input.len > 0) {
        size_t used = kevy_min(cursor->bytes_owed, input.len);

        if (used > 0)
            cursor->bytes_owed -= used;
        else if ((used = line_length(input)) > 0)
            scan_line(tally, cursor, (struct kevy_bytes){ input.data, used });
        else
            break;
        if (cursor->bytes_owed == 0)
            end_value(tally, cursor);
        input = kevy_bytes_after(input, used);
    }
    return input;
}
