#include "support/check.h"
#include "support/tables.h"

#include "cluster/kmeans.h"
#include "cofactor/agreement.h"

enum {
    ITEMS = 150,
    LABELS = 7
};

static double entropy(const double *counts, int size, double total)
{
    double sum = 0;
    for (int i = 0; i < size; i++)
        sum -= counts[i] > 0 ? counts[i] / total * log(counts[i] / total) : 0;
    return sum;
}

TEST(agreement_matches_counting_every_pair)
{
    for (int seed = 0; seed < 20; seed++) {
        cof_random random = cof_random_stream(seed, 0);
        int32_t a[ITEMS], b[ITEMS];
        double of_a[LABELS] = {0}, of_b[LABELS] = {0}, of_both[LABELS * LABELS] = {0}, total = 0;
        double pairs[2][2] = {{0}};
        for (int i = 0; i < ITEMS; i++) {
            a[i] = (int32_t)cof_random_below(&random, 3 + seed % 5) - 1;
            b[i] = cof_random_below(&random, 20) < seed
                       ? a[i]
                       : (int32_t)cof_random_below(&random, LABELS);
            if (a[i] < 0 || b[i] < 0)
                continue;
            of_a[a[i]]++, of_b[b[i]]++, of_both[a[i] * LABELS + b[i]]++, total++;
            for (int k = 0; k < i; k++)
                pairs[a[i] == a[k]][b[i] == b[k]] += a[k] >= 0 && b[k] >= 0;
        }
        cof_agreement found;
        assert_ok(cof_compare_labels(a, b, ITEMS, &found, &error));
        double both = pairs[1][1], neither = pairs[0][0], only_a = pairs[1][0],
               only_b = pairs[0][1];
        assert_int_equal(found.compared, (int64_t)total);
        assert_close(found.rand, (both + neither) / (total * (total - 1) / 2), 1e-12);
        assert_close(
            found.adjusted_rand,
            2 * (both * neither - only_a * only_b) /
                ((both + only_a) * (only_a + neither) + (both + only_b) * (only_b + neither)),
            1e-12);
        double entropies = entropy(of_a, LABELS, total) + entropy(of_b, LABELS, total);
        assert_close(found.information,
                     2 * (entropies - entropy(of_both, LABELS * LABELS, total)) / entropies, 1e-12);
    }
}

TEST(kmeans_ends_with_each_row_at_its_nearest_mean)
{
    cof_job job = job_with_threads(2);
    for (int clusters = 1; clusters < 60; clusters = 2 * clusters + 1) {
        cof_pool pool = {0};
        cof_random random = cof_random_stream(clusters, 0);
        int width = 1 + clusters % 11;
        cof_skinny rows = cof_skinny_new(&pool, ITEMS, width);
        for (int i = 0; i < ITEMS * width; i++)
            cof_skinny_row(&rows, i / width)[i % width] = (float)cof_random_normal(&random);
        int32_t labels[ITEMS];
        assert_ok(
            cof_kmeans(&rows, &(cof_kmeans_plan){clusters, 3, 500, 1, 0}, labels, &job, &error));
        double *sums = COF_NEW(&pool, double, (clusters * width)),
               *sizes = COF_NEW(&pool, double, clusters);
        for (int i = 0; i < ITEMS; i++) {
            sizes[labels[i]]++;
            for (int j = 0; j < width; j++)
                sums[labels[i] * width + j] += cof_skinny_row(&rows, i)[j];
        }
        for (int i = 0; i < ITEMS; i++) {
            double *distances = COF_NEW(&pool, double, clusters);
            for (int k = 0; k < clusters * width; k++)
                distances[k / width] +=
                    pow(cof_skinny_row(&rows, i)[k % width] - sums[k] / sizes[k / width], 2);
            for (int k = 0; k < clusters; k++)
                assert_true(sizes[k] > 0 && distances[labels[i]] <= distances[k] + 1e-5);
        }
        cof_pool_free(&pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agreement_matches_counting_every_pair),
        cmocka_unit_test(kmeans_ends_with_each_row_at_its_nearest_mean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
