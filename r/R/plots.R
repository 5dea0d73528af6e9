# Figures from a result's tables. In maps, y runs downwards, as in segments.png.

# For the background, and then for each segment as in segments.png.
colours_of <- function(segments) {
  c("#E0E0E0", .Call(C_segment_colours, segments))
}

# Sets graphical parameters until the caller returns.
local_par <- function(..., frame = parent.frame()) {
  previous <- graphics::par(...)
  do.call(on.exit, list(substitute(graphics::par(old), list(old = previous)), TRUE), envir = frame)
}

panel_grid <- function(count) {
  columns <- ceiling(sqrt(count))
  c(ceiling(count / columns), columns)
}

grid_positions <- function(values) {
  gaps <- diff(sort(unique(values)))
  step <- if (length(gaps) > 0) min(gaps) else 1
  list(cells = round((values - min(values)) / step) + 1, ends = range(values) + c(-step, step) / 2)
}

# An image where the pixels lie on a rectangular grid, and otherwise dots.
draw_map <- function(pixels, colours, title) {
  x <- grid_positions(pixels$x)
  y <- grid_positions(pixels$y)
  graphics::plot.new()
  graphics::plot.window(x$ends, rev(y$ends), asp = 1)
  graphics::title(title, font.main = 1)
  if (max(x$cells) * max(y$cells) <= 16 * length(colours)) {
    image <- matrix(NA_character_, max(y$cells), max(x$cells))
    image[cbind(y$cells, x$cells)] <- colours
    # On a hexagonal grid, every other cell is empty.
    if (any(!is.na(image[, -1]) & !is.na(image[, -ncol(image)]))) {
      graphics::rasterImage(image, x$ends[1], y$ends[2], x$ends[2], y$ends[1], interpolate = FALSE)
      return(invisible())
    }
  }
  radius <- 0.5 * sqrt(diff(x$ends) * diff(y$ends) / length(colours))
  radii <- rep(radius, length(colours))
  graphics::symbols(pixels$x, pixels$y, radii, inches = FALSE, add = TRUE, fg = NA, bg = colours)
}

# The rows of each section, or of each z plane. Scattered points in space are seen from above.
planes_of <- function(pixels) {
  has_planes <- length(unique(pixels[["z"]])) %in% 2:36
  titles <- trimws(paste(pixels[["section"]], if (has_planes) paste("z =", pixels[["z"]])))
  if (length(titles) == 0) titles <- character(nrow(pixels))
  split(seq_len(nrow(pixels)), factor(titles, unique(titles)))
}

# In the right margin of the panel that was drawn last.
draw_key <- function(labels, colours, title = NULL) {
  graphics::legend(
    graphics::grconvertX(1.02, "npc"), graphics::grconvertY(0.5, "npc"), labels,
    fill = colours, border = NA, bty = "n", xpd = NA, yjust = 0.5, title = title,
    cex = min(1, 16 / length(labels))
  )
}

draw_segments <- function(pixels, segments) {
  planes <- planes_of(pixels)
  colours <- colours_of(segments)
  if (length(planes) > 1) local_par(mfrow = panel_grid(length(planes)), oma = c(0, 0, 0, 7))
  local_par(mar = c(1, 1, 2, if (length(planes) > 1) 1 else 8))
  for (i in seq_along(planes)) {
    own <- pixels[planes[[i]], c("x", "y", "segment")]
    draw_map(own, colours[own$segment + 1], names(planes)[i])
  }
  shown <- sort(unique(pixels$segment))
  draw_key(replace(shown, shown == 0, "background"), colours[shown + 1], "segment")
}

draw_score_maps <- function(pixels, scores) {
  if (is.null(pixels)) refuse("the data had no coordinates")
  planes <- planes_of(pixels)
  local_par(mfrow = panel_grid(ncol(scores) * length(planes)), mar = c(0.5, 0.5, 2, 0.5))
  colours <- grDevices::hcl.colors(256)
  for (name in colnames(scores)) {
    ends <- stats::quantile(scores[, name], c(0.005, 0.995), na.rm = TRUE)
    breaks <- seq(ends[1], ends[2], length.out = 257)
    levels <- findInterval(scores[, name], breaks, all.inside = TRUE)
    for (i in seq_along(planes)) {
      rows <- planes[[i]]
      draw_map(pixels[rows, c("x", "y")], colours[levels[rows]], paste(name, names(planes)[i]))
    }
  }
}

margin_for <- function(labels, size = 1) {
  min(max(graphics::strwidth(labels, "inches", size)) / graphics::par("csi") + 1.5, 12)
}

draw_heat_map <- function(values, xlab, ylab, title) {
  rows <- if (is.null(rownames(values))) seq_len(nrow(values)) else rownames(values)
  columns <- if (is.null(colnames(values))) seq_len(ncol(values)) else colnames(values)
  local_par(mar = c(4, max(4, margin_for(rows)), 2, 6))
  top <- max(abs(values), .Machine$double.xmin, na.rm = TRUE)
  is_signed <- any(values < 0, na.rm = TRUE)
  ends <- c(-top * is_signed, top)
  colours <- grDevices::hcl.colors(101, if (is_signed) "RdBu" else "Blues", rev = TRUE)
  graphics::image(
    0:ncol(values) + 0.5, 0:nrow(values) + 0.5, t(values),
    zlim = ends, ylim = c(nrow(values), 0) + 0.5, col = colours, axes = FALSE,
    xlab = xlab, ylab = ylab, main = title, font.main = 1
  )
  graphics::axis(1, seq_along(columns), columns, tick = FALSE)
  graphics::axis(2, seq_along(rows), rows, tick = FALSE, las = 1)
  draw_key(signif(seq(ends[2], ends[1], length.out = 5), 2), colours[seq(101, 1, by = -25)])
}

draw_scores <- function(scores, labels, ...) {
  if (ncol(scores) != 2) refuse("scores are drawn for two factors")
  classes <- factor(if (is.null(labels)) integer(nrow(scores)) else labels)
  colours <- colours_of(nlevels(classes))
  if (!is.null(labels)) local_par(mar = c(5, 4, 2, margin_for(levels(classes)) + 2))
  own <- colours[replace(as.integer(classes), is.na(classes), 0) + 1]
  do.call(graphics::plot, utils::modifyList(list(quote(scores), col = own, pch = 20), list(...)))
  if (!is.null(labels)) draw_key(levels(classes), colours[-1])
}

draw_loadings <- function(loadings, top) {
  bars <- lapply(colnames(loadings), function(name) rev(strongest(loadings[, name], top)))
  local_par(mfrow = panel_grid(length(bars)))
  local_par(mar = c(2.5, margin_for(unlist(lapply(bars, names)), 0.8), 2, 1))
  for (i in seq_along(bars)) {
    graphics::barplot(
      bars[[i]],
      horiz = TRUE, las = 1, cex.names = 0.8, col = colours_of(1)[2], border = NA,
      main = colnames(loadings)[i], font.main = 1
    )
  }
}
