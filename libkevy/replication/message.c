#include "replication/message.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORD_DIGITS = 16 };

void kevy_publication_put(struct kevy_buffer *out, struct kevy_publication publication)
{
    kevy_put_varint(out, publication.is_sharded);
    kevy_put_blob(out, publication.channel);
    kevy_put_blob(out, publication.text);
}

bool kevy_publication_read(struct kevy_reader *reader, struct kevy_publication *publication_out)
{
    struct kevy_reader rest = *reader;

    publication_out->is_sharded = kevy_read_varint(&rest) != 0;
    publication_out->channel = kevy_read_blob(&rest);
    publication_out->text = kevy_read_blob(&rest);
    if (!rest.failed)
        *reader = rest;
    return !rest.failed;
}

struct kevy_token_words kevy_words_of_token(struct kevy_token token)
{
    struct kevy_token_words words = { "?", "-1" };

    if (token.epoch == 0)
        return words;
    snprintf(words.id, sizeof words.id, "%016" PRIx64 "%016" PRIx64 "%08d", token.epoch,
             token.proof, 0);
    *kevy_write_unsigned(words.offset, token.position) = '\0';
    return words;
}

static uint64_t word_at(const char *digits)
{
    char text[WORD_DIGITS + 1] = "";

    return strtoull(memcpy(text, digits, WORD_DIGITS), NULL, 16);
}

struct kevy_token kevy_token_of_words(struct kevy_bytes id, struct kevy_bytes offset)
{
    int64_t position;

    if (id.len != KEVY_REPLICATION_ID_LEN || !kevy_parse_integer(offset, &position) || position < 0)
        return (struct kevy_token){ 0 };
    return (struct kevy_token){ word_at(id.data), (uint64_t)position,
                                word_at(id.data + WORD_DIGITS) };
}
