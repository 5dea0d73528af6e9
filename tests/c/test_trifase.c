/* TRIFASE's updates against the supplement's formulas, written out with dense matrices. */
#include "support/check.h"
#include "support/tables.h"

#include "cocluster/alternation.h"
#include "matrix/lapack.h"

enum {
    PIXELS = 40,
    FEATURES = 13,
    MODULES = 3,
    MOST_SEGMENTS = 10
};
static const double PHI = 1.5;

typedef struct problem {
    cof_pool pool;
    cof_job job;
    cof_layout layout;
    cof_skinny data;
    cof_noise noise;
    cof_alternation state;
    int segments;
    double precision[PIXELS][PIXELS], log_determinant;
    /* The naive version's own state. */
    int32_t segment_of[PIXELS], module_of[FEATURES];
    double means[MODULES * MOST_SEGMENTS];
} problem;

static problem *pose(int seed, cof_step feature_step, cof_step pixel_step)
{
    problem *of = cof_owner_new(sizeof *of);
    cof_random random = cof_random_stream(seed, 0);
    of->job = job_with_threads(1);
    of->segments = 2 + seed % (MOST_SEGMENTS - 1);
    double at[2 * PIXELS];
    for (int i = 0; i < 2 * PIXELS; i++)
        at[i] = seed % 2 ? cof_random_uniform(&random) : i % 2 ? i / 2 / 7 : i / 2 % 7;
    assert_ok(cof_layout_points(&of->layout, &(cof_points){PIXELS, 2, at, NULL}, NULL, &of->pool,
                                &error));
    of->data = cof_skinny_new(&of->pool, PIXELS, FEATURES);
    for (int j = 0; j < PIXELS; j++) {
        for (int i = 0; i < FEATURES; i++)
            cof_skinny_row(&of->data, j)[i] =
                (float)(cof_random_normal(&random) + sin(i * (j >> 3)));
        for (int l = 0; l < PIXELS; l++)
            of->precision[j][l] = exp(
                -sqrt(cof_squared_distance(of->layout.places + j, of->layout.places + l)) / PHI);
        of->segment_of[j] = j < of->segments ? j : (int32_t)cof_random_below(&random, of->segments);
    }
    for (int i = 0; i < FEATURES; i++)
        of->module_of[i] = i % MODULES;
    assert_true(cof_cholesky(PIXELS, *of->precision));
    of->log_determinant = cof_cholesky_log_determinant(PIXELS, *of->precision);
    cof_cholesky_invert(PIXELS, *of->precision);

    of->noise = (cof_noise){.layout = &of->layout, .data = &of->data, .exact = true};
    assert_ok(cof_noise_set(&of->noise, &(cof_covariance){.phi = PHI}, &of->job, &error));
    cof_alternation_plan plan = {&of->noise, of->segments, MODULES, feature_step,
                                 pixel_step, NULL,         NULL};
    cof_alternation_new(&of->state, &plan, &of->pool, &of->job);
    cof_alternation_start(&of->state, of->segment_of, of->module_of);
    memcpy(of->means, of->state.means, (size_t)MODULES * of->segments * sizeof(double));
    return of;
}

static void dispose(problem *of)
{
    cof_noise_free(&of->noise);
    cof_pool_free(&of->pool);
    cof_owner_free(of);
}

/* tr[(X - F mu G') P (X - F mu G')'], or the same with the identity for P. */
static double naive_squares(const problem *of, bool whitened)
{
    double sum = 0, rest[PIXELS];
    for (int i = 0; i < FEATURES; i++) {
        for (int j = 0; j < PIXELS; j++)
            rest[j] = cof_skinny_row(&of->data, j)[i] -
                      of->means[of->module_of[i] * of->segments + of->segment_of[j]];
        for (int j = 0; j < PIXELS; j++)
            for (int l = whitened ? 0 : j; l < (whitened ? PIXELS : j + 1); l++)
                sum += rest[j] * (whitened ? of->precision[j][l] : 1) * rest[l];
    }
    return sum;
}

/* Try every value of one label, and leave the best. `costs` gets each one's squares. */
static void choose_naively(problem *of, int32_t *label, int count, bool whitened, double *costs)
{
    int best = 0;
    for (*label = 0; *label < count; ++*label) {
        costs[*label] = naive_squares(of, whitened);
        best = costs[*label] < costs[best] ? *label : best;
    }
    *label = best;
}

TEST(the_means_tau_and_the_loss_follow_their_formulas)
{
    for (int seed = 0; seed < 9; seed++) {
        problem *of = pose(seed, COF_STEP_CLASSIFY, COF_STEP_CLASSIFY);
        double squares = naive_squares(of, true), tau = squares / (PIXELS * FEATURES);
        /* The loss is quadratic in mu, so a central difference is its exact gradient. */
        for (double *mean = of->means; mean < of->means + MODULES * of->segments; mean++) {
            *mean += 1;
            double above = naive_squares(of, true);
            *mean -= 2;
            assert_close(naive_squares(of, true), above, 1e-5 * (above - squares));
            *mean += 1;
        }
        assert_close(of->state.tau, tau, 1e-6 * tau);
        assert_close(cof_alternation_loss(&of->state, of->state.squares, 1),
                     squares / tau + PIXELS * FEATURES * log(tau) + FEATURES * of->log_determinant,
                     1e-3);
        dispose(of);
    }
}

