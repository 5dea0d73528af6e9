\name{agreement}
\alias{agreement}
\title{Compare a Fit with Known Classes}
\description{Scores segments, or k-means of a factor model's scores, as \command{cofactor score} does.}
\usage{
agreement(fit, labels, \dots)
}
\arguments{
  \item{fit}{a fit of any model.}
  \item{labels}{the class of each row, or the path of a file. A named vector is joined on its names.
    Rows without a label are skipped.}
  \item{\dots}{further options of \command{cofactor score}.}
}
\value{
  A named numeric vector with the adjusted Rand index \code{ari}, the normalized mutual information
  \code{nmi}, and more.
}
\examples{
agreement(nmf(iris[1:4], rank = 2), iris$Species)
}
