/* What several of the methods use. */
#include "multiview/latent_methods.h"

#include <math.h>

/* The prior's variance is 1. */
static const double vanished_scores = 1e-4;

double cof_factor_sign(const cof_posterior *posterior, int factor)
{
    double largest = 0;
    for (int v = 0; v < posterior->view_count; v++) {
        const cof_side *loadings = &posterior->views[v].loadings;
        for (int64_t j = 0, at = factor * loadings->stride; j < loadings->lines; j++, at++)
            largest = fabs(loadings->means[at]) > fabs(largest) ? loadings->means[at] : largest;
    }
    return largest < 0 ? -1 : 1;
}

void cof_scale_factor(double *vectors, const cof_side *side, int factor, double scale)
{
    for (int64_t at = factor * side->stride; at < (factor + 1) * side->stride; at++)
        vectors[at] *= scale;
}

double cof_precision_fixed_bound(double vague, double count)
{
    int sign;
    return vague * log(vague) - lgamma_r(vague, &sign) + lgamma_r(vague + count / 2, &sign);
}

double cof_precision_bound(double vague, double count, double squares)
{
    return -(vague + count / 2) * log(vague + squares / 2);
}

double cof_update_relevance(cof_posterior_view *view, int factor, double squares)
{
    double count = view->data->used_count;
    view->loadings.prior[factor] = cof_precision_mean(COF_VAGUE_RELEVANCE, count, squares);
    return count / 2 + cof_precision_fixed_bound(COF_VAGUE_RELEVANCE, count) +
           cof_precision_bound(COF_VAGUE_RELEVANCE, count, squares);
}

double cof_scores_bound(const cof_posterior *posterior)
{
    const cof_side *scores = &posterior->scores;
    double bound = scores->entropy;
    for (int k = 0; k < posterior->width; k++)
        bound += ((double)scores->lines - scores->moments[cof_packed_index(k, k)]) / 2;
    return bound;
}

double cof_least_error_share(const cof_centred *view)
{
    return view->exact && !view->gaps ? 1e-10 : 1e-5;
}

void cof_drop_dead_factors(cof_posterior *posterior)
{
    int width = posterior->width;
    for (int dead; (dead = cof_posterior_dead_factor(posterior, vanished_scores)) >= 0;)
        cof_posterior_drop(posterior, dead);
    if (posterior->width < width)
        cof_posterior_inform(posterior);
}
