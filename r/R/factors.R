# What all fits with scores and loadings share.

scores_of <- function(result) {
  table <- result$tables$scores.csv
  table_matrix(table, "factor", result$summary$rank, row_ids(table))
}

# A view that was split into two parts has positive minus negative loadings.
view_loadings <- function(result) {
  table <- result$tables$loadings.csv
  features <- .subset2(table, "feature")
  sizes <- rle(.subset2(table, "view"))
  ends <- cumsum(sizes$lengths)
  part <- function(rows) {
    names <- if (is.character(features)) features[rows]
    table_matrix(table, "factor", result$summary$rank, names, rows)
  }
  loadings <- lapply(seq_along(ends), function(view) {
    rows <- seq.int(to = ends[view], length.out = sizes$lengths[view])
    if (!isTRUE(result$summary$views[[view]]$split)) {
      return(part(rows))
    }
    first <- seq_len(length(rows) / 2)
    part(rows[first]) - part(rows[-first])
  })
  stats::setNames(loadings, sizes$values)
}

factor_parts <- function(result) {
  summary <- result$summary
  shares <- result$tables$variance.csv
  table <- result$tables$loadings.csv
  list(
    scores = scores_of(result),
    loadings = if (summary$kind == "nmf") {
      table_matrix(table, "factor", summary$rank, table$feature)
    } else {
      view_loadings(result)
    },
    variance_explained = if (is.null(shares)) {
      stats::setNames(summary$variance_explained, paste0("factor", seq_len(summary$rank)))
    } else {
      table_matrix(shares, "factor", summary$rank, shares$view)
    },
    relative_error = summary$relative_error
  )
}

# All loadings in one matrix, each under the name of its view and its feature.
stacked_loadings <- function(fit) {
  if (!is.list(fit$loadings)) {
    return(fit$loadings)
  }
  do.call(rbind, Map(function(loadings, view) {
    features <- if (is.null(rownames(loadings))) seq_len(nrow(loadings)) else rownames(loadings)
    `rownames<-`(loadings, paste0(view, ":", features))
  }, fit$loadings, names(fit$loadings)))
}

strongest <- function(loadings, top) {
  loadings[utils::head(order(-abs(loadings)), top)]
}

describe_factors <- function(fit) {
  summary <- fit$summary
  sizes <- vapply(if (is.list(fit$loadings)) fit$loadings else list(fit$loadings), nrow, 0)
  parts <- if (is.list(fit$loadings)) toString(sprintf("%s (%d)", names(sizes), sizes))
  c(
    sprintf(
      "%s of rank %d: %d observations x %s", toupper(summary$kind), summary$rank, nrow(fit$scores),
      if (is.null(parts)) paste(sizes, "features") else parts
    ),
    paste0(
      sprintf("Fitted in %.2g s with seed %.0f", summary$fit_seconds, summary$options$seed),
      sprintf("; relative error %.4g", as.double(summary$relative_error))
    )
  )
}

print.cofactor_factors <- function(x, ...) {
  writeLines(c(describe(x), "Parts: $scores, $loadings, $variance_explained, $summary, $tables"))
  invisible(x)
}

summary.cofactor_factors <- function(object, top = 3, ...) {
  shares <- object$variance_explained
  features <- apply(stacked_loadings(object), 2, function(own) toString(names(strongest(own, top))))
  factors <- data.frame(
    factor = seq_along(features), if (is.matrix(shares)) t(shares) else cbind(explained = shares),
    strongest = features, check.names = FALSE, row.names = NULL
  )
  new_summary(object, list("Factors, with their shares of the sum of squares" = factors))
}

plot.cofactor_factors <- function(x, type = c("scores", "loadings", "variance", "maps"),
                                  labels = NULL, factors = NULL, top = 10, ...) {
  type <- match.arg(type)
  rank <- ncol(x$scores)
  if (is.null(factors)) factors <- if (type == "scores") c(1, min(2, rank)) else seq_len(rank)
  if (!all(factors %in% seq_len(rank))) refuse("factors are numbers from 1 to ", rank)
  scores <- x$scores[, factors, drop = FALSE]
  if (!is.null(labels)) labels <- as_classes(labels, "labels", nrow(scores), rownames(scores), TRUE)
  shares <- rbind(x$variance_explained)[, factors, drop = FALSE]
  switch(type,
    scores = draw_scores(scores, labels, ...),
    loadings = draw_loadings(stacked_loadings(x)[, factors, drop = FALSE], top),
    variance = draw_heat_map(`colnames<-`(shares, factors), "factor", "", "Share explained"),
    maps = draw_score_maps(x$tables$coordinates.csv, scores)
  )
  invisible(x)
}
