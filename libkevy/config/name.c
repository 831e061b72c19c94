#include "config/name.h"

static char spell(char letter, enum kevy_name_style style)
{
    if (letter == '-' || letter == '_')
        return style == KEVY_AS_FLAG ? '-' : '_';
    if (style == KEVY_AS_FLAG)
        return (char)kevy_ascii_lower((uint8_t)letter);
    if (style == KEVY_AS_VARIABLE)
        return (char)kevy_ascii_upper((uint8_t)letter);
    return letter;
}

static bool same(char left, char right)
{
    return spell(left, KEVY_AS_FLAG) == spell(right, KEVY_AS_FLAG);
}

struct kevy_name kevy_name_spell(const char *name, enum kevy_name_style style)
{
    struct kevy_name spelled = { "" };

    for (size_t i = 0; i < KEVY_NAME_MAX && name[i] != '\0'; i++)
        spelled.text[i] = spell(name[i], style);
    return spelled;
}

bool kevy_name_is(struct kevy_bytes given, const char *name)
{
    if (name == NULL)
        return false;
    for (size_t i = 0; i < given.len; i++) {
        if (name[i] == '\0' || !same(given.data[i], name[i]))
            return false;
    }
    return name[given.len] == '\0';
}

/* How many letters must be added, dropped or swapped with a neighbour. */
static size_t distance(struct kevy_bytes given, const char *name)
{
    uint8_t edits[KEVY_NAME_MAX + 1][KEVY_NAME_MAX + 1];
    size_t rows = kevy_min(given.len, KEVY_NAME_MAX);
    size_t columns = strnlen(name, KEVY_NAME_MAX);

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t least =
                i == 0 || j == 0 ? i + j : 1 + kevy_min(edits[i - 1][j], edits[i][j - 1]);

            if (i > 0 && j > 0 && same(given.data[i - 1], name[j - 1]))
                least = kevy_min(least, edits[i - 1][j - 1]);
            if (i > 1 && j > 1 && same(given.data[i - 1], name[j - 2]) &&
                same(given.data[i - 2], name[j - 1]))
                least = kevy_min(least, 1U + edits[i - 2][j - 2]);
            edits[i][j] = (uint8_t)least;
        }
    }
    return edits[rows][columns];
}

bool kevy_nearest_offer(struct kevy_nearest *nearest, const char *name)
{
    if (name == NULL)
        return false;

    /* In thousandths of both lengths, or short names would win by having less to differ in. */
    size_t lengths = kevy_min(nearest->given.len, KEVY_NAME_MAX) + strlen(name);
    size_t share = 1000 * distance(nearest->given, name) / lengths;

    if (nearest->name != NULL && share >= nearest->distance)
        return false;
    nearest->name = name;
    nearest->distance = share;
    return true;
}
