#include "kevyd/users.h"

#include "libsecurity/users_file.h"

static void note_failure(struct server *server, uint64_t version, const struct kevy_error *error)
{
    struct kevy_user_board *board = &server->board->users;

    if (board->failed_version == version)
        return;
    kevy_report(&server->reporter, KEVY_ERROR, "cannot save the users: %s", error->message);
    board->failure = *error;
    board->failed_version = version;
}

void users_save(struct server *server)
{
    struct kevy_user_board *board = &server->board->users;
    struct kevy_buffer image = { 0 };
    struct kevy_error error;

    if (board->version_to_save <= board->saved_version)
        return;
    struct kevy_path path = users_file_path(&server->settings.values);
    uint64_t version = kevy_user_board_fetch(board, &image);
    enum kevy_status status = image.failed ? kevy_error_no_memory(&error) : KEVY_OK;

    if (status == KEVY_OK && path.text[0] != '\0')
        status = users_file_write(path.text, kevy_buffer_bytes(&image), &error);
    if (status == KEVY_OK)
        board->saved_version = version;
    else
        note_failure(server, version, &error);
    kevy_buffer_free(&image);
    shm_hub_ring_routers(&server->hub);
}
