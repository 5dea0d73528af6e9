# Draws to a file, and checks that the device's settings are as before.
expect_drawing <- function(fit, ...) {
  file <- tempfile()
  grDevices::pdf(file, compress = FALSE)
  before <- graphics::par(c("mfrow", "mar", "oma"))
  plot(fit, ...)
  testthat::expect_identical(graphics::par(names(before)), before)
  grDevices::dev.off()
  testthat::expect_length(grepRaw("/Type /Page ", readBin(file, raw(), 1e7), all = TRUE), 1)
}

test_that("a co-clustering prints, sums up and plots", {
  fit <- cocluster(tissue$data, 5, 4, seed = 1)
  expect_output(print(fit), "900 pixels in 5 segments, 40 features in 4 modules")
  expect_equal(summary(fit)$tables$Segments$pixels, tabulate(predict(fit)))
  expect_output(print(summary(fit)), fit$markers$feature[1], fixed = TRUE)
  expect_drawing(fit)
  expect_drawing(fit, "means")
  moved <- tissue$data[1:2] + stats::runif(1800)
  expect_drawing(cocluster(tissue$data, 5, 4, coords = moved, sections = 1:900 > 400))
})

test_that("factor models print, sum up and plot", {
  tensor <- array(views$rna, c(60, 5, 4))
  for (fit in list(nmf(views$rna, 1), ntf(tensor, 2), ism(views, 3))) {
    expect_output(print(fit), "60 observations")
    expect_equal(nrow(summary(fit)$tables[[1]]), ncol(fit$scores))
    for (type in c("scores", "loadings", "variance")) expect_drawing(fit, type, labels = groups)
  }
  expect_error(plot(fit, "maps"), "no coordinates")
  expect_drawing(nmf(tissue$data, 3), "maps")
})
