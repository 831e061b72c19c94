/* Random commands, each sent to the engine and carried out on the model. */
#ifndef TESTS_UNIT_ENGINE_MOVES_H
#define TESTS_UNIT_ENGINE_MOVES_H
#include "tests/unit/engine/model.h"

/* On this key of the selected database, and perhaps on others. */
void move_at_random(struct model *model, size_t key_number);

/* Of the selected database, or now and then of all. */
void move_flush(struct model *model);
#endif
