per_section <- function(value, count, what) {
  if (count == 1 || is.null(value) || is_one_text(value)) {
    return(rep(list(value), count))
  }
  if (!is_collection(value) || length(value) != count) {
    refuse("with ", count, " sections, ", what, " needs a list with one item for each")
  }
  as.list(value)
}

as_masks <- function(mask, inputs, sections) {
  if (is.null(mask) || is_one_text(mask)) {
    return(if (!is.null(mask)) path.expand(mask))
  }
  Map(function(own, input, section) {
    name <- if (length(inputs) == 1) "mask" else paste("mask of", section)
    known <- if (is_dataset(input)) input else list(dim = length(own))
    as_labels(own, name, known$dim[1], known$ids)
  }, per_section(mask, length(inputs), "mask"), inputs, sections)
}

# One table for each section of the first modality, then for the next.
as_modalities <- function(modalities, sections, transpose) {
  if (is.null(modalities)) {
    return(list())
  }
  if (!is_collection(modalities)) modalities <- list(modality = modalities)
  named <- with_names(modalities, "modality")
  do.call(c, lapply(names(named), function(name) {
    tables <- per_section(named[[name]], length(sections), name)
    unname(Map(as_input, tables, c(name, paste(name, "of", sections)[-1]), transpose))
  }))
}

# The inputs and options of a study. For new pixels, `fitted` has the features of each modality.
as_study <- function(x, coords, sections, mask, modalities, transpose, fitted = NULL) {
  tables <- if (is_collection(x)) with_names(x, "section") else list(data = x)
  count <- length(tables)
  if (count == 0) refuse("there are no sections")
  coordinates <- per_section(coords, count, "coords")
  inputs <- lapply(seq_len(count), function(i) {
    as_input(tables[[i]], names(tables)[i], transpose, coordinates[[i]], sections)
  })
  all <- c(inputs, as_modalities(modalities, names(tables), transpose))
  if (length(all) > count) all <- share_ids(all)
  if (!is.null(fitted)) all <- Map(name_features, all, rep(fitted, each = count)[seq_along(all)])
  options <- c(
    list(mask = as_masks(mask, inputs, names(tables)), modality = all[-seq_len(count)]),
    file_options(inputs, transpose = transpose, coords = coords, section_column = sections)
  )
  list(inputs = all[seq_len(count)], options = options)
}

cocluster <- function(x, segments = "auto", modules = "auto", ..., coords = NULL, sections = NULL,
                      mask = NULL, modalities = NULL, transpose = FALSE, seed = NULL,
                      threads = getOption("cofactor.threads"), verbose = NULL) {
  study <- as_study(x, coords, sections, mask, modalities, transpose)
  options <- c(list(segments = segments, modules = modules, ...), study$options)
  as_fit(run_command("cocluster", study$inputs, options, seed, threads, verbose))
}

cocluster_parts <- function(result) {
  tables <- result$tables
  modules <- paste0("module", seq_len(result$summary$modules))
  list(
    segments = tables$segments.csv,
    modules = tables$modules.csv,
    means = table_matrix(tables$means.csv, "segment", result$summary$segments, modules),
    markers = tables$markers.csv
  )
}

predict.cofactor_cocluster <- function(object, newdata = NULL, ..., coords = NULL, sections = NULL,
                                       mask = NULL, modalities = NULL, transpose = FALSE,
                                       threads = getOption("cofactor.threads"), verbose = NULL) {
  result <- object
  if (is.null(newdata)) {
    refuse_without_newdata(...)
  } else {
    fitted <- fitted_features(object)
    study <- as_study(newdata, coords, sections, mask, modalities, transpose, fitted)
    options <- c(list(...), study$options)
    result <- run_command("project", study$inputs, options, 0, threads, verbose, object)
  }
  pixels <- result$tables$segments.csv
  stats::setNames(pixels$segment, row_ids(pixels))
}

describe_cocluster <- function(fit) {
  summary <- fit$summary
  c(
    sprintf(
      "Co-clustering (%s): %d pixels in %d segments, %d features in %d modules",
      summary$options$method, nrow(fit$segments), summary$segments, nrow(fit$modules),
      summary$modules
    ),
    sprintf("Fitted in %.2g s with seed %.0f", summary$fit_seconds, summary$options$seed)
  )
}

print.cofactor_cocluster <- function(x, ...) {
  writeLines(c(describe(x), "Parts: $segments, $modules, $means, $markers, $summary, $tables"))
  invisible(x)
}

summary.cofactor_cocluster <- function(object, top = 3, ...) {
  firsts <- function(features, groups, count) {
    groups <- split(features, factor(groups, seq_len(count)))
    vapply(groups, function(own) toString(utils::head(own, top)), "")
  }
  segments <- ncol(object$means)
  modules <- nrow(object$means)
  new_summary(object, list(
    Segments = data.frame(
      segment = seq_len(segments), pixels = object$summary$segment_sizes,
      markers = firsts(object$markers$feature, object$markers$segment, segments)
    ),
    Modules = data.frame(
      module = seq_len(modules), features = tabulate(object$modules$module, modules),
      highest_in = max.col(object$means, "first"),
      members = firsts(object$modules$feature, object$modules$module, modules)
    )
  ))
}

plot.cofactor_cocluster <- function(x, type = c("segments", "means"), ...) {
  switch(match.arg(type),
    segments = draw_segments(x$segments, ncol(x$means)),
    means = draw_heat_map(unname(x$means), "segment", "module", "Block means")
  )
  invisible(x)
}
