\name{nmf}
\alias{nmf}
\alias{ntf}
\alias{predict.cofactor_nmf}
\alias{predict.cofactor_ntf}
\title{Non-Negative Factorization of a Table or a Tensor}
\description{
  \code{nmf} finds non-negative scores and loadings such that \code{scores \%*\% t(loadings)} is
  near the table. \code{ntf} writes an array of three or more dimensions as a sum of non-negative
  outer products (CP, or PARAFAC). Missing entries are ignored. \code{predict} scores new
  observations.
}
\usage{
nmf(x, rank = "auto", \dots, coords = NULL, transpose = FALSE, seed = NULL,
    threads = getOption("cofactor.threads"), verbose = NULL)

ntf(x, rank = "auto", \dots, seed = NULL,
    threads = getOption("cofactor.threads"), verbose = NULL)

\method{predict}{cofactor_nmf}(object, newdata = NULL, \dots, transpose = FALSE,
        threads = getOption("cofactor.threads"), verbose = NULL)

\method{predict}{cofactor_ntf}(object, newdata = NULL, \dots,
        threads = getOption("cofactor.threads"), verbose = NULL)
}
\arguments{
  \item{x, newdata}{for \code{nmf}, a table (see \link{cofactor-package}). For \code{ntf}, an array
    whose first dimension counts the observations, or the path of a \file{.npy} file.}
  \item{rank}{the number of factors, or \code{"auto"} to choose it by cross-validation.}
  \item{\dots}{further options of \command{cofactor nmf} or \command{cofactor ntf}, among them:
    \describe{
      \item{\code{starts}, \code{consensus}}{fit several times, and keep the best or the median.}
      \item{\code{l1}, \code{l2}}{penalties on the factors.}
      \item{\code{max_iterations}, \code{tolerance}}{when to stop.}
      \item{\code{labels}}{known classes, which colour the figures of \code{\link{write_result}}.}
      \item{\code{clip_negative}}{take negative values as zero, which are otherwise refused.}
    }
    For \code{nmf} only:
    \describe{
      \item{\code{loss}}{\code{"kl"} (Kullback-Leibler) suits raw counts.}
      \item{\code{normalize}, \code{transform}, \code{scale}}{preprocessing; none by default.}
      \item{\code{slices}, \code{slice_by}, \code{refine}}{fit so many slices of the
        \code{"observations"} or \code{"features"} apart, merge them, and iterate on the whole.}
      \item{\code{memory}}{leave a \file{.npy} or \file{.h5ad} file on disk, and use at most this
        much memory, such as \code{"2G"}.}
      \item{\code{start_scores}, \code{start_loadings}, \code{fixed}}{matrices to start from, and
        whether the one that is given stays as it is.}
    }}
  \item{coords}{the rows' coordinates, for \code{plot(fit, "maps")}.}
  \item{transpose}{\transposeargument}
  \item{seed}{\seedargument}
  \item{threads}{\threadsargument}
  \item{verbose}{\verboseargument}
  \item{object}{a fit.}
}
\value{
  A list of class \code{cofactor_factors}. \folderparts
  \item{scores}{a matrix, observations by factors.}
  \item{loadings}{a matrix, features by factors. For \code{ntf}, a list with one for each further
    dimension.}
  \item{variance_explained}{each factor's share of the sum of squares.}
  \item{relative_error}{the norm of the residual over that of the preprocessed data.}
  \code{predict} gives a matrix of scores.
}
\seealso{\code{\link{plot.cofactor_factors}}, \code{\link{agreement}}}
\examples{
fit <- nmf(iris[1:4], rank = 2)
summary(fit)
plot(fit, labels = iris$Species)
predict(fit, iris[1:3, 1:4])

ntf(iris3, rank = 2)$loadings
}
