#include "commands/factor_options.h"

enum {
    CONSENSUS_STARTS = 20
};

void cof_call_factor_options(cof_call *call, cof_factorization_options *options,
                             cof_penalties *penalties)
{
    cof_factorization_options_init(options);
    *penalties =
        (cof_penalties){.l1_scores = -1, .l2_scores = -1, .l1_loadings = -1, .l2_loadings = -1};
    COF_CALL_OPTIONS(
        call, "Model",
        {"rank", "K", "number of factors; auto adds factors while they predict held-out entries",
         .count_or_auto = &options->rank, .min = 1, .max = COF_MAX_RANK},
        {"max-rank", "K", "the highest rank that auto tries", .integer = &options->max_rank,
         .min = 1, .max = COF_MAX_RANK},
        {"clip-negative", NULL, "take negative values as zero", .flag = &options->clip_negative},
        {"starts", "N", "fit N times, keep the best, and score each factor's stability",
         .integer = &options->starts, .min = 1},
        {"consensus", NULL, "keep the median of the starts (20, unless given) in place of the best",
         .flag = &options->consensus});
    COF_CALL_OPTIONS(
        call, "Penalties, added to half the squared error or to the divergence",
        {"l1", "A", "A times the sum of all factors' values, which makes them sparse",
         .real = &penalties->l1},
        {"l2", "A", "A times half the sum of their squares", .real = &penalties->l2},
        {"l1-scores", "A", "replaces --l1 for the scores", .real = &penalties->l1_scores},
        {"l2-scores", "A", "replaces --l2 for the scores", .real = &penalties->l2_scores},
        {"l1-loadings", "A", "replaces --l1 for the loadings", .real = &penalties->l1_loadings},
        {"l2-loadings", "A", "replaces --l2 for the loadings", .real = &penalties->l2_loadings});
    COF_CALL_OPTIONS(
        call, "Stopping",
        {"max-iterations", "N", "stop after N passes over the data",
         .integer = &options->max_iterations, .min = 1},
        {"tolerance", "T",
         "stop when an iteration lowers the loss by less than this share; auto is 1e-6 "
         "for small data and 1e-5 for large",
         .real_or_auto = &options->tolerance, .max = 1},
        {"target-error", "E", "stop once the relative error (for kl, the divergence) is down to E",
         .real = &options->target_error, .above_min = true});
}

static double own_or_common(double own, double common)
{
    return own >= 0 ? own : common;
}

cof_status cof_call_parse_factor_options(cof_call *call, const cof_penalties *penalties,
                                         cof_factorization_options *options, cof_error *error)
{
    cof_status status = cof_call_parse(call, error);
    if (options->consensus && !cof_call_given(call, "starts"))
        options->starts = CONSENSUS_STARTS;
    for (int mode = 0; mode < COF_MAX_ORDER; mode++) {
        options->constraints[mode].l1 =
            own_or_common(mode == 0 ? penalties->l1_scores : penalties->l1_loadings, penalties->l1);
        options->constraints[mode].l2 =
            own_or_common(mode == 0 ? penalties->l2_scores : penalties->l2_loadings, penalties->l2);
    }
    return cof_call_only(call, status, options->rank == COF_AUTO, "max-rank", "--rank auto", error);
}

void cof_call_describe_factorization(cof_call *call)
{
    call->outcome =
        cof_pool_format(&call->pool, "rank %.0f, relative error %.4g, fitted in %.2g s",
                        cof_call_figure(call, "rank"), cof_call_figure(call, "relative_error"),
                        cof_call_figure(call, "fit_seconds"));
}
