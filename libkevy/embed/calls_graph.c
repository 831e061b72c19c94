#include "commands/edges/edges.h"
#include "embed/draft.h"

#define SENTENCE_ON(name, edge)                                                            \
    KEVY_SENTENCE(name, (edge).source, (edge).label, (edge).destination, KEVY_BYTES("ID"), \
                  (edge).id)

static const struct kevy_edge_options all_outward;

enum kevy_status kevy_edge_add(struct kevy *db, struct kevy_edge_ref edge,
                               const struct kevy_pair *fields, size_t count, bool *is_new_out)
{
    struct kevy_sentence start = SENTENCE_ON("edge.add", edge);
    struct kevy_draft draft;

    kevy_draft_begin(&draft);
    for (size_t i = 0; i < start.argc; i++)
        kevy_draft_word(&draft, start.argv[i]);
    kevy_draft_flag(&draft, "FIELDS", count > 0);
    kevy_draft_pairs(&draft, fields, count);
    return kevy_send_for_flag(db, kevy_draft_end(&draft), is_new_out);
}

enum kevy_status kevy_edge_del(struct kevy *db, struct kevy_edge_ref edge, bool *existed_out)
{
    return kevy_send_for_flag(db, SENTENCE_ON("edge.del", edge), existed_out);
}

enum kevy_status kevy_edge_get(struct kevy *db, struct kevy_edge_ref edge,
                               struct kevy_fields **fields_out)
{
    struct kevy_decoder reply;

    kevy_hand_over(NULL, (void *)fields_out);
    KEVY_TRY(kevy_send(db, SENTENCE_ON("edge.get", edge), &reply));
    if (kevy_decoder_is_at_null(&reply))
        return kevy_say_absent(db);
    return kevy_decode_owned(db, reply.rest, kevy_as_fields, (void *)fields_out);
}

enum kevy_status kevy_edge_delvertex(struct kevy *db, struct kevy_bytes vertex,
                                     int64_t *removed_out)
{
    return kevy_send_for_integer(db, KEVY_SENTENCE("edge.delvertex", vertex), removed_out);
}

static void decode_page(struct kevy_decoder *decoder, void *result, const void *context)
{
    struct kevy_neighbours *page = result;

    (void)context;
    kevy_decode_count(decoder);
    struct kevy_bytes cursor = kevy_decode_string(decoder);

    page->cursor = kevy_bytes_is(cursor, "0") ? NULL : cursor.data;
    page->count = kevy_decode_count(decoder);
    struct kevy_neighbour *items = kevy_decoder_array(decoder, &page->count, sizeof *items);

    for (size_t i = 0; i < page->count; i++) {
        size_t word_count = kevy_max(kevy_decode_count(decoder), KEVY_EDGE_NAMES);

        items[i].label = kevy_decode_string(decoder);
        items[i].vertex = kevy_decode_string(decoder);
        items[i].id = kevy_decode_string(decoder);
        items[i].fields = kevy_decode_fields(decoder, (word_count - KEVY_EDGE_NAMES) / 2);
    }
    page->items = items;
}

static void add_label(struct kevy_draft *draft, struct kevy_bytes label)
{
    if (label.data != NULL)
        kevy_draft_word(draft, label);
}

enum kevy_status kevy_edge_page(struct kevy *db, struct kevy_bytes vertex,
                                const struct kevy_edge_options *options,
                                struct kevy_neighbours **page_out)
{
    static const char *const commands[] = { "edge.out", "edge.in", NULL };
    struct kevy_decoding as_page = { sizeof **page_out, .decode = decode_page };
    struct kevy_draft draft;

    options = options != NULL ? options : &all_outward;
    kevy_draft_begin(&draft);
    kevy_draft_choice(&draft, commands, options->direction);
    kevy_draft_word(&draft, vertex);
    add_label(&draft, options->label);
    kevy_draft_integer_option(&draft, "LIMIT", options->limit);
    kevy_draft_text_option(&draft, "CURSOR", options->cursor);
    return kevy_send_for_owned(db, kevy_draft_end(&draft), as_page, (void *)page_out);
}

enum kevy_status kevy_edge_count(struct kevy *db, struct kevy_bytes vertex,
                                 const struct kevy_edge_options *options, int64_t *count_out)
{
    static const char *const directions[] = { "OUT", "IN", NULL };
    struct kevy_draft draft;

    options = options != NULL ? options : &all_outward;
    kevy_draft_begin(&draft);
    kevy_draft_text(&draft, "edge.count");
    kevy_draft_word(&draft, vertex);
    kevy_draft_choice(&draft, directions, options->direction);
    add_label(&draft, options->label);
    return kevy_send_for_integer(db, kevy_draft_end(&draft), count_out);
}

static void decode_reached(struct kevy_decoder *decoder, void *result, const void *context)
{
    size_t count = kevy_decode_count(decoder);
    struct kevy_reached_vertex *items = kevy_decoder_array(decoder, &count, sizeof *items);

    (void)context;
    for (size_t i = 0; i < count; i++) {
        kevy_decode_count(decoder);
        items[i].vertex = kevy_decode_string(decoder);
        items[i].depth = kevy_decode_integer(decoder);
    }
    *(struct kevy_reached_vertices *)result = (struct kevy_reached_vertices){ items, count };
}

static void add_walk(struct kevy_draft *draft, const struct kevy_walk_options *options)
{
    static const char *const directions[] = { "OUT", "IN", "BOTH", NULL };

    kevy_draft_text(draft, "DIRECTION");
    kevy_draft_choice(draft, directions, options->direction);
    kevy_draft_integer_option(draft, "DEPTH", options->depth);
    kevy_draft_integer_option(draft, "LIMIT", options->limit);
    kevy_draft_list(draft, "LABELS", options->labels, options->label_count, kevy_is_walk_clause);
}

enum kevy_status kevy_edge_walk(struct kevy *db, struct kevy_bytes vertex,
                                const struct kevy_walk_options *options,
                                struct kevy_reached_vertices **vertices_out)
{
    struct kevy_decoding as_reached = { sizeof **vertices_out, .decode = decode_reached };
    struct kevy_draft draft;

    kevy_draft_begin(&draft);
    kevy_draft_text(&draft, "edge.walk");
    kevy_draft_word(&draft, vertex);
    add_walk(&draft, options != NULL ? options : &(struct kevy_walk_options){ 0 });
    return kevy_send_for_owned(db, kevy_draft_end(&draft), as_reached, (void *)vertices_out);
}
