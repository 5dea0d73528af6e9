/* The processes that share one job. Member 0 leads, and a team of one needs no callbacks.
 *
 * Every exchange begins by agreeing that all is well. So a member that fails just returns, and
 * calls cof_team_agree() at the end of the job: the others meet it there, and stop too. */
#ifndef COF_FACTOR_TEAM_H
#define COF_FACTOR_TEAM_H

#include "base/pool.h"

typedef struct cof_team {
    int member, size;
    void *context;
    /** Returns at once. The bytes are borrowed until the next call of `lowest`. */
    void (*send)(void *context, int to, const void *bytes, int64_t size);
    void (*receive)(void *context, int from, void *bytes, int64_t size);
    void (*broadcast)(void *context, int from, void *bytes, int64_t size);
    /** The lowest of all members' values. */
    int (*lowest)(void *context, int value);

    bool failed;      /**< all members know */
    int64_t received; /**< bytes, from the others */
} cof_team;

/** Of `count` things that are dealt out in runs, a member's first. The leader gets the very first,
 *  and a `member` of `size` gives `count`. */
int cof_team_first(const cof_team *team, int member, int count);
int cof_team_owner(const cof_team *team, int thing, int count);

/** The status and message of the first member that has failed, for all. `error` is not NULL. */
cof_status cof_team_agree(cof_team *team, cof_status status, cof_error *error);

/** Copy the leader's bytes to all. */
cof_status cof_team_share(cof_team *team, void *bytes, int64_t size, cof_error *error);

typedef struct cof_bytes {
    void *start;
    int64_t size;
} cof_bytes;

/** The leader gets all members' bytes in their order, in `pool`, or its own if it is alone. */
cof_status cof_team_gather(cof_team *team, cof_bytes own, cof_pool *pool, cof_bytes *all,
                           cof_error *error);

/** The same into `all`, of a known size, for every member. */
cof_status cof_team_join(cof_team *team, cof_bytes own, cof_bytes all, cof_error *error);

void cof_team_receive(cof_team *team, int from, void *bytes, int64_t size);

#endif
