noise <- matrix(stats::runif(500000), 2500)
endless <- function(...) nmf(noise, 30, starts = 200, tolerance = 0, max_iterations = 2000, ...)

test_that("set.seed governs the default seed, and the generator only moves on", {
  seed_of <- function(...) nmf(views$rna, 2, ...)$summary$options$seed
  set.seed(5)
  first <- c(seed_of(), seed_of())
  expect_false(first[1] == first[2])
  set.seed(5)
  expect_identical(seed_of(), first[1])
  state <- get(".Random.seed", globalenv())
  predict(nmf(views$rna, 2, seed = 7), views$rna)
  expect_identical(get(".Random.seed", globalenv()), state)
})

test_that("an interrupt ends a fit, and reaches the caller's handler", {
  system(paste("(sleep 0.3; kill -INT", Sys.getpid(), ")"), wait = FALSE)
  expect_identical(tryCatch(endless(), interrupt = function(cause) "stopped"), "stopped")
  expect_s3_class(nmf(views$rna, 2), "cofactor")
})

test_that("a long fit shows progress, and a time limit ends it", {
  limited <- function() {
    setTimeLimit(elapsed = 1.5)
    on.exit(setTimeLimit())
    suppressMessages(endless(verbose = TRUE))
  }
  shown <- utils::capture.output(expect_error(limited(), "time limit"), type = "message")
  expect_match(shown, "[0-9] s", all = FALSE)
})

test_that("a warning can be caught, and notes are messages", {
  caught <- tryCatch(nmf(views$rna - 1, 2, clip_negative = TRUE), warning = conditionMessage)
  expect_match(caught, "negative values as zero")
  expect_silent(ism(views, 2))
  expect_match(capture_messages(ism(views, 2, verbose = TRUE)), "joined 2 views", all = FALSE)
})

test_that("forked children get the same result", {
  scores <- function(threads) nmf(noise, 3, tolerance = 0.01, seed = 1, threads = threads)$scores
  expected <- scores(2)
  expect_identical(parallel::mclapply(1:2, scores, mc.cores = 2), list(expected, expected))
})
