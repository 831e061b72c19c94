/* What a primary sends to a replica that is kevy too. README.md describes the protocol. */
#ifndef KEVY_REPLICATION_MESSAGE_H
#define KEVY_REPLICATION_MESSAGE_H
#include "base/codec.h"
#include "base/limits.h"
#include "base/number.h"
#include "keyspace/bookmark.h"

/* What a replica announces with REPLCONF capa, and the reply to its PSYNC. */
#define KEVY_STREAM_CAPABILITY "kevy-1"
#define KEVY_STREAM_GREETING "KEVYSTREAM"

/* Effects are sent once there are this many, which still fit a ring's message. */
#define KEVY_MESSAGE_BYTES (96 * KEVY_KIB)

enum kevy_message_kind {
    KEVY_MESSAGE_BEAT = 1,
    KEVY_MESSAGE_WRITES = 2,    /* effects, and the token of the state after them */
    KEVY_MESSAGE_COPY = 3,      /* effects that build a part of the data from nothing */
    KEVY_MESSAGE_COPY_END = 4,  /* the token of the state that those add up to */
    KEVY_MESSAGE_FAILURE = 5,   /* words; nothing follows */
    KEVY_MESSAGE_PUBLISHED = 6, /* publications */
};

/* Sent as it stands, in front of `len` bytes. */
struct kevy_message {
    uint64_t kind;
    uint64_t len;
    uint64_t newest; /* the position of the primary's last write */
    struct kevy_token token;
};

/* The words of a PUBLISH or an SPUBLISH. */
struct kevy_publication {
    bool is_sharded;
    struct kevy_bytes channel;
    struct kevy_bytes text;
};

void kevy_publication_put(struct kevy_buffer *out, struct kevy_publication publication);

/* False, with the reader left as it was, unless a whole one comes next. */
bool kevy_publication_read(struct kevy_reader *reader, struct kevy_publication *publication_out);

enum { KEVY_REPLICATION_ID_LEN = 40 };

/* A token as the two arguments of PSYNC, which a Redis takes for those of an unknown history. */
struct kevy_token_words {
    char id[KEVY_REPLICATION_ID_LEN + 1];
    char offset[KEVY_INTEGER_TEXT_MAX + 1];
};

struct kevy_token_words kevy_words_of_token(struct kevy_token token);
struct kevy_token kevy_token_of_words(struct kevy_bytes id, struct kevy_bytes offset);
#endif
