#include "cluster/labelled.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "base/random.h"
#include "base/tasks.h"
#include "cluster/kmeans.h"
#include "kernels/distances.h"

#include <math.h>
#include <string.h>

enum {
    MOST_MAPPED = 2000,
    MOST_ITERATIONS = 300
};

static const double stress_tolerance = 1e-4;

typedef struct cluster {
    double size, x, y;
    double spread; /* the mean distance between its points */
    int label;     /* its commonest */
    double hits;   /* points of that label */
} cluster;

static void describe_clusters(const cof_skinny *map, const int32_t *of_point, const int32_t *labels,
                              int classes, int32_t *table, cluster *clusters)
{
    for (int64_t i = 0; i < map->rows; i++) {
        cluster *own = &clusters[of_point[i]];
        const float *point = cof_skinny_row(map, i);
        own->size++;
        own->x += point[0];
        own->y += point[1];
        table[of_point[i] * classes + labels[i]]++;
        for (int64_t other = 0; other < i; other++) {
            if (of_point[other] != of_point[i])
                continue;
            double dx = point[0] - cof_skinny_row(map, other)[0];
            double dy = point[1] - cof_skinny_row(map, other)[1];
            own->spread += sqrt(dx * dx + dy * dy);
        }
    }
    for (int c = 0; c < classes; c++) {
        cluster *own = &clusters[c];
        for (int label = 0; label < classes; label++)
            if (table[c * classes + label] > own->hits) {
                own->hits = table[c * classes + label];
                own->label = label;
            }
        own->x /= fmax(own->size, 1);
        own->y /= fmax(own->size, 1);
        own->spread /= fmax(own->size * (own->size - 1) / 2, 1);
    }
}

/* A class's clusters are merged, unless they lie further apart than their spreads add up to. */
static void add_class(const cluster *clusters, int classes, int label, double members,
                      cof_purity *purity)
{
    double size = 0, hits = 0, spreads = 0, gaps = 0, pairs = 0;
    for (const cluster *own = clusters; own < clusters + classes; own++) {
        if (own->size == 0 || own->label != label)
            continue;
        size += own->size;
        hits += own->hits;
        spreads += own->spread;
        for (const cluster *other = clusters; other < own; other++)
            if (other->size > 0 && other->label == label) {
                gaps += hypot(own->x - other->x, own->y - other->y);
                pairs++;
            }
    }
    if (2 * hits <= members || gaps > pairs * spreads)
        return;
    purity->found++;
    purity->index += hits / size * hits / members;
}

cof_status cof_map_purity(const cof_skinny *map, const int32_t *clusters, const int32_t *labels,
                          int classes, cof_purity *purity, cof_error *error)
{
    cof_pool pool = {0};
    int32_t *table = COF_NEW(&pool, int32_t, (classes * classes));
    if (!table)
        return COF_FAIL_MEMORY(error);
    cluster described[COF_MOST_SEGMENTS] = {{0}};
    describe_clusters(map, clusters, labels, classes, table, described);
    *purity = (cof_purity){0};
    for (int label = 0; label < classes; label++) {
        double members = 0;
        for (int c = 0; c < classes; c++)
            members += table[c * classes + label];
        add_class(described, classes, label, members, purity);
    }
    cof_pool_free(&pool);
    return COF_OK;
}

typedef struct mapping {
    const cof_labelled *data;
    int count;
    int64_t stride;
    float *distances;
    cof_purity *purities;
    cof_agreement *agreements;
    cof_skinny maps; /* one after another */
} mapping;

