#include "factor/nnls.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

/* A member that keeps less than this share of its diagonal, once the earlier members are taken out,
 * depends on them as far as a float32 Gram matrix can tell. */
static const double rounding = 1e-6;

typedef struct active_set {
    int count;    /* the members are the values that may be positive */
    int factored; /* how many of them the Cholesky triangle covers */
} active_set;

cof_nnls cof_nnls_new(cof_pool *pool, int size)
{
    return (cof_nnls){size,
                      COF_NEW(pool, double, (size * size)),
                      COF_NEW(pool, double, size),
                      COF_NEW(pool, double, size),
                      COF_NEW(pool, double, (size * size)),
                      COF_NEW(pool, double, size),
                      COF_NEW(pool, double, size),
                      COF_NEW(pool, int, size)};
}

static double gram_entry(const cof_nnls *problem, int j, int l)
{
    return problem->gram[COF_MAX(j, l) * problem->size + COF_MIN(j, l)];
}

static double dot(const double *a, const double *b, int count)
{
    double even = 0, odd = 0;
    int i = 0;
    for (; i + 1 < count; i += 2) {
        even += a[i] * b[i];
        odd += a[i + 1] * b[i + 1];
    }
    return even + odd + (i < count ? a[i] * b[i] : 0);
}

/* The triangle's diagonal holds inverses, and 0 for a dependent member. */
static void factorize(const cof_nnls *problem, active_set *set)
{
    int size = problem->size;
    for (; set->factored < set->count; set->factored++) {
        int a = set->factored, j = problem->members[a];
        double *row = problem->triangle + a * size;
        for (int b = 0; b < a; b++) {
            const double *above = problem->triangle + b * size;
            row[b] = (gram_entry(problem, j, problem->members[b]) - dot(row, above, b)) * above[b];
        }
        double diagonal = gram_entry(problem, j, j), remainder = diagonal - dot(row, row, a);
        row[a] = remainder > rounding * diagonal ? 1 / sqrt(remainder) : 0;
    }
}

/* A dependent member stays where it is, so that rounding cannot move it, unless it has a real
 * slope, which it then follows for a long way. */
static void solve_for_members(const cof_nnls *problem, const active_set *set)
{
    int size = problem->size;
    double *triangle = problem->triangle, *trial = problem->trial, *forward = problem->forward;
    for (int a = 0; a < set->count; a++) {
        int j = problem->members[a];
        double slope = problem->target[j] - dot(triangle + a * size, forward, a);
        forward[a] = slope * triangle[a * size + a];
        trial[a] = problem->solution[j];
        if (triangle[a * size + a] == 0 && fabs(slope) > 4 * rounding * fabs(problem->target[j]))
            trial[a] += slope / (rounding * gram_entry(problem, j, j));
    }
    for (int a = set->count - 1; a >= 0; a--) {
        if (triangle[a * size + a] != 0)
            trial[a] = forward[a] * triangle[a * size + a];
        for (int b = 0; b < a; b++)
            forward[b] -= triangle[a * size + b] * trial[a];
    }
}

/* Go towards the trial as far as the values stay non-negative. True if it was reached. */
static bool advance(const cof_nnls *problem, active_set *set)
{
    double share = 1;
    int blocking = -1;
    for (int a = 0; a < set->count; a++) {
        double value = problem->solution[problem->members[a]], trial = problem->trial[a];
        if (trial < 0 && value / (value - trial) < share) {
            share = value / (value - trial);
            blocking = a;
        }
    }
    for (int a = 0; a < set->count; a++) {
        double *value = &problem->solution[problem->members[a]];
        *value = a == blocking ? 0 : fmax(0, *value + share * (problem->trial[a] - *value));
    }
    if (blocking < 0)
        return true;
    memmove(problem->members + blocking, problem->members + blocking + 1,
            (size_t)(--set->count - blocking) * sizeof *problem->members);
    set->factored = blocking;
    return false;
}

/* The value at zero that has most to gain by rising, or -1. */
static int best_newcomer(const cof_nnls *problem, const active_set *set)
{
    int best = -1;
    double best_gain = 0;
    for (int j = 0; j < problem->size; j++) {
        double diagonal = gram_entry(problem, j, j), slope = problem->target[j];
        if (problem->solution[j] > 0 || !(diagonal > 0) || !(slope > 0))
            continue;
        bool is_member = false;
        for (int a = 0; a < set->count; a++) {
            slope -= gram_entry(problem, j, problem->members[a]) *
                     problem->solution[problem->members[a]];
            is_member |= problem->members[a] == j;
        }
        if (!is_member && slope > 1e-9 * problem->target[j] &&
            slope * slope > best_gain * diagonal) {
            best_gain = slope * slope / diagonal;
            best = j;
        }
    }
    return best;
}

void cof_nnls_solve(const cof_nnls *problem)
{
    active_set set = {0};
    for (int j = 0; j < problem->size; j++) {
        if (!(gram_entry(problem, j, j) > 0) || isinf(problem->target[j]))
            problem->solution[j] = 0;

        if (problem->solution[j] > 0)
            problem->members[set.count++] = j;
    }
    /* The limit only ends cycles that rounding could cause. */
    for (int round = 0; round < 4 * problem->size + 8; round++) {
        factorize(problem, &set);
        solve_for_members(problem, &set);
        if (!advance(problem, &set))
            continue;
        int newcomer = set.count < problem->size ? best_newcomer(problem, &set) : -1;
        if (newcomer < 0)
            break;
        problem->members[set.count++] = newcomer;
    }
}
