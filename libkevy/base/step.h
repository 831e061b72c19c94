/* Names the points between which durable code must survive a crash. The fault tests preload a
 * library that defines kevy_step_hook() to stop the process at one; otherwise a step is a no-op. */
#ifndef KEVY_BASE_STEP_H
#define KEVY_BASE_STEP_H
#include <stddef.h>

void kevy_step_hook(const char *name) __attribute__((weak));

static inline void kevy_step(const char *name)
{
    if (kevy_step_hook != NULL)
        kevy_step_hook(name);
}
#endif
