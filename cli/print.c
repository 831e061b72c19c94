/* The annotated and the raw form. */
#include "cli/print.h"

#include "base/utf8.h"

enum { INDENT = 3 };

static void print_value(const struct cli_reply *reply, int depth, FILE *out);

static void print_line(const char *label, struct kevy_bytes text, FILE *out)
{
    fputs(label, out);
    fwrite(text.data, 1, text.len, out);
    putc('\n', out);
}

/* Control characters are not plain, since a terminal would obey them. */
static bool is_plain(uint32_t code)
{
    return code >= 0xa0 || (code >= ' ' && code < 0x7f && code != '"' && code != '\\');
}

static void print_escape(char byte, FILE *out)
{
    static const char meanings[] = "\"\\\n\r\t\a\b";
    static const char letters[] = "\"\\nrtab";
    const char *known = memchr(meanings, byte, sizeof meanings - 1);

    if (known != NULL)
        fprintf(out, "\\%c", letters[known - meanings]);
    else
        fprintf(out, "\\x%02x", (unsigned char)byte);
}

void cli_print_escaped(struct kevy_bytes text, FILE *out)
{
    while (text.len > 0) {
        uint32_t code;
        size_t len = kevy_utf8_read(text, &code);

        if (len > 0 && is_plain(code)) {
            fwrite_unlocked(text.data, 1, len, out);
        } else {
            print_escape(text.data[0], out);
            len = 1;
        }
        text = kevy_bytes_after(text, len);
    }
}

static void print_quoted(struct kevy_bytes text, FILE *out)
{
    putc('"', out);
    cli_print_escaped(text, out);
    putc('"', out);
}

/* Leaves the last line open, so that a map's value can follow its key. */
static void print_elements(const struct cli_reply *reply, int depth, FILE *out)
{
    size_t step = reply->type == CLI_MAP ? 2 : 1;
    const char *mark = reply->type == CLI_MAP ? "#" : reply->type == CLI_SET ? "~" : ")";

    for (size_t i = 0; i < reply->count; i += step) {
        if (i > 0)
            fprintf(out, "\n%*s", INDENT * depth, "");
        fprintf(out, "%zu%s ", i / step + 1, mark);
        print_value(&reply->elements[i], depth + 1, out);
        if (reply->type != CLI_MAP)
            continue;
        if (reply->elements[i + 1].count > 0)
            fprintf(out, " =>\n%*s", INDENT * (depth + 1), "");
        else
            fputs(" => ", out);
        print_value(&reply->elements[i + 1], depth + 1, out);
    }
}

static void print_value(const struct cli_reply *reply, int depth, FILE *out)
{
    static const char *const labels[] = {
        [CLI_NULL] = "(nil)",         [CLI_STATUS] = "",
        [CLI_ERROR] = "(error) ",     [CLI_VERBATIM] = "",
        [CLI_INTEGER] = "(integer) ", [CLI_BIG_NUMBER] = "(big number) ",
        [CLI_DOUBLE] = "(double) ",   [CLI_ARRAY] = "(empty array)",
        [CLI_SET] = "(empty set)",    [CLI_MAP] = "(empty hash)",
        [CLI_PUSH] = "(empty array)",
    };

    if (reply->count > 0)
        print_elements(reply, depth, out);
    else if (reply->type == CLI_STRING)
        print_quoted(reply->text, out);
    else if (reply->type == CLI_BOOLEAN)
        fputs(reply->text.data[0] == 't' ? "(true)" : "(false)", out);
    else
        fprintf(out, "%s%s", labels[reply->type], reply->text.len > 0 ? reply->text.data : "");
}

/* As lines of text, whichever line ends the server chose. */
static void print_verbatim(struct kevy_bytes text, FILE *out)
{
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] != '\r' || text.data[i + 1] != '\n')
            putc(text.data[i], out);
    }
    if (text.len == 0 || text.data[text.len - 1] != '\n')
        putc('\n', out);
}

void cli_print_annotated(const struct cli_reply *reply, FILE *out)
{
    if (reply->type == CLI_VERBATIM) {
        print_verbatim(reply->text, out);
        return;
    }
    print_value(reply, 0, out);
    putc('\n', out);
}

void cli_print_raw(const struct cli_reply *reply, FILE *out)
{
    if (reply->type == CLI_BOOLEAN)
        fputs(reply->text.data[0] == 't' ? "1\n" : "0\n", out);
    else if (!cli_reply_is_aggregate(reply))
        print_line(reply->type == CLI_ERROR ? "(error) " : "", reply->text, out);
    for (size_t i = 0; i < reply->count; i++)
        cli_print_raw(&reply->elements[i], out);
}

enum kevy_status cli_flush_output(struct kevy_error *error)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return kevy_error_set(error, KEVY_IO, "cannot write the output: %m");
    return KEVY_OK;
}
