/* A target feeds any bytes to one parser, and aborts if that breaks a promise. See README.md. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H
#include <stdio.h>

#include "base/buffer.h"
#include "base/status.h"

/* Takes inputs, which are lent. */
struct sink {
    void (*take)(struct sink *sink, struct kevy_bytes input);
};

struct target {
    const char *name;
    void (*run)(struct kevy_bytes input);

    /* Makes seeds from an input of the target "commands"; may be NULL. */
    void (*derive)(struct kevy_bytes script, struct sink *sink);

    enum { OF_BYTES, OF_WORDS, OF_COMMANDS } form; /* the last two are lines: see lines.h */
};

extern const struct target acl_target, backup_target, commands_target, dump_target, effects_target,
    json_target, log_target, lua_target, queries_target, rdb_target, replication_target,
    replies_target, requests_target, ring_target, segments_target, sql_target, toml_target,
    values_target;

extern const struct target *const targets[];
extern const size_t target_count;

/* Gives the sink the target's files under `inputs`, and the seeds that it derives. */
void target_each_input(const struct target *target, const char *inputs, struct sink *sink);

/* Passes on what the buffer holds, and frees it. */
void sink_take_buffer(struct sink *sink, struct kevy_buffer *input);

/* In memory of just that size, so that a sanitizer sees a read past the end. For free(). */
struct kevy_bytes exact_copy(struct kevy_bytes bytes);

/* Cuts off what is in front of the first `separator`, or else all. */
struct kevy_bytes cut_at(struct kevy_bytes *rest, char separator);

/* A stream for output that nobody reads. */
FILE *nowhere(void);

_Noreturn void report_breach(const char *file, int line, const char *promise);

#define EXPECT(promise) ((promise) ? (void)0 : report_breach(__FILE__, __LINE__, #promise))
#endif
