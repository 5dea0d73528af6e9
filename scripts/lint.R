# Usage: Rscript lint.R FILE...
# Which names a file may use is left to R CMD check, which sees the whole package.
linters <- lintr::linters_with_defaults(
  line_length_linter = lintr::line_length_linter(100),
  object_usage_linter = NULL
)
found <- lapply(commandArgs(trailingOnly = TRUE), lintr::lint, linters = linters)
invisible(lapply(found, print))
quit(status = sum(lengths(found)) > 0)
