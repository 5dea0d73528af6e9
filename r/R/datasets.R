# Matrices, data frames and sparse matrices as the lists that src/convert.c reads.

is_dataset <- function(x) {
  inherits(x, "cofactor_dataset")
}

is_one_text <- function(x) {
  is.character(x) && length(x) == 1 && is.null(dim(x))
}

# Whether x holds several tables, and is not itself one.
is_collection <- function(x) {
  (is.list(x) && !is.data.frame(x)) || (is.character(x) && is.null(dim(x)) && length(x) > 1)
}

new_dataset <- function(...) {
  dataset <- list(...)
  class(dataset) <- "cofactor_dataset"
  dataset
}

from_matrix <- function(x, name, transpose, ...) {
  order <- if (transpose) 2:1 else 1:2
  names <- dimnames(x)[order]
  new_dataset(
    name = name, dim = dim(x)[order], by_row = transpose, ids = names[[1]], features = names[[2]],
    ...
  )
}

from_dense <- function(x, name, transpose) {
  if (!is.numeric(x) && !is.logical(x)) refuse(name, " holds ", typeof(x), " values, not numbers")
  from_matrix(x, name, transpose, values = if (is.double(x)) x else as.double(x))
}

from_sparse <- function(x, name, transpose) {
  if (!inherits(x, "dgCMatrix")) {
    for (class in c("CsparseMatrix", "generalMatrix", "dMatrix")) x <- methods::as(x, class)
  }
  from_matrix(x, name, transpose, values = x@x, starts = x@p, indices = x@i)
}

# The positions of x, y and perhaps z, or NULL.
find_axes <- function(names) {
  axes <- match(c("x", "y", "z"), names)
  axes[is.na(axes)] <- match(c("X", "Y", "Z"), names)[is.na(axes)]
  if (!anyNA(axes[1:2])) axes[!is.na(axes)]
}

as_text <- function(values) {
  if (is.double(values) && !is.object(values)) {
    replace(sprintf("%.15g", values), is.na(values), NA)
  } else {
    as.character(values)
  }
}

own_row_names <- function(x) {
  if (!is.data.frame(x) || .row_names_info(x) > 0) rownames(x)
}

id_words <- c("id", "sample", "barcode", "cell", "spot", "pixel", "index")
id_names <- c(id_words, toupper(id_words), sub("(.)", "\\U\\1", id_words, perl = TRUE))

# As in the program's tables, ids and the columns x, y and z are no features.
from_frame <- function(x, name, section_column) {
  columns <- unclass(x)
  names <- names(columns)
  axes <- find_axes(names)
  is_number <- vapply(columns, is.numeric, NA, USE.NAMES = FALSE)
  is_number[!is_number] <- vapply(columns[!is_number], is.logical, NA)
  taken <- c(axes, match(section_column, names))
  # read.csv() and readr give these names to a column of row names.
  has_row_names <- length(names) > 0 && (!is_number[1] || names[1] %in% c("X", "...1"))
  is_measured <- function(i) {
    i > 1 && is_number[i] && tolower(names[i]) != "id" && any(columns[[i]] %% 1 > 0, na.rm = TRUE)
  }
  named_ids <- Filter(Negate(is_measured), which(names %in% id_names))
  ids <- setdiff(c(if (has_row_names) 1, named_ids), taken)
  kept <- setdiff(seq_along(names), c(taken, ids))
  wrong <- c(axes, kept)[!is_number[c(axes, kept)] | lengths(columns[c(axes, kept)]) != nrow(x)]
  if (length(wrong) > 0) {
    refuse(name, ": the column '", names[wrong[1]], "' is no vector of numbers; leave it out")
  }
  is_named <- length(ids) == 0 || is.character(.row_names_info(x, 0))
  new_dataset(
    name = name, dim = c(nrow(x), length(kept)), features = names[kept],
    values = as.double(unlist(columns[kept], use.names = FALSE)),
    ids = if (is_named) own_row_names(x) else as_text(columns[[ids[order(is_number[ids])[1]]]]),
    coords = if (!is.null(axes)) do.call(cbind, lapply(columns[axes], as.double)),
    is_numbered = is_named && .row_names_info(x) < 0
  )
}

find_rows <- function(ids, names, what, gaps) {
  places <- match(ids, names)
  if (anyDuplicated(names)) refuse(what, " has the name '", names[duplicated(names)][1], "' twice")
  if (anyNA(places) && (!gaps || all(is.na(places)))) {
    refuse(
      "the names of ", what, " lack '", ids[is.na(places)][1], "', which the data has; ",
      "without names, rows are paired in order"
    )
  }
  places
}

# Values that go with each row. Where both sides have names, they are joined on them.
per_row <- function(values, what, rows, ids, gaps = FALSE) {
  is_table <- length(dim(values)) == 2
  names <- if (is_table) own_row_names(values) else names(values)
  if (!is.null(names) && !is.null(ids) && !identical(names, ids)) {
    places <- find_rows(ids, names, what, gaps)
    values <- if (is_table) values[places, , drop = FALSE] else values[places]
  }
  if (NROW(values) != rows) refuse("the data has ", rows, " rows, and ", what, " ", NROW(values))
  values
}

as_classes <- function(values, what, rows, ids, gaps = FALSE) {
  if (!is.atomic(values) || NCOL(values) != 1) refuse(what, " needs a vector, with a value per row")
  as_text(per_row(drop(values), what, rows, ids, gaps))
}

