#include "libsecurity/users_file.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>

#include "base/blanks.h"
#include "base/utf8.h"
#include "config/name.h"
#include "storage/directory.h"

#define HEADING "# The users of kevy, in format 1. It writes this file anew at each change.\n"
#define CONFIGURED_MARK "#requirepass"
#define OPEN_DEFAULT "user default on nopass ~* &* +@all"

struct reading {
    const char *name;
    struct user_grammar grammar;
    uint64_t line_number;
    struct kevy_buffer words;
    struct kevy_buffer listed; /* an image in the file's order, with lines for births */
    struct kevy_bytes configured;
    bool has_default;
    struct kevy_error *error;
};

#define FAULT(reading, format, ...)                                                       \
    kevy_error_set((reading)->error, KEVY_INVALID, "%s:%" PRIu64 format, (reading)->name, \
                   (reading)->line_number, __VA_ARGS__)

struct kevy_path users_file_path(const struct kevy_settings *settings)
{
    if (settings->aclfile[0] != '\0' || !settings->aof)
        return kevy_path_format("%s", settings->aclfile);
    return kevy_path_format("%s/" KEVY_USERS_FILE, settings->data_dir);
}

/* Only a rule on commands is sure to be no password. */
static enum kevy_status refuse_rule(struct reading *reading, const struct user_draft *draft)
{
    struct kevy_bytes word = draft->faulty_word;

    if (draft->fault == NULL)
        return FAULT(reading, ": %s.", "Unmatched parenthesis in selector definition");
    if (word.data[0] == '+' || word.data[0] == '-')
        return FAULT(reading, ": Error in applying operation '%.*s': %s.", KEVY_SHOWN(word),
                     draft->fault);
    return FAULT(reading, ": %s. See rule %zu of that user.", draft->fault, draft->faulty_number);
}

static enum kevy_status read_user(struct reading *reading, const struct kevy_bytes *words,
                                  size_t count)
{
    struct user user = { .name = words[0], .birth = reading->line_number };
    enum kevy_status status = KEVY_OK;
    struct user_draft draft;

    if (users_fault_of_name(user.name) != NULL)
        return FAULT(reading, ": %s.", users_fault_of_name(user.name));
    user_draft_open(&draft, NULL, reading->grammar);
    if (!user_draft_apply(&draft, words + 1, count - 1))
        status = refuse_rule(reading, &draft);
    else if (user_draft_finish(&draft, &user))
        users_put_one(&user, &reading->listed);
    else
        status = kevy_error_no_memory(reading->error);
    user_draft_free(&draft);
    reading->has_default |= kevy_bytes_equal(user.name, USER_DEFAULT_NAME);
    return status;
}

static enum kevy_status read_line(struct reading *reading, struct kevy_bytes line)
{
    struct password_hash ignored;
    struct kevy_bytes word;

    reading->words.len = 0;
    while (kevy_next_word(&line, &word))
        kevy_buffer_put(&reading->words, &word, sizeof word);
    const struct kevy_bytes *words = KEVY_ITEMS(&reading->words, struct kevy_bytes);
    size_t count = KEVY_ITEM_COUNT(&reading->words, struct kevy_bytes);

    if (reading->words.failed)
        return kevy_error_no_memory(reading->error);
    if (count == 2 && kevy_bytes_is(words[0], CONFIGURED_MARK) &&
        password_hash_parse(words[1], &ignored))
        reading->configured = words[1];
    if (count == 0 || words[0].data[0] == '#')
        return KEVY_OK;
    if (count < 2 || !kevy_bytes_is(words[0], "user"))
        return FAULT(reading, " %s.", "should start with user keyword followed by the username");
    return read_user(reading, words + 1, count - 1);
}

/* A line ends with LF, CR LF or CR. */
static struct kevy_bytes cut_line(struct kevy_bytes *text)
{
    struct kevy_bytes line = { text->data, 0 };

    while (line.len < text->len && line.data[line.len] != '\n' && line.data[line.len] != '\r')
        line.len++;
    *text = kevy_bytes_after(*text, line.len);
    *text = kevy_bytes_after(*text,
                             kevy_bytes_start_with(*text, KEVY_BYTES("\r\n")) ? 2 : text->len > 0);
    return line;
}

