\name{ism}
\alias{ism}
\alias{ilsm}
\alias{predict.cofactor_views}
\title{Integrate Views into Non-Negative Factors}
\description{
  \code{ism} finds non-negative factors that several tables about the same samples share. The views
  may be signed, sparse or incomplete. \code{ilsm} first integrates subsets of the views, for
  studies in which many samples lack whole views. \code{predict} scores new samples.
}
\usage{
ism(views, rank = "auto", embedding = "auto", \dots, transpose = FALSE,
    seed = NULL, threads = getOption("cofactor.threads"), verbose = NULL)

ilsm(views, rank = "auto", embedding = "auto", \dots, subsets = NULL,
     transpose = FALSE, seed = NULL, threads = getOption("cofactor.threads"),
     verbose = NULL)

\method{predict}{cofactor_views}(object, newdata = NULL, \dots, transpose = FALSE,
        threads = getOption("cofactor.threads"), verbose = NULL)
}
\arguments{
  \item{views, newdata}{a list of tables (see \link{cofactor-package}), which are joined on their
    ids. New data may leave out views.}
  \item{rank}{the number of factors, or \code{"auto"} to choose it by cross-validation.}
  \item{embedding}{the number of factors of the first embedding; \code{"auto"} is the rank.}
  \item{\dots}{further options of \command{cofactor ism}, among them:
    \describe{
      \item{\code{normalize}, \code{transform}, \code{scale}}{for all views, or for some as in
        \code{transform = c(rna = "log")}. By default they are chosen from each view's values.}
      \item{\code{view_weights}}{how much each view counts, in order or by name.}
      \item{\code{sparsity}}{from 0 to 1: how hard small loadings are cut.}
      \item{\code{labels}}{known classes, which colour the figures of \code{\link{write_result}}.}
      \item{\code{impute}}{fill in what is missing, as the tables \file{imputed-VIEW.csv}.}
    }}
  \item{subsets}{a list of vectors that name the views to integrate together first. By default they
    follow from what is missing.}
  \item{transpose}{\transposeargument}
  \item{seed}{\seedargument}
  \item{threads}{\threadsargument}
  \item{verbose}{\verboseargument}
  \item{object}{a fit.}
}
\value{
  A list of class \code{cofactor_factors}. \folderparts
  \item{scores}{a matrix, samples by factors, for every sample of any view.}
  \item{loadings}{for each view a matrix, features by factors. A view that was split into its
    positive and its negative part has the difference of their loadings.}
  \item{variance_explained}{a matrix, views by factors.}
  \item{relative_error}{the norm of the residual over that of the preprocessed data.}
  \code{predict} gives a matrix of scores.
}
\references{Fogel et al. (2024), \doi{10.36922/aih.3427}.}
\seealso{\code{\link{plot.cofactor_factors}}, \code{\link{agreement}}}
\examples{
views <- list(
  engine = mtcars[c("cyl", "disp", "hp", "carb")],
  road = mtcars[-(1:5), c("mpg", "qsec", "wt")]
)
fit <- ism(views, rank = 2)
summary(fit)
plot(fit, "variance")
head(predict(fit, views["road"]))

ilsm(views, rank = 2)
}
