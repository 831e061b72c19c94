#include "commands/registry.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/limits.h"
#include "commands/call.h"
#include "commands/facts.h"
#include "commands/groups.h"

enum {
    SLOT_BITS = 11,
    SLOT_COUNT = 1 << SLOT_BITS,
    NO_PARENT = UINT16_MAX,
    INTERNAL = UINT16_MAX - 1, /* in place of a parent, which keeps them from clients */
    QUOTED_BYTES = 128,        /* how much of a request an error repeats */
};

_Static_assert(2 * KEVY_MAX_COMMANDS <= SLOT_COUNT, "the table must stay half empty");

/* Of an open-addressed table that holds commands and subcommands alike. For a name of up to eight
 * bytes, which is nearly every request's, the slot alone decides. */
struct slot {
    uint64_t head; /* see folded_head() */
    uint32_t len;  /* zero if the slot is free */
    uint16_t parent;
    uint16_t id;
};

struct kevy_registry {
    struct slot slots[SLOT_COUNT];
    struct kevy_registered entries[KEVY_MAX_COMMANDS];
    size_t count;
    size_t internal_count;
};

/* Up to the first eight bytes as one word. Shorter names repeat some bytes rather than loop. */
static inline uint64_t head_of(struct kevy_bytes name)
{
    const uint8_t *bytes = (const uint8_t *)name.data;
    uint32_t low;
    uint32_t high;

    if (name.len == 0)
        return 0;
    if (name.len < sizeof low)
        return bytes[0] | (uint64_t)bytes[name.len / 2] << 8 | (uint64_t)bytes[name.len - 1] << 16;
    memcpy(&low, bytes, sizeof low);
    memcpy(&high, bytes + kevy_min(name.len, sizeof(uint64_t)) - sizeof high, sizeof high);
    return low | (uint64_t)high << 32;
}

/* Lowers all eight bytes at once: each sum carries into a byte's top bit from that letter on. */
static inline uint64_t folded_head(struct kevy_bytes name)
{
    const uint64_t each_byte = 0x0101010101010101;
    uint64_t head = head_of(name);
    uint64_t ascii = head & 0x7f * each_byte;
    uint64_t from_a = ascii + (0x80 - 'A') * each_byte;
    uint64_t past_z = ascii + (0x80 - 'Z' - 1) * each_byte;

    return head | (from_a & ~past_z & ~head & 0x80 * each_byte) >> 2;
}

/* The slot that holds the name, or else the free one where it would go. */
static inline size_t probe(const struct kevy_registry *registry, uint16_t parent,
                           struct kevy_bytes name)
{
    uint64_t head = folded_head(name);
    size_t at = kevy_hash_prefix((head + parent) * 0x9e3779b97f4a7c15, SLOT_BITS);

    for (; registry->slots[at].len != 0; at = (at + 1) % SLOT_COUNT) {
        const struct slot *slot = &registry->slots[at];

        if (slot->head != head || slot->len != name.len || slot->parent != parent)
            continue;
        if (name.len <= sizeof head ||
            kevy_bytes_is(name, kevy_command_own_name(registry->entries[slot->id].command)))
            break;
    }
    return at;
}

static inline const struct kevy_registered *look_up(const struct kevy_registry *registry,
                                                    uint16_t parent, struct kevy_bytes name)
{
    const struct slot *slot = &registry->slots[probe(registry, parent, name)];

    return slot->len != 0 ? &registry->entries[slot->id] : NULL;
}

static bool add(struct kevy_registry *registry, uint16_t parent, struct kevy_registered entry)
{
    struct kevy_bytes name = kevy_bytes_of(kevy_command_own_name(entry.command));

    if (registry->count == KEVY_MAX_COMMANDS)
        return false;
    entry.name = kevy_bytes_of(entry.command->name);
    entry.categories = KEVY_SMALL ? 0 : kevy_categories_of(&entry);
    entry.id = (uint16_t)registry->count++;
    registry->entries[entry.id] = entry;
    registry->slots[probe(registry, parent, name)] =
        (struct slot){ folded_head(name), (uint32_t)name.len, parent, entry.id };
    return true;
}

static bool take_over(struct kevy_registry *registry, const struct kevy_command *command)
{
    const struct kevy_registered *found =
        kevy_registry_find(registry, kevy_bytes_of(command->name));

    if (found == NULL)
        return false;
    registry->entries[found->id].command = command;
    registry->entries[found->id].of_host = true;
    return true;
}

static bool add_family(struct kevy_registry *registry, struct kevy_registered entry)
{
    if (kevy_command_own_name(entry.command) != entry.command->name)
        return take_over(registry, entry.command);
    uint16_t parent = (uint16_t)registry->count;
    bool added =
        add(registry, kevy_command_is_internal(entry.command) ? INTERNAL : NO_PARENT, entry);

    entry.command = entry.command->subcommands;
    for (; added && entry.command != NULL && entry.command->name != NULL; entry.command++)
        added = add(registry, parent, entry);
    return added;
}

