# A fit is a list of its main parts, followed by the whole result folder: summary, tables and json.

# The columns prefix1, prefix2, ... of a table.
table_matrix <- function(table, prefix, count, row_names = NULL, rows = NULL) {
  names <- paste0(prefix, seq_len(count))
  columns <- .subset(table, names)
  if (!is.null(rows)) columns <- lapply(columns, `[`, rows)
  values <- unlist(columns, use.names = FALSE)
  dim(values) <- c(length(values) / count, count)
  dimnames(values) <- list(row_names, names)
  values
}

# Ids that are numbers merely count the rows.
row_ids <- function(table) {
  ids <- .subset2(table, "id")
  if (is.character(ids)) ids
}

# A misspelt `newdata` would otherwise give the training rows' result in silence.
refuse_without_newdata <- function(...) {
  if (...length() > 0) refuse("further arguments need newdata; check its spelling")
}

# The fit's features, by view.
fitted_features <- function(fit) {
  views <- fit$summary$views
  counts <- vapply(views, `[[`, 0, "features")
  features <- split(fit$tables$preprocessing.csv$feature, rep(seq_along(views), counts))
  stats::setNames(features, vapply(views, `[[`, "", "name"))
}

as_fit <- function(result) {
  kind <- result$summary$kind
  is_model <- "loadings.csv" %in% names(result$tables)
  if (kind != "cocluster" && !is_model) {
    refuse("this result was made by 'cofactor ", kind, "', which leaves no model; use read.csv()")
  }
  fit <- c(if (is_model) factor_parts(result) else cocluster_parts(result), result)
  has_views <- is_model && !kind %in% c("nmf", "ntf")
  class(fit) <- c(paste0("cofactor_", c(kind, "views"[has_views], "factors"[is_model])), "cofactor")
  fit
}

check_fit <- function(fit) {
  if (!inherits(fit, "cofactor")) refuse("a fit is needed, not an object of class ", class(fit)[1])
}

read_result <- function(folder) {
  as_fit(with_listener(NULL, function(listener) {
    .Call(C_open_folder, path.expand(folder), listener)
  }))
}

write_result <- function(fit, folder, force = FALSE) {
  check_fit(fit)
  with_listener(NULL, function(listener) {
    .Call(C_save_folder, as_folder(fit), path.expand(folder), force, as_threads(NULL), listener)
  })
  invisible(folder)
}

agreement <- function(fit, labels, ...) {
  check_fit(fit)
  rows <- fit$tables[[if (inherits(fit, "cofactor_cocluster")) "segments.csv" else "scores.csv"]]
  known <- as_labels(labels, "labels", nrow(rows), row_ids(rows))
  unlist(run_command("score", list(), list(labels = known, ...), fit = fit)$summary)
}

new_summary <- function(fit, tables) {
  structure(
    list(title = describe(fit), warnings = unlist(fit$summary$warnings), tables = tables),
    class = "summary.cofactor"
  )
}

describe <- function(fit) {
  if (inherits(fit, "cofactor_cocluster")) describe_cocluster(fit) else describe_factors(fit)
}

print.summary.cofactor <- function(x, digits = 3, ...) {
  writeLines(x$title)
  for (name in names(x$tables)) {
    cat("\n", name, ":\n", sep = "")
    print(x$tables[[name]], digits = digits, row.names = FALSE, right = FALSE)
  }
  if (length(x$warnings) > 0) writeLines(c("", "Warnings:", respell(x$warnings)))
  invisible(x)
}
