#include "indexes/views/via.h"

#include "base/limits.h"
#include "base/number.h"
#include "indexes/refusal.h"

#define WHOLE_KEY KEVY_BYTES("{key}")
#define PART_OF_KEY KEVY_BYTES("{key.")

static enum kevy_status take_part(struct kevy_bytes *template, struct kevy_bytes key,
                                  struct kevy_bytes *part_out)
{
    struct kevy_bytes digits;
    int64_t number;

    *template = kevy_bytes_after(*template, PART_OF_KEY.len);
    if (!kevy_bytes_cut(template, '}', &digits) || !kevy_parse_integer(digits, &number) ||
        number < 0)
        return KEVY_SYNTAX;
    while (kevy_bytes_cut(&key, ':', part_out) && number > 0)
        number--;
    return number == 0 ? KEVY_OK : KEVY_NOT_FOUND;
}

/* Cuts a placeholder or one byte off the template, and gives what it stands for. */
static enum kevy_status take_piece(struct kevy_bytes *template, struct kevy_bytes key,
                                   struct kevy_bytes *piece_out)
{
    if (kevy_bytes_start_with(*template, PART_OF_KEY))
        return take_part(template, key, piece_out);
    bool is_key = kevy_bytes_start_with(*template, WHOLE_KEY);

    *piece_out = is_key ? key : (struct kevy_bytes){ template->data, 1 };
    *template = kevy_bytes_after(*template, is_key ? WHOLE_KEY.len : 1);
    return KEVY_OK;
}

enum kevy_status kevy_via_check(struct kevy_bytes template, struct kevy_error *error)
{
    struct kevy_bytes piece;

    while (template.len > 0) {
        if (take_piece(&template, KEVY_BYTES(""), &piece) == KEVY_SYNTAX)
            return KEVY_REFUSAL(error, "in VIA, a number and '}' must follow '{key.'");
    }
    return KEVY_OK;
}

bool kevy_via_put_target(struct kevy_buffer *out, struct kevy_bytes template, struct kevy_bytes key)
{
    size_t start = out->len;
    struct kevy_bytes piece;

    while (template.len > 0) {
        if (take_piece(&template, key, &piece) != KEVY_OK ||
            out->len - start + piece.len > KEVY_MAX_STRING_BYTES) {
            out->len = start;
            return false;
        }
        kevy_buffer_append(out, piece);
    }
    return true;
}

/* A part is known in full only if a colon follows it in the prefix. */
void kevy_via_put_prefix(struct kevy_buffer *out, struct kevy_bytes template,
                         struct kevy_bytes key_prefix)
{
    const char *prefix_end = key_prefix.data + key_prefix.len;
    struct kevy_bytes piece;

    while (template.len > 0) {
        bool is_of_key = kevy_bytes_start_with(template, WHOLE_KEY) ||
                         kevy_bytes_start_with(template, PART_OF_KEY);

        if (take_piece(&template, key_prefix, &piece) != KEVY_OK)
            return;
        kevy_buffer_append(out, piece);
        if (is_of_key && piece.data + piece.len == prefix_end)
            return;
    }
}