# A class for each row, as `score` and `mask` take them, or the path of a file.
as_labels <- function(values, name, rows, ids) {
  if (is_one_text(values) && is.null(names(values))) {
    return(path.expand(values))
  }
  labels <- as_classes(values, name, rows, ids, gaps = TRUE)
  new_dataset(name = name, dim = c(length(labels), 0L), labels = replace(labels, labels == "", NA))
}

# The options, with their `labels` as a class for each sample of any input.
with_labels <- function(options, inputs) {
  labels <- options[["labels"]]
  if (is.null(labels)) {
    return(options)
  }
  views <- Filter(is_dataset, inputs)
  ids <- if (length(views) > 0) unique(unlist(lapply(views, `[[`, "ids"))) else names(labels)
  rows <- if (!is.null(ids)) length(ids) else if (length(views) > 0) views[[1]]$dim[1]
  known <- as_labels(labels, "labels", if (is.null(rows)) length(labels) else rows, ids)
  if (is_dataset(known)) known$ids <- ids
  replace(options, "labels", list(known))
}

as_coordinates <- function(coords, rows, ids) {
  if (isS4(coords)) coords <- as.data.frame(coords)
  if (length(dim(coords)) != 2) refuse("coords needs a matrix or data frame with x and y")
  axes <- find_axes(colnames(coords))
  if (!is.null(axes)) coords <- coords[, axes, drop = FALSE]
  coords <- as.matrix(per_row(coords, "coords", rows, ids))
  if (!is.numeric(coords)) refuse("coords holds ", typeof(coords), " values, not numbers")
  matrix(as.double(coords), rows)
}

as_dataset <- function(x, name, transpose, section_column = NULL) {
  if (inherits(x, "sparseMatrix")) {
    return(from_sparse(x, name, transpose))
  }
  if (length(dim(x)) != 2) {
    refuse(name, " is of class ", class(x)[1], "; a matrix, a data frame or a path is needed")
  }
  if (!is.data.frame(x)) {
    x <- if (is.matrix(x)) x else as.matrix(x)
    if (transpose || is.null(find_axes(colnames(x)))) {
      return(from_dense(x, name, transpose))
    }
  }
  dataset <- from_frame(as.data.frame(x), name, section_column)
  if (transpose) {
    dataset[c("ids", "features", "dim")] <- list(dataset$features, dataset$ids, rev(dataset$dim))
    dataset[c("by_row", "coords", "is_numbered")] <- list(TRUE, NULL, FALSE)
  }
  dataset
}

with_sections <- function(dataset, sections) {
  sections <- as_classes(sections, "sections", dataset$dim[1], dataset$ids)
  dataset$section_names <- unique(sections[!is.na(sections)])
  dataset$sections <- match(sections, dataset$section_names) - 1L
  dataset
}

# A dataset, or the path of a file. `sections` is one value per row, or the name of a column.
as_input <- function(x, name, transpose = FALSE, coords = NULL, sections = NULL) {
  if (is_one_text(x)) {
    return(path.expand(x))
  }
  if (!isTRUE(transpose) && !isFALSE(transpose)) refuse("transpose is TRUE or FALSE")
  column <- if (is_one_text(sections)) sections
  if (!is.null(column)) {
    sections <- if (is.data.frame(x)) unname(x[[column]])
    if (is.null(sections)) refuse(name, " has no column '", column, "' to take the sections from")
  }
  dataset <- as_dataset(x, name, transpose, column)
  if (!is.null(coords)) dataset$coords <- as_coordinates(coords, dataset$dim[1], dataset$ids)
  if (is.null(sections)) dataset else with_sections(dataset, sections)
}

# Beside a data frame that was filtered or shuffled, the row numbers 1, 2, ... are ids too.
share_ids <- function(inputs) {
  datasets <- Filter(is_dataset, inputs)
  is_numbers <- function(dataset) length(dataset$ids) > 0 && grepl("^[0-9]+$", dataset$ids[1])
  if (!any(vapply(datasets, is_numbers, NA))) {
    return(inputs)
  }
  lapply(inputs, function(input) {
    is_numbered <- is_dataset(input) && isTRUE(input$is_numbered)
    if (is_numbered) input$ids <- as.character(seq_len(input$dim[1]))
    input
  })
}

# The items of a list under their names, or under prefix1, prefix2, ... where they have none.
with_names <- function(tables, prefix) {
  names <- paste0(prefix, seq_along(tables), recycle0 = TRUE)
  given <- which(nzchar(names(tables)))
  names[given] <- names(tables)[given]
  stats::setNames(as.list(tables), names)
}

# The core matches features by name. Where one side has no names, their order counts.
name_features <- function(input, fitted) {
  if (!is_dataset(input) || is.null(fitted)) {
    return(input)
  }
  if (is.null(input$features) || (are_made_up(fitted) && !input$features[1] %in% fitted)) {
    if (input$dim[2] != length(fitted)) {
      refuse(input$name, " has ", input$dim[2], " features, and the fit has ", length(fitted))
    }
    input$features <- fitted
  }
  input
}

# Whether the core named these features because the data did not.
are_made_up <- function(features) {
  features[1] == "feature1" && features[length(features)] == paste0("feature", length(features))
}

# The options that the core must apply itself, because some inputs are files.
file_options <- function(inputs, ...) {
  options <- list(...)
  if (all(vapply(inputs, is_dataset, NA))) list() else options[!vapply(options, isFALSE, NA)]
}
