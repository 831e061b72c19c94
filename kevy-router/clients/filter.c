#include "kevy-router/clients/filter.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/ordering.h"
#include "config/name.h"
#include "kevy-router/access.h"
#include "kevy-router/clients/description.h"
#include "kevy-router/commands.h"

#define NEGATION "NOT-"

/* Every flag that Valkey has, though kevy sets only some. */
#define KNOWN_FLAGS "OSMPxbtRBdcuAUreTIiEN"

/* A condition while it is read. */
struct reading {
    struct kevy_call *call;
    struct condition *condition;
    const char *negation; /* NEGATION, or empty */
};

static bool has_only(struct kevy_bytes letters, const char *allowed)
{
    for (size_t i = 0; i < letters.len; i++) {
        if (letters.data[i] == '\0' || strchr(allowed, letters.data[i]) == NULL)
            return false;
    }
    return true;
}

static bool is_text(const struct condition *condition, const char *text)
{
    return text != NULL && kevy_bytes_equal(condition->text, kevy_bytes_of(text));
}

static enum kevy_status read_type(const struct reading *reading)
{
    static const struct {
        const char *name;
        enum client_type type;
    } types[] = {
        { "normal", CLIENT_NORMAL }, { "pubsub", CLIENT_PUBSUB },   { "replica", CLIENT_REPLICA },
        { "slave", CLIENT_REPLICA }, { "primary", CLIENT_PRIMARY }, { "master", CLIENT_PRIMARY },
    };

    for (size_t i = 0; i < KEVY_COUNT_OF(types); i++) {
        reading->condition->number = types[i].type;
        if (kevy_bytes_is(reading->condition->text, types[i].name))
            return KEVY_OK;
    }
    return KEVY_REFUSE(reading->call, "ERR Unknown client type '%.*s'",
                       KEVY_SHOWN(reading->condition->text));
}

static enum kevy_status read_user(const struct reading *reading)
{
    struct router *router = call_router(reading->call);

    access_refresh(router);
    if (users_find(&router->access.users, reading->condition->text) != NULL)
        return KEVY_OK;
    return KEVY_REFUSE(reading->call, "ERR No such user '%.*s'",
                       KEVY_SHOWN(reading->condition->text));
}

static enum kevy_status read_seconds(const struct reading *reading, const char *subject)
{
    if (!kevy_parse_integer(reading->condition->text, &reading->condition->number))
        return KEVY_REFUSE(reading->call, "ERR %s is not an integer or out of range", subject);
    if (reading->condition->number <= 0)
        return KEVY_REFUSE(reading->call, "ERR %s should be greater than 0", subject);
    return KEVY_OK;
}

static enum kevy_status read_age(const struct reading *reading)
{
    return read_seconds(reading, "maxage");
}

static enum kevy_status read_idle(const struct reading *reading)
{
    return read_seconds(reading, "idle");
}

static enum kevy_status read_db(const struct reading *reading)
{
    if (!kevy_parse_integer(reading->condition->text, &reading->condition->number))
        return KEVY_REFUSE(reading->call, "ERR %sDB is not an integer or out of range",
                           reading->negation);
    if ((uint64_t)reading->condition->number >= KEVY_DATABASES)
        return KEVY_REFUSE(reading->call, "ERR %sDB number should be between 0 and %d",
                           reading->negation, KEVY_DATABASES - 1);
    return KEVY_OK;
}

static enum kevy_status read_letters(const struct reading *reading, const char *known,
                                     const char *subject, const char *negated)
{
    if (has_only(reading->condition->text, known))
        return KEVY_OK;
    return KEVY_REFUSE(reading->call, "ERR Unknown %s found in the %s filter: %.*s", subject,
                       reading->negation[0] != '\0' ? negated : "provided",
                       KEVY_SHOWN(reading->condition->text));
}

static enum kevy_status read_flags(const struct reading *reading)
{
    return read_letters(reading, KNOWN_FLAGS, "flags", "NOT-FLAGS");
}

static enum kevy_status read_capabilities(const struct reading *reading)
{
    return read_letters(reading, "r", "capa", "NOT-CAPA");
}

static bool has_id(const struct condition *condition, struct connection *connection)
{
    return condition->ids.len > 0 &&
           bsearch(&connection->id, condition->ids.data, KEVY_ITEM_COUNT(&condition->ids, uint64_t),
                   sizeof(uint64_t), kevy_number_order) != NULL;
}

static bool has_type(const struct condition *condition, struct connection *connection)
{
    return client_type_of(connection) == condition->number;
}

static bool has_user(const struct condition *condition, struct connection *connection)
{
    return kevy_bytes_equal(condition->text, connection_user_name(connection));
}

static bool has_address(const struct condition *condition, struct connection *connection)
{
    return is_text(condition, connection_address(connection));
}

static bool has_own_address(const struct condition *condition, struct connection *connection)
{
    return is_text(condition, connection_own_address(connection));
}

static bool has_host(const struct condition *condition, struct connection *connection)
{
    const char *address = connection_address(connection);
    size_t brackets = address[0] == '[';
    size_t len = (size_t)(strrchr(address, ':') - address);

    return kevy_bytes_equal(condition->text,
                            (struct kevy_bytes){ address + brackets, len - 2 * brackets });
}

static bool has_name(const struct condition *condition, struct connection *connection)
{
    return is_text(condition, connection->name);
}

