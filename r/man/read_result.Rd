\name{read_result}
\alias{read_result}
\alias{write_result}
\title{Read and Write Result Folders}
\description{
  The \command{cofactor} program, its Python package and this one share one kind of folder: CSV
  tables, \file{summary.json} and figures. A fit is plain data, so \code{\link{saveRDS}} works too.
}
\usage{
read_result(folder)

write_result(fit, folder, force = FALSE)
}
\arguments{
  \item{folder}{the folder's path.}
  \item{fit}{a fit of any model.}
  \item{force}{whether to replace an earlier result there. Other files are never removed.}
}
\value{\code{read_result} gives the fit, and \code{write_result} the path, invisibly.}
\examples{
folder <- write_result(nmf(USArrests, rank = 2), tempfile())
dir(folder)
read_result(folder)
}
