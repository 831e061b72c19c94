#include "libsecurity/user.h"

#include "base/blanks.h"
#include "base/limits.h"
#include "commands/access/rules_text.h"

static const struct flag_word {
    const char *word;
    unsigned flag;
    bool is_set;
} flag_words[] = {
    { "on", USER_IS_ON, true },
    { "off", USER_IS_ON, false },
    { "nopass", USER_NEEDS_NO_PASSWORD, true },
    { "skip-sanitize-payload", USER_SKIPS_SANITIZING, true },
    { "sanitize-payload", USER_SKIPS_SANITIZING, false },
};

static void reset(struct user_draft *draft)
{
    draft->flags = 0;
    draft->passwords.len = 0;
    draft->selectors.len = 0;
    kevy_draft_reset(&draft->first, draft->grammar.starts_with_channels);
}

void user_draft_open(struct user_draft *draft, const struct user *user, struct user_grammar grammar)
{
    struct kevy_selector first;

    *draft = (struct user_draft){ .grammar = grammar };
    reset(draft);
    if (user == NULL)
        return;
    struct kevy_bytes rules = user->rules;

    draft->flags = user->flags;
    kevy_buffer_append(&draft->passwords, user->passwords);
    kevy_selector_next(&rules, &first);
    kevy_draft_load(&draft->first, &first);
    kevy_buffer_append(&draft->selectors, rules);
}

void user_draft_free(struct user_draft *draft)
{
    kevy_buffer_free(&draft->passwords);
    kevy_draft_free(&draft->first);
    kevy_buffer_free(&draft->selectors);
    kevy_buffer_free(&draft->joined);
    kevy_buffer_free(&draft->rules);
}

/* Each of these returns why it refuses, or NULL. */
static const char *change_passwords(struct user_draft *draft, const struct password_hash *hash,
                                    bool adds)
{
    struct kevy_buffer *passwords = &draft->passwords;
    size_t at = password_find(kevy_buffer_bytes(passwords), hash);

    if (adds) {
        if (at == passwords->len)
            kevy_buffer_append(passwords, password_hash_bytes(hash));
        draft->flags &= ~USER_NEEDS_NO_PASSWORD;
        return NULL;
    }
    if (at == passwords->len)
        return "The password you are trying to remove from the user does not exist";
    passwords->len -= PASSWORD_HASH_LEN;
    memmove(passwords->data + at, passwords->data + at + PASSWORD_HASH_LEN, passwords->len - at);
    return NULL;
}

static const char *apply_password(struct user_draft *draft, char sign, struct kevy_bytes text)
{
    struct password_hash hash;

    if ((sign == '#' || sign == '!') && !password_hash_parse(text, &hash))
        return "The password hash must be exactly 64 characters and contain only lowercase "
               "hexadecimal characters";
    if ((sign == '>' || sign == '<') && !password_hash(text, &hash))
        return "Out of memory";
    return change_passwords(draft, &hash, sign == '>' || sign == '#');
}

static bool starts_selector(struct kevy_bytes word)
{
    return word.len > 0 && word.data[0] == '(';
}

static bool ends_selector(struct kevy_bytes word)
{
    return word.len > 0 && word.data[word.len - 1] == ')';
}

static const char *check_size(const struct user_draft *draft, size_t more)
{
    size_t size = draft->passwords.len + kevy_draft_size(&draft->first) + draft->selectors.len;

    if (size + more > KEVY_MAX_USER_KIB * KEVY_KIB)
        return "The user would take more than " KEVY_DIGITS_OF(KEVY_MAX_USER_KIB) " KiB";
    return NULL;
}

/* A word that ends in a parenthesis would end the selector when its text is read again. */
static const char *apply_selector(struct user_draft *draft, struct kevy_bytes inside)
{
    struct kevy_selector_draft selector = { 0 };
    const char *fault = NULL;
    struct kevy_bytes word;

    kevy_draft_reset(&selector, draft->grammar.starts_with_channels);
    while (fault == NULL && kevy_next_word(&inside, &word)) {
        fault = ends_selector(word) ? KEVY_RULE_SYNTAX
                                    : kevy_draft_apply(&selector, word, draft->grammar.registry);
        if (fault == NULL)
            fault = check_size(draft, kevy_draft_size(&selector));
    }
    kevy_draft_put(&selector, &draft->selectors);
    kevy_draft_free(&selector);
    return fault;
}

