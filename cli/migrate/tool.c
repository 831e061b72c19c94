#include "cli/migrate/tool.h"

#include <sys/stat.h>

#include "cli/session.h"

enum { EXCERPT_BYTES = 60 }; /* each may take four */

enum kevy_status tool_needs(const struct cli_options *options, size_t count, const char *wanted,
                            struct kevy_error *error)
{
    if (options->word_count >= count)
        return KEVY_OK;
    return kevy_error_set(error, KEVY_SYNTAX, "%s needs %s", options->subcommand->name, wanted);
}

bool tool_conclude(enum kevy_status status, struct kevy_error *error)
{
    if (status == KEVY_OK)
        status = cli_flush_output(error);
    else
        fflush(stdout);
    if (status != KEVY_OK)
        cli_complain("%s%s", error->message, status == KEVY_SYNTAX ? "; see kevy-cli --help" : "");
    return status == KEVY_OK;
}

struct excerpt excerpt_of(struct kevy_bytes bytes)
{
    struct excerpt excerpt = { "" };
    FILE *stream = fmemopen(excerpt.text, sizeof excerpt.text, "w");

    if (stream == NULL)
        return excerpt;
    cli_print_escaped((struct kevy_bytes){ bytes.data, kevy_min(bytes.len, EXCERPT_BYTES) },
                      stream);
    fputs(bytes.len > EXCERPT_BYTES ? "..." : "", stream);
    fclose(stream);
    return excerpt;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool tool_is_lasting_file(const char *path, int fd)
{
    struct stat facts;

    if (strcmp(path, "-") == 0 || starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/"))
        return false;
    return fstat(fd, &facts) == 0 && S_ISREG(facts.st_mode);
}

enum kevy_status tool_do_without_marker(bool resumes, struct kevy_error *error)
{
    return resumes ? kevy_error_set(error, KEVY_SYNTAX, "--resume needs a regular file") : KEVY_OK;
}
