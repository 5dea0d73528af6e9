\name{cocluster}
\alias{cocluster}
\alias{predict.cofactor_cocluster}
\title{Group Pixels into Segments and Features into Modules}
\description{
  Co-clusters a spatial omics image, with the default model or with TRIFASE and its relatives.
  \code{predict} labels new pixels with the segments of a fit.
}
\usage{
cocluster(x, segments = "auto", modules = "auto", \dots, coords = NULL,
          sections = NULL, mask = NULL, modalities = NULL, transpose = FALSE,
          seed = NULL, threads = getOption("cofactor.threads"), verbose = NULL)

\method{predict}{cofactor_cocluster}(object, newdata = NULL, \dots, coords = NULL,
        sections = NULL, mask = NULL, modalities = NULL, transpose = FALSE,
        threads = getOption("cofactor.threads"), verbose = NULL)
}
\arguments{
  \item{x, newdata}{a table with a row per pixel (see \link{cofactor-package}), or a list of them
    for the sections of one study.}
  \item{segments, modules}{the numbers of groups of pixels and of features, or \code{"auto"}.}
  \item{\dots}{further options of \command{cofactor cocluster}, among them:
    \describe{
      \item{\code{method}}{\code{"spatial"} (the default), \code{"trifase"}, \code{"fnmtf"},
        \code{"lp-fnmtf"} or \code{"kmeans"}.}
      \item{\code{smoothing}}{how strongly neighbours prefer one segment; 0 is not at all.}
      \item{\code{phi}}{the range of the noise's correlation, in neighbour spacings.}
      \item{\code{steps}}{TRIFASE's steps for features and pixels, such as \code{"C,A"}.}
      \item{\code{starts}}{the number of fits to choose the best from.}
      \item{\code{normalize}, \code{transform}, \code{scale}, \code{raw}}{the preprocessing, which
        is chosen from the data by default; \code{raw = TRUE} turns it off.}
    }}
  \item{coords}{a matrix or data frame with two or three columns, or one per section in a list.
    By default the columns \code{x}, \code{y} and \code{z} of the data.}
  \item{sections}{each pixel's section, or the name of the column that holds it.}
  \item{mask}{\code{TRUE} for the tissue's pixels, or \code{"auto"} to find them. The others
    become background, segment 0.}
  \item{modalities}{a named list of further measurements of the same pixels.}
  \item{transpose}{\transposeargument}
  \item{seed}{\seedargument}
  \item{threads}{\threadsargument}
  \item{verbose}{\verboseargument}
  \item{object}{a fit.}
}
\value{
  A list of class \code{cofactor_cocluster}. \folderparts
  \item{segments}{a data frame with each pixel's \code{x}, \code{y} and \code{segment}.}
  \item{modules}{a data frame with each \code{feature} and its \code{module}.}
  \item{means}{the block means, modules by segments.}
  \item{markers}{a data frame of the features that are raised in each segment.}
  \code{predict} gives an integer vector of segments; without \code{newdata}, those of the fit.
}
\seealso{\code{\link{plot.cofactor_cocluster}}, \code{\link{agreement}}, \code{\link{read_imzml}}}
\examples{
image <- simulate_image("paper", pixels = 400, seed = 1)
fit <- cocluster(image$data, segments = 4, modules = 3, raw = TRUE)
summary(fit)
plot(fit)
table(predict(fit, image$data), image$segments)

cocluster(image$data, 4, 3, method = "trifase", phi = 10, raw = TRUE)
}
