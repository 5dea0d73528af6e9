read_imzml <- function(path, ..., peak_list = NULL, threads = getOption("cofactor.threads"),
                       verbose = NULL) {
  if (!is_one_text(path)) refuse("path is the name of one .imzML file")
  if (is.numeric(peak_list)) {
    file <- tempfile("peak_list")
    on.exit(unlink(file))
    writeLines(c("mz", as_text(peak_list)), file)
    peak_list <- file
  }
  options <- list(peak_list = if (!is.null(peak_list)) path.expand(peak_list), ...)
  run_command("peaks", list(path.expand(path)), options, 0, threads, verbose)$tables$data.csv
}

simulate_image <- function(kind = c("tissue", "paper"), ..., seed = NULL) {
  tables <- run_command("simulate", list(match.arg(kind)), list(...), seed)$tables
  modules <- stats::setNames(tables$features.csv$label, tables$features.csv$feature)
  list(data = tables$data.csv, segments = tables$pixels.csv$label, modules = modules)
}
