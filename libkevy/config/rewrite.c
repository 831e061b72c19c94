#include "config/rewrite.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/setting_value.h"
#include "config/settings_file.h"
#include "config/toml.h"

/* The bytes from `start` to `end` make way for `text`. */
struct edit {
    const struct kevy_setting *setting;
    struct kevy_bytes file;
    size_t start;
    size_t end;
    struct kevy_buffer text;
    const char *closing; /* what follows the value */
};

static void put_quoted(struct kevy_buffer *out, struct kevy_bytes text)
{
    kevy_buffer_printf(out, "\"");
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.data[i];

        if (byte < ' ' || byte == 0x7f)
            kevy_buffer_printf(out, "\\u%04x", byte);
        else
            kevy_buffer_printf(out, "%s%c", byte == '"' || byte == '\\' ? "\\" : "", byte);
    }
    kevy_buffer_printf(out, "\"");
}

static void put_value(struct kevy_buffer *out, const struct kevy_settings *settings,
                      const struct kevy_setting *setting)
{
    struct kevy_buffer shown = { 0 };

    kevy_setting_show(settings, setting, &shown);
    if (setting->kind == KEVY_SETTING_BOOLEAN)
        kevy_buffer_printf(out, kevy_bytes_is(kevy_buffer_bytes(&shown), "yes") ? "true" : "false");
    else if (setting->kind == KEVY_SETTING_INTEGER || setting->kind == KEVY_SETTING_SIZE)
        kevy_buffer_append(out, kevy_buffer_bytes(&shown));
    else
        put_quoted(out, kevy_buffer_bytes(&shown));
    out->failed |= shown.failed;
    kevy_buffer_free(&shown);
}

static const char *line_end_of(struct kevy_bytes file)
{
    return memmem(file.data, file.len, "\r\n", 2) != NULL ? "\r\n" : "\n";
}

/* Starts a line after the one that `offset` is in. */
static void open_line(struct edit *edit, size_t offset)
{
    const char *end = memchr(edit->file.data + offset, '\n', edit->file.len - offset);

    edit->start = end != NULL ? (size_t)(end + 1 - edit->file.data) : edit->file.len;
    edit->end = edit->start;
    edit->closing = line_end_of(edit->file);
    if (end == NULL && offset < edit->file.len)
        kevy_buffer_printf(&edit->text, "%s", edit->closing);
}

static void open_section(struct edit *edit)
{
    open_line(edit, edit->file.len - (edit->file.len > 0));
    kevy_buffer_printf(&edit->text, "%s[%s]%s", edit->file.len > 0 ? edit->closing : "",
                       edit->setting->section, edit->closing);
}

static void open_entry(struct edit *edit, const struct kevy_toml *section)
{
    const struct kevy_toml *last = section;

    for (const struct kevy_toml *entry = section->first; entry != NULL; entry = entry->next)
        last = entry;
    if (section->origin == KEVY_TOML_INLINE) {
        edit->start = last != section ? last->end : section->start + 1;
        edit->end = edit->start;
        kevy_buffer_printf(&edit->text, last != section ? ", " : " ");
        return;
    }
    open_line(edit, last->end - 1);
    if (section->origin == KEVY_TOML_DOTTED)
        kevy_buffer_printf(&edit->text, "%s.", edit->setting->section);
}

/* Finds the value's place, and writes whatever must come in front of it there. */
static void plan(struct edit *edit, const struct kevy_toml *root)
{
    const struct kevy_setting *setting = edit->setting;
    const struct kevy_toml *section = kevy_toml_find(root, kevy_bytes_of(setting->section));

    for (const struct kevy_toml *entry = section != NULL ? section->first : NULL; entry != NULL;
         entry = entry->next) {
        if (kevy_setting_find(setting->section, entry->key) == setting) {
            edit->start = entry->start;
            edit->end = entry->end;
            return;
        }
    }
    if (section != NULL)
        open_entry(edit, section);
    else
        open_section(edit);
    kevy_buffer_printf(&edit->text, "%s = ", setting->key);
}

static enum kevy_status edit_one(const struct kevy_settings *settings,
                                 const struct kevy_setting *setting, struct kevy_buffer *text,
                                 struct kevy_error *error)
{
    struct edit edit = { setting, kevy_buffer_bytes(text), .closing = "" };
    struct kevy_toml *root;

