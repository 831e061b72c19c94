#include "indexes/spec.h"

#include <math.h>

#include "base/double.h"
#include "indexes/rows.h"

enum { DEFAULT_M = 16, DEFAULT_EF = 200 };

enum {
    ORDERED = 1 << KEVY_RANGE | 1 << KEVY_UNIQUE,
    STORING = ORDERED | 1 << KEVY_TEXT | 1 << KEVY_ANN,
    ANY_KIND = (1 << KEVY_KINDS) - 1,
    OF_FIELDS = ANY_KIND & ~(1 << KEVY_KEY),
};

static const char *const kind_names[KEVY_KINDS] = {
    "range", "unique", "agg", "text", "ann", "key"
};
static const char *const distance_names[] = { "cosine", "l2", "ip" };
static const char *const partition_names[] = { "local", "global" };

struct parser {
    struct kevy_words words;
    struct kevy_index_spec *spec;
    struct kevy_bytes *split_room;
    unsigned given;         /* a bit for each option */
    bool is_stored;         /* and so was accepted once, perhaps by a build that refused less */
    bool enforce_is_a_name; /* within a list */
    struct kevy_word_list fields;
    struct kevy_word_list weights;
    struct kevy_word_list values;
    struct kevy_word_list types;
    struct kevy_bytes group;
    enum kevy_scalar_type type;
};

const char *kevy_kind_name(enum kevy_kind kind)
{
    return kind_names[kind];
}

static enum kevy_status take_list(struct parser *parser, struct kevy_word_list *list_out);

static enum kevy_status take_choice(struct kevy_words *words, const char *const *names,
                                    size_t count, unsigned *choice_out)
{
    struct kevy_bytes word;

    KEVY_TRY(kevy_words_take(words, &word));
    for (*choice_out = 0; *choice_out < count; (*choice_out)++) {
        if (kevy_bytes_is(word, names[*choice_out]))
            return KEVY_OK;
    }
    return KEVY_REFUSAL(words->error, "unknown %.*s " KEVY_QUOTED, KEVY_QUOTE(words->next[-2]),
                        KEVY_QUOTE(word));
}

static enum kevy_status parse_field(struct parser *parser)
{
    struct kevy_bytes field;

    parser->fields = (struct kevy_word_list){ parser->words.next, 1 };
    return kevy_words_take(&parser->words, &field);
}

static enum kevy_status parse_fields(struct parser *parser)
{
    return take_list(parser, &parser->fields);
}

static enum kevy_status parse_weights(struct parser *parser)
{
    return take_list(parser, &parser->weights);
}

static enum kevy_status parse_values(struct parser *parser)
{
    return take_list(parser, &parser->values);
}

static enum kevy_status parse_types(struct parser *parser)
{
    return take_list(parser, &parser->types);
}

static enum kevy_status scalar_type_of(struct kevy_bytes word, enum kevy_scalar_type *type_out,
                                       struct kevy_error *error)
{
    if (kevy_scalar_type_of(word, type_out))
        return KEVY_OK;
    return KEVY_REFUSAL(error, "unknown type " KEVY_QUOTED, KEVY_QUOTE(word));
}

static enum kevy_status parse_type(struct parser *parser)
{
    struct kevy_bytes word;

    parser->type = KEVY_VECTOR;
    if (kevy_words_accept(&parser->words, kevy_scalar_type_name(KEVY_VECTOR)))
        return KEVY_OK;
    KEVY_TRY(kevy_words_take(&parser->words, &word));
    return scalar_type_of(word, &parser->type, parser->words.error);
}

static enum kevy_status parse_kind(struct parser *parser)
{
    return take_choice(&parser->words, kind_names, KEVY_KINDS, &parser->spec->kind);
}

static enum kevy_status parse_maxmem(struct parser *parser)
{
    return kevy_words_integer(&parser->words, 0, INT64_MAX, &parser->spec->maxmem_bytes);
}

static enum kevy_status parse_group(struct parser *parser)
{
    return kevy_words_take(&parser->words, &parser->group);
}