/* Metric scaling by SMACOF, from random places. `places` has room for two sets of x and y. */
static void draw_map(const mapping *work, cof_random *random, float *places, cof_job *job,
                     const cof_skinny *map)
{
    const cof_distance_kernels *kernels = COF_KERNELS(cof_distance_kernels, job);
    int count = work->count;
    float *next = places + 2 * count;
    for (int i = 0; i < 2 * count; i++)
        places[i] = (float)cof_random_uniform(random);
    double before = INFINITY;
    for (int round = 0; round < MOST_ITERATIONS && cof_job_continues(job, "mapping", -1); round++) {
        double stress = 0;
        for (int i = 0; i < count; i++) {
            cof_pull pull =
                kernels->pull(work->distances + i * work->stride, places, places + count, count, i);
            next[i] = pull.x / (float)count;
            next[count + i] = pull.y / (float)count;
            stress += pull.stress;
        }
        memcpy(places, next, (size_t)count * 2 * sizeof *next);
        if (before - stress <= stress_tolerance * stress)
            break;
        before = stress;
    }
    for (int i = 0; i < 2 * count; i++)
        cof_skinny_row(map, i % count)[i / count] = places[i];
}

static cof_status judge_map(void *context, int number, cof_job *job, cof_error *error)
{
    const mapping *work = context;
    cof_pool pool = {0};
    cof_random random = cof_random_stream(job->run.seed, (uint64_t)number + 1);
    cof_skinny map = cof_skinny_part(&work->maps, (int64_t)number * work->count, work->count);
    float *places = COF_NEW(&pool, float, 4 * work->count);
    int32_t *clusters = COF_NEW(&pool, int32_t, work->count);
    cof_kmeans_plan plan = {work->data->classes, 10, 300, .seed = cof_random_bits(&random)};
    cof_status status = pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
    if (status == COF_OK) {
        draw_map(work, &random, places, job, &map);
        status = cof_kmeans(&map, &plan, clusters, job, error);
    }
    if (status == COF_OK)
        status = cof_map_purity(&map, clusters, work->data->labels, work->data->classes,
                                &work->purities[number], error);
    if (status == COF_OK)
        status = cof_compare_labels(clusters, work->data->labels, work->count,
                                    &work->agreements[number], error);
    cof_pool_free(&pool);
    return status;
}

cof_status cof_purity_index(const cof_labelled *data, int starts, cof_job *job,
                            cof_evaluation *evaluation, double *map, cof_error *error)
{
    cof_pool pool = {0};
    cof_lines others = data->coordinates;
    int count = (int)(others.length = COF_MIN(others.length, MOST_MAPPED));
    mapping work = {data,
                    count,
                    cof_spread_stride(count),
                    COF_NEW(&pool, float, (count * cof_spread_stride(count))),
                    COF_NEW(&pool, cof_purity, starts),
                    COF_NEW(&pool, cof_agreement, starts),
                    cof_skinny_new(&pool, (int64_t)starts * count, 2)};
    cof_keyed *order = COF_NEW(&pool, cof_keyed, starts);
    cof_status status = pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
    for (int i = 0; status == COF_OK && i < count; i++) {
        float *row = work.distances + i * work.stride;
        COF_KERNELS(cof_distance_kernels, job)
            ->squared(cof_skinny_row(&data->points, i), others, row);
        for (int other = 0; other < count; other++)
            row[other] = sqrtf(row[other]);
    }
    if (status == COF_OK)
        status = cof_run_tasks(judge_map, &work, starts, false, "mapping", job, error);
    if (status == COF_OK) {
        for (int i = 0; i < starts; i++)
            order[i] = (cof_keyed){work.purities[i].index, i};
        cof_sort_keyed(order, starts);
        evaluation->purity = order[starts / 2].key;
        int64_t median = order[starts / 2].index;
        evaluation->found_classes = work.purities[median].found;
        evaluation->map_clusters = work.agreements[median];
        for (int i = 0; map && i < 2 * count; i++)
            map[2 * data->origins[i / 2] + i % 2] =
                cof_skinny_row(&work.maps, median * count + i / 2)[i % 2];
        evaluation->lowest_purity = order[0].key;
        evaluation->highest_purity = order[starts - 1].key;
    }
    cof_pool_free(&pool);
    return status;
}
