nmf <- function(x, rank = "auto", ..., coords = NULL, transpose = FALSE, seed = NULL,
                threads = getOption("cofactor.threads"), verbose = NULL) {
  inputs <- list(as_input(x, "data", transpose, coords))
  options <- c(list(rank = rank, ...), file_options(inputs, transpose = transpose, coords = coords))
  options <- with_labels(options, inputs)
  for (start in intersect(c("start_scores", "start_loadings"), names(options))) {
    if (!is.null(options[[start]])) options[[start]] <- as_input(options[[start]], start)
  }
  as_fit(run_command("nmf", inputs, options, seed, threads, verbose))
}

predict.cofactor_nmf <- function(object, newdata = NULL, ..., transpose = FALSE,
                                 threads = getOption("cofactor.threads"), verbose = NULL) {
  if (is.null(newdata)) {
    refuse_without_newdata(...)
    return(object$scores)
  }
  input <- as_input(newdata, "newdata", transpose)
  inputs <- list(name_features(input, fitted_features(object)[[1]]))
  options <- c(list(...), file_options(inputs, transpose = transpose))
  scores_of(run_command("project", inputs, options, 0, threads, verbose, object))
}

# The core takes the last axis as the fastest, where R takes the first.
as_tensor <- function(x) {
  if (is_one_text(x)) {
    return(path.expand(x))
  }
  if (!is.array(x) || !(is.numeric(x) || is.logical(x))) refuse("an array of numbers is needed")
  if (prod(dim(x)[-1]) > .Machine$integer.max) refuse("one observation has too many entries")
  values <- aperm(unclass(x))
  new_dataset(
    name = "data", dim = as.integer(c(nrow(x), prod(dim(x)[-1]))), by_row = TRUE,
    values = if (is.double(values)) values else as.double(values)
  )
}

ntf <- function(x, rank = "auto", ..., seed = NULL, threads = getOption("cofactor.threads"),
                verbose = NULL) {
  inputs <- list(as_tensor(x))
  options <- with_labels(list(rank = rank, ...), inputs)
  fit <- as_fit(run_command("ntf", inputs, options, seed, threads, verbose, shape = dim(x)))
  rownames(fit$scores) <- rownames(x)
  for (axis in seq_along(dimnames(x))[-1]) rownames(fit$loadings[[axis - 1]]) <- dimnames(x)[[axis]]
  fit
}

predict.cofactor_ntf <- function(object, newdata = NULL, ...,
                                 threads = getOption("cofactor.threads"), verbose = NULL) {
  if (is.null(newdata)) {
    refuse_without_newdata(...)
    return(object$scores)
  }
  inputs <- list(as_tensor(newdata))
  result <- run_command("project", inputs, list(...), 0, threads, verbose, object, dim(newdata))
  `rownames<-`(scores_of(result), rownames(newdata))
}
