\name{compare}
\alias{compare}
\title{Compare the Multi-View Methods}
\description{Fits every method at several ranks, and scores each against known classes.}
\usage{
compare(views, labels, ranks = NULL, methods = NULL, \dots, transpose = FALSE,
        seed = NULL, threads = getOption("cofactor.threads"), verbose = NULL)
}
\arguments{
  \item{views}{a list of tables, as for \code{\link{ism}}.}
  \item{labels}{the known classes, as for \code{\link{agreement}}.}
  \item{ranks}{the numbers of factors to try; by default 5, 10, 15 and the number of classes.}
  \item{methods}{some of \code{"pca"}, \code{"mvmds"}, \code{"gfa"}, \code{"mofa"}, \code{"nmf"} and
    \code{"ism"}; by default all.}
  \item{\dots}{further options of \command{cofactor compare}. \code{output} names a folder for the
    whole result.}
  \item{transpose}{\transposeargument}
  \item{seed}{\seedargument}
  \item{threads}{\threadsargument}
  \item{verbose}{\verboseargument}
}
\value{A data frame with a row per method and rank: \code{ari}, \code{knn}, \code{seconds} and more.}
\examples{
views <- list(sepal = iris[1:2], petal = iris[3:4])
compare(views, iris$Species, ranks = 2, purity_starts = 0)[c("method", "ari", "knn")]
}