static bool apply_keyword(struct user_draft *draft, struct kevy_bytes word)
{
    if (kevy_bytes_is(word, "nopass") || kevy_bytes_is(word, "resetpass")) {
        draft->passwords.len = 0;
        draft->flags &= ~USER_NEEDS_NO_PASSWORD;
    }
    for (const struct flag_word *known = flag_words; known < flag_words + KEVY_COUNT_OF(flag_words);
         known++) {
        if (kevy_bytes_is(word, known->word)) {
            draft->flags = known->is_set ? draft->flags | known->flag : draft->flags & ~known->flag;
            return true;
        }
    }
    if (kevy_bytes_is(word, "reset"))
        reset(draft);
    else if (kevy_bytes_is(word, "clearselectors"))
        draft->selectors.len = 0;
    else
        return word.len == 0 || kevy_bytes_is(word, "resetpass");
    return true;
}

static const char *apply_word(struct user_draft *draft, struct kevy_bytes word)
{
    if (apply_keyword(draft, word))
        return NULL;
    if (word.data[0] != '\0' && strchr("><#!", word.data[0]) != NULL)
        return apply_password(draft, word.data[0], kevy_bytes_after(word, 1));
    if (starts_selector(word))
        return apply_selector(draft, (struct kevy_bytes){ word.data + 1, word.len - 2 });
    return kevy_draft_apply(&draft->first, word, draft->grammar.registry);
}

/* A selector may come as several words. Moves `*next` past them, or returns false. */
static bool join_selector(struct user_draft *draft, const struct kevy_bytes **next,
                          const struct kevy_bytes *end)
{
    draft->joined.len = 0;
    for (const struct kevy_bytes *word = *next; word < end; word++) {
        kevy_buffer_append(&draft->joined, word > *next ? KEVY_BYTES(" ") : KEVY_BYTES(""));
        kevy_buffer_append(&draft->joined, *word);
        if (ends_selector(*word) && !draft->joined.failed) {
            draft->faulty_word = kevy_buffer_bytes(&draft->joined);
            *next = word;
            return true;
        }
    }
    return false;
}

bool user_draft_apply(struct user_draft *draft, const struct kevy_bytes *words, size_t count)
{
    for (const struct kevy_bytes *next = words; next < words + count; next++) {
        draft->faulty_word = *next;
        draft->faulty_number = (size_t)(next - words) + 1;
        if (starts_selector(*next) && !join_selector(draft, &next, words + count))
            return false;
        draft->fault = apply_word(draft, draft->faulty_word);
        if (draft->fault == NULL)
            draft->fault = check_size(draft, 0);
        if (draft->fault != NULL)
            return false;
    }
    return true;
}

bool user_draft_finish(struct user_draft *draft, struct user *user)
{
    kevy_draft_put(&draft->first, &draft->rules);
    kevy_buffer_append(&draft->rules, kevy_buffer_bytes(&draft->selectors));
    user->flags = draft->flags;
    user->passwords = kevy_buffer_bytes(&draft->passwords);
    user->rules = kevy_buffer_bytes(&draft->rules);
    return !draft->passwords.failed && !draft->selectors.failed && !draft->rules.failed;
}

size_t user_flag_words(const struct user *user, const char *words_out[3])
{
    size_t count = 0;

    for (size_t i = 0; i < KEVY_COUNT_OF(flag_words); i++) {
        if (((user->flags & flag_words[i].flag) != 0) == flag_words[i].is_set)
            words_out[count++] = flag_words[i].word;
    }
    return count;
}

void user_put_text(const struct user *user, struct kevy_buffer *out)
{
    const char *words[3];
    size_t count = user_flag_words(user, words);

    kevy_buffer_printf(out, "user %.*s ", (int)user->name.len, user->name.data);
    for (size_t i = 0; i < count; i++)
        kevy_buffer_printf(out, "%s ", words[i]);
    for (size_t at = 0; at < user->passwords.len; at += PASSWORD_HASH_LEN)
        kevy_buffer_printf(out, "#%.*s ", PASSWORD_HASH_LEN, user->passwords.data + at);
    kevy_rules_put_text(user->rules, out);
}

bool user_admits(const struct user *user, struct kevy_bytes password)
{
    struct password_hash hash;

    return password_hash(password, &hash) && user != NULL && (user->flags & USER_IS_ON) != 0 &&
           (user_is_open(user) || password_find(user->passwords, &hash) < user->passwords.len);
}
