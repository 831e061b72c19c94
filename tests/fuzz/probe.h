/* Checks on whatever data a rig has come to hold. */
#ifndef TESTS_FUZZ_PROBE_H
#define TESTS_FUZZ_PROBE_H
#include "commands/apply.h"
#include "tests/fuzz/rig.h"

/* Every value must pass the screening, or a replica and a restore would refuse it. */
void probe_screening(struct rig *rig);

/* That, and then reads and changes the first few keys with the commands of their types. */
void probe_keys(struct rig *rig);

/* Deals out effects and applies them, as a replica does. False if they are refused. */
bool probe_apply(struct rig *rig, enum kevy_apply_step step, struct kevy_bytes effects);
#endif
