/* A coronal section of a folded brain. Shapes are signed distances in a plane where the section is
 * about 2 wide, with y downwards, so one seed gives one anatomy at every resolution. */
#include "cocluster/simulate.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "base/random.h"

#include <math.h>

enum tissue {
    OUTER_CORTEX,
    MIDDLE_CORTEX,
    DEEP_CORTEX,
    WHITE_MATTER,
    STRIATUM,
    THALAMUS,
    LINING
};
const char *const cof_tissue_names[] = {"outer cortex",    "middle cortex", "deep cortex",
                                        "white matter",    "striatum",      "thalamus",
                                        "ventricle lining"};

enum {
    FOLDS_PER_SIDE = 7,
    FOLDS = 2 * FOLDS_PER_SIDE + 1
};
static const double HALF_WIDTH = 1, HALF_HEIGHT = 0.74, SLIDE_WIDTH = 2.2, SLIDE_HEIGHT = 1.68;
static const double SURVEY_PITCH = 0.015;
static const double LAYER_DEPTHS[] = {0.028, 0.062, 0.098}, LINING_DEPTH = 0.02;

typedef struct fold {
    double x, y, to_x, to_y;
} fold;

typedef struct anatomy {
    uint64_t seed;
    fold folds[FOLDS];
} anatomy;

double cof_smooth_noise(uint64_t seed, double x, double y)
{
    double left = floor(x), top = floor(y), sum = 0;
    double across = x - left, down = y - top;
    across *= across * (3 - 2 * across);
    down *= down * (3 - 2 * down);
    for (int corner = 0; corner < 4; corner++) {
        int64_t column = (int64_t)left + corner % 2, row = (int64_t)top + corner / 2;
        cof_random random = {seed + cof_mix(((uint64_t)column << 32) + (uint64_t)row)};
        sum += (corner % 2 ? across : 1 - across) * (corner / 2 ? down : 1 - down) *
               cof_random_uniform(&random);
    }
    return 2 * sum - 1;
}

/* The lesser of two distances, with the corner between them rounded over `radius`. */
static double blend(double a, double b, double radius)
{
    double overlap = COF_MAX(radius - fabs(a - b), 0);
    return COF_MIN(a, b) - overlap * overlap / (4 * radius);
}

/* Roughly the distance to a tilted ellipse, negative inside. */
static inline double ellipse(double x, double y, double width, double height, double tilt)
{
    double u = (x * cos(tilt) + y * sin(tilt)) / width,
           v = (y * cos(tilt) - x * sin(tilt)) / height;
    double level = sqrt(u * u + v * v);
    double slope = sqrt(u * u / (width * width) + v * v / (height * height));
    return slope > 0 ? level * (level - 1) / slope : -COF_MIN(width, height);
}

static double distance_to_fold(const fold *line, double x, double y)
{
    double dx = line->to_x - line->x, dy = line->to_y - line->y;
    double along = ((x - line->x) * dx + (y - line->y) * dy) / (dx * dx + dy * dy);
    along = COF_MIN(COF_MAX(along, 0), 1);
    double px = x - line->x - along * dx, py = y - line->y - along * dy;
    return sqrt(px * px + py * py);
}

static anatomy draw_anatomy(uint64_t seed)
{
    cof_random random = cof_random_stream(seed, 0);
    anatomy brain = {.seed = cof_random_bits(&random),
                     .folds[FOLDS - 1] = {0, -HALF_HEIGHT, 0, -0.38}};
    for (int i = 0; i < FOLDS - 1; i++) {
        int place = i / 2;
        double angle =
            (0.37 * (place + 1) + 0.1 * (cof_random_uniform(&random) - 0.5)) * (i % 2 ? 1 : -1);
        double length = (place % 2 ? 0.11 : 0.19) + 0.08 * cof_random_uniform(&random);
        double heading = angle + 0.4 * (cof_random_uniform(&random) - 0.5);
        double x = HALF_WIDTH * sin(angle), y = -HALF_HEIGHT * cos(angle);
        brain.folds[i] = (fold){x, y, x - length * sin(heading), y + length * cos(heading)};
    }
    return brain;
}