static enum kevy_status parse_partition(struct parser *parser)
{
    unsigned choice;

    KEVY_TRY(take_choice(&parser->words, partition_names, KEVY_COUNT_OF(partition_names), &choice));
    parser->spec->is_global = choice == 1;
    return KEVY_OK;
}

static enum kevy_status parse_split(struct parser *parser)
{
    struct kevy_word_list *splits = &parser->spec->splits;

    if (splits->count == KEVY_MAX_SHARDS - 1)
        return KEVY_REFUSAL(parser->words.error, "there must be fewer split points than shards");
    return kevy_words_take(&parser->words, &parser->split_room[splits->count++]);
}

static enum kevy_status parse_with(struct parser *parser)
{
    parser->spec->has_positions = true;
    return kevy_words_expect(&parser->words, "POSITIONS");
}

static enum kevy_status parse_enforce(struct parser *parser)
{
    parser->spec->is_enforced = true;
    return KEVY_OK;
}

static enum kevy_status parse_dim(struct parser *parser)
{
    return kevy_words_integer(&parser->words, 1, KEVY_MAX_DIMENSIONS, &parser->spec->dimensions);
}

static enum kevy_status parse_distance(struct parser *parser)
{
    return take_choice(&parser->words, distance_names, KEVY_COUNT_OF(distance_names),
                       &parser->spec->distance);
}

static enum kevy_status parse_m(struct parser *parser)
{
    return kevy_words_integer(&parser->words, 4, KEVY_MAX_M, &parser->spec->m);
}

static enum kevy_status parse_ef(struct parser *parser)
{
    return kevy_words_integer(&parser->words, 16, KEVY_MAX_BUILD_EF, &parser->spec->ef);
}

static const struct option {
    const char *keyword;
    enum kevy_status (*parse)(struct parser *parser);
    unsigned kinds;    /* that may have it */
    unsigned required; /* the kinds that must */
} options[] = {
    { "FIELD", parse_field, OF_FIELDS, 0 },
    { "FIELDS", parse_fields, OF_FIELDS, 0 },
    { "WEIGHTS", parse_weights, 1 << KEVY_TEXT, 0 },
    { "TYPE", parse_type, OF_FIELDS, OF_FIELDS },
    { "KIND", parse_kind, ANY_KIND, ANY_KIND },
    { "MAXMEM", parse_maxmem, ANY_KIND, 0 },
    { "GROUPBY", parse_group, 1 << KEVY_AGG, 1 << KEVY_AGG },
    { "VALUES", parse_values, STORING, 0 },
    { "TYPES", parse_types, STORING, 0 },
    { "PARTITION", parse_partition, ORDERED, 0 },
    { "SPLIT", parse_split, ORDERED, 0 },
    { "ENFORCE", parse_enforce, 1 << KEVY_UNIQUE, 0 },
    { "WITH", parse_with, 1 << KEVY_TEXT, 0 },
    { "DIM", parse_dim, 1 << KEVY_ANN, 1 << KEVY_ANN },
    { "DISTANCE", parse_distance, 1 << KEVY_ANN, 0 },
    { "M", parse_m, 1 << KEVY_ANN, 0 },
    { "EF", parse_ef, 1 << KEVY_ANN, 0 },
};

static const struct option *option_of(struct kevy_bytes word)
{
    for (const struct option *option = options; option < options + KEVY_COUNT_OF(options);
         option++) {
        if (kevy_bytes_is(word, option->keyword))
            return option;
    }
    return NULL;
}

static unsigned bit_of(const struct option *option)
{
    return 1U << (option - options);
}

static bool is_repeated(const struct parser *parser, const struct option *option)
{
    if (option->parse == parse_field || option->parse == parse_fields)
        return parser->fields.count > 0;
    return (parser->given & bit_of(option)) != 0 && option->parse != parse_split;
}

/* So that a field may be called "type" or "distance", a keyword that is not in capitals counts only
 * where its option could follow. */
