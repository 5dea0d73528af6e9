\newcommand{\seedargument}{a whole number: the program's \code{--seed}. By default one is drawn from R's generator, so \code{\link{set.seed}} governs it.}
\newcommand{\threadsargument}{the number of threads; by default every CPU that the process may use, and one in a forked child. The result does not depend on it.}
\newcommand{\verboseargument}{by default, long fits show progress in an interactive session. \code{TRUE} also tells how the data was read and what was chosen; \code{FALSE} shows only warnings.}
\newcommand{\transposeargument}{whether the rows of the data are features, as in Bioconductor.}
\newcommand{\folderparts}{\code{summary} and \code{tables} hold the whole result folder of the program.}
