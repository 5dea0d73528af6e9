#include "support/check.h"

#include "base/job.h"
#include "base/pool.h"
#include "base/random.h"

TEST(resizing_keeps_content_and_alignment)
{
    cof_pool pool = {0};
    int32_t *values = NULL;
    int64_t filled = 0;
    for (int64_t count = 3; count < 3000000; count *= 3) {
        values = cof_pool_resize(&pool, values, count, sizeof *values);
        require(values && COF_NEW(&pool, char, count % 97), "out of memory\n");
        assert_int_equal((uintptr_t)values % 64, 0);
        for (int64_t i = 0; i < filled; i++)
            require(values[i] == i, "entry lost\n");
        for (; filled < count; filled++)
            values[filled] = (int32_t)filled;
    }
    cof_pool_release(&pool, values);
    cof_pool_free(&pool);
}

TEST(overflowing_sizes_fail)
{
    cof_pool pool = {0};
    assert_null(COF_NEW(&pool, double, INT64_MAX / 2));
    assert_null(COF_NEW(&pool, double, -1));
    assert_true(pool.failed);
    assert_fails(cof_check_memory(1e18, "this", "do less", &error), COF_NO_MEMORY, "do less");
}

TEST(streams_are_uncorrelated_standard_normals)
{
    cof_random first = cof_random_stream(0, 0), second = cof_random_stream(0, 1);
    double mean = 0, variance = 0, covariance = 0;
    const int draws = 100000;
    for (int i = 0; i < draws; i++) {
        double a = cof_random_normal(&first), b = cof_random_normal(&second);
        mean += a / draws, variance += a * a / draws, covariance += a * b / draws;
    }
    assert_close(mean, 0, 0.015);
    assert_close(variance, 1, 0.02);
    assert_close(covariance, 0, 0.015);
}

static bool before_half(void *context, const char *stage, double fraction)
{
    (void)context, (void)stage;
    return fraction < 0.5;
}

TEST(cancelling_a_task_cancels_its_job)
{
    cof_job job;
    assert_ok(cof_job_start(&job, &(cof_run){.progress = before_half}, &error));
    cof_job task = cof_job_serial(&job);
    assert_true(cof_job_continues(&task, "stage", 0.1));
    assert_false(cof_job_continues(&task, "stage", 0.9));
    assert_false(cof_job_continues(&job, "stage", 0.1));
    assert_fails(cof_job_status(&job, &error), COF_CANCELLED, "interrupted");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resizing_keeps_content_and_alignment),
        cmocka_unit_test(overflowing_sizes_fail),
        cmocka_unit_test(streams_are_uncorrelated_standard_normals),
        cmocka_unit_test(cancelling_a_task_cancels_its_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
