#include "cocluster/mending.h"

#include "base/numbers.h"
#include "base/order.h"

#include <math.h>
#include <string.h>

/* A pixel keeps up to this multiple of the usual squared distance to its most alike neighbour. */
static const double roughness_limit = 2;

/* Of a section's bright pixels: a dim one has under this share of their total, and a noisy area
 * over this multiple of their roughness. */
static const double dim_share = 0.2, noisy_multiple = 3;

bool cof_centre_sections(cof_image *image, cof_job *job)
{
    const int32_t *starts = image->layout.section_starts;
    for (int section = 0; section < image->layout.section_count; section++) {
        cof_skinny part =
            cof_skinny_part(&image->data, starts[section], starts[section + 1] - starts[section]);
        if (!cof_rows_centre(&part, NULL, job))
            return false;
    }
    return true;
}

/* The most alike neighbour is taken so that a pixel on an edge or in a thin stripe counts as calm.
 */
static double roughness(const cof_image *image, int32_t pixel, const cof_row_kernels *kernels)
{
    cof_stencil links = cof_stencil_at(&image->graph, pixel);
    const float *row = cof_skinny_row(&image->data, pixel);
    int64_t stride = image->data.stride;
    float least = 0;
    for (int32_t i = 0; i < links.length; i++) {
        float distance = kernels->squared_distance(row, row + links.offsets[i] * stride, stride);
        least = i == 0 || distance < least ? distance : least;
    }
    return least;
}

/* An empty spot amid tissue says nothing; an empty area is a finding, and stays. */
static void calm_pixel(cof_image *image, int32_t pixel, const float *brightness, double kept,
                       double *mean, const cof_row_kernels *kernels)
{
    cof_stencil links = cof_stencil_at(&image->graph, pixel);
    float *row = cof_skinny_row(&image->data, pixel);
    int64_t stride = image->data.stride;
    double all = 0, filled = 0;
    for (int32_t i = 0; i < links.length; i++) {
        all += links.weights[i];
        filled += brightness[pixel + links.offsets[i]] == 0 ? 0 : links.weights[i];
    }
    if (filled <= all / 2)
        return;
    kept = brightness[pixel] == 0 ? 0 : kept;
    for (int64_t i = 0; i < stride; i++)
        mean[i] = kept * row[i];
    for (int32_t i = 0; i < links.length; i++)
        if (brightness[pixel + links.offsets[i]] > 0)
            kernels->add(row + links.offsets[i] * stride, stride,
                         (1 - kept) * links.weights[i] / filled, mean);
    for (int64_t i = 0; i < stride; i++)
        row[i] = (float)mean[i];
}

/* Per pixel, but for `mean`, which is a row. */
typedef struct workspace {
    const float *brightness;
    double *rough, *spare, *mean;
    bool *is_dim;
} workspace;

/* Mark the pixels that are dim, as most of their neighbours are. Returns the usual roughness of the
 * bright ones. */
static double find_dim_areas(const cof_image *image, int32_t first, int32_t end,
                             const workspace *room)
{
    for (int32_t pixel = first; pixel < end; pixel++)
        room->spare[pixel - first] = room->brightness[pixel];
    double bright = cof_select(room->spare, end - first, (int64_t)(0.9 * (end - first)));
    int32_t count = 0;
    for (int32_t pixel = first; pixel < end; pixel++) {
        if (room->brightness[pixel] > bright / 2)
            room->spare[count++] = room->rough[pixel];
        if (room->brightness[pixel] >= dim_share * bright)
            continue;
        cof_stencil links = cof_stencil_at(&image->graph, pixel);
        int32_t dim = 0;
        for (int32_t i = 0; i < links.length; i++)
            dim += room->brightness[pixel + links.offsets[i]] < dim_share * bright;
        room->is_dim[pixel] = 3 * dim > links.length;
    }
    return cof_median(room->spare, count);
}

/* Returns whether anything changed. */
static bool quieten_section(cof_image *image, int32_t first, int32_t end, const workspace *room,
                            const cof_row_kernels *kernels)
{
    double usual = find_dim_areas(image, first, end, room), noise = 0, count = 0;
    memset(room->mean, 0, (size_t)image->data.stride * sizeof *room->mean);
    for (int32_t pixel = first; pixel < end; pixel++)
        if (room->is_dim[pixel]) {
            kernels->add(cof_skinny_row(&image->data, pixel), image->data.stride, 1, room->mean);
            noise += room->rough[pixel], count++;
        }
    if (!(noise > noisy_multiple * usual * count))
        return false;
    double kept = sqrt(usual * count / noise);
    for (int32_t pixel = first; pixel < end; pixel++) {
        float *row = cof_skinny_row(&image->data, pixel);
        for (int i = 0; room->is_dim[pixel] && i < image->data.width; i++)
            row[i] = (float)(kept * row[i] + (1 - kept) * room->mean[i] / count);
    }
    return true;
}

static void measure_roughness(const cof_image *image, double *rough, const cof_job *job)
{
#pragma omp parallel for num_threads(job->threads)
    for (int32_t pixel = 0; pixel < image->layout.count; pixel++)
        rough[pixel] = roughness(image, pixel, COF_KERNELS(cof_row_kernels, job));
}

static void calm_image(cof_image *image, const workspace *room, const cof_job *job)
{
    const cof_row_kernels *kernels = COF_KERNELS(cof_row_kernels, job);
    int32_t pixels = image->layout.count, positive = 0;
    double *rough = room->rough;
    measure_roughness(image, rough, job);
    bool changed = false;
    for (const int32_t *start = image->layout.section_starts; *start < pixels; start++)
        changed |= start[1] > start[0] && quieten_section(image, start[0], start[1], room, kernels);
    if (changed)
        measure_roughness(image, rough, job);
    for (int32_t pixel = 0; pixel < pixels; pixel++)
        if (rough[pixel] > 0)
            room->spare[positive++] = rough[pixel];
    double limit = roughness_limit * cof_median(room->spare, positive);
    for (int32_t pixel = 0; pixel < pixels; pixel++)
        if (rough[pixel] > limit || room->brightness[pixel] == 0)
            calm_pixel(image, pixel, room->brightness, sqrt(limit / rough[pixel]), room->mean,
                       kernels);
}

bool cof_calm_outliers(cof_image *image, const float *brightness, cof_job *job)
{
    cof_pool pool = {0};
    int32_t pixels = image->layout.count;
    workspace room = {brightness, COF_NEW(&pool, double, pixels), COF_NEW(&pool, double, pixels),
                      COF_NEW(&pool, double, image->data.stride), COF_NEW(&pool, bool, pixels)};
    bool ok = !pool.failed;
    if (ok)
        calm_image(image, &room, job);
    cof_pool_free(&pool);
    return ok;
}
