#include "report/methods.h"

#include "base/numbers.h"

#include <string.h>

/* A work is listed when the paragraph holds its key. */
static const struct reference {
    const char *key, *text;
} REFERENCES[] = {
    {"Argelaguet", "Argelaguet R, et al. (2020). MOFA+: a statistical framework for comprehensive "
                   "integration of multi-modal single-cell data. Genome Biology 21, 111. "
                   "doi:10.1186/s13059-020-02015-1"},
    {"Besag", "Besag J (1986). On the statistical analysis of dirty pictures. Journal of the Royal "
              "Statistical Society B 48(3), 259–279."},
    {"Cichocki", "Cichocki A, Phan A-H (2009). Fast local algorithms for large scale nonnegative "
                 "matrix and tensor factorizations. IEICE Transactions on Fundamentals E92-A(3), "
                 "708–721. doi:10.1587/transfun.E92.A.708"},
    {"Fogel",
     "Fogel P, Geissler C, Augé F, Boldina G, Luta G (2024). Integrated sources model: a new "
     "space-learning model for heterogeneous multi-view data reduction, visualization, and "
     "clustering. Artificial Intelligence in Health 1(3), 89–113. doi:10.36922/aih.3427"},
    {"Jolliffe", "Jolliffe IT, Cadima J (2016). Principal component analysis: a review and recent "
                 "developments. Philosophical Transactions of the Royal Society A 374, 20150202. "
                 "doi:10.1098/rsta.2015.0202"},
    {"Klami", "Klami A, Virtanen S, Leppäaho E, Kaski S (2015). Group factor analysis. IEEE "
              "Transactions on Neural Networks and Learning Systems 26(9), 2136–2147. "
              "doi:10.1109/TNNLS.2014.2376974"},
    {"Sottosanti",
     "Sottosanti A, Denti F, Galimberti S, Risso D, Capitoli G. Spatially informed "
     "non-negative matrix tri-factorization for co-clustering mass spectrometry data."},
    {"Trendafilov", "Trendafilov NT (2010). Stepwise estimation of common principal components. "
                    "Computational Statistics & Data Analysis 54(12), 3446–3457. "
                    "doi:10.1016/j.csda.2010.03.010"},
    {"Vecchia", "Vecchia AV (1988). Estimation and model identification for continuous spatial "
                "processes. Journal of the Royal Statistical Society B 50(2), 297–312."},
    {"Wang",
     "Wang H, Nie F, Huang H, Makedon F (2011). Fast nonnegative matrix tri-factorization for "
     "large-scale data co-clustering. Proceedings of IJCAI 22, 1553–1558."},
};

/* `name` is the command, or the --method of cocluster. */
static const struct method {
    const char *name, *title, *text;
} METHODS[] = {
    {"spatial", "Co-clustering",
     "Pixels and features were clustered at once, by a model that extends the spatially informed "
     "tri-factorization TRIFASE (Sottosanti et al.). Each module has one mean in each segment, and "
     "the noise around it may be correlated in space and between modules."},
    {"trifase", "Co-clustering",
     "Pixels and features were clustered at once by TRIFASE (Sottosanti et al.), a "
     "tri-factorization "
     "in which each module has one mean in each segment and the noise is correlated in space."},
    {"fnmtf", "Co-clustering",
     "Pixels and features were clustered at once by fast non-negative matrix tri-factorization "
     "(Wang "
     "et al. 2011), which does not use the pixels’ positions."},
    {"lp-fnmtf", "Co-clustering",
     "Pixels and features were clustered at once by locality-preserved fast non-negative matrix "
     "tri-factorization (Wang et al. 2011)."},
    {"kmeans", "Co-clustering",
     "Pixels and features were clustered separately by k-means, the baseline of Sottosanti et al., "
     "which does not use the pixels’ positions."},
    {"nmf", "NMF",
     "The table was approximated by the product of non-negative scores and loadings (non-negative "
     "matrix factorization; Cichocki and Phan 2009), over its observed entries."},
    {"ntf", "NTF",
     "The tensor was approximated by a sum of non-negative rank-one terms (non-negative tensor "
     "factorization; Cichocki and Phan 2009), over its observed entries."},
    {"ism", "ISM",
     "The views were integrated by the integrated sources model (Fogel et al. 2024), which embeds "
     "each in a common non-negative space and factorizes the embeddings together."},
    {"ilsm", "ILSM",
     "The views were integrated by the integrated latent space model (Fogel et al. 2024, "
     "supplement), which applies the integrated sources model to subsets of the views and then to "
     "their results, so that samples may lack views."},
    {"pca", "PCA",
     "The views were centred, joined and reduced by principal component analysis (Jolliffe and "
     "Cadima 2016)."},
    {"mvmds", "MVMDS",
     "The views were reduced by multi-view multidimensional scaling, which finds the principal "
     "components that their inner-product matrices have in common (Trendafilov 2010)."},
    {"gfa", "GFA",
     "The views were integrated by variational group factor analysis (Klami et al. 2015)."},
    {"mofa", "MOFA+",
     "The views were integrated by the MOFA+ model (Argelaguet et al. 2020), fitted by variational "
     "inference."},
    {"compare", "Comparison",
     "Each method in the table was fitted to the same views, with the preprocessing that suits it, "
     "and its scores were judged against the known labels, as in Fogel et al. (2024). The methods "
     "that cofactor offers are the integrated sources model of that paper, non-negative matrix "
     "factorization (Cichocki and Phan 2009), principal components (Jolliffe and Cadima 2016), "
     "multi-view multidimensional scaling (Trendafilov 2010), group factor analysis (Klami et al. "
     "2015) and MOFA+ (Argelaguet et al. 2020)."},
    {"project", "Projection",
     "New observations were preprocessed as those of a saved fit had been, and put through that "
     "fit "
     "without changing it. The fit’s own report describes its method."},
};

