#include "libsecurity/users.h"

#include <stdlib.h>

#include "base/blanks.h"

bool users_open(struct users *users, struct kevy_bytes image)
{
    struct kevy_reader reader = kevy_reader_of(image);

    *users = (struct users){ .configured = kevy_read_blob(&reader) };
    while (kevy_reader_has_more(&reader)) {
        struct user user = { .name = kevy_read_blob(&reader) };

        user.birth = kevy_read_varint(&reader);
        user.flags = (unsigned)kevy_read_varint(&reader);
        user.passwords = kevy_read_blob(&reader);
        user.rules = kevy_read_blob(&reader);
        kevy_buffer_put(&users->list, &user, sizeof user);
    }
    return !users->list.failed;
}

void users_free(struct users *users)
{
    kevy_buffer_free(&users->list);
}

void users_put_one(const struct user *user, struct kevy_buffer *out)
{
    kevy_put_blob(out, user->name);
    kevy_put_varint(out, user->birth);
    kevy_put_varint(out, user->flags);
    kevy_put_blob(out, user->passwords);
    kevy_put_blob(out, user->rules);
}

void users_put_image(const struct users *users, struct kevy_buffer *out)
{
    kevy_put_blob(out, users->configured);
    for (size_t i = 0; i < users_count(users); i++)
        users_put_one(users_at(users, i), out);
    out->failed |= users->list.failed;
}

/* The number of the first user whose name is not before this one. */
static size_t place_of(const struct users *users, struct kevy_bytes name)
{
    size_t low = 0;

    for (size_t high = users_count(users); low < high;) {
        size_t middle = (low + high) / 2;

        if (kevy_bytes_compare(users_at(users, middle)->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct user *users_find(const struct users *users, struct kevy_bytes name)
{
    size_t place = place_of(users, name);

    if (place == users_count(users) || !kevy_bytes_equal(users_at(users, place)->name, name))
        return NULL;
    return users_at(users, place);
}

void users_add(struct users *users, const struct user *user)
{
    size_t place = place_of(users, user->name);
    size_t later_count = users_count(users) - place;

    if (kevy_buffer_extend(&users->list, sizeof *user) == NULL)
        return;
    memmove(users_at(users, place + 1), users_at(users, place), later_count * sizeof *user);
    *users_at(users, place) = *user;
}

void users_remove(struct users *users, struct user *user)
{
    users->list.len -= sizeof *user;
    memmove(user, user + 1, (size_t)(users_at(users, users_count(users)) - user) * sizeof *user);
}

static int by_name_and_birth(const void *left, const void *right)
{
    const struct user *left_user = left;
    const struct user *right_user = right;
    int order = kevy_bytes_compare(left_user->name, right_user->name);

    return order != 0
               ? order
               : (left_user->birth > right_user->birth) - (left_user->birth < right_user->birth);
}

const struct user *users_sort(struct users *users)
{
    if (users_count(users) > 1)
        qsort(users->list.data, users_count(users), sizeof(struct user), by_name_and_birth);
    for (size_t i = 1; i < users_count(users); i++) {
        if (kevy_bytes_equal(users_at(users, i)->name, users_at(users, i - 1)->name))
            return users_at(users, i);
    }
    return NULL;
}

const char *users_fault_of_name(struct kevy_bytes name)
{
    if (name.len == 0 || name.len > KEVY_MAX_NAME_BYTES)
        return "Usernames must have from 1 to " KEVY_DIGITS_OF(KEVY_MAX_NAME_BYTES) " bytes";
    return kevy_is_one_word(name) ? NULL : "Usernames can't contain spaces or null characters";
}

static void set_password(struct user *user, struct kevy_bytes hash)
{
    user->passwords = hash;
    user->flags &= ~USER_NEEDS_NO_PASSWORD;
    user->flags |= hash.len == 0 ? USER_NEEDS_NO_PASSWORD : 0;
}

/* Taking the setting away must not open a server whose passwords have been changed since. */
void users_configure(struct users *users, struct kevy_bytes hash)
{
    struct user *user = users_find(users, USER_DEFAULT_NAME);

    if (user != NULL && !kevy_bytes_equal(hash, users->configured) &&
        (hash.len > 0 || kevy_bytes_equal(user->passwords, users->configured)))
        set_password(user, hash);
    users->configured = hash;
}

struct requirement {
    struct kevy_bytes hash;
    bool is_configured;
};

static enum kevy_status require(struct kevy_user_change *change, void *context)
{
    const struct requirement *requirement = context;
    struct users users;

    users_open(&users, change->image);
    struct user *user = users_find(&users, USER_DEFAULT_NAME);

    if (requirement->is_configured) {
        users_configure(&users, requirement->hash);
    } else if (user != NULL) {
        set_password(user, requirement->hash);
        users.configured = KEVY_BYTES("");
    }
    users_put_image(&users, &change->changed);
    users_free(&users);
    return KEVY_OK;
}

enum kevy_status users_hash_setting(const char *password, struct password_hash *room,
                                    struct kevy_bytes *hash_out, struct kevy_error *error)
{
    *hash_out = password[0] != '\0' ? password_hash_bytes(room) : KEVY_BYTES("");
    if (hash_out->len > 0 && !password_hash(kevy_bytes_of(password), room))
        return kevy_error_no_memory(error);
    return KEVY_OK;
}

enum kevy_status users_require(struct kevy_user_board *board, const char *password,
                               bool is_configured, struct kevy_error *error)
{
    struct requirement requirement = { .is_configured = is_configured };
    struct password_hash room;

    /* Until then, the first router is yet to read the file and the setting. */
    if (board->version == 0)
        return KEVY_OK;
    KEVY_TRY(users_hash_setting(password, &room, &requirement.hash, error));
    return kevy_user_board_change(board, require, &requirement, true, error);
}