static bool has_library_name(const struct condition *condition, struct connection *connection)
{
    return is_text(condition, connection->library_name);
}

static bool has_library_version(const struct condition *condition, struct connection *connection)
{
    return is_text(condition, connection->library_version);
}

static bool has_db(const struct condition *condition, struct connection *connection)
{
    return connection->db == condition->number;
}

static bool has_flags(const struct condition *condition, struct connection *connection)
{
    return has_only(condition->text, client_flags_of(connection).letters);
}

static bool has_capabilities(const struct condition *condition, struct connection *connection)
{
    return has_only(condition->text, connection->takes_redirects ? "r" : "");
}

static bool is_old(const struct condition *condition, struct connection *connection)
{
    return client_age_seconds(connection) >= condition->number;
}

static bool is_idle(const struct condition *condition, struct connection *connection)
{
    return client_idle_seconds(connection) >= condition->number;
}

static const struct subject {
    const char *name;
    bool (*holds)(const struct condition *condition, struct connection *connection);
    enum kevy_status (*read)(const struct reading *reading); /* NULL for any text */
    bool has_no_negation;
} subjects[FILTER_SUBJECTS] = {
    { "ID", .holds = has_id },
    { "TYPE", has_type, .read = read_type },
    { "USER", has_user, .read = read_user },
    { "ADDR", .holds = has_address },
    { "LADDR", .holds = has_own_address },
    { "IP", .holds = has_host },
    { "NAME", .holds = has_name },
    { "LIB-NAME", .holds = has_library_name },
    { "LIB-VER", .holds = has_library_version },
    { "DB", has_db, .read = read_db },
    { "FLAGS", has_flags, .read = read_flags },
    { "CAPA", has_capabilities, .read = read_capabilities },
    { "MAXAGE", is_old, read_age, .has_no_negation = true },
    { "IDLE", is_idle, read_idle, .has_no_negation = true },
};

/* They go on until a word that is no number. */
static enum kevy_status read_ids(struct kevy_call *call, struct kevy_buffer *ids, size_t *next)
{
    for (int64_t id; *next < call->argc && kevy_parse_integer(call->argv[*next], &id); ++*next) {
        if (id <= 0)
            return KEVY_REFUSE(call, "ERR client-id should be greater than 0");
        kevy_buffer_put(ids, &id, sizeof id);
    }
    return ids->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static const struct subject *subject_named(struct kevy_bytes name, bool is_negated)
{
    for (const struct subject *subject = subjects; subject < subjects + FILTER_SUBJECTS;
         subject++) {
        if (kevy_bytes_is(name, subject->name) && !(is_negated && subject->has_no_negation))
            return subject;
    }
    return NULL;
}

static enum kevy_status read_condition(struct kevy_call *call, struct client_filter *filter,
                                       size_t *next)
{
    struct kevy_bytes name = call->argv[(*next)++];
    size_t start = kevy_min(name.len, strlen(NEGATION));
    bool is_negated = kevy_bytes_is((struct kevy_bytes){ name.data, start }, NEGATION);
    const struct subject *subject =
        subject_named(kevy_bytes_after(name, is_negated ? start : 0), is_negated);

    if (subject == NULL)
        return KEVY_SYNTAX;
    struct condition *condition = &filter->conditions[subject - subjects][is_negated];

    condition->is_given = true;
    if (subject->holds == has_id)
        return read_ids(call, &condition->ids, next);
    condition->text = call->argv[(*next)++];
    if (subject->read == NULL)
        return KEVY_OK;
    return subject->read(&(struct reading){ call, condition, is_negated ? NEGATION : "" });
}

static enum kevy_status read_skip(struct client_filter *filter, struct kevy_bytes value)
{
    filter->skips_asker = kevy_bytes_is(value, "YES");
    return filter->skips_asker || kevy_bytes_is(value, "NO") ? KEVY_OK : KEVY_SYNTAX;
}

enum kevy_status client_filter_read(struct kevy_call *call, struct client_filter *filter)
{
    for (size_t next = 2; next < call->argc;) {
        if (next + 1 == call->argc)
            return KEVY_SYNTAX;
        if (kevy_bytes_is(call->argv[next], "SKIPME")) {
            KEVY_TRY(read_skip(filter, call->argv[next + 1]));
            next += 2;
        } else {
            KEVY_TRY(read_condition(call, filter, &next));
        }
    }
    for (size_t negated = 0; negated < 2; negated++) {
        struct kevy_buffer *ids = &filter->conditions[0][negated].ids;

        if (ids->len > 0)
            qsort(ids->data, KEVY_ITEM_COUNT(ids, uint64_t), sizeof(uint64_t), kevy_number_order);
    }
    return KEVY_OK;
}

void client_filter_free(struct client_filter *filter)
{
    kevy_buffer_free(&filter->conditions[0][false].ids);
    kevy_buffer_free(&filter->conditions[0][true].ids);
}

bool client_filter_passes(const struct client_filter *filter, const struct kevy_call *call,
                          struct connection *connection)
{
    if (connection->fd < 0 || (filter->skips_asker && connection == call_connection(call)))
        return false;
    for (size_t i = 0; i < FILTER_SUBJECTS; i++) {
        for (size_t negated = 0; negated < 2; negated++) {
            const struct condition *condition = &filter->conditions[i][negated];

            if (condition->is_given && subjects[i].holds(condition, connection) == negated)
                return false;
        }
    }
    return true;
}