/* The segment at a place. `inside` is the distance to the nearest edge, negative off the tissue. */
static int32_t tissue_at(const anatomy *brain, double at_x, double at_y, double *inside)
{
    double x = at_x, y = at_y;
    static const double frequencies[] = {3, 8, 20};
    for (int octave = 0; octave < COF_LENGTH(frequencies); octave++) {
        double frequency = frequencies[octave], amplitude = 0.13 / frequency;
        uint64_t seed = brain->seed + 2 * (uint64_t)octave;
        x += amplitude * cof_smooth_noise(seed, frequency * at_x, frequency * at_y);
        y += amplitude * cof_smooth_noise(seed + 1, frequency * at_x, frequency * at_y);
    }
    double depth = -ellipse(x, y, HALF_WIDTH, HALF_HEIGHT, 0), side = fabs(x);
    depth = blend(depth, ellipse(x, y - HALF_HEIGHT, 0.1, 0.13, 0), 0.15);
    for (int i = 0; i < FOLDS; i++)
        depth = blend(depth, distance_to_fold(&brain->folds[i], x, y) - 0.004, 0.07);
    double ventricle = blend(ellipse(side - 0.15, y + 0.15, 0.11, 0.035, -0.45),
                             ellipse(side - 0.06, y + 0.08, 0.02, 0.06, 0.3), 0.04);
    ventricle = fmin(ventricle, distance_to_fold(&(fold){0, 0.11, 0, 0.29}, x, y) - 0.011);
    *inside = COF_MIN(depth, ventricle);
    for (int layer = 0; layer < COF_LENGTH(LAYER_DEPTHS); layer++)
        if (depth < LAYER_DEPTHS[layer])
            return OUTER_CORTEX + layer;
    if (ventricle < LINING_DEPTH)
        return LINING;
    if (ellipse(side - 0.12, y - 0.18, 0.13, 0.17, -0.3) < 0 ||
        ellipse(side - 0.25, y - 0.38, 0.05, 0.025, -0.5) < 0)
        return THALAMUS;
    if (ellipse(side - 0.23, y + 0.09, 0.09, 0.065, -0.3) < 0 ||
        ellipse(side - 0.44, y - 0.09, 0.085, 0.18, -0.15) < 0)
        return STRIATUM;
    return WHITE_MATTER;
}

typedef struct raster {
    int64_t width, height, on_tissue;
    double *inside;
    int32_t *segment_of;
    cof_pool pool;
} raster;

static void scan(raster *grid, const anatomy *brain, double pitch, cof_job *job)
{
    int64_t on_tissue = 0;
#pragma omp parallel for num_threads(job->threads) schedule(dynamic, 8) reduction(+ : on_tissue)
    for (int64_t row = 0; row < grid->height; row++) {
        if (!cof_job_continues(job, "drawing the tissue", (double)row / (double)grid->height))
            continue;
        for (int64_t column = 0, i = row * grid->width; column < grid->width; column++, i++) {
            grid->segment_of[i] =
                tissue_at(brain, pitch * (double)(2 * column + 1 - grid->width) / 2,
                          pitch * (double)(2 * row + 1 - grid->height) / 2, &grid->inside[i]);
            on_tissue += grid->inside[i] > 0;
        }
    }
    grid->on_tissue = on_tissue;
}

/* The edge moves in by a fraction of a pixel, so that the count is exactly the one asked for. */
static void keep_pixels(cof_draft *draft, const raster *grid, double edge)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < grid->width * grid->height && kept < draft->options.pixels; i++) {
        if (grid->inside[i] < edge && !draft->options.background)
            continue;
        int64_t row = i / grid->width;
        draft->coordinates[2 * kept] = (double)(1 + i % grid->width);
        draft->coordinates[2 * kept + 1] = (double)(1 + row);
        draft->segment_of[kept++] = grid->inside[i] < edge ? -1 : grid->segment_of[i];
    }
}

static cof_status scan_slide(raster *grid, const anatomy *brain, double pitch, cof_job *job,
                             cof_error *error)
{
    cof_pool_free(&grid->pool);
    grid->width = (int64_t)ceil(SLIDE_WIDTH / pitch);
    grid->height = (int64_t)ceil(SLIDE_HEIGHT / pitch);
    grid->inside = COF_NEW(&grid->pool, double, (grid->width * grid->height));
    grid->segment_of = COF_NEW(&grid->pool, int32_t, (grid->width * grid->height));
    if (grid->pool.failed)
        return COF_FAIL_MEMORY(error);
    scan(grid, brain, pitch, job);
    return cof_job_status(job, error);
}

cof_status cof_simulate_anatomy(cof_draft *draft, cof_job *job, cof_error *error)
{
    anatomy brain = draw_anatomy(job->run.seed);
    int64_t pixels = draft->options.pixels;
    bool background = draft->options.background;
    double pitch = background ? sqrt(SLIDE_WIDTH * SLIDE_HEIGHT / (double)pixels) : SURVEY_PITCH;
    raster grid = {0};
    cof_status status = scan_slide(&grid, &brain, pitch, job, error);
    /* The first scan measures the tissue's area. A second one nearly always holds enough pixels. */
    for (int scans = 1; status == COF_OK && !background && (scans == 1 || grid.on_tissue < pixels);
         scans++) {
        pitch *= sqrt((double)grid.on_tissue / (1.005 * (double)pixels));
        status = scan_slide(&grid, &brain, pitch, job, error);
    }
    int64_t count = grid.width * grid.height;
    double *depths =
        status == COF_OK ? cof_pool_copy(&grid.pool, grid.inside, count, sizeof(double)) : NULL;
    if (depths)
        keep_pixels(draft, &grid, background ? 0 : cof_select(depths, count, count - pixels));
    else if (status == COF_OK)
        status = COF_FAIL_MEMORY(error);
    cof_pool_free(&grid.pool);
    return status;
}
