#include "factor/team.h"

#include "base/error.h"
#include "base/numbers.h"

#include <stdio.h>
#include <string.h>

/* Members and things are halved together, so that a team of 2, 4, 8, ... holds whole branches of
 * the tree in factor/slices.c. */
int cof_team_first(const cof_team *team, int member, int count)
{
    int first = 0;
    if (member >= team->size)
        return count;
    for (int size = team->size; size > 1;) {
        int half = size / 2, left = (int)cof_divide_up((int64_t)count * half, size);
        bool right = member >= half;
        first += right ? left : 0;
        member -= right ? half : 0;
        count = right ? count - left : left;
        size = right ? size - half : half;
    }
    return first;
}

int cof_team_owner(const cof_team *team, int thing, int count)
{
    int low = 0;
    for (int high = team->size; high - low > 1;) {
        int middle = (low + high) / 2;
        *(cof_team_first(team, middle, count) <= thing ? &low : &high) = middle;
    }
    return low;
}

cof_status cof_team_agree(cof_team *team, cof_status status, cof_error *error)
{
    if (team->size == 1 || team->failed)
        return status;
    int first = team->lowest(team->context, status == COF_OK ? team->size : team->member);
    team->received += (int64_t)sizeof first;
    if (first == team->size)
        return status;
    team->failed = true;
    cof_status common = status;
    team->broadcast(team->context, first, &common, sizeof common);
    team->broadcast(team->context, first, error, sizeof *error);
    char place[32];
    snprintf(place, sizeof place, "MPI rank %d", first);
    if (first > 0)
        cof_error_prefix(error, place);
    return common;
}

cof_status cof_team_share(cof_team *team, void *bytes, int64_t size, cof_error *error)
{
    cof_status status = cof_team_agree(team, COF_OK, error);
    if (status != COF_OK || team->size == 1)
        return status;
    team->broadcast(team->context, 0, bytes, size);
    team->received += team->member > 0 ? size : 0;
    return COF_OK;
}

void cof_team_receive(cof_team *team, int from, void *bytes, int64_t size)
{
    team->receive(team->context, from, bytes, size);
    team->received += size;
}

static cof_status gather(cof_team *team, cof_bytes own, int64_t *sizes, cof_pool *pool,
                         cof_bytes *all, cof_error *error)
{
    bool leads = team->member == 0;
    cof_status status = cof_team_agree(team, COF_OK, error);
    if (status != COF_OK)
        return status;
    if (!leads)
        team->send(team->context, 0, &own.size, sizeof own.size);
    for (int member = 1; leads && member < team->size; member++) {
        cof_team_receive(team, member, &sizes[member], sizeof *sizes);
        all->size += sizes[member];
    }
    if (leads && !(all->start = COF_NEW(pool, char, all->size)))
        return COF_FAIL_MEMORY(error);
    if ((status = cof_team_agree(team, COF_OK, error)) != COF_OK)
        return status;
    if (!leads)
        team->send(team->context, 0, own.start, own.size);
    else if (own.size > 0)
        memcpy(all->start, own.start, (size_t)own.size);
    for (int64_t member = 1, at = own.size; leads && member < team->size; at += sizes[member++])
        cof_team_receive(team, (int)member, (char *)all->start + at, sizes[member]);
    return cof_team_agree(team, COF_OK, error);
}

cof_status cof_team_gather(cof_team *team, cof_bytes own, cof_pool *pool, cof_bytes *all,
                           cof_error *error)
{
    *all = own;
    if (team->size == 1)
        return COF_OK;
    int64_t *sizes = COF_NEW(pool, int64_t, team->size);
    return sizes ? gather(team, own, sizes, pool, all, error) : COF_FAIL_MEMORY(error);
}

cof_status cof_team_join(cof_team *team, cof_bytes own, cof_bytes all, cof_error *error)
{
    cof_pool pool = {0};
    cof_bytes gathered;
    cof_status status = cof_team_gather(team, own, &pool, &gathered, error);
    if (status == COF_OK && team->member == 0)
        memmove(all.start, gathered.start, (size_t)all.size);
    cof_pool_free(&pool);
    return status == COF_OK ? cof_team_share(team, all.start, all.size, error) : status;
}