static bool ends_list(const struct parser *parser, struct kevy_bytes word)
{
    const struct option *option = option_of(word);
    bool has_kind = (parser->given & bit_of(option_of(KEVY_BYTES("KIND")))) != 0;

    if (option == NULL || (option->parse == parse_enforce && parser->enforce_is_a_name))
        return false;
    if (kevy_bytes_equal(word, kevy_bytes_of(option->keyword)))
        return true;
    return !is_repeated(parser, option) &&
           (!has_kind || (option->kinds >> parser->spec->kind & 1) != 0);
}

static enum kevy_status take_list(struct parser *parser, struct kevy_word_list *list_out)
{
    const struct kevy_bytes *end = parser->words.next;

    while (end < parser->words.end && !ends_list(parser, *end))
        end++;
    return kevy_words_list_to(&parser->words, end, list_out);
}

static enum kevy_status parse_option(struct parser *parser)
{
    const struct option *option = option_of(*parser->words.next);

    if (option == NULL)
        return kevy_words_unexpected(&parser->words);
    if (is_repeated(parser, option))
        return KEVY_REFUSAL(parser->words.error, "%s is given twice", option->keyword);
    parser->given |= bit_of(option);
    parser->words.next++;
    return option->parse(parser);
}

static enum kevy_status check_options(const struct parser *parser)
{
    unsigned kind_bit = 1U << parser->spec->kind;

    for (size_t i = 0; i < KEVY_COUNT_OF(options); i++) {
        bool is_given = parser->given >> i & 1;

        if (!is_given && (options[i].required & kind_bit) != 0)
            return KEVY_REFUSAL(parser->words.error, "%s is missing", options[i].keyword);
        if (is_given && (options[i].kinds & kind_bit) == 0)
            return KEVY_REFUSAL(parser->words.error, "%s does not go with KIND %s",
                                options[i].keyword, kind_names[parser->spec->kind]);
    }
    return KEVY_OK;
}

static bool suits(enum kevy_scalar_type type, enum kevy_kind kind)
{
    if (kind == KEVY_TEXT || kind == KEVY_ANN)
        return type == (kind == KEVY_TEXT ? KEVY_STR : KEVY_VECTOR);
    return type != KEVY_VECTOR && (kind != KEVY_AGG || type != KEVY_STR);
}

static enum kevy_status check_counts(const struct parser *parser)
{
    const struct kevy_index_spec *spec = parser->spec;
    struct kevy_error *error = parser->words.error;

    if (parser->fields.count == 0)
        return KEVY_REFUSAL(error, "FIELD is missing");
    if (parser->fields.count > 1 && spec->kind != KEVY_TEXT)
        return KEVY_REFUSAL(error, "only KIND text takes several fields");
    if (parser->fields.count > KEVY_MAX_COLUMNS || parser->values.count > KEVY_MAX_COLUMNS)
        return KEVY_REFUSAL(error, "FIELDS and VALUES take at most %d fields", KEVY_MAX_COLUMNS);
    if (parser->weights.count != 0 && parser->weights.count != parser->fields.count)
        return KEVY_REFUSAL(error, "WEIGHTS needs one weight for each field");
    if (parser->types.count != 0 && parser->types.count != parser->values.count)
        return KEVY_REFUSAL(error, "TYPES needs one type for each field of VALUES");
    if (spec->splits.count > 0 && !spec->is_global)
        return KEVY_REFUSAL(error, "SPLIT needs PARTITION global");
    if (spec->is_enforced && (spec->is_global || spec->maxmem_bytes != 0))
        return KEVY_REFUSAL(error, "ENFORCE needs every entry at once, so it does not go with %s",
                            spec->is_global ? "PARTITION global" : "MAXMEM");
    if (!suits(parser->type, spec->kind))
        return KEVY_REFUSAL(error, "TYPE %s does not go with KIND %s",
                            kevy_scalar_type_name(parser->type), kind_names[spec->kind]);
    return KEVY_OK;
}

