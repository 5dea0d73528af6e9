\name{read_imzml}
\alias{read_imzml}
\title{Read a Mass Spectrometry Image}
\description{Picks the peaks of an imzML image, as \command{cofactor peaks} does.}
\usage{
read_imzml(path, \dots, peak_list = NULL,
           threads = getOption("cofactor.threads"), verbose = NULL)
}
\arguments{
  \item{path}{an \file{.imzML} file, with its \file{.ibd} file beside it.}
  \item{\dots}{further options of \command{cofactor peaks}, such as \code{min_mz}, \code{max_mz} or
    \code{ppm}.}
  \item{peak_list}{m/z values, or a file of them, to extract in place of picking peaks.}
  \item{threads}{\threadsargument}
  \item{verbose}{\verboseargument}
}
\value{
  A data frame with a row per pixel: \code{x}, \code{y} and perhaps \code{z}, then a column per
  peak, named by its m/z.
}
\examples{
\dontrun{
image <- read_imzml("tissue.imzML", min_mz = 600, max_mz = 900)
plot(cocluster(image))
}
}
