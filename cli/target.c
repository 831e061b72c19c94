#include "cli/target.h"

#include <inttypes.h>

#include "base/hex.h"
#include "base/number.h"

#define SCHEME_END "://"
#define BAD_URL(error, fault) kevy_error_set(error, KEVY_SYNTAX, "the URL " fault)

struct kevy_path cli_target_name(const struct cli_target *target)
{
    if (target->socket_path != NULL)
        return kevy_path_format("%s", target->socket_path);
    if (strchr(target->host, ':') != NULL)
        return kevy_path_format("[%s]:%" PRId64, target->host, target->port);
    return kevy_path_format("%s:%" PRId64, target->host, target->port);
}

bool cli_target_has_tls(const struct cli_target *target)
{
    const struct tls_options *tls = &target->tls;
    bool has_option = tls->ca_file != NULL || tls->cert_file != NULL || tls->key_file != NULL ||
                      target->server_name != NULL || tls->peer_check == KEVY_PEER_UNCHECKED;

    return target->wants_tls || (has_option && !target->has_plain_url);
}

bool cli_is_url(const char *address)
{
    return strstr(address, SCHEME_END) != NULL;
}

static bool parse_number(const char *text, int64_t min, int64_t max, int64_t *number_out)
{
    return kevy_parse_integer(kevy_bytes_of(text), number_out) && *number_out >= min &&
           *number_out <= max;
}

/* In a URL, either part may be left out. */
static bool take_host_and_port(struct cli_target *target, char *text, bool is_in_url)
{
    char *colon = strrchr(text, ':');

    if (colon != NULL && strchr(colon, ']') != NULL)
        colon = NULL;
    if (!is_in_url && (colon == NULL || colon == text || strchr(text, '/') != NULL))
        return false;
    if (colon != NULL) {
        *colon = '\0';
        if (!parse_number(colon + 1, 1, UINT16_MAX, &target->port))
            return false;
    }
    if (text[0] == '[' && text[strlen(text) - 1] == ']') {
        text[strlen(text) - 1] = '\0';
        text++;
    }
    if (text[0] != '\0')
        target->host = text;
    target->socket_path = NULL;
    return true;
}

/* Replaces each "%xx" with its byte. */
static bool unescape(char *text)
{
    char *to = text;

    for (; *text != '\0'; text++, to++) {
        *to = *text;
        if (*text != '%')
            continue;
        int byte = kevy_hex_number(text + 1, 2);

        if (byte <= 0)
            return false;
        *to = (char)byte;
        text += 2;
    }
    *to = '\0';
    return true;
}

/* One word is the password, as it is for redis-cli. */
static bool take_credentials(struct cli_target *target, char *text)
{
    char *password = text;
    char *user = strchr(text, ':') != NULL ? strsep(&password, ":") : NULL;

    if (user != NULL && user[0] != '\0')
        target->user = user;
    if (password[0] != '\0')
        target->password = password;
    return (user == NULL || unescape(user)) && unescape(password);
}

static bool take_scheme(struct cli_target *target, struct kevy_bytes scheme)
{
    bool has_tls = kevy_bytes_is(scheme, "rediss") || kevy_bytes_is(scheme, "valkeys");

    target->wants_tls |= has_tls;
    target->has_plain_url = kevy_bytes_is(scheme, "redis") || kevy_bytes_is(scheme, "valkey");
    return has_tls || target->has_plain_url;
}

static enum kevy_status take_url(struct cli_target *target, char *url, struct kevy_error *error)
{
    char *scheme_end = strstr(url, SCHEME_END);
    char *rest = scheme_end + strlen(SCHEME_END);
    char *at = strrchr(rest, '@');

    if (!take_scheme(target, (struct kevy_bytes){ url, (size_t)(scheme_end - url) }))
        return BAD_URL(error, "must start with redis:// or rediss://");
    if (at != NULL) {
        *at = '\0';
        if (!take_credentials(target, rest))
            return BAD_URL(error, "has a bad escape; write a %% as %%25");
        rest = at + 1;
    }
    if (strpbrk(rest, "?#") != NULL)
        return BAD_URL(error, "may have no ? or # part; use options instead");
    if (!take_host_and_port(target, strsep(&rest, "/"), true))
        return BAD_URL(error, "has a port that is no number from 1 to 65535");
    if (rest != NULL && rest[0] != '\0' && !parse_number(rest, 0, INT32_MAX, &target->database))
        return BAD_URL(error, "has a path that is no database's number");
    return KEVY_OK;
}

enum kevy_status cli_target_aim(struct cli_target *target, char *address, struct kevy_path *room,
                                struct kevy_error *error)
{
    const char *at = strrchr(address, '@');

    *room = kevy_path_format("%s", address);
    if (at != NULL)
        memset(address, '*', (size_t)(at - address)); /* other users can read our arguments */
    if (cli_is_url(room->text))
        return take_url(target, room->text, error);
    if (at == NULL && take_host_and_port(target, room->text, false))
        return KEVY_OK;
    return kevy_error_set(error, KEVY_SYNTAX, "'%s' is not of the form host:port, nor a URL",
                          address);
}
