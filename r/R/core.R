# Calls to the core, with its errors, warnings and progress in R's forms and spelling.

refuse <- function(...) {
  stop(errorCondition(paste0(...), class = "cofactor_error"))
}

# --max-rank becomes max_rank, and --method spatial becomes method = "spatial".
respell <- function(text) {
  text <- iconv(text, "UTF-8", "UTF-8", sub = "byte")
  words <- "auto|spatial|trifase|lp-fnmtf|standard|shift|range|log|total|none|kl"
  option <- "(?<![\\w-])(--[a-z][a-z0-9-]*)"
  text <- gsub(paste0(option, " [A-Z]+\\b"), "\\1", text, perl = TRUE)
  text <- gsub(paste0(option, " (", words, ")\\b"), '\\1 = "\\2"', text, perl = TRUE)
  found <- gregexpr(paste0(option, "( = \"[a-z-]+\")?"), text, perl = TRUE)
  regmatches(text, found) <- lapply(regmatches(text, found), function(spelt) {
    name <- sub(" .*", "", spelt)
    paste0(chartr("-", "_", substring(name, 3)), substring(spelt, nchar(name) + 1))
  })
  text
}

progress_line <- function(stage, fraction, seconds) {
  filled <- floor(20 * min(max(fraction, 0), 1))
  bar <- sprintf("[%s%s] %3.0f%% ", strrep("#", filled), strrep(".", 20 - filled), 100 * fraction)
  sprintf("%s %s%.0f s", substr(stage, 1, 36), if (fraction >= 0) bar else "", seconds)
}

# `call_core` takes the listener, whose kinds are -1 for progress, 0 for a note and 1 for a warning.
with_listener <- function(verbose, call_core) {
  started <- proc.time()[["elapsed"]]
  drawn <- 0
  clear <- function() {
    if (drawn > 0) cat("\r", strrep(" ", drawn), "\r", sep = "", file = stderr())
    drawn <<- 0
  }
  on.exit(clear())
  shows_progress <- if (is.null(verbose)) interactive() || isatty(stderr()) else isTRUE(verbose)
  answer <- call_core(function(kind, text, fraction) {
    if (kind == 1) {
      clear()
      warning(warningCondition(respell(text), class = "cofactor_warning"))
    } else if (kind == 0 && isTRUE(verbose)) {
      clear()
      message(respell(text))
    } else if (kind == -1 && shows_progress && proc.time()[["elapsed"]] - started > 0.5) {
      line <- progress_line(text, fraction, proc.time()[["elapsed"]] - started)
      drawn <<- max(drawn, nchar(line))
      cat("\r", formatC(line, width = -drawn), sep = "", file = stderr())
    }
  })
  if (is.character(answer)) refuse(respell(answer))
  answer
}

whole_number <- function(value, name, least, most) {
  is_number <- is.numeric(value) && length(value) == 1 && !is.na(value)
  if (!is_number || value != round(value) || value < least || value > most) {
    refuse(name, " needs a whole number from ", least, " to ", format(most, scientific = FALSE))
  }
  value
}

# The core notices a fork only if it was loaded before it, and libgomp would hang.
as_threads <- function(threads) {
  threads <- if (is.null(threads)) 0 else whole_number(threads, "threads", 1, 1024)
  if (isNamespaceLoaded("parallel") && asNamespace("parallel")$isChild()) 1 else threads
}

# A dataset stands for a file, a vector repeats the option, and a named one gives NAME=VALUE.
spell_value <- function(value, name) {
  if (is_dataset(value)) {
    return(value$name)
  }
  texts <- if (is.list(value)) {
    unlist(lapply(value, spell_value, name), use.names = FALSE)
  } else if (is.logical(value)) {
    c("false", "true")[value + 1]
  } else if (is.numeric(value)) {
    sprintf(ifelse(is.na(value) | signif(value, 15) == value, "%.15g", "%.17g"), value)
  } else if (is.character(value) || is.factor(value)) {
    as.character(value)
  } else {
    refuse(name, " cannot be of class ", class(value)[1])
  }
  by_view <- name %in% c("normalize", "transform", "scale", "view_weights", "likelihood")
  if (by_view && !is.null(names(value))) paste0(names(value), "=", texts) else texts
}

# Each name, and then its value.
spell_options <- function(options) {
  if (length(options) > 0 && (is.null(names(options)) || !all(nzchar(names(options))))) {
    refuse("further arguments need names")
  }
  options <- options[lengths(options) > 0]
  values <- lapply(seq_along(options), function(i) spell_value(options[[i]], names(options)[i]))
  words <- rep(chartr("_.", "--", as.character(names(options))), lengths(values))
  as.character(rbind(words, unlist(values)))
}

datasets_in <- function(values) {
  if (is_dataset(values)) {
    return(list(values))
  }
  if (is.list(values)) do.call(c, lapply(unname(values), datasets_in))
}

# What the core needs to put a result together again.
as_folder <- function(result) {
  list(result$json, result$tables, result$summary$tables)
}

# `inputs` holds datasets and paths. Gives list(json, summary, tables).
run_command <- function(command, inputs, options = list(), seed = 0, threads = NULL,
                        verbose = NULL, fit = NULL, shape = NULL) {
  # As R's own random functions do, this moves the generator on.
  seed <- if (is.null(seed)) sample.int(.Machine$integer.max, 1) else seed
  seed <- whole_number(seed, "seed", 0, 2^53)
  datasets <- as.list(datasets_in(list(inputs, options)))
  arguments <- c(if (!is.null(fit)) "the fit", spell_value(inputs, "x"), character())
  repeated <- anyDuplicated(vapply(datasets, `[[`, "", "name"))
  if (repeated) refuse("more than one input is named '", datasets[[repeated]]$name, "'")
  settings <- spell_options(options)
  folder <- if (!is.null(fit)) as_folder(fit)
  threads <- as_threads(threads)
  with_listener(verbose, function(listener) {
    .Call(
      C_run_command, command, arguments, settings, datasets, shape, folder, seed, threads, listener
    )
  })
}
