# Usage: Rscript binding_overhead.R MODEL COUNT SECONDS dense|csr|csc FILE.npy...
# Print the shortest time of a fit of named tables, repeated for SECONDS.
library(cofactor)
arguments <- commandArgs(trailingOnly = TRUE)
count <- as.integer(arguments[2])
# A dgCMatrix with features in rows has the compressed rows of its transpose.
transpose <- arguments[4] == "csr"

read_table <- function(path) {
  file <- file(path, "rb")
  on.exit(close(file))
  header <- rawToChar(readBin(file, raw(), 128)[-(1:10)])
  shape <- as.integer(strsplit(sub(".*[(](.*)[)].*", "\\1", header), ",")[[1]])
  x <- matrix(readBin(file, double(), prod(shape), size = 4), shape[1], byrow = TRUE)
  dimnames(x) <- list(paste0("row", seq_len(shape[1])), paste0("column", seq_len(shape[2])))
  if (arguments[4] == "dense") x else Matrix::Matrix(if (transpose) t(x) else x, sparse = TRUE)
}

tables <- lapply(arguments[-(1:4)], read_table)
fit_once <- switch(arguments[1],
  cocluster = function() cocluster(tables[[1]], count, count, coords = tables[[2]], seed = 0),
  nmf = function() nmf(tables[[1]], count, transpose = transpose, seed = 0),
  ism = function() ism(tables, count, seed = 0)
)
now <- function() as.double(Sys.time())
end <- now() + as.double(arguments[3])
times <- numeric()
while (length(times) < 3 || now() < end) {
  started <- now()
  suppressWarnings(fit_once())
  times <- c(times, now() - started)
}
cat(min(times), "\n")
