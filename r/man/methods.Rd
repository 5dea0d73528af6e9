\name{plot.cofactor_cocluster}
\alias{plot.cofactor_cocluster}
\alias{plot.cofactor_factors}
\alias{print.cofactor_cocluster}
\alias{print.cofactor_factors}
\alias{print.summary.cofactor}
\alias{summary.cofactor_cocluster}
\alias{summary.cofactor_factors}
\title{Look at a Fit}
\description{Plots and summaries. In maps, y runs downwards, as in images.}
\usage{
\method{plot}{cofactor_cocluster}(x, type = c("segments", "means"), \dots)

\method{plot}{cofactor_factors}(x, type = c("scores", "loadings", "variance", "maps"),
     labels = NULL, factors = NULL, top = 10, \dots)

\method{summary}{cofactor_cocluster}(object, top = 3, \dots)

\method{summary}{cofactor_factors}(object, top = 3, \dots)
}
\arguments{
  \item{x, object}{a fit.}
  \item{type}{what to draw: the map of the segments, the block means, the scores of two factors,
    the strongest loadings, each factor's share of each view, or the scores as images.}
  \item{labels}{known classes that colour the scores.}
  \item{factors}{the numbers of the factors to draw.}
  \item{top}{how many features to show for each segment, module or factor.}
  \item{\dots}{graphical parameters for the plot of scores.}
}
\value{
  \code{plot} gives the fit, invisibly. \code{summary} gives a list that prints well, with data
  frames in \code{tables}.
}
\examples{
image <- simulate_image("tissue", pixels = 2000, features = 40, signal = 3, seed = 1)
plot(cocluster(image$data, 7, 8), "means")

fit <- nmf(image$data, rank = 4, transform = "sqrt")
plot(fit, "maps")
plot(fit, "loadings", top = 5)
}
