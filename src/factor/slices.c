#include "factor/slices.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/tasks.h"

#include <string.h>

cof_status cof_slices_each(const cof_slices *slices, cof_slice_task *task, void *context,
                           const char *stage, cof_job *job, cof_error *error)
{
    int abreast = COF_MIN(COF_MIN(slices->at_once, slices->own), job->threads);
    bool in_turn = 2 * abreast <= job->threads;
    cof_job limited = cof_job_serial(job);
    limited.threads = in_turn ? job->threads : abreast;
    return cof_run_tasks(task, context, slices->own, in_turn, stage, &limited, error);
}

/* The slices from `first` to before `end`. A branch forks in its middle. */
typedef struct branch {
    int first, end;
} branch;

static int middle_of(branch whole)
{
    return whole.first + (whole.end - whole.first + 1) / 2;
}

static branch parent_of(branch child, int count)
{
    for (branch parent = {0, count};;) {
        int middle = middle_of(parent);
        branch half =
            child.first < middle ? (branch){parent.first, middle} : (branch){middle, parent.end};
        if (half.first == child.first && half.end == child.end)
            return parent;
        parent = half;
    }
}

typedef struct partial {
    void *term; /* the sum of a branch that starts at this slice, while it waits for its sibling */
    int end;
} partial;

typedef struct summing {
    const cof_slices *slices;
    cof_slice_sum *sum;
    partial *partials; /* by index */
    void **spare;
    int spare_count;
    pthread_mutex_t lock;
} summing;

static bool is_own(const cof_slices *slices, branch part)
{
    return part.first >= slices->first && part.end <= slices->first + slices->own;
}

static void *take_term(summing *work)
{
    cof_slice_sum *sum = work->sum;
    pthread_mutex_lock(&work->lock);
    void *term = work->spare_count > 0 ? work->spare[--work->spare_count] : NULL;
    if (!term && (term = COF_NEW(&sum->pool, char, sum->size)))
        sum->terms[sum->term_count++] = term;
    pthread_mutex_unlock(&work->lock);
    return term;
}

/* Whichever of two siblings is finished last adds them up, and goes on to their parent. */
static void climb(summing *work, branch done, void *term)
{
    const cof_slices *slices = work->slices;
    pthread_mutex_lock(&work->lock);
    while (done.end - done.first < slices->count) {
        branch parent = parent_of(done, slices->count);
        bool is_left = parent.first == done.first;
        branch sibling =
            is_left ? (branch){done.end, parent.end} : (branch){parent.first, done.first};
        if (!is_own(slices, parent))
            break;
        partial *other = &work->partials[sibling.first - slices->first];
        if (other->end != sibling.end)
            break;
        void *left = is_left ? term : other->term, *right = is_left ? other->term : term;
        *other = (partial){0};
        pthread_mutex_unlock(&work->lock);
        work->sum->add(work->sum->context, left, right);
        pthread_mutex_lock(&work->lock);
        work->spare[work->spare_count++] = right;
        term = left;
        done = parent;
    }
    work->partials[done.first - slices->first] = (partial){term, done.end};
    pthread_mutex_unlock(&work->lock);
}

static cof_status find_term(void *context, int index, cof_job *job, cof_error *error)
{
    summing *work = context;
    void *term = take_term(work);
    cof_status status = term ? work->sum->find(work->sum->context, index, term, job, error)
                             : COF_FAIL_MEMORY(error);
    int slice = work->slices->first + index;
    if (status == COF_OK)
        climb(work, (branch){slice, slice + 1}, term);
    return status;
}

/* The sum of a branch ends up with the owner of its first slice. */
static void exchange(const summing *work, branch whole, void *arrival)
{
    const cof_slices *slices = work->slices;
    if (is_own(slices, whole) || whole.end <= slices->first ||
        whole.first >= slices->first + slices->own)
        return;
    int middle = middle_of(whole);
    exchange(work, (branch){whole.first, middle}, arrival);
    exchange(work, (branch){middle, whole.end}, arrival);
    cof_team *team = slices->team;
    int left = cof_team_owner(team, whole.first, slices->count),
        right = cof_team_owner(team, middle, slices->count);
    void *of_right = right == team->member ? work->partials[middle - slices->first].term : arrival;
    if (left == team->member && right != left)
        cof_team_receive(team, right, arrival, work->sum->size);
    if (left == team->member)
        work->sum->add(work->sum->context, work->partials[whole.first - slices->first].term,
                       of_right);
    else if (right == team->member)
        team->send(team->context, left, of_right, work->sum->size);
}

cof_status cof_slices_sum(const cof_slices *slices, cof_slice_sum *sum, cof_job *job,
                          cof_error *error)
{
    cof_pool pool = {0};
    if (!sum->terms)
        sum->terms = COF_NEW(&sum->pool, void *, slices->own + 1);
    summing work = {slices,
                    sum,
                    COF_NEW(&pool, partial, slices->own + 1),
                    COF_NEW(&pool, void *, slices->own + 1),
                    sum->term_count,
                    PTHREAD_MUTEX_INITIALIZER};
    cof_status status = pool.failed || !sum->terms ? COF_FAIL_MEMORY(error) : COF_OK;
    if (status == COF_OK) {
        memcpy(work.spare, sum->terms, (size_t)sum->term_count * sizeof(void *));
        status = cof_slices_each(slices, find_term, &work, sum->stage, job, error);
    }
    void *arrival = NULL;
    if (status == COF_OK && slices->team->size > 1 && !(arrival = take_term(&work)))
        status = COF_FAIL_MEMORY(error);
    if (status == COF_OK && (status = cof_team_agree(slices->team, status, error)) == COF_OK) {
        exchange(&work, (branch){0, slices->count}, arrival);
        sum->total = work.partials[0].term;
    }
    cof_pool_free(&pool);
    return status;
}

cof_status cof_slices_total(const cof_slices *slices, cof_slice_sum sum, void *total, cof_job *job,
                            cof_error *error)
{
    cof_status status = cof_slices_sum(slices, &sum, job, error);
    if (status == COF_OK && slices->team->member == 0)
        memcpy(total, sum.total, (size_t)sum.size);
    if (status == COF_OK)
        status = cof_team_share(slices->team, total, sum.size, error);
    cof_pool_free(&sum.pool);
    return status;
}
