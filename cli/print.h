/* The forms in which a reply is printed. Each ends with a newline, and none depends on whether
 * `out` is a terminal. */
#ifndef CLI_PRINT_H
#define CLI_PRINT_H
#include "cli/reply.h"

typedef void cli_printer(const struct cli_reply *reply, FILE *out);

/* For people: types named, elements numbered, and strings quoted so that they can be typed back. */
void cli_print_annotated(const struct cli_reply *reply, FILE *out);

/* Each scalar as it is, on a line of its own. */
void cli_print_raw(const struct cli_reply *reply, FILE *out);

/* One line of JSON. */
void cli_print_json(const struct cli_reply *reply, FILE *out);

/* One string, with no newline: as it stands between the annotated form's quotes, and in JSON. */
void cli_print_escaped(struct kevy_bytes text, FILE *out);
void cli_print_json_string(struct kevy_bytes text, FILE *out);

/* Flushes stdout, and fails if anything that was printed has been lost. */
enum kevy_status cli_flush_output(struct kevy_error *error);
#endif
