expect_same_folder <- function(fit, theirs) {
  ours <- write_result(fit, tempfile())
  testthat::expect_identical(dir(ours), dir(theirs))
  files <- dir(theirs, "[.](csv|png|svg)$")
  sums <- function(folder) stats::setNames(tools::md5sum(file.path(folder, files)), files)
  testthat::expect_identical(sums(ours), sums(theirs))
  testthat::expect_identical(read_result(theirs)$tables, fit$tables)
}

test_that("co-clustering gives the program's result", {
  file <- as_file(tissue$data, "data", row.names = FALSE)
  for (method in c("spatial", "trifase")) {
    options <- c("--segments", 5, "--modules", 4, "--starts", 3, "--seed", 3, "--method", method)
    theirs <- run_program("cocluster", file, options)
    fit <- cocluster(tissue$data, 5, 4, starts = 3, method = method, seed = 3)
    expect_same_folder(fit, theirs)
    projected <- utils::read.csv(file.path(run_program("project", theirs, file), "segments.csv"))
    expect_identical(predict(read_result(theirs), tissue$data), projected$segment)
  }
})

test_that("nmf gives the program's result", {
  theirs <- run_program("nmf", as_file(views$rna, "data"), "--rank", 3, "--seed", 3)
  expect_same_folder(nmf(views$rna, 3, seed = 3), theirs)
  expect_same_folder(nmf(t(views$rna), 3, seed = 3, transpose = TRUE), theirs)
  sliced <- run_program("nmf", as_file(views$rna, "data"), "--rank", 3, "--slices", 4)
  expect_same_folder(nmf(views$rna, 3, slices = 4, seed = 0), sliced)
})

for (command in c("ism", "ilsm", "pca", "mvmds", "gfa", "mofa")) {
  test_that(paste(command, "gives the program's result"), {
    partial <- list(rna = views$rna, protein = views$protein[60:11, ])
    files <- unlist(Map(as_file, partial, names(partial)))
    theirs <- run_program(command, files, "--rank", 3, "--seed", 3)
    for (given in list(partial, files)) {
      # pca and mvmds warn of the samples that lack a view.
      expect_same_folder(suppressWarnings(match.fun(command)(given, 3, seed = 3)), theirs)
    }
  })
}

test_that("compare gives the program's table", {
  labels <- rev(stats::setNames(groups, rownames(views$rna)))
  files <- unlist(Map(as_file, views, names(views)))
  options <- c("--labels", as_file(cbind(label = labels), "labels"), "--ranks", "2-3")
  theirs <- file.path(run_program("compare", files, options), "comparison.csv")
  figures <- c("method", "rank", "ari", "knn", "purity")
  for (given in list(views, files)) {
    ours <- cofactor::compare(given, labels, 2:3, seed = 0)
    expect_equal(ours[figures], utils::read.csv(theirs)[figures])
  }
})

test_that("a fit survives serialization and a folder, whatever its names", {
  names <- c("=1+1", "a,b", "say \"x\"", " padded ", "007", "gr\u00f6\u00dfe", "NA")
  x <- matrix(stats::runif(49), 7, dimnames = list(iconv(names, "UTF-8", "latin1"), names))
  fit <- nmf(x, 2)
  expect_identical(rownames(fit$scores), names)
  expect_identical(predict(unserialize(serialize(fit, NULL)), x), predict(fit, x))
  expect_identical(read_result(write_result(fit, tempfile()))$loadings, fit$loadings)
})

test_that("labels reach the report", {
  labels <- stats::setNames(c("healthy", "treated", "other")[groups], rownames(views$rna))
  for (fit in list(nmf(views$rna, 2, labels = rev(labels)), ism(views, 2, labels = rev(labels)))) {
    expect_identical(fit$tables$`sample-labels.csv`$label, unname(labels))
  }
  fit <- ntf(array(views$rna, c(60, 5, 4)), 2, labels = groups)
  expect_identical(fit$tables$`sample-labels.csv`$label, as.character(groups))
})

test_that("a result is replaced only by force", {
  folder <- write_result(nmf(views$rna, 2), tempfile())
  other <- nmf(views$rna, 3)
  expect_error(write_result(other, folder), "[^-]force", class = "cofactor_error")
  expect_equal(ncol(read_result(folder)$scores), 2)
  expect_equal(ncol(read_result(write_result(other, folder, force = TRUE))$scores), 3)
})

test_that("read_imzml gives the program's table", {
  path <- file.path(Sys.getenv("COFACTOR_DATA"), "imzml", "made_barley_seed.imzML")
  skip_if_not(file.exists(path), "no real data")
  theirs <- file.path(run_program("peaks", path, "--min-mz", 500), "data.csv")
  ours <- read_imzml(path, min_mz = 500)
  expect_equal(ours, utils::read.csv(theirs, check.names = FALSE), tolerance = 1e-6)
  last <- names(ours)[ncol(ours)]
  expect_identical(read_imzml(path, peak_list = as.numeric(last))[[last]], ours[[last]])
})
