/* Co-cluster a simulated image, and compare the segments with the truth.
 *
 *     cc cocluster.c $(pkg-config --cflags --libs cofactor)
 */
#include <cofactor/cofactor.h>

#include <stdio.h>

int main(void)
{
    cof_error error;
    cof_simulation *image = NULL;
    cof_coclustering *fit = NULL;

    cof_simulate_options design;
    cof_simulate_options_init(&design);
    design.design = COF_DESIGN_TISSUE;
    design.pixels = 10000;
    cof_status status = cof_simulate(&design, NULL, &image, &error);
    if (status != COF_OK)
        goto out;

    /* Your own data goes in the same way: a cof_matrix and a cof_points only point at it. */
    cof_cocluster_options options;
    cof_cocluster_options_init(&options);
    options.segments = image->segments;
    options.modules = image->modules;
    status = cof_cocluster(&image->data, &image->points, &options, NULL, &fit, &error);
    if (status != COF_OK)
        goto out;

    cof_agreement agreement;
    status =
        cof_compare_labels(fit->segment_of, image->segment_of, fit->pixels, &agreement, &error);
    if (status == COF_OK)
        printf("%d segments, adjusted Rand index %.2f\n", fit->segments, agreement.adjusted_rand);
out:
    if (status != COF_OK)
        fprintf(stderr, "%s\n", error.message);
    cof_coclustering_free(fit);
    cof_simulation_free(image);
    return status != COF_OK;
}
