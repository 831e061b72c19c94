#include "feed/page.h"

#include <inttypes.h>

#include "feed/walk.h"

/* A page ends with the frame that takes it past this. */
#define PAGE_BYTES KEVY_MIB

static struct kevy_reply refusal_in(struct kevy_feed_page *page)
{
    page->is_refusal = true;
    kevy_buffer_free(&page->body);
    return (struct kevy_reply){ .out = &page->body };
}

void kevy_page_fail(struct kevy_feed_page *page, const struct kevy_backlog *backlog)
{
    struct kevy_reply reply = refusal_in(page);

    kevy_reply_error(&reply, "ERR the feed cannot be read: %s", backlog->error.message);
}

static void ask_for_resync(struct kevy_feed_page *page, const struct kevy_backlog *backlog)
{
    struct kevy_reply reply = refusal_in(page);

    kevy_reply_error(&reply, "FEEDRESYNC %" PRIu64 " %" PRIu64, page->generation,
                     backlog->tail.offset);
}

static void refuse_offset(struct kevy_feed_page *page, const struct kevy_backlog *backlog)
{
    struct kevy_reply reply = refusal_in(page);

    kevy_reply_error(&reply, "ERR the offset is past the feed's tail, which is %" PRIu64,
                     backlog->tail.offset);
}

static bool has_any_prefix(struct kevy_bytes key, struct kevy_reader prefixes)
{
    while (kevy_reader_has_more(&prefixes)) {
        if (kevy_bytes_start_with(key, kevy_read_blob(&prefixes)))
            return true;
    }
    return false;
}

static bool passes(const struct kevy_line *line, const struct kevy_feed_query *query)
{
    if (line->subject.db != query->db && line->subject.db != KEVY_EVERY_DB)
        return false;
    return !line->has_key || query->prefixes.len == 0 ||
           has_any_prefix(line->subject.key, kevy_reader_of(query->prefixes));
}

static void add_frame(struct kevy_feed_page *page, const struct kevy_feed_query *query,
                      uint64_t offset, const struct kevy_line *line)
{
    struct kevy_reply reply = { .out = &page->body };

    kevy_reply_array(&reply, 2 + query->with_positions);
    kevy_reply_int(&reply, (int64_t)offset);
    kevy_reply_array(&reply, line->word_count);
    kevy_buffer_append(&page->body, line->words);
    if (query->with_positions)
        kevy_reply_int(&reply, (int64_t)line->subject.position);
    page->frame_count++;
}

/* One position may have many frames, and an expiry takes that of the request before it. So the
 * stream is only ever complete up to the position before the next. */
static enum kevy_status add_frames(struct kevy_feed_page *page, const struct kevy_feed_query *query,
                                   struct kevy_walk *walk)
{
    const struct kevy_backlog *backlog = walk->backlog;
    struct kevy_line line;

    for (; walk->offset < backlog->tail.offset; walk->offset++) {
        KEVY_TRY(kevy_walk_peek(walk, &line));
        if (walk->offset - query->offset == query->count || page->body.len >= PAGE_BYTES) {
            page->complete_position = kevy_max(line.subject.position, 1) - 1;
            return KEVY_OK;
        }
        if (passes(&line, query))
            add_frame(page, query, walk->offset, &line);
    }
    page->complete_position = backlog->view.position - 1;
    page->log_end = backlog->tail.log_offset;
    return KEVY_OK;
}

static void read_frames(struct kevy_feed_page *page, const struct kevy_feed_query *query,
                        struct kevy_backlog *backlog)
{
    struct kevy_walk walk = { .backlog = backlog, .offset = query->offset };
    enum kevy_status status = add_frames(page, query, &walk);

    kevy_walk_end(&walk);
    page->next_offset = walk.offset;
    if (page->body.failed)
        status = kevy_error_no_memory(&backlog->error);
    if (status == KEVY_CORRUPT)
        kevy_report(backlog->reporter, KEVY_WARNING, "a reader of the feed must resync: %s",
                    backlog->error.message);
    if (status == KEVY_NOT_FOUND || status == KEVY_CORRUPT)
        ask_for_resync(page, backlog);
    else if (status != KEVY_OK)
        kevy_page_fail(page, backlog);
}

bool kevy_query_is_at_tail(const struct kevy_feed_query *query, const struct kevy_backlog *backlog)
{
    return query->generation == backlog->record.facts.generation &&
           query->offset == backlog->tail.offset;
}

void kevy_page_fill(struct kevy_feed_page *page, const struct kevy_feed_query *query,
                    struct kevy_backlog *backlog)
{
    page->generation = backlog->record.facts.generation;
    page->log_end = UINT64_MAX;
    if (kevy_backlog_expose(backlog) != KEVY_OK)
        kevy_page_fail(page, backlog);
    else if (query->wants_tail)
        page->next_offset = backlog->tail.offset;
    else if (query->generation != page->generation)
        ask_for_resync(page, backlog);
    else if (query->offset > backlog->tail.offset)
        refuse_offset(page, backlog);
    else
        read_frames(page, query, backlog);
}

void kevy_page_reply(const struct kevy_feed_page *page, const struct kevy_feed_query *query,
                     struct kevy_reply *reply)
{
    if (page->is_refusal) {
        kevy_buffer_append(reply->out, kevy_buffer_bytes(&page->body));
        reply->out->failed |= page->body.failed;
        return;
    }
    kevy_reply_array(reply, query->wants_tail ? 2 : 3 + query->with_positions);
    kevy_reply_int(reply, (int64_t)page->generation);
    kevy_reply_int(reply, (int64_t)page->next_offset);
    if (query->wants_tail)
        return;
    kevy_reply_array(reply, page->frame_count);
    kevy_buffer_append(reply->out, kevy_buffer_bytes(&page->body));
    if (query->with_positions)
        kevy_reply_int(reply, (int64_t)page->complete_position);
}
