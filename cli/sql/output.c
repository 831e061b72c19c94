#include "cli/sql/output.h"

#include "base/utf8.h"
#include "cli/print.h"

bool sql_is_printable(const char *word)
{
    for (struct kevy_bytes rest = kevy_bytes_of(word); rest.len > 0;) {
        uint32_t code;
        size_t len = kevy_utf8_read(rest, &code);

        if (len == 0 || code < ' ' || (code >= 0x7f && code < 0xa0))
            return false;
        rest = kevy_bytes_after(rest, len);
    }
    return true;
}

static void print_text(const char *text, FILE *out)
{
    while (*text != '\0') {
        size_t len = strcspn(text, "\"\\");

        cli_print_escaped((struct kevy_bytes){ text, len }, out);
        text += len;
        if (*text != '\0')
            putc(*text++, out);
    }
}

void sql_print_line(struct sql_pool *pool, FILE *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_text(sql_vformat(pool, format, arguments), out);
    va_end(arguments);
    putc('\n', out);
}

static void print_command(struct sql_list words, FILE *out)
{
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        bool is_plain =
            word[0] != '\0' && strpbrk(word, " \"'\\#") == NULL && sql_is_printable(word);
        const char *quote = is_plain ? "" : "\"";

        fprintf(out, "%s%s", i > 0 ? " " : "", quote);
        cli_print_escaped(kevy_bytes_of(word), out);
        fputs(quote, out);
    }
    putc('\n', out);
}

static void print_card_for_people(struct sql_pool *pool, const struct sql_plan *plan, FILE *out)
{
    sql_print_line(pool, out, "# ---- query card: %s ----", plan->view->relation.kevy_name);
    fputs("# runtime template — substitute the $N slots and send as-is:\n", out);
    for (size_t i = 0; i < plan->parameters.count; i++) {
        const struct sql_parameter *parameter = plan->parameters.items[i];

        sql_print_line(pool, out, "#   %s = %s (%s)", parameter->slot, parameter->column,
                       parameter->type);
    }
    fputs("#   ", out);
    print_command(plan->words, out);
    if (plan->paging != NULL)
        sql_print_line(pool, out, "# %s", plan->paging);
}

static void print_card_for_programs(struct sql_pool *pool, const struct sql_plan *plan, FILE *out)
{
    sql_print_line(pool, out, "#@card %s", plan->view->relation.kevy_name);
    for (size_t i = 0; i < plan->parameters.count; i++) {
        const struct sql_parameter *parameter = plan->parameters.items[i];

        sql_print_line(pool, out, "#@param %s %s %s", parameter->slot + 1, parameter->column,
                       parameter->type);
    }
    fprintf(out, "#@argv %s\n", sql_join(pool, plan->words, "\t"));
}

static void print_script_notes(const struct sql_program *program, FILE *out)
{
    if (program->notes.count + sql_unserved_count(program) > 0)
        fputs("\n# notes:\n", out);
    for (size_t i = 0; i < program->notes.count; i++)
        sql_print_line(program->pool, out, "#   - %s", (const char *)program->notes.items[i]);
    for (size_t i = 0; i < program->plans.count; i++) {
        const struct sql_plan *plan = program->plans.items[i];

        if (plan->fault.message != NULL)
            sql_print_line(program->pool, out, "#   - view %s skipped: line %zu, col %zu: %s",
                           plan->view->relation.kevy_name, plan->fault.position.line,
                           plan->fault.position.column, plan->fault.message);
    }
}

void sql_print_script(const struct sql_program *program, FILE *out)
{
    for (size_t i = 0; i < program->declarations.count; i++)
        print_command(*(struct sql_list *)program->declarations.items[i], out);
    for (size_t i = 0; i < program->plans.count; i++) {
        const struct sql_plan *plan = program->plans.items[i];

        if (plan->fault.message != NULL || !plan->is_card)
            continue;
        putc('\n', out);
        print_card_for_people(program->pool, plan, out);
        print_card_for_programs(program->pool, plan, out);
    }
    print_script_notes(program, out);
}

static void print_plans(const struct sql_program *program, bool are_served, FILE *out)
{
    fputs(are_served ? "\n  served:\n" : "\n  not served:\n", out);
    for (size_t i = 0; i < program->plans.count; i++) {
        const struct sql_plan *plan = program->plans.items[i];
        const char *name = plan->view->relation.kevy_name;

        if ((plan->fault.message == NULL) != are_served)
            continue;
        if (are_served) {
            sql_print_line(program->pool, out, "    %-24s %s", name, plan->path);
        } else {
            sql_print_line(program->pool, out, "    line %-5zu %s", plan->fault.position.line,
                           name);
            sql_print_line(program->pool, out, "      %s", plan->fault.message);
        }
    }
}

void sql_print_report(const struct sql_program *program, FILE *out)
{
    struct sql_list tables = program->schema.tables;
    size_t total = program->plans.count;
    size_t unserved = sql_unserved_count(program);

    fprintf(out, "%zu table(s) to declare:\n", tables.count);
    for (size_t i = 0; i < tables.count; i++)
        sql_print_line(program->pool, out, "  %s",
                       ((struct sql_relation *)tables.items[i])->kevy_name);
    fprintf(out, "\n%zu quer(ies) — %zu served, %zu not\n", total, total - unserved, unserved);
    if (unserved < total)
        print_plans(program, true, out);
    if (unserved > 0) {
        print_plans(program, false, out);
        fprintf(out,
                "\nplan: %zu of %zu quer(ies) need a declaration change before this schema moves\n",
                unserved, total);
    } else {
        fputs("\nplan: every query is served by a declared path\n", out);
    }
    for (size_t i = 0; i < program->notes.count; i++)
        sql_print_line(program->pool, out, "note: %s", (const char *)program->notes.items[i]);
}
