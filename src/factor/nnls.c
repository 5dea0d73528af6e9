#include "factor/nnls.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

/* A member that keeps less than this share of its diagonal, once the earlier members are taken out,
 * depends on them as far as a float32 Gram matrix can tell. */
static const double rounding = 1e-6;

enum {
    CHUNK = 8 /* entries of the triangle that are found together */
};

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
                      COF_NEW(pool, double, (size * cof_round_up(size, CHUNK))),
                      COF_NEW(pool, double, size + CHUNK),
                      COF_NEW(pool, double, size),
                      COF_NEW(pool, int, size)};
}

static double gram_entry(const cof_nnls *problem, int j, int l)
{
    return problem->gram[COF_MAX(j, l) * problem->size + COF_MIN(j, l)];
}

static double *triangle_row(const cof_nnls *problem, int b)
{
    return problem->triangle + b * cof_round_up(problem->size, CHUNK);
}

/* The upper Cholesky triangle. Its diagonal holds inverses, and a dependent member's row is 0. */
static void factorize(const cof_nnls *problem, active_set *set)
{
    for (int b = 0; b < set->count; b++) {
        double *row = triangle_row(problem, b);
        int l = problem->members[b];
        for (int first = COF_MAX(b, set->factored) / CHUNK * CHUNK; first < set->count;
             first += CHUNK) {
            double taken[CHUNK] = {0};
            for (int c = 0; c < b; c++) {
                const double *above = triangle_row(problem, c);
#pragma GCC unroll 8
                for (int n = 0; n < CHUNK; n++)
                    taken[n] += above[b] * above[first + n];
            }
            memcpy(problem->forward, taken, sizeof taken);
            for (int a = COF_MAX(first, b); a < COF_MIN(first + CHUNK, set->count); a++) {
                double entry = gram_entry(problem, problem->members[a], l);
                double left = entry - problem->forward[a - first];
                row[a] = a > b ? left * row[b] : left > rounding * entry ? 1 / sqrt(left) : 0;
            }
        }
    }
    set->factored = set->count;
}

/* A dependent member stays where it is, so that rounding cannot move it, unless it has a real
 * slope, which it then follows for a long way. */
static void solve_for_members(const cof_nnls *problem, const active_set *set)
{
    double *trial = problem->trial, *forward = problem->forward;
    for (int a = 0; a < set->count; a++)
        forward[a] = problem->target[problem->members[a]];
    for (int a = 0; a < set->count; a++) {
        int j = problem->members[a];
        const double *row = triangle_row(problem, a);
        double slope = forward[a], step = forward[a] = slope * row[a];
        trial[a] = problem->solution[j];
        if (row[a] == 0 && fabs(slope) > 4 * rounding * fabs(problem->target[j]))
            trial[a] += slope / (rounding * gram_entry(problem, j, j));
#pragma omp simd
        for (int b = a + 1; b < set->count; b++)
            forward[b] -= row[b] * step;
    }
    for (int a = set->count - 1; a >= 0; a--) {
        double diagonal = triangle_row(problem, a)[a];
        if (diagonal != 0)
            trial[a] = forward[a] * diagonal;
        for (int b = 0; b < a; b++)
            forward[b] -= triangle_row(problem, b)[a] * trial[a];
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

static double gram_times_solution(const cof_nnls *problem, int j)
{
    double along = 0, down = 0;
#pragma omp simd reduction(+ : along)
    for (int l = 0; l < j; l++)
        along += problem->gram[j * problem->size + l] * problem->solution[l];
#pragma omp simd reduction(+ : down)
    for (int l = j; l < problem->size; l++)
        down += problem->gram[l * problem->size + j] * problem->solution[l];
    return along + down;
}

static bool is_member(const cof_nnls *problem, const active_set *set, int j)
{
    for (int a = 0; a < set->count; a++)
        if (problem->members[a] == j)
            return true;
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
        slope -= gram_times_solution(problem, j);
        if (slope > 1e-9 * problem->target[j] && slope * slope > best_gain * diagonal &&
            !is_member(problem, set, j)) {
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
