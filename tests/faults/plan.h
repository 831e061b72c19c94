/* The fault library is preloaded into every process of a server under test. The test says what must
 * go wrong in a file that they all map, $FAULTS_DIR/plan. plan.py has the same layout. */
#ifndef FAULTS_PLAN_H
#define FAULTS_PLAN_H
#include <stdint.h>

enum { TRAPS = 4, CLAIMS = 16, TEXT_BYTES = 64, ANY_SHARD = -1 };

enum blow { KILL_PROCESS, KILL_ALL, FREEZE_THREAD };

/* Lets `step` pass a number of times, and then strikes at each of the next hits. */
struct trap {
    char step[TEXT_BYTES];
    int64_t shard;
    int64_t blow;
    _Atomic int64_t passes_left;
    _Atomic int64_t strikes_left;
};

/* A file that has blocks past its size, up to `end`. */
struct claim {
    uint64_t inode;
    int64_t end;
};

/* The patterns are fnmatch()'s, for whole paths. */
struct plan {
    struct trap traps[TRAPS];
    char cramped_files[TEXT_BYTES]; /* together they can grow by `room_bytes` */
    _Atomic int64_t room_bytes;
    char unsyncable_files[TEXT_BYTES];
    int64_t keeps_journal;
    struct claim claims[CLAIMS]; /* the latest, under the journal's lock */
    uint64_t claim_count;
};

extern struct plan *plan;

/* Stops every other thread and process from changing the data directory, and returns the journal's
 * descriptor. Closing that lets them go on. So no blow falls between a change and its record. */
int plan_lock_journal(void);
#endif