static enum kevy_status read_lines(struct reading *reading, struct kevy_bytes text)
{
    if (memchr(text.data, '\0', text.len) != NULL)
        return kevy_error_set(reading->error, KEVY_INVALID,
                              "%s has zero bytes, as UTF-16 would; save it as UTF-8.",
                              reading->name);
    kevy_bytes_skip(&text, KEVY_BYTES(KEVY_BYTE_ORDER_MARK));
    kevy_put_blob(&reading->listed, KEVY_BYTES(""));
    for (reading->line_number = 1; text.len > 0; reading->line_number++)
        KEVY_TRY(read_line(reading, cut_line(&text)));
    if (reading->has_default)
        return KEVY_OK;
    reading->configured = KEVY_BYTES("");
    return read_line(reading, KEVY_BYTES(OPEN_DEFAULT));
}

static enum kevy_status put_sorted(const struct reading *reading, struct kevy_buffer *image)
{
    enum kevy_status status = KEVY_OK;
    struct users users;

    users_open(&users, kevy_buffer_bytes(&reading->listed));
    const struct user *repeated = users_sort(&users);

    users.configured = reading->configured;
    users_put_image(&users, image);
    if (reading->listed.failed || image->failed)
        status = kevy_error_no_memory(reading->error);
    else if (repeated != NULL)
        status = kevy_error_set(reading->error, KEVY_INVALID,
                                "%s: Duplicate user '%.*s' found on line %" PRIu64 ".",
                                reading->name, KEVY_SHOWN(repeated->name), repeated->birth);
    users_free(&users);
    return status;
}

enum kevy_status users_file_parse(struct kevy_bytes text, const char *name,
                                  struct user_grammar grammar, struct kevy_buffer *image,
                                  struct kevy_error *error)
{
    struct reading reading = { name, grammar, .configured = KEVY_BYTES(""), .error = error };
    enum kevy_status status = read_lines(&reading, text);

    if (status == KEVY_OK)
        status = put_sorted(&reading, image);
    kevy_buffer_free(&reading.words);
    kevy_buffer_free(&reading.listed);
    return status;
}

enum kevy_status users_file_read(const char *path, struct user_grammar grammar,
                                 struct kevy_buffer *image, struct kevy_error *error)
{
    struct kevy_bytes text;

    KEVY_TRY(kevy_file_map(path, &text, error));
    enum kevy_status status = users_file_parse(text, path, grammar, image, error);

    kevy_file_unmap(text);
    return status;
}

void users_file_put_text(const struct users *users, struct kevy_buffer *out)
{
    kevy_buffer_append(out, KEVY_BYTES(HEADING));
    if (users->configured.len > 0)
        kevy_buffer_printf(out, CONFIGURED_MARK " %.*s\n", PASSWORD_HASH_LEN,
                           users->configured.data);
    for (size_t i = 0; i < users_count(users); i++) {
        user_put_text(users_at(users, i), out);
        kevy_buffer_append(out, KEVY_BYTES("\n"));
    }
}

/* A link stays one. */
static enum kevy_status replace(const char *path, struct kevy_bytes text, struct kevy_error *error)
{
    struct kevy_path real;

    if (realpath(path, real.text) == NULL)
        real = kevy_path_format("%s", path);
    KEVY_TRY(
        kevy_file_replace_via(kevy_path_format("%s.new", real.text).text, real.text, text, error));
    return kevy_file_sync(dirname(real.text), error);
}

enum kevy_status users_file_write(const char *path, struct kevy_bytes image,
                                  struct kevy_error *error)
{
    struct kevy_buffer text = { 0 };
    struct users users;

    text.failed = !users_open(&users, image);
    users_file_put_text(&users, &text);
    enum kevy_status status =
        text.failed ? kevy_error_no_memory(error) : replace(path, kevy_buffer_bytes(&text), error);

    users_free(&users);
    kevy_buffer_free(&text);
    return status;
}