TEST(each_step_takes_the_labels_that_trying_them_all_gives)
{
    for (int seed = 0; seed < 8; seed++) {
        bool exact = seed < 4;
        problem *of = pose(exact ? 3 * seed : seed, COF_STEP_CLASSIFY,
                           exact ? COF_STEP_CLASSIFY : COF_STEP_APPROXIMATE);
        double costs[MOST_SEGMENTS];
        for (int i = 0; i < FEATURES; i++)
            choose_naively(of, of->module_of + i, MODULES, true, costs);
        cof_alternation_move_features(&of->state);
        assert_memory_equal(of->state.module_of, of->module_of, sizeof of->module_of);
        for (int visit = 0; visit < (exact ? 3 : 1) * PIXELS; visit++)
            choose_naively(of, of->segment_of + visit % PIXELS, of->segments, exact, costs);
        assert_true(cof_alternation_move_pixels(&of->state) > 0);
        assert_memory_equal(of->state.field.labels, of->segment_of, sizeof of->segment_of);
        dispose(of);
    }
}

static double naive_probability(const double *costs, int count, int chosen, double tau)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += exp((costs[chosen] - costs[i]) / tau);
    return 1 / sum;
}

TEST(stochastic_steps_draw_in_proportion_to_exp_of_minus_the_loss)
{
    enum {
        DRAWS = 2000
    };
    problem *of = pose(2, COF_STEP_STOCHASTIC, COF_STEP_STOCHASTIC);
    int of_pixel[MOST_SEGMENTS] = {0}, of_features[FEATURES][MODULES] = {{0}};
    cof_alternation_price_pixels(&of->state);
    for (int draw = 0; draw < DRAWS; draw++) {
        cof_field_assign(&of->state.field, of->segment_of);
        of->state.field.sweep.draw_key = cof_random_bits(&of->state.random);
        cof_field_sweep(&of->state.field, COF_CHOOSE_DRAW);
        of_pixel[of->state.field.labels[0]]++;
    }
    for (int draw = 0; draw < DRAWS; draw++) {
        memset(of->state.module_sizes, 1, MODULES * sizeof(int32_t));
        cof_alternation_move_features(&of->state);
        for (int i = 0; i < FEATURES; i++)
            of_features[i][of->state.module_of[i]]++;
    }
    double costs[MOST_SEGMENTS], tau = of->state.tau;
    choose_naively(of, of->segment_of, of->segments, true, costs);
    assert_true(naive_probability(costs, of->segments, of->segment_of[0], tau) < 0.9);
    for (int r = 0; r < of->segments; r++)
        assert_close((double)of_pixel[r] / DRAWS, naive_probability(costs, of->segments, r, tau),
                     0.04);
    of->segment_of[0] = 0;
    for (int i = 0; i < FEATURES; i++) {
        choose_naively(of, of->module_of + i, MODULES, true, costs);
        for (int k = 0; k < MODULES; k++)
            assert_close((double)of_features[i][k] / DRAWS,
                         naive_probability(costs, MODULES, k, tau), 0.04);
    }
    dispose(of);
}

TEST(the_exact_steps_never_raise_the_loss)
{
    for (int seed = 0; seed < 40; seed++) {
        problem *of = pose(seed, COF_STEP_CLASSIFY, COF_STEP_CLASSIFY);
        double first = of->state.squares;
        for (int iteration = 0; iteration < 8; iteration++) {
            double before = of->state.squares;
            cof_alternation_move_features(&of->state);
            cof_alternation_move_pixels(&of->state);
            cof_alternation_refit(&of->state);
            assert_true(of->state.squares <= before * (1 + 1e-7));
        }
        assert_true(of->state.squares < first);
        /* What was kept up to date through all those moves is still what the labels give. */
        memcpy(of->segment_of, of->state.field.labels, sizeof of->segment_of);
        memcpy(of->module_of, of->state.module_of, sizeof of->module_of);
        memcpy(of->means, of->state.means, (size_t)MODULES * of->segments * sizeof(double));
        assert_close(of->state.squares, naive_squares(of, true), 1e-5 * first);
        dispose(of);
    }
}

/* On a path of four points, the Laplacian penalty tr[C'(I - A)C] prefers one cluster to two halves,
 * and LP-FNMTF's |C - BQ|^2, which was claimed to equal it, prefers the halves. */
TEST(the_locality_penalty_is_not_the_laplacian_one)
{
    int32_t of_point[] = {0, 1, 2, 3}, offsets[] = {1, -1, 1, -1, 1, -1};
    int64_t starts[] = {0, 1, 3, 5, 6};
    double weights[] = {1, 1, 1, 1, 1, 1}, degrees[] = {1, 2, 2, 1};
    cof_stencils path = {4, of_point, of_point, starts, offsets, weights};
    cof_pool pool = {0};
    cof_job job = job_with_threads(1);
    cof_locality locality = {.weight = 1};
    assert_ok(cof_locality_embed(&locality, &path, 4, 2, &pool, &job, &error));
    const int32_t labels[2][4] = {{0, 0, 0, 0}, {0, 0, 1, 1}};
    double laplacian[2] = {4, 4}, penalty[2], rotation[4];
    for (int c = 0; c < 2; c++) {
        for (int i = 0; i < 3; i++)
            laplacian[c] -=
                2 * (labels[c][i] == labels[c][i + 1]) / sqrt(degrees[i] * degrees[i + 1]);
        assert_true(cof_locality_rotate(&locality, labels[c], rotation, penalty + c, &job));
    }
    assert_true(laplacian[0] < laplacian[1] - 0.5);
    assert_true(penalty[0] > penalty[1] + 0.5);
    cof_pool_free(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_means_tau_and_the_loss_follow_their_formulas),
        cmocka_unit_test(each_step_takes_the_labels_that_trying_them_all_gives),
        cmocka_unit_test(stochastic_steps_draw_in_proportion_to_exp_of_minus_the_loss),
        cmocka_unit_test(the_exact_steps_never_raise_the_loss),
        cmocka_unit_test(the_locality_penalty_is_not_the_laplacian_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
