/* The words for what declarations and queries share. */
#ifndef KEVY_EMBED_CONDITIONS_H
#define KEVY_EMBED_CONDITIONS_H
#include "embed/draft.h"

/* "EQ value" or "RANGE min max", after its name. */
void kevy_draft_condition(struct kevy_draft *draft, const struct kevy_condition *condition);

/* One on an index's own field, or WHERE and one for each column. */
void kevy_draft_shape(struct kevy_draft *draft, const struct kevy_condition *where, size_t count);

void kevy_draft_operator(struct kevy_draft *draft, enum kevy_view_operator op);
#endif
