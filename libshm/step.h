/* The fault tests' hook, as in libkevy's base/step.h; this library stands on libc alone. */
#ifndef SHM_STEP_H
#define SHM_STEP_H
#include <stddef.h>

void kevy_step_hook(const char *name) __attribute__((weak));

static inline void shm_step(const char *name)
{
    if (kevy_step_hook != NULL)
        kevy_step_hook(name);
}
#endif
