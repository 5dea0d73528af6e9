test_that("each kind of table gives the result of a matrix", {
  x <- floor(2 * views$rna)
  expected <- nmf(x, 3, seed = 1)
  tables <- list(
    `storage.mode<-`(x, "integer"), as.data.frame(x), utils::read.csv(as_file(x, "x")),
    data.frame(x, sample = rownames(x), row.names = NULL), as.table(x)
  )
  for (table in tables) expect_identical(nmf(table, 3, seed = 1)$scores, expected$scores)
  skip_if_not_installed("Matrix")
  sparse <- Matrix::Matrix(x, sparse = TRUE)
  fit <- nmf(sparse, 3, seed = 1)
  expect_equal(fit$relative_error, expected$relative_error, tolerance = 1e-4)
  expect_identical(nmf(Matrix::t(sparse), 3, seed = 1, transpose = TRUE)$scores, fit$scores)
  triplets <- methods::as(sparse, "TsparseMatrix")
  expect_equal(predict(expected, triplets), expected$scores, tolerance = 1e-3)
})

test_that("NA is a missing value", {
  x <- replace(floor(8 * views$rna), seq(1, 1200, by = 7), NA)
  fit <- nmf(`storage.mode<-`(x, "integer"), 3, seed = 1)
  residual <- x - fit$scores %*% t(fit$loadings)
  error <- sqrt(sum(residual^2, na.rm = TRUE) / sum(x^2, na.rm = TRUE))
  expect_equal(fit$relative_error, error, tolerance = 1e-3)
})

test_that("new features are matched by name, or else by their order", {
  fit <- nmf(views$rna, 3)
  expect_equal(predict(fit, views$rna[, 20:1]), fit$scores, tolerance = 1e-3)
  expect_equal(unname(predict(fit, unname(views$rna))), unname(fit$scores), tolerance = 1e-3)
  expect_warning(predict(fit, views$rna[, -1]), "lacks 1 of", class = "cofactor_warning")
  expect_error(predict(fit, unname(views$rna[, -1])), "has 19 features")
})

test_that("nmf keeps given loadings", {
  loadings <- nmf(views$rna, 3)$loadings
  fit <- nmf(views$rna, start_loadings = loadings[20:1, ], fixed = TRUE)
  expect_equal(fit$loadings, loadings, tolerance = 1e-6)
})

test_that("ntf keeps the order and the names of the dimensions", {
  x <- outer(outer(c(a = 1, b = 2), c(c = 3, d = 0, e = 4)), c(f = 1, g = 2, h = 2, i = 4))
  fit <- ntf(x, 1)
  expect_equal(fit$loadings$mode2[, 1], c(c = 0.6, d = 0, e = 0.8), tolerance = 1e-4)
  expect_equal(fit$loadings$mode3[, 1], c(f = 0.2, g = 0.4, h = 0.4, i = 0.8), tolerance = 1e-4)
  expect_equal(predict(fit, 2 * x)[, 1], c(a = 50, b = 100), tolerance = 1e-4)
})

test_that("views are joined on their row names, also when those are numbers", {
  expected <- ism(views, 3, seed = 1)
  shuffled <- ism(list(rna = views$rna, protein = views$protein[60:1, ]), 3, seed = 1)
  expect_equal(shuffled$scores, expected$scores, tolerance = 0.01)
  frames <- lapply(views, data.frame, row.names = NULL)
  numbered <- ism(list(frames$rna, frames$protein[60:1, ]), 3, seed = 1)
  expect_identical(unname(numbered$scores), unname(shuffled$scores))
  by_name <- predict(expected, views["protein"])
  expect_identical(predict(expected, list(NULL, views$protein)), by_name)
})

test_that("options apply to single views", {
  signed <- list(rna = views$rna, protein = scale(views$protein, scale = FALSE))
  fit <- ilsm(
    signed, 3,
    scale = c(protein = "none"), transform = list(rna = "sqrt"), view_weights = c(2, 1),
    subsets = list(c("rna", "protein"))
  )
  used <- fit$summary$views[[1]]
  expect_equal(used[c("transform", "weight")], list(transform = "sqrt", weight = 2))
  parts <- split(fit$tables$loadings.csv$factor1[-(1:20)], rep(1:2, each = 8))
  expect_equal(unname(fit$loadings$protein[, 1]), parts[[1]] - parts[[2]])
})

test_that("coordinates, masks and labels are joined on their names", {
  ids <- paste0("p", 1:900)
  x <- `rownames<-`(as.matrix(tissue$data), ids)
  truth <- stats::setNames(tissue$segments, ids)
  expected <- predict(cocluster(x, 4, 4, mask = unname(truth != 1), seed = 1))
  expect_identical(expected == 0, truth == 1)
  fit <- cocluster(x[, -(1:2)], 4, 4, coords = x[900:1, 2:1], mask = rev(truth != 1), seed = 1)
  expect_identical(predict(fit), expected)
  expect_identical(agreement(fit, rev(truth)), agreement(fit, factor(unname(truth))))
  expect_equal(agreement(fit, truth[-(1:100)])[["skipped"]], 100)
})

test_that("sparse counts in Bioconductor's layout may repeat barcodes across sections", {
  skip_if_not_installed("Matrix")
  counts <- round(t(as.matrix(tissue$data[-(1:2)])))
  colnames(counts) <- paste0("barcode", c(1:400, 1:500))
  coords <- `dimnames<-`(as.matrix(tissue$data[1:2]), list(colnames(counts), c("across", "down")))
  sections <- factor(rep(c("a", "b"), c(400, 500)))
  segments <- function(x, ...) {
    predict(cocluster(x, 4, 4, coords = coords, sections = sections, seed = 1, ...))
  }
  sparse <- segments(Matrix::Matrix(counts, sparse = TRUE), transpose = TRUE)
  expect_identical(sparse, segments(t(counts)))
  expect_named(sparse, colnames(counts))
})

test_that("a study has sections and modalities", {
  slide <- rep(c("left", "right"), c(400, 500))
  expected <- cocluster(split(tissue$data, slide), 4, 4, seed = 1)$segments
  stacked <- cocluster(cbind(tissue$data, slide), 4, 4, sections = "slide", seed = 1)$segments
  expect_identical(stacked[c("segment", "section")], expected[c("segment", "section")])
  first <- tissue$data[1:22]
  second <- tissue$data[23:42]
  fit <- cocluster(first, 4, 4, modalities = list(glycans = second[900:1, ]), seed = 1)
  expect_identical(unique(fit$modules$modality), c("data", "glycans"))
  expect_gt(mean(predict(fit, first, modalities = unname(as.matrix(second))) == predict(fit)), 0.95)
})

test_that("slices cost no accuracy", {
  x <- outer(1:40, 1:9, function(i, j) 1 + (i * j) %% 5)
  misfit <- function(fit) norm(x - fit$scores %*% t(fit$loadings), "F")
  whole <- misfit(nmf(x, 2))
  expect_equal(misfit(nmf(x, 2, slices = 3)), whole, tolerance = 1e-3)
  expect_gt(misfit(nmf(x, 2, slices = 3, refine = 0)), whole)
})

test_that("a measurement may have the name of an id", {
  frame <- data.frame(a = c(1, 2, 4), index = c(0.5, 0.7, 0.1), cell = c(3, 9, 2))
  expect_equal(nrow(nmf(frame, rank = 1)$loadings), 2)
})
