\name{cofactor-package}
\alias{cofactor-package}
\alias{cofactor}
\title{Co-Clustering and Factorization of Spatial and Multi-View Omics Data}
\description{
  \code{\link{cocluster}} segments an image, \code{\link{nmf}} and \code{\link{ntf}} factorize
  tables and tensors, and \code{\link{ism}} and \code{\link{ilsm}} integrate several views.
  \code{\link{compare}} sets them against \code{\link{mofa}} and other methods. Each gives
  the result of the \command{cofactor} program for the same seed.
}
\section{Tables}{
  Rows are observations, columns are features, and \code{NA} is a missing value. A table is a
  numeric matrix, a data frame, a sparse matrix of the package \pkg{Matrix}, or the path of any
  file that the program reads.

  Columns \code{x}, \code{y} and perhaps \code{z} are coordinates, never features. Ids are the row
  names, a first column of text, or a column named \code{id}, \code{sample}, \code{barcode},
  \code{cell}, \code{spot}, \code{pixel} or \code{index}. Views, labels, masks and coordinates
  are joined on their names where both sides have them, and new data's features are matched by name.
}
\section{Further options}{
  Each model takes the options of its command through \code{\dots}, with underscores for hyphens:
  \code{--max-iterations 50} is \code{max_iterations = 50}, and \code{--raw} is \code{raw = TRUE}.
}
\section{Conditions}{
  Errors have the class \code{cofactor_error}, and warnings \code{cofactor_warning}.
}
\keyword{package}