enum origin { OF_ENGINE_INTERNAL, OF_ENGINE, OF_HOST };

static bool add_groups(struct kevy_registry *registry, const struct kevy_command_group *group,
                       enum origin origin)
{
    for (; group != NULL && group->name != NULL; group++) {
        struct kevy_registered entry = { .group = group->name, .of_host = origin == OF_HOST };

        for (entry.command = group->commands; entry.command->name != NULL; entry.command++) {
            if (kevy_command_is_internal(entry.command) == (origin == OF_ENGINE_INTERNAL) &&
                !add_family(registry, entry))
                return false;
        }
    }
    if (origin == OF_ENGINE_INTERNAL)
        registry->internal_count = registry->count;
    return true;
}

struct kevy_registry *kevy_registry_new(const struct kevy_command_group *host_groups)
{
    struct kevy_registry *registry = calloc(1, sizeof *registry);

    if (registry != NULL && add_groups(registry, kevy_engine_groups, OF_ENGINE_INTERNAL) &&
        add_groups(registry, kevy_engine_groups, OF_ENGINE) &&
        add_groups(registry, host_groups, OF_HOST))
        return registry;
    free(registry);
    return NULL;
}

size_t kevy_registry_first_public(const struct kevy_registry *registry)
{
    return registry->internal_count;
}

const struct kevy_registered *kevy_registry_find_any(const struct kevy_registry *registry,
                                                     struct kevy_bytes name)
{
    if (name.len > 0 && name.data[0] == '.')
        return look_up(registry, INTERNAL, name);
    return kevy_registry_find(registry, name);
}

void kevy_registry_free(struct kevy_registry *registry)
{
    free(registry);
}

const struct kevy_registered *kevy_registry_at(const struct kevy_registry *registry, size_t id)
{
    return id < registry->count ? &registry->entries[id] : NULL;
}

const struct kevy_registered *kevy_registry_find(const struct kevy_registry *registry,
                                                 struct kevy_bytes name)
{
    struct kevy_bytes first;
    bool has_bar = kevy_bytes_cut(&name, '|', &first);
    const struct kevy_registered *found = look_up(registry, NO_PARENT, first);

    return has_bar && found != NULL ? look_up(registry, found->id, name) : found;
}

const struct kevy_registered *kevy_registry_match(const struct kevy_registry *registry,
                                                  const struct kevy_bytes *argv, size_t argc)
{
    const struct kevy_registered *found = look_up(registry, NO_PARENT, argv[0]);

    if (found == NULL || found->command->subcommands == NULL || argc == 1)
        return found;
    return look_up(registry, found->id, argv[1]);
}

static int quoted_len(struct kevy_bytes word, size_t used)
{
    return (int)kevy_min(word.len, QUOTED_BYTES - used);
}

static void refuse_command(const struct kevy_bytes *argv, size_t argc, struct kevy_reply *reply)
{
    char memory[2 * QUOTED_BYTES];
    struct kevy_buffer quoted = kevy_buffer_over(memory, sizeof memory);

    for (size_t i = 1; i < argc && quoted.len < QUOTED_BYTES; i++)
        kevy_buffer_printf(&quoted, "'%.*s' ", quoted_len(argv[i], quoted.len), argv[i].data);
    kevy_reply_error(reply, "ERR unknown command '%.*s', with args beginning with: %.*s",
                     quoted_len(argv[0], 0), argv[0].data, (int)quoted.len, quoted.data);
    kevy_buffer_free(&quoted);
}

static void refuse_subcommand(const struct kevy_bytes *argv, struct kevy_reply *reply)
{
    char parent[QUOTED_BYTES] = "";

    for (size_t i = 0; i < argv[0].len && i < sizeof parent - 1; i++)
        parent[i] = (char)kevy_ascii_upper((uint8_t)argv[0].data[i]);
    kevy_reply_error(reply, "ERR unknown subcommand '%.*s'. Try %s HELP.", quoted_len(argv[1], 0),
                     argv[1].data, parent);
}

const struct kevy_registered *kevy_registry_resolve(const struct kevy_registry *registry,
                                                    const struct kevy_bytes *argv, size_t argc,
                                                    struct kevy_reply *reply)
{
    const struct kevy_registered *found = kevy_registry_match(registry, argv, argc);

    if (__builtin_expect(found != NULL && kevy_command_takes(found->command, argc), true))
        return found;
    if (found != NULL)
        kevy_reply_wrong_arity(reply, found->command);
    else if (kevy_registry_match(registry, argv, 1) != NULL)
        refuse_subcommand(argv, reply);
    else
        refuse_command(argv, argc, reply);
    return NULL;
}
