tissue <- simulate_image("tissue", pixels = 900, features = 40, signal = 4, seed = 1)

# Three groups of samples.
set.seed(1)
groups <- rep(1:3, 20)
views <- lapply(c(rna = 20, protein = 8), function(width) {
  scores <- 4 * diag(3)[groups, ] + stats::runif(180)
  values <- scores %*% matrix(stats::runif(3 * width)^3, 3) + 0.1 * stats::runif(60 * width)
  dimnames(values) <- list(paste0("s", 1:60), paste0("f", width, "_", seq_len(width)))
  round(values, 9)
})

# Runs the program that COFACTOR names, and gives its result folder.
run_program <- function(...) {
  testthat::skip_if_not(nzchar(Sys.getenv("COFACTOR")), "COFACTOR does not name the program")
  folder <- tempfile()
  stopifnot(system2(Sys.getenv("COFACTOR"), shQuote(c(..., "-o", folder, "--quiet"))) == 0)
  folder
}

as_file <- function(table, name, ...) {
  folder <- tempfile()
  dir.create(folder)
  path <- file.path(folder, paste0(name, ".csv"))
  utils::write.csv(table, path, ...)
  path
}
