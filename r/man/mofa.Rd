\name{mofa}
\alias{mofa}
\alias{gfa}
\alias{mvmds}
\alias{pca}
\title{Signed Factors of Several Views}
\description{
  MOFA+, group factor analysis, multi-view classical scaling, and principal components of the views
  side by side. All but \code{mvmds} can \code{\link[=predict.cofactor_views]{predict}} new samples.
}
\usage{
mofa(views, rank = NULL, \dots, transpose = FALSE, seed = NULL,
     threads = getOption("cofactor.threads"), verbose = NULL)

gfa(views, rank = NULL, \dots, transpose = FALSE, seed = NULL,
    threads = getOption("cofactor.threads"), verbose = NULL)

mvmds(views, rank = NULL, \dots, transpose = FALSE, seed = NULL,
      threads = getOption("cofactor.threads"), verbose = NULL)

pca(views, rank = NULL, \dots, transpose = FALSE, seed = NULL,
    threads = getOption("cofactor.threads"), verbose = NULL)
}
\arguments{
  \item{views}{a table (see \link{cofactor-package}), or a list of them, joined on their ids.}
  \item{rank}{the most factors; those that the data does not support are left out.}
  \item{\dots}{further options of the command of the same name, among them:
    \describe{
      \item{\code{normalize}, \code{transform}, \code{scale}, \code{raw}}{as for \code{\link{ism}}.}
      \item{\code{likelihood}, \code{spike_slab}, \code{drop_below}}{for \code{mofa}:
        \code{"gaussian"} or \code{"bernoulli"}; whether single loadings may be switched off; and
        the share of some view that a factor must explain.}
      \item{\code{starts}}{for \code{gfa}: the number of fits to choose the best from.}
      \item{\code{balance}}{for \code{pca}: scale the views to equal variance.}
    }}
  \item{transpose}{\transposeargument}
  \item{seed}{\seedargument}
  \item{threads}{\threadsargument}
  \item{verbose}{\verboseargument}
}
\value{A list of class \code{cofactor_factors}, as for \code{\link{ism}}.}
\seealso{\code{\link{compare}}}
\examples{
views <- list(sepal = iris[1:2], petal = iris[3:4])
summary(mofa(views, rank = 2))
gfa(views, rank = 2)$variance_explained
plot(mvmds(views, rank = 2), labels = iris$Species)
pca(USArrests, rank = 2, scale = "standard", raw = TRUE)$loadings
}
