\name{simulate_image}
\alias{simulate_image}
\title{Make a Test Image}
\description{Makes an image whose segments and modules are known, as \command{cofactor simulate} does.}
\usage{
simulate_image(kind = c("tissue", "paper"), \dots, seed = NULL)
}
\arguments{
  \item{kind}{a mass spectrometry image of a brain section, with 7 segments and 8 modules, or the
    design of the TRIFASE paper, with 4 and 3.}
  \item{\dots}{further options of \command{cofactor simulate}, such as \code{pixels},
    \code{features} or \code{signal}.}
  \item{seed}{\seedargument}
}
\value{A list of the data frame \code{data} and the true labels \code{segments} and \code{modules}.}
\examples{
image <- simulate_image("paper", pixels = 100)
image$data[1:3, 1:5]
table(image$segments)
}