    KEVY_TRY(kevy_toml_parse(settings->config_file, edit.file, &root, error));
    plan(&edit, root);
    kevy_toml_free(root);
    put_value(&edit.text, settings, setting);
    kevy_buffer_printf(&edit.text, "%s", edit.closing);
    kevy_buffer_append(&edit.text, kevy_bytes_after(edit.file, edit.end));
    text->len = edit.start;
    kevy_buffer_absorb(text, &edit.text);
    return text->failed ? kevy_error_no_memory(error) : KEVY_OK;
}

/* Each edit is read back, so the file is never left with what the next start would refuse. */
enum kevy_status kevy_settings_edit_text(const struct kevy_settings *settings, const bool *wanted,
                                         struct kevy_buffer *text, struct kevy_error *error)
{
    const char *path = settings->config_file;
    const struct kevy_setting *setting;
    struct kevy_settings written;

    kevy_settings_default(&written);
    KEVY_TRY(kevy_settings_read_text(&written, path, kevy_buffer_bytes(text), error));
    for (size_t i = 0; (setting = kevy_setting_at(i)) != NULL; i++) {
        if (!wanted[i] || !kevy_setting_differs(setting, settings, &written))
            continue;
        KEVY_TRY(edit_one(settings, setting, text, error));
        if (kevy_settings_read_text(&written, path, kevy_buffer_bytes(text), error) != KEVY_OK)
            return kevy_error_set(error, KEVY_INVALID, "the value of %s cannot be written in TOML",
                                  kevy_setting_config_name(setting).text);
    }
    return KEVY_OK;
}

static bool writes_secret(const bool *wanted)
{
    for (size_t i = 0; kevy_setting_at(i) != NULL; i++) {
        if (wanted[i] && kevy_setting_at(i)->kind == KEVY_SETTING_SECRET)
            return true;
    }
    return false;
}

/* If the group cannot be kept, its rights must not pass to another. */
static bool fill_draft(int fd, struct kevy_bytes text, const struct stat *old)
{
    mode_t mode = old->st_mode & ACCESSPERMS;

    if (fchown(fd, old->st_uid, old->st_gid) != 0 && fchown(fd, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG;
    return kevy_file_write_at(fd, text, 0) && fchmod(fd, mode) == 0 && fsync(fd) == 0;
}

static enum kevy_status replace(struct kevy_path path, struct kevy_bytes text,
                                const struct stat *old, struct kevy_error *error)
{
    struct kevy_path draft = kevy_path_format("%s.XXXXXX", path.text);
    enum kevy_status status = KEVY_OK;
    int fd = mkostemp(draft.text, O_CLOEXEC);

    if (fd < 0)
        return kevy_error_set(error, KEVY_IO, "cannot create a file beside %s: %m", path.text);
    if (!fill_draft(fd, text, old) || rename(draft.text, path.text) != 0) {
        status = kevy_error_set(error, KEVY_IO, "cannot replace %s: %m", path.text);
        unlink(draft.text);
    }
    close(fd);
    return status == KEVY_OK ? kevy_file_sync(dirname(path.text), error) : status;
}

enum kevy_status kevy_settings_rewrite(const struct kevy_settings *settings, const bool *wanted,
                                       struct kevy_error *error)
{
    struct kevy_buffer text = { 0 };
    struct kevy_path path;
    struct stat old;

    if (realpath(settings->config_file, path.text) == NULL || stat(path.text, &old) != 0)
        return kevy_error_set(error, KEVY_IO, "cannot find %s: %m", settings->config_file);
    if (!S_ISREG(old.st_mode))
        return kevy_error_set(error, KEVY_INVALID, "%s is not a file", settings->config_file);
    if (writes_secret(wanted))
        old.st_mode &= ~(mode_t)S_IRWXO;
    enum kevy_status status = kevy_settings_fetch_text(path.text, &text, error);

    if (status == KEVY_OK)
        status = kevy_settings_edit_text(settings, wanted, &text, error);
    if (status == KEVY_OK)
        status = replace(path, kevy_buffer_bytes(&text), &old, error);
    kevy_buffer_free(&text);
    return status;
}
