#include "report/scatter.h"

#include "base/numbers.h"
#include "base/random.h"
#include "io/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Runs of digits compare as numbers, so that "Layer 2" comes before "Layer 10". */
static int compare_naturally(const void *left, const void *right)
{
    static const char digits[] = "0123456789";
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    for (; *a && *b; a++, b++) {
        size_t a_run = strspn(a, digits), b_run = strspn(b, digits);
        if (a_run && b_run && a_run != b_run)
            return a_run < b_run ? -1 : 1;
        if (*a != *b)
            break;
    }
    return (unsigned char)*a - (unsigned char)*b;
}

cof_classes cof_classes_of(const char *const *labels, int64_t rows, cof_pool *pool)
{
    cof_name_set names = {.pool = pool};
    int32_t *of = COF_NEW(pool, int32_t, rows);
    for (int64_t row = 0; row < rows && !pool->failed; row++)
        of[row] = *labels[row] ? (int32_t)cof_name_add(&names, labels[row]) : -1;
    const char **sorted = cof_pool_copy(pool, names.names, names.count, sizeof *sorted);
    int32_t *places = COF_NEW(pool, int32_t, names.count);
    cof_classes classes = {
        {(int)names.count, "Class", sorted, 's'}, of, COF_NEW(pool, int64_t, names.count + 1)};
    if (pool->failed)
        return classes;
    qsort(sorted, names.count, sizeof *sorted, compare_naturally);
    for (int32_t i = 0; i < names.count; i++)
        places[cof_name_find(&names, sorted[i])] = i;
    for (int64_t row = 0; row < rows; row++)
        classes.sizes[1 + (of[row] = of[row] < 0 ? -1 : places[of[row]])]++;
    return classes;
}

void cof_scatter_pick(cof_scatter *scatter, int64_t first, int64_t rows, int most, cof_pool *pool)
{
    int64_t *order = COF_NEW(pool, int64_t, rows);
    if (order)
        cof_random_permutation(&(cof_random){0}, rows, order);
    scatter->rows = order;
    scatter->count = (int)COF_MIN(rows, most);
    for (int i = 0; order && i < scatter->count; i++)
        order[i] += first;
}

void cof_draw_scatter(cof_markup *svg, const cof_scatter *scatter, double top, double side)
{
    const float *places[2] = {scatter->places, scatter->places + scatter->count};
    const cof_categories *keys = &scatter->classes->keys;
    double middle[2], extent = 1e-30;
    for (int axis = 0; axis < 2; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (int i = 0; i < scatter->count; i++)
            low = fmin(low, places[axis][i]), high = fmax(high, places[axis][i]);
        middle[axis] = (low + high) / 2;
        extent = fmax(extent, high - low);
    }
    double radius = COF_MAX(COF_MIN(side / 5 / sqrt(scatter->count), side / 110), 1.3);
    double scale = (side - 4 * radius - 8) / extent;
    cof_put(svg,
            "<rect x=\".5\" y=\"%f\" width=\"%f\" height=\"%f\" fill=\"none\" stroke=\"#ccc\"/>"
            "<g class=\"dots\" fill-opacity=\".85\" stroke=\"#000\" stroke-opacity=\".25\" "
            "stroke-width=\".5\">",
            top + 0.5, side - 1, side - 1);
    for (int i = 0; i < scatter->count; i++) {
        int64_t row = scatter->rows[i];
        int key = scatter->classes->of[row];
        cof_put(svg, "<circle cx=\"%f\" cy=\"%f\" r=\"%f\" fill=\"%x\"",
                side / 2 + scale * (places[0][i] - middle[0]),
                top + side / 2 - scale * (places[1][i] - middle[1]), radius,
                cof_segment_colour(key));
        if (keys->kind == 's')
            cof_put(svg, " data-s=\"%d\"", key + 1);
        if (scatter->ids && scatter->ids->texts)
            cof_put(svg, " data-tip=\"%s", scatter->ids->texts[row]);
        else if (scatter->ids)
            cof_put(svg, " data-tip=\"Row %ld", (long)row + 1);
        if (scatter->ids && keys->names && key >= 0)
            cof_put(svg, " · %s", keys->names[key]);
        cof_put(svg, scatter->ids ? "\"/>" : "/>");
    }
    cof_put(svg, "</g>");
}