static bool has_word(const json_t *object, const char *name, const char *word)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text && strcmp(text, word) == 0;
}

static const struct method *method_of(const cof_folder *folder)
{
    static const struct method other = {"", "Result", ""};
    const json_t *options = json_object_get(folder->summary, "options");
    bool is_coclustering = has_word(folder->summary, "kind", "cocluster");
    for (int i = 0; i < COF_LENGTH(METHODS); i++)
        if (is_coclustering ? has_word(options, "method", METHODS[i].name)
                            : has_word(folder->summary, "kind", METHODS[i].name))
            return &METHODS[i];
    return &other;
}

const char *cof_method_title(const cof_folder *folder)
{
    return method_of(folder)->title;
}

static const char *const STEPS[][3] = {
    {"normalize", "total", "scaled to the median total of the observations"},
    {"transform", "sqrt", "square-root transformed"},
    {"transform", "log", "transformed by log(1 + x)"},
    {"scale", "standard", "standardized per feature"},
    {"scale", "sd", "divided by each feature’s standard deviation"},
    {"scale", "max", "divided by each feature’s maximum"},
    {"scale", "shift", "shifted to a minimum of 0 per feature"},
    {"scale", "range", "mapped to the range 0 to 1 per feature"},
    {"split", NULL, "split into positive and negative parts"}};

/* One bit for each of STEPS. */
static unsigned steps_of(const json_t *view)
{
    unsigned steps = 0;
    for (int i = 0; i < COF_LENGTH(STEPS); i++)
        if (STEPS[i][1] ? has_word(view, STEPS[i][0], STEPS[i][1])
                        : json_is_true(json_object_get(view, STEPS[i][0])))
            steps |= 1U << i;
    return steps;
}

static const char *separator(int number, int count)
{
    return number == 0 ? "" : number + 1 == count ? " and " : ", ";
}

/* One sentence for all the views that were treated like this one, unless an earlier one was. */
static void put_preprocessing(cof_markup *out, const json_t *views, size_t first)
{
    unsigned steps = steps_of(json_array_get(views, first));
    size_t i;
    const json_t *view;
    int alike = 0, named = 0, done = 0;
    json_array_foreach(views, i, view)
    {
        if (steps == 0 || (i < first && steps_of(view) == steps))
            return;
        alike += steps_of(view) == steps;
    }
    cof_put(out, "Values");
    json_array_foreach(views, i, view)
    {
        if (steps_of(view) != steps || alike == (int)json_array_size(views))
            continue;
        cof_put(out, "%s%s", named ? separator(named, alike) : " of ",
                json_string_value(json_object_get(view, "name")));
        named++;
    }
    cof_put(out, " were ");
    for (int k = 0; k < COF_LENGTH(STEPS); k++)
        if (steps >> k & 1)
            cof_put(out, "%s%s", separator(done++, __builtin_popcount(steps)), STEPS[k][2]);
    double cap = json_number_value(json_object_get(json_array_get(views, first), "cap"));
    if (cap > 0)
        cof_put(out, ", then limited to ±%g", cap);
    cof_put(out, ". ");
}

static void put_choices(cof_markup *out, const cof_folder *folder)
{
    const json_t *summary = folder->summary, *options = json_object_get(summary, "options");
    if (json_number_value(json_object_get(options, "smoothing")) > 0)
        cof_put(out, " A Potts prior (Besag 1986) made neighbouring pixels prefer one segment.");
    if (has_word(options, "precision", "sparse"))
        cof_put(out, " The spatial correlation was approximated through each pixel’s nearest "
                     "neighbours (Vecchia 1988).");
    if (has_word(options, "loss", "kl"))
        cof_put(out, " The loss was the Kullback–Leibler divergence.");
    static const char *const counts[] = {"segments", "modules"};
    for (int i = 0; i < COF_LENGTH(counts); i++) {
        const json_t *asked = json_object_get(options, counts[i]);
        if (json_is_integer(asked))
            cof_put(out, " The number of %s was set to %d.", counts[i],
                    (int)json_integer_value(asked));
        else if (asked)
            cof_put(out, " A penalized criterion chose %d %s.",
                    (int)json_integer_value(json_object_get(summary, counts[i])), counts[i]);
    }
    const json_t *rank = json_object_get(summary, "rank");
    if (rank)
        cof_put(out, " The rank was %d%s.", (int)json_integer_value(rank),
                cof_folder_has(folder, "ranks.csv")
                    ? ", chosen by cross-validation on held-out entries"
                    : "");
}

void cof_put_methods(cof_markup *out, const cof_folder *folder)
{
    const json_t *summary = folder->summary, *views = json_object_get(summary, "views");
    cof_put(out, "<p>");
    for (size_t i = 0; i < json_array_size(views); i++)
        put_preprocessing(out, views, i);
    size_t start = out->length;
    cof_put(out, "%s", method_of(folder)->text);
    put_choices(out, folder);
    size_t length = out->length - start;
    cof_put(out, " The analysis used cofactor %s.</p><ul>",
            json_string_value(json_object_get(summary, "version")));
    for (int i = 0; i < COF_LENGTH(REFERENCES) && !out->pool->failed; i++)
        if (memmem(out->text + start, length, REFERENCES[i].key, strlen(REFERENCES[i].key)))
            cof_put(out, "<li>%s</li>", REFERENCES[i].text);
    cof_put(out, "</ul>");
}
