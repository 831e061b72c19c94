/* What the machine gives this process. */
#ifndef KEVY_BASE_MACHINE_H
#define KEVY_BASE_MACHINE_H
#include <stdint.h>

/* All of its memory, or less if a control group says so. */
uint64_t kevy_machine_memory_bytes(void);

/* The fewer of its affinity and its control groups' quota, rounded up. */
unsigned kevy_machine_cores(void);

/* Gives back the pages that free() has left in the process. */
void kevy_machine_trim(void);
#endif
