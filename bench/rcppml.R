# Time RcppML on a matrix that factor_peers.py has written to a folder, and write the factors back.
arguments <- commandArgs(trailingOnly = TRUE)
path <- function(name) file.path(arguments[1], name)
numbers <- as.integer(arguments[-1])
shape <- numbers[2:1] # features by observations, which RcppML prefers
read_all <- function(name, what) readBin(path(name), what, file.size(path(name)) / 4, size = 4)

suppressMessages(library(Matrix))
data <- if (file.exists(path("starts"))) {
  new("dgCMatrix",
    x = read_all("values", "double"), i = read_all("indices", "integer"),
    p = read_all("starts", "integer"), Dim = shape
  )
} else {
  matrix(read_all("values", "double"), shape[1], shape[2])
}
RcppML::setRcppMLthreads(numbers[4])
best <- Inf
spent <- 0
while (spent < 0.3) {
  started <- Sys.time()
  fit <- RcppML::nmf(data, numbers[3], verbose = FALSE, seed = 1)
  seconds <- as.numeric(Sys.time() - started, units = "secs")
  best <- min(best, seconds)
  spent <- spent + seconds
}
writeBin(as.vector(fit$h * fit$d), path("scores"))
writeBin(as.vector(t(fit$w)), path("loadings"))
cat(best)
