x <- matrix(as.double(1:36), 9)
grid <- expand.grid(x = 1:3, y = 1:3)

expect_refusal <- function(call, message) {
  testthat::expect_error({{ call }}, message, class = "cofactor_error")
}

test_that("wrong options are named as R spells them", {
  expect_refusal(nmf(x, 0), "^rank needs a whole number of at least 1")
  expect_refusal(nmf(x, 2:3), "rank takes a single value")
  expect_refusal(nmf(x, NA), "not 'NA'")
  expect_refusal(nmf(x, sum), "rank cannot be of class function")
  expect_refusal(nmf(x, 2, 3), "need names")
  expect_refusal(nmf(x, 2, max_iteration = 1), "'max_iteration'.*'max_iterations'")
  expect_refusal(nmf(x, 2, seed = -1), "seed needs")
  expect_refusal(nmf(x, 2, threads = NA), "threads needs")
  expect_refusal(nmf(x, 2, drop = "a"), "only to files")
  expect_refusal(cocluster(x, coords = grid, steps = "C,C"), 'only to method = "trifase"')
  expect_refusal(cocluster(x, coords = grid, pixel_locality = 1), '^pixel_locality.*"lp-fnmtf"')
})

test_that("wrong data is refused", {
  expect_refusal(nmf(-x, 2), "row 1.*negative.* clip_negative")
  expect_refusal(nmf(x / 0, 2), "infinite")
  expect_refusal(nmf(x[0, ], 2), "0 rows")
  expect_refusal(nmf(x * 1i, 2), "complex")
  expect_refusal(nmf(matrix("a"), 2), "character")
  expect_refusal(nmf(NULL), "of class NULL")
  expect_refusal(nmf(data.frame()), "0 rows")
  expect_refusal(nmf(iris), "'Species' is no vector of numbers")
  expect_refusal(nmf(data.frame(a = 1:9, b = I(x))), "'b' is no vector of numbers")
  expect_refusal(nmf("absent.csv"), "absent.csv")
  expect_refusal(ntf(x, 2), "ntf takes 3")
  expect_refusal(ism(list(x, x[-1, ]), 2), "9 rows and view2 has 8")
  expect_refusal(ism(list(a = x, a = x), 2), "named 'a'")
  expect_refusal(ism(list()), "no views")
  expect_refusal(cocluster(x), "no coordinates.* coords$")
  expect_refusal(cocluster(x, coords = grid[-1, ]), "9 rows, and coords 8")
  expect_refusal(cocluster(x, coords = x), "2 or 3 columns")
  expect_refusal(cocluster(x, coords = grid * NA), "row 1 has a missing")
  expect_refusal(cocluster(x, coords = grid, sections = rep(NA, 9)), "row 1 has no section")
  expect_refusal(read_result(tempdir()), "not a result folder")
  expect_refusal(write_result(x, tempfile()), "a fit is needed")
})

test_that("a misspelt newdata is refused", {
  fits <- suppressWarnings(list(
    nmf(x, 1), pca(x, 1), ntf(array(x, c(3, 3, 4)), 1), cocluster(x, 2, 2, coords = grid)
  ))
  for (fit in fits) expect_refusal(predict(fit, new_data = x), "need newdata")
})

test_that("damaged objects are refused", {
  fit <- nmf(x, 2)
  fit$tables$loadings.csv <- as.list(fit$tables$loadings.csv)
  fit$tables$loadings.csv$factor2 <- 1
  expect_error(predict(fit, x), "wrong type or length")
  fit$tables$loadings.csv$factor2 <- NULL
  expect_refusal(predict(fit, x), "damaged")
  skip_if_not_installed("Matrix")
  sparse <- Matrix::Matrix(x, sparse = TRUE)
  sparse@p[2] <- 1000000000L
  expect_refusal(nmf(sparse, 2, transpose = TRUE), "row starts")
  expect_refusal(nmf(sparse, 2), "row starts")
})
