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

static inline double dot(const double *a, const double *b, int count)
{
    double sums[4] = {0};
    int i = 0;
    for (; i + 4 <= count; i += 4)
#pragma omp simd
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    double sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for (; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* The triangle's diagonal holds inverses, and 0 for a dependent member. */
static void factorize(const cof_nnls *problem, active_set *set)
{
    int size = problem->size;
    /* Column by column, since the entries of a column do not wait for each other. */
    for (int b = 0; b < set->count; b++) {
        double *above = problem->triangle + b * size;
        int l = problem->members[b];
        if (b >= set->factored) {
            double diagonal = gram_entry(problem, l, l),
                   remainder = diagonal - dot(above, above, b);
            above[b] = remainder > rounding * diagonal ? 1 / sqrt(remainder) : 0;
        }
        for (int a = COF_MAX(b + 1, set->factored); a < set->count; a++) {
            double *row = problem->triangle + a * size;
            row[b] = (gram_entry(problem, problem->members[a], l) - dot(row, above, b)) * above[b];
        }
    }
    set->factored = set->count;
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

/* The smallest values come last. They are the ones that leave, and the triangle above them is kept.
 */
static void enrol(const cof_nnls *problem, active_set *set, int j)
{
    double *sizes = problem->trial,
           size = problem->solution[j] * problem->solution[j] * gram_entry(problem, j, j);
    int at = set->count++;
    for (; at > 0 && sizes[at - 1] < size; at--) {
        sizes[at] = sizes[at - 1];
        problem->members[at] = problem->members[at - 1];
    }
    sizes[at] = size;
    problem->members[at] = j;
}

void cof_nnls_solve(const cof_nnls *problem)
{
    active_set set = {0};
    for (int j = 0; j < problem->size; j++) {
        if (!(gram_entry(problem, j, j) > 0) || isinf(problem->target[j]))
            problem->solution[j] = 0;
        if (problem->solution[j] > 0)
            enrol(problem, &set, j);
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
