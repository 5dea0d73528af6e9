#include "workflow/slice_survey.h"

#include "base/error.h"
#include "base/numbers.h"
#include "matrix/view.h"

#include <math.h>

typedef struct survey {
    double lowest, highest, sum, squares;
    int64_t missing;
    cof_profile profile;
} survey;

static void place_finding(const cof_slice_store *store, int index, cof_finding *finding)
{
    int64_t line = store->first_line + store->slices.bounds[index] + finding->row;
    finding->row = store->slices.of_features ? finding->column : line;
    finding->column = store->slices.of_features ? line : finding->column;
}

static cof_status survey_slice(void *context, int index, void *term, cof_job *job, cof_error *error)
{
    cof_slice_store *store = context;
    cof_data data = {0};
    cof_status status = store->slices.open(store, index, job, &data, error);
    store->slices.close(store, index);
    survey *found = term;
    *found =
        (survey){data.lowest, data.highest, data.sum, data.squares, .missing = data.missing_count};
    if (status != COF_OK || (data.lowest == 0 && !isinf(data.highest)))
        return status;
    cof_matrix matrix;
    if ((status = cof_store_matrix(store, index, &matrix, error)) == COF_OK)
        status = cof_profile_matrix(&matrix, job, &found->profile, error);
    store->slices.close(store, index);
    place_finding(store, index, &found->profile.infinite);
    place_finding(store, index, &found->profile.negative);
    return status;
}

static void add_finding(cof_finding *sum, cof_finding addend)
{
    int64_t count = sum->count + addend.count;
    if (sum->count == 0 || (addend.count > 0 && addend.row < sum->row))
        *sum = addend;
    sum->count = count;
}

static void add_surveys(__attribute__((unused)) void *context, void *left, const void *right)
{
    survey *sum = left;
    const survey *addend = right;
    sum->lowest = fmin(sum->lowest, addend->lowest);
    sum->highest = fmax(sum->highest, addend->highest);
    sum->sum += addend->sum;
    sum->squares += addend->squares;
    sum->missing += addend->missing;
    add_finding(&sum->profile.infinite, addend->profile.infinite);
    add_finding(&sum->profile.negative, addend->profile.negative);
    sum->profile.is_signed |= addend->profile.is_signed;
}

cof_status cof_slices_survey(cof_slice_store *store, cof_profile *profile, cof_job *job,
                             cof_error *error)
{
    survey all = {0};
    cof_slice_sum sum = {sizeof all, "checking the values", store, survey_slice,
                         .add = add_surveys};
    cof_status status = cof_slices_total(&store->slices, sum, &all, job, error);
    cof_data *whole = &store->slices.whole;
    whole->lowest = all.lowest;
    whole->highest = all.highest;
    whole->sum = all.sum;
    whole->squares = all.squares;
    whole->missing_count = all.missing;
    *profile = all.profile;
    return status;
}

cof_line cof_slice_line(const cof_slice_store *store, int index, const cof_matrix *matrix,
                        int64_t row, double *room)
{
    cof_line line = {.number = store->first_line + store->slices.bounds[index] + row,
                     .values = room};
    line.count = cof_matrix_entries(matrix, row, room, &line.places);
    return line;
}

typedef struct measuring {
    cof_slice_store *store;
    bool by_line;
    cof_line_treatment *treat;
    const void *context;
    cof_moments *of_lines; /* this member's */
} measuring;

/* Sums are taken around the first value, so that a large offset costs no digits. */
typedef struct tally {
    double origin, sum, squares, minimum, maximum;
    int32_t observed, stored;
} tally;

static inline void add_value(tally *to, double value)
{
    to->stored++;
    if (isnan(value))
        return;
    if (to->observed++ == 0)
        to->origin = to->minimum = to->maximum = value;
    double deviation = value - to->origin;
    to->sum += deviation;
    to->squares += deviation * deviation;
    to->minimum = COF_MIN(to->minimum, value);
    to->maximum = COF_MAX(to->maximum, value);
}

/* Of `length` entries, those that were not stored are zeros. */
static cof_moments moments_of(const tally *of, int64_t length)
{
    double shift = of->observed > 0 ? of->sum / of->observed : 0;
    cof_moments stored = {of->observed, of->origin + shift, fmax(0, of->squares - shift * of->sum),
                          of->minimum, of->maximum};
    return cof_moments_join(stored, (cof_moments){.count = (double)(length - of->stored)});
}

static void measure_matrix(const measuring *work, int index, const cof_matrix *matrix, double *room,
                           tally *tallies, cof_moments *moments)
{
    for (int64_t row = 0; row < matrix->rows; row++) {
        cof_line line = cof_slice_line(work->store, index, matrix, row, room);
        work->treat(work->context, &line);
        if (!work->by_line) {
            for (int64_t i = 0; i < line.count; i++)
                add_value(&tallies[cof_line_place(&line, i)], line.values[i]);
            continue;
        }
        tally own = {0};
        for (int64_t i = 0; i < line.count; i++)
            add_value(&own, line.values[i]);
        moments[row] = moments_of(&own, matrix->columns);
    }
    for (int64_t place = 0; !work->by_line && place < matrix->columns; place++)
        moments[place] = moments_of(&tallies[place], matrix->rows);
}

static cof_status measure_slice(void *context, int index, void *moments,
                                __attribute__((unused)) cof_job *job, cof_error *error)
{
    const measuring *work = context;
    cof_slice_store *store = work->store;
    cof_pool pool = {0};
    cof_matrix matrix;
    double *room = COF_NEW(&pool, double, store->inputs->width);
    tally *tallies = COF_NEW(&pool, tally, work->by_line ? 0 : store->inputs->width);
    cof_status status =
        pool.failed ? COF_FAIL_MEMORY(error) : cof_store_matrix(store, index, &matrix, error);
    if (status == COF_OK)
        measure_matrix(work, index, &matrix, room, tallies, moments);
    store->slices.close(store, index);
    cof_pool_free(&pool);
    return status;
}

static cof_status measure_lines(void *context, int index, cof_job *job, cof_error *error)
{
    const measuring *work = context;
    return measure_slice(context, index, work->of_lines + work->store->slices.bounds[index], job,
                         error);
}

static void join_moments(void *context, void *left, const void *right)
{
    cof_moments *sum = left;
    for (int64_t place = 0; place < ((measuring *)context)->store->inputs->width; place++)
        sum[place] = cof_moments_join(sum[place], ((const cof_moments *)right)[place]);
}

cof_status cof_slices_moments(cof_slice_store *store, bool of_features, cof_line_treatment *treat,
                              const void *context, cof_moments *moments, cof_job *job,
                              cof_error *error)
{
    const cof_slices *slices = &store->slices;
    int64_t size = sizeof *moments;
    measuring work = {store, of_features == slices->of_features, treat, context, NULL};
    if (!work.by_line) {
        cof_slice_sum sum = {size * store->inputs->width, "preprocessing", &work, measure_slice,
                             .add = join_moments};
        return cof_slices_total(slices, sum, moments, job, error);
    }
    work.of_lines = moments + store->first_line;
    cof_status status = cof_slices_each(slices, measure_lines, &work, "preprocessing", job, error);
    if (status != COF_OK)
        return status;
    return cof_team_join(slices->team,
                         (cof_bytes){work.of_lines, size * slices->bounds[slices->own]},
                         (cof_bytes){moments, size * store->inputs->lines}, error);
}
