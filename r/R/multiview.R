# Views without names take those of the `fitted` ones in order. NULL is an absent view.
as_views <- function(views, transpose, fitted = NULL) {
  if (!is_collection(views)) views <- list(data = views)
  is_in_order <- length(views) == length(fitted) && (is.null(names(views)) || length(views) == 1)
  views <- with_names(if (is_in_order) stats::setNames(views, fitted) else views, "view")
  views <- views[!vapply(views, is.null, NA)]
  if (length(views) == 0) refuse("there are no views")
  share_ids(lapply(seq_along(views), function(i) as_input(views[[i]], names(views)[i], transpose)))
}

run_on_views <- function(command, views, options, transpose, seed, threads, verbose) {
  inputs <- as_views(views, transpose)
  options <- with_labels(options, inputs)
  weights <- options[["view_weights"]]
  if (is.numeric(weights) && is.null(names(weights))) {
    options$view_weights <- paste(weights, collapse = ",")
  }
  options <- c(options, file_options(inputs, transpose = transpose))
  run_command(command, inputs, options, seed, threads, verbose)
}

ism <- function(views, rank = "auto", embedding = "auto", ..., transpose = FALSE, seed = NULL,
                threads = getOption("cofactor.threads"), verbose = NULL) {
  options <- list(rank = rank, embedding = embedding, ...)
  as_fit(run_on_views("ism", views, options, transpose, seed, threads, verbose))
}

ilsm <- function(views, rank = "auto", embedding = "auto", ..., subsets = NULL, transpose = FALSE,
                 seed = NULL, threads = getOption("cofactor.threads"), verbose = NULL) {
  subsets <- vapply(subsets, paste, "", collapse = ",")
  options <- list(rank = rank, embedding = embedding, subset = subsets, ...)
  as_fit(run_on_views("ilsm", views, options, transpose, seed, threads, verbose))
}

signed_model <- function(command) {
  function(views, rank = NULL, ..., transpose = FALSE, seed = NULL,
           threads = getOption("cofactor.threads"), verbose = NULL) {
    as_fit(run_on_views(command, views, list(rank = rank, ...), transpose, seed, threads, verbose))
  }
}

pca <- signed_model("pca")
mvmds <- signed_model("mvmds")
gfa <- signed_model("gfa")
mofa <- signed_model("mofa")

compare <- function(views, labels, ranks = NULL, methods = NULL, ..., transpose = FALSE,
                    seed = NULL, threads = getOption("cofactor.threads"), verbose = NULL) {
  options <- list(labels = labels, ranks = ranks, methods = methods, ...)
  run_on_views("compare", views, options, transpose, seed, threads, verbose)$tables$comparison.csv
}

predict.cofactor_views <- function(object, newdata = NULL, ..., transpose = FALSE,
                                   threads = getOption("cofactor.threads"), verbose = NULL) {
  if (is.null(newdata)) {
    refuse_without_newdata(...)
    return(object$scores)
  }
  fitted <- fitted_features(object)
  inputs <- lapply(as_views(newdata, transpose, names(fitted)), function(input) {
    if (is_dataset(input) && is.null(input$features) && !input$name %in% names(fitted)) {
      refuse("give these views by name, or all in order: ", toString(names(fitted)))
    }
    if (is_dataset(input)) name_features(input, fitted[[input$name]]) else input
  })
  options <- c(list(...), file_options(inputs, transpose = transpose))
  scores_of(run_command("project", inputs, options, 0, threads, verbose, object))
}
