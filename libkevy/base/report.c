#include "base/report.h"

#include <ctype.h>
#include <stdio.h>
#include <syslog.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"

static const struct {
    const char *name;
    int priority;
} levels[] = {
    [KEVY_DEBUG] = { "debug", LOG_DEBUG },
    [KEVY_INFO] = { "info", LOG_INFO },
    [KEVY_WARNING] = { "warning", LOG_WARNING },
    [KEVY_ERROR] = { "error", LOG_ERR },
};

static void append_time(struct kevy_buffer *line)
{
    int64_t now_ms = kevy_unix_ms();
    time_t seconds = now_ms / 1000;
    struct tm calendar;
    char text[32];

    strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &calendar));
    kevy_buffer_printf(line, "%s.%03dZ ", text, (int)(now_ms % 1000));
}

static void append_escaped(struct kevy_buffer *line, const char *text)
{
    for (; *text != '\0'; text++) {
        if (iscntrl((unsigned char)*text))
            kevy_buffer_printf(line, "\\x%02x", (unsigned char)*text);
        else
            kevy_buffer_put(line, text, 1);
    }
}

void kevy_report(const struct kevy_reporter *reporter, enum kevy_level level, const char *format,
                 ...)
{
    char message[2048];
    char storage[2 * sizeof message];
    struct kevy_buffer line = kevy_buffer_over(storage, sizeof storage);
    va_list arguments;

    if (reporter == NULL || level < reporter->level)
        return;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    if (reporter->to_journal)
        kevy_buffer_printf(&line, "<%d>", levels[level].priority);
    else
        append_time(&line);
    kevy_buffer_printf(&line, "%s %s: ", levels[level].name, reporter->speaker);
    append_escaped(&line, message);
    kevy_buffer_append(&line, KEVY_BYTES("\n"));

    /* One write keeps the lines of several processes apart. A failure has nowhere to go. */
    ssize_t written = write(reporter->fd, line.data, line.len);

    (void)written;
    kevy_buffer_free(&line);
}
