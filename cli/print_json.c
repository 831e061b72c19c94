/* The JSON form. Nothing is lost: what JSON cannot say directly is wrapped in an object. */
#include <ctype.h>

#include "base/utf8.h"
#include "cli/print.h"

static void print_value(const struct cli_reply *reply, FILE *out);

static void print_hex(struct kevy_bytes text, FILE *out)
{
    fputs("{\"hex\":\"", out);
    for (size_t i = 0; i < text.len; i++)
        fprintf(out, "%02x", (unsigned char)text.data[i]);
    fputs("\"}", out);
}

static void print_text(struct kevy_bytes text, FILE *out)
{
    putc('"', out);
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.data[i];

        if (byte == '"' || byte == '\\' || byte == '\n')
            fprintf(out, "\\%c", byte == '\n' ? 'n' : byte);
        else if (byte < ' ')
            fprintf(out, "\\u%04x", byte);
        else
            putc(byte, out);
    }
    putc('"', out);
}

void cli_print_json_string(struct kevy_bytes text, FILE *out)
{
    if (kevy_is_utf8(text))
        print_text(text, out);
    else
        print_hex(text, out);
}

/* JSON has no number for "inf" or "nan". */
static void print_number(struct kevy_bytes text, FILE *out)
{
    if (isdigit((unsigned char)text.data[text.data[0] == '-']))
        fputs(text.data, out);
    else
        cli_print_json_string(text, out);
}

static bool fits_an_object(const struct cli_reply *reply)
{
    for (size_t i = 0; i < reply->count; i += 2) {
        const struct cli_reply *key = &reply->elements[i];

        if ((key->type != CLI_STRING && key->type != CLI_STATUS) || !kevy_is_utf8(key->text))
            return false;
    }
    return true;
}

static void print_elements(const struct cli_reply *reply, FILE *out)
{
    bool as_object = reply->type == CLI_MAP && fits_an_object(reply);

    putc(as_object ? '{' : '[', out);
    for (size_t i = 0; i < reply->count; i++) {
        if (i > 0)
            putc(as_object && i % 2 == 1 ? ':' : ',', out);
        print_value(&reply->elements[i], out);
    }
    putc(as_object ? '}' : ']', out);
}

static void print_value(const struct cli_reply *reply, FILE *out)
{
    switch (reply->type) {
    case CLI_NULL:
        fputs("null", out);
        break;
    case CLI_BOOLEAN:
        fputs(reply->text.data[0] == 't' ? "true" : "false", out);
        break;
    case CLI_INTEGER:
    case CLI_BIG_NUMBER:
    case CLI_DOUBLE:
        print_number(reply->text, out);
        break;
    case CLI_STATUS:
    case CLI_STRING:
    case CLI_VERBATIM:
        cli_print_json_string(reply->text, out);
        break;
    case CLI_ERROR:
        fputs("{\"error\":", out);
        cli_print_json_string(reply->text, out);
        putc('}', out);
        break;
    default:
        print_elements(reply, out);
    }
}

void cli_print_json(const struct cli_reply *reply, FILE *out)
{
    print_value(reply, out);
    putc('\n', out);
}
