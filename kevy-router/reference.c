#include "kevy-router/reference.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/limits.h"
#include "commands/facts.h"

static int compare_entries(const void *left, const void *right)
{
    const struct kevy_registered *one = left;
    const struct kevy_registered *other = right;
    int order = strcmp(one->group, other->group);

    return order != 0 ? order : strcmp(one->command->name, other->command->name);
}

/* A command that only leads to its subcommands has no row. */
static size_t list_entries(const struct kevy_registry *registry, struct kevy_registered *entries)
{
    const struct kevy_registered *entry;
    size_t count = 0;

    for (size_t id = kevy_registry_first_public(registry);
         (entry = kevy_registry_at(registry, id)) != NULL; id++) {
        if (entry->command->subcommands == NULL || entry->command->run != NULL)
            entries[count++] = *entry;
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    return count;
}

/* A bar would end the cell. */
static void print_cell(const char *text)
{
    for (; *text != '\0'; text++)
        printf("%s%c", *text == '|' ? "\\" : "", *text);
}

static void print_categories(const struct kevy_registered *entry)
{
    const char *name;

    for (size_t i = 0; (name = kevy_category_name(i)) != NULL; i++) {
        if (kevy_command_in_category(entry, kevy_bytes_of(name)))
            printf(" @%s", name);
    }
}

static void print_row(const struct kevy_registered *entry)
{
    const struct kevy_command *command = entry->command;

    printf("| `");
    for (const char *letter = command->name; *letter != '\0'; letter++)
        putchar(*letter == '|' ? ' ' : toupper((unsigned char)*letter));
    printf("` |");
    if (command->syntax != NULL && command->syntax[0] != '\0') {
        printf(" `");
        print_cell(command->syntax);
        printf("`");
    }
    printf(" | ");
    print_cell(command->summary);
    printf(" |");
    print_categories(entry);
    printf(" |\n");
}

bool reference_print(const struct kevy_command_group *host_groups)
{
    static struct kevy_registered entries[KEVY_MAX_COMMANDS];
    struct kevy_registry *registry = kevy_registry_new(host_groups);

    if (registry == NULL)
        return false;
    size_t count = list_entries(registry, entries);

    printf("# Command reference\n\n"
           "`make reference` writes this page from the server's table of commands. Capitals are "
           "typed as\n"
           "they stand, `[a]` may be left out, and `<a | b>` is a choice. [Limits](limits.md) "
           "has the\n"
           "limits, and [another page](differences.md) the differences from Redis.\n");
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || strcmp(entries[i].group, entries[i - 1].group) != 0)
            printf("\n## %s\n\n| Command | Arguments | Does | Categories |\n|---|---|---|---|\n",
                   entries[i].group);
        print_row(&entries[i]);
    }
    kevy_registry_free(registry);
    return fflush(stdout) == 0 && !ferror(stdout);
}