static enum kevy_status check_names(const struct parser *parser, struct kevy_word_list names)
{
    struct kevy_error *error = parser->words.error;

    for (size_t i = 0; i < names.count; i++) {
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (kevy_bytes_equal(names.words[earlier], names.words[i]))
                return KEVY_REFUSAL(error, "the field " KEVY_QUOTED " is listed twice",
                                    KEVY_QUOTE(names.words[i]));
        }
    }
    return parser->is_stored ? KEVY_OK : kevy_check_field_names(names, error);
}

static enum kevy_status make_key_columns(const struct parser *parser)
{
    struct kevy_index_spec *spec = parser->spec;

    for (; spec->key_count < parser->fields.count; spec->key_count++) {
        struct kevy_column *column = &spec->columns[spec->key_count];

        *column = (struct kevy_column){ parser->fields.words[spec->key_count], parser->type,
                                        .weight = 1 };
        if (parser->weights.count > 0 &&
            (!kevy_parse_double(parser->weights.words[spec->key_count], &column->weight) ||
             column->weight <= 0 || column->weight > KEVY_MAX_WEIGHT))
            return KEVY_REFUSAL(parser->words.error, "a weight must be above 0 and at most %d",
                                KEVY_MAX_WEIGHT);
    }
    if (spec->kind == KEVY_AGG) {
        spec->columns[spec->key_count++] = spec->columns[0];
        spec->columns[0] = (struct kevy_column){ .name = parser->group };
        KEVY_TRY(check_names(parser, (struct kevy_word_list){ &parser->group, 1 }));
    }
    return check_names(parser, parser->fields);
}

static enum kevy_status make_stored_columns(const struct parser *parser)
{
    struct kevy_index_spec *spec = parser->spec;

    for (; spec->stored_count < parser->values.count; spec->stored_count++) {
        struct kevy_column *column = &spec->columns[kevy_column_count(spec)];

        *column = (struct kevy_column){ .name = parser->values.words[spec->stored_count] };
        if (parser->types.count > 0)
            KEVY_TRY(scalar_type_of(parser->types.words[spec->stored_count], &column->type,
                                    parser->words.error));
    }
    return check_names(parser, parser->values);
}

static enum kevy_status parse(struct kevy_words words, bool is_stored, struct kevy_spec_room *room,
                              struct kevy_index_spec *spec_out)
{
    struct parser parser = { words, spec_out, .split_room = room->splits, .is_stored = is_stored };

    *spec_out = (struct kevy_index_spec){
        .columns = room->columns, .splits.words = room->splits, .m = DEFAULT_M, .ef = DEFAULT_EF
    };
    KEVY_TRY(kevy_words_name(&parser.words, &spec_out->name));
    KEVY_TRY(kevy_words_expect(&parser.words, "ON"));
    KEVY_TRY(kevy_words_expect(&parser.words, "PREFIX"));
    KEVY_TRY(kevy_words_name(&parser.words, &spec_out->prefix));
    parser.enforce_is_a_name = is_stored && !kevy_words_accept(&parser.words, "ENFORCE");
    while (kevy_words_left(&parser.words) > 0)
        KEVY_TRY(parse_option(&parser));
    KEVY_TRY(check_options(&parser));
    if (spec_out->kind == KEVY_KEY) {
        spec_out->columns[spec_out->key_count++] = (struct kevy_column){ .name = KEVY_BYTES("") };
        return KEVY_OK;
    }
    KEVY_TRY(check_counts(&parser));
    KEVY_TRY(make_key_columns(&parser));
    return make_stored_columns(&parser);
}

enum kevy_status kevy_index_spec_parse(struct kevy_words words, struct kevy_spec_room *room,
                                       struct kevy_index_spec *spec_out)
{
    return parse(words, false, room, spec_out);
}

enum kevy_status kevy_index_spec_parse_stored(struct kevy_words words, struct kevy_spec_room *room,
                                              struct kevy_index_spec *spec_out)
{
    return parse(words, true, room, spec_out);
}
