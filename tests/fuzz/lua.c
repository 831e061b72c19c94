/* The libraries that we give scripts: cjson, cmsgpack and struct. */
#include <sys/mman.h>

#include "commands/arguments.h"
#include "protocol/answer.h"
#include "scripts/scripts.h"
#include "server/board.h"
#include "tests/fuzz/rig.h"

/* By the input's first letter. What is decoded is encoded again, and is the reply. */
static const char script[] =
    "local kind, data = ARGV[1]:sub(1, 1), ARGV[1]:sub(2) "
    "local function try(...) return select(2, pcall(...)) end "
    "if kind == 'j' then "
    "  local value = try(cjson.decode, data) "
    "  return { try(cjson.encode, value), try(cmsgpack.pack, value) } "
    "elseif kind == 'm' then "
    "  local value = try(cmsgpack.unpack, data) "
    "  return { try(cmsgpack.pack, value), try(cjson.encode, value), "
    "           try(cmsgpack.unpack_limit, data, 2, 1) ~= nil } "
    "end "
    "local format, bytes = data:match('([^\\n]*)\\n?(.*)') "
    "return { try(struct.size, format), "
    "         (try(struct.pack, format, try(struct.unpack, format, bytes))) }";

static bool keep_alive(struct kevy_script_host *host)
{
    (void)host;
    return true;
}

static void open_with_scripts(struct rig *rig)
{
    static struct kevy_settings settings;
    static struct kevy_script_host host = { .settings = &settings, .keep_alive = keep_alive };
    struct kevy_board *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    kevy_settings_default(&settings);
    settings.lua_memory_limit_bytes = 16 * KEVY_MIB;
    kevy_board_start(board, &settings);
    board->scripts.fd = memfd_create("scripts", 0);
    host.board = &board->scripts;
    rig->interpreter = kevy_scripts_interpreter(kevy_scripts_new(&host));
    rig_open(rig, 1);
}

static void run_lua(struct kevy_bytes input)
{
    static struct rig rig;
    struct kevy_script_terms terms = { .verb = KEVY_EVAL, .home = KEVY_NO_HOME };
    struct kevy_bytes argv[] = {
        KEVY_BYTES(".script"),
        KEVY_BYTES_OF_STRUCT(terms),
        KEVY_BYTES(""),
        KEVY_BYTES("EVAL"),
        kevy_bytes_of(script),
        KEVY_BYTES("0"),
        input,
    };
    struct kevy_request request = { kevy_registry_find_any(rig_registry(), argv[0]), argv,
                                    .argc = KEVY_COUNT_OF(argv) };

    if (rig.shard_count == 0)
        open_with_scripts(&rig);
    struct kevy_bytes reply = rig_run_held(&rig, request);

    EXPECT(rig.failure == KEVY_OK);
    EXPECT(!kevy_answer_is_error(reply) || memmem(reply.data, reply.len, "memory", 6) != NULL);
}

const struct target lua_target = { "lua", .run = run_lua };
