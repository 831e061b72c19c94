/* How many cores this process can really use. */
#ifndef KEVYD_CORES_H
#define KEVYD_CORES_H

/* The fewer of its affinity and its cgroups' quota, rounded up. */
unsigned cores_usable(void);
#endif
