#include "cli/history.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum { MAX_LINES = 1000 };

/* Empty for none. */
static struct kevy_path file_path(void)
{
    const char *chosen = getenv("KEVY_CLI_HISTORY");
    const char *home = getenv("HOME");

    if (chosen != NULL)
        return kevy_path_format("%s", chosen);
    return home != NULL ? kevy_path_format("%s/.kevy_cli_history", home) : (struct kevy_path){ "" };
}

History *cli_history_load(void)
{
    History *lines = history_init();
    HistEvent event;

    if (lines != NULL) {
        history(lines, &event, H_SETSIZE, MAX_LINES);
        history(lines, &event, H_SETUNIQUE, 1);
        history(lines, &event, H_LOAD, file_path().text);
    }
    return lines;
}

void cli_history_add(History *lines, const char *line)
{
    HistEvent event;

    history(lines, &event, H_ENTER, line);
}

/* Creates the file if need be. Anything but a regular file, such as /dev/null, is left alone. */
static bool make_private(const char *path)
{
    int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    struct stat facts;

    if (fd < 0)
        return false;

    bool is_private = fstat(fd, &facts) == 0 && S_ISREG(facts.st_mode) && fchmod(fd, 0600) == 0;

    close(fd);
    return is_private;
}

/* Reads the file again, to keep what other prompts have added meanwhile. */
void cli_history_save(const char *line)
{
    struct kevy_path path = file_path();
    History *lines = make_private(path.text) ? cli_history_load() : NULL;
    HistEvent event;

    if (lines == NULL)
        return;
    cli_history_add(lines, line);
    history(lines, &event, H_SAVE, path.text);
    history_end(lines);
}

/* A password follows one of these words, in whichever command. */
bool cli_may_hold_password(const struct kevy_bytes *argv, size_t argc)
{
    static const char *const signs[] = { "auth",        "auth2",   "auth-pass",  "masterauth",
                                         "primaryauth", "setuser", "requirepass" };

    for (size_t i = 0; i + 1 < argc; i++) {
        for (size_t j = 0; j < KEVY_COUNT_OF(signs); j++) {
            if (kevy_bytes_is(argv[i], signs[j]))
                return true;
        }
    }
    return false;
}
