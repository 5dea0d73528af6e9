#include "cofactor/evaluation.h"

#include "cluster/labelled.h"
#include "support/check.h"
#include "support/tables.h"

enum {
    ROWS = 203,
    RANK = 3
};

/* Three round clouds, in columns of very different sizes. */
static void draw_clouds(double spread, double *scores, int32_t *labels)
{
    cof_random random = cof_random_stream(1, 0);
    for (int row = 0; row < ROWS; row++) {
        labels[row] = 10 * (row % RANK);
        for (int j = 0; j < RANK; j++)
            scores[row * RANK + j] =
                pow(1e20, j - 1) * ((j == row % RANK) + spread * cof_random_normal(&random));
    }
}

static cof_evaluation evaluate(const double *scores, const int32_t *labels, int threads)
{
    cof_evaluation_options options;
    cof_evaluation_options_init(&options);
    cof_evaluation found;
    assert_ok(cof_evaluate_scores(scores, ROWS, RANK, labels, &options,
                                  &(cof_run){.threads = threads}, &found, &error));
    return found;
}

TEST(separate_classes_score_perfectly)
{
    double scores[ROWS * RANK];
    int32_t labels[ROWS];
    draw_clouds(0.03, scores, labels);
    labels[5] = -1;
    scores[0] = NAN;
    cof_evaluation found = evaluate(scores, labels, 1);
    assert_true(found.classes == 3 && found.found_classes == 3);
    assert_int_equal(found.clusters.compared, ROWS - 2);
    assert_close(found.clusters.adjusted_rand, 1, 1e-12);
    assert_close(found.knn_accuracy, 1, 0);
    assert_close(found.purity, 3, 1e-12);
}

TEST(unrelated_labels_score_as_chance_at_any_thread_count)
{
    double scores[ROWS * RANK];
    int32_t labels[ROWS];
    draw_clouds(0.3, scores, labels);
    for (int row = 0; row < ROWS; row++)
        labels[row] = row / 51;
    cof_evaluation found = evaluate(scores, labels, 1), again = evaluate(scores, labels, 3);
    assert_close(found.clusters.adjusted_rand, 0, 0.03);
    assert_close(found.knn_accuracy, 0.25, 0.1);
    assert_true(found.lowest_purity <= found.purity && found.highest_purity < 0.6);
    assert_true(again.knn_accuracy == found.knn_accuracy && again.purity == found.purity);
}

/* With classes of 100 and 103 in blocks, a row's fold is its number modulo 5. */
TEST(neighbours_vote_as_in_a_naive_search)
{
    cof_pool pool = {0};
    cof_random random = cof_random_stream(2, 0);
    float line[ROWS];
    int32_t labels[ROWS];
    cof_labelled data = {cof_skinny_new(&pool, ROWS, 1), {line, 1, ROWS, ROWS}, labels, 2, NULL};
    for (int row = 0; row < ROWS; row++) {
        labels[row] = row >= 100;
        *cof_skinny_row(&data.points, row) = line[row] =
            (float)(labels[row] + cof_random_normal(&random));
    }
    int right = 0;
    for (int row = 0; row < ROWS; row++) {
        double lead = 0;
        for (int other = 0; other < ROWS; other++) {
            int nearer = 0;
            for (int i = 0; i < ROWS; i++)
                nearer +=
                    i % 5 != row % 5 && fabsf(line[i] - line[row]) < fabsf(line[other] - line[row]);
            if (other % 5 != row % 5 && nearer < 10)
                lead += (labels[other] == labels[row] ? 1 : -1) * (nearer == 0 ? 1.5 : 1);
        }
        right += lead > 0;
    }
    cof_job job = job_with_threads(2);
    double accuracy;
    assert_ok(cof_neighbour_accuracy(&data, &job, &accuracy, &error));
    assert_close(accuracy, (double)right / ROWS, 1e-12);
    cof_pool_free(&pool);
}

TEST(clusters_of_one_class_are_merged_only_when_near)
{
    const int32_t clusters[] = {0, 0, 1, 1, 2, 2, 2, 2}, labels[] = {0, 0, 0, 0, 1, 1, 1, 2};
    cof_pool pool = {0};
    cof_skinny map = cof_skinny_new(&pool, 8, 2);
    for (int far = 0; far < 2; far++) {
        const float places[] = {0, 1, far ? 5 : 1.5F, far ? 6 : 2.5F, 20, 21, 22, 23};
        for (int i = 0; i < 8; i++)
            *cof_skinny_row(&map, i) = places[i];
        cof_purity purity;
        assert_ok(cof_map_purity(&map, clusters, labels, 3, &purity, &error));
        assert_int_equal(purity.found, far ? 1 : 2);
        assert_close(purity.index, far ? 0.75 : 1.75, 1e-12);
    }
    cof_pool_free(&pool);
}

TEST(one_class_is_refused)
{
    cof_evaluation_options options;
    cof_evaluation_options_init(&options);
    cof_evaluation found;
    assert_fails(cof_evaluate_scores((double[]){1, 2, 3}, 3, 1, (int32_t[]){4, 4, -1}, &options,
                                     NULL, &found, &error),
                 COF_BAD_INPUT, "fewer than two classes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(separate_classes_score_perfectly),
        cmocka_unit_test(unrelated_labels_score_as_chance_at_any_thread_count),
        cmocka_unit_test(neighbours_vote_as_in_a_naive_search),
        cmocka_unit_test(clusters_of_one_class_are_merged_only_when_near),
        cmocka_unit_test(one_class_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
