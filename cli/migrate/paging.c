/* The command that reads a page of each type. */
#include "base/limits.h"
#include "cli/migrate/reader_parts.h"
#include "commands/keys/digest.h"

#define GOOD_PAGE_BYTES KEVY_MIB

enum { FIRST_PAGE_BYTES = 4 * KEVY_DIGEST_BLOCK_BYTES, MOST_ELEMENTS = 1024, GROWTH = 4 };

uint64_t paging_next_count(uint64_t count, const struct cli_reply *page)
{
    uint64_t fitting = count * GOOD_PAGE_BYTES / reply_size(page);

    return kevy_max(1, kevy_min(fitting, kevy_min(GROWTH * count, MOST_ELEMENTS)));
}

struct paging paging_first(enum kevy_type type)
{
    return (struct paging){
        .count = type == KEVY_TYPE_STRING ? FIRST_PAGE_BYTES : FIRST_PAGE_ELEMENTS,
        .cursor = "0",
    };
}

void paging_queue(struct link *link, struct kevy_bytes key, enum kevy_type type,
                  const struct paging *paging)
{
    static const char *const commands[KEVY_TYPES] = {
        [KEVY_TYPE_STRING] = "GETRANGE", [KEVY_TYPE_LIST] = "LRANGE",
        [KEVY_TYPE_HASH] = "HSCAN",      [KEVY_TYPE_SET] = "SSCAN",
        [KEVY_TYPE_ZSET] = "ZSCAN",      [KEVY_TYPE_DOCUMENT] = "JSON.GET",
    };
    struct kevy_bytes command = kevy_bytes_of(commands[type]);
    char first[KEVY_INTEGER_TEXT_MAX];
    char second[KEVY_INTEGER_TEXT_MAX];

    if (type == KEVY_TYPE_DOCUMENT)
        link_queue(link, WORDS(command, key, WORD(".")));
    else if (type == KEVY_TYPE_STRING || type == KEVY_TYPE_LIST)
        link_queue(link,
                   WORDS(command, key, kevy_integer_text(first, (int64_t)paging->start),
                         kevy_integer_text(second, (int64_t)(paging->start + paging->count - 1))));
    else
        link_queue(link, WORDS(command, key, kevy_bytes_of(paging->cursor), WORD("COUNT"),
                               kevy_integer_text(first, (int64_t)paging->count)));
}

struct cli_reply *paging_advance(struct paging *paging, enum kevy_type type,
                                 struct cli_reply *reply)
{
    if (type == KEVY_TYPE_DOCUMENT) {
        *paging = (struct paging){ .start = reply->text.len, .is_finished = true };
        return reply;
    }
    bool is_scan = type != KEVY_TYPE_STRING && type != KEVY_TYPE_LIST && reply->count == 2;
    struct cli_reply *content = is_scan ? &reply->elements[1] : reply;
    size_t len = type == KEVY_TYPE_STRING ? content->text.len : content->count;

    if (is_scan) {
        struct kevy_bytes cursor = reply->elements[0].text;

        snprintf(paging->cursor, sizeof paging->cursor, "%.*s", (int)cursor.len, cursor.data);
    }
    paging->is_finished = is_scan ? strcmp(paging->cursor, "0") == 0 : len < paging->count;
    paging->start += len;
    if (!paging->is_finished)
        paging->count =
            type == KEVY_TYPE_STRING ? GOOD_PAGE_BYTES : paging_next_count(paging->count, content);
    return content;
}
