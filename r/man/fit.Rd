\name{fit}
\alias{check}
\alias{repair}
\alias{fit}
\alias{support}
\alias{populate}
\alias{bounds}
\title{Ask a Question of Marginal Tables}
\description{
  \code{check} says whether one distribution can have all the tables, and \code{repair} finds the closest tables that
  one can have. \code{fit} gives the distribution of greatest entropy, or the one nearest to a \code{prior}.
  \code{support} gives one with few rows, and \code{populate} one of whole numbers. \code{bounds} gives the range that
  the tables leave for each unknown cell.
}
\usage{
check(..., output = NULL, omit = NULL)
repair(..., output = NULL, omit = NULL)
fit(..., data = NULL, over = NULL, all = NULL, output = NULL, omit = NULL)
support(..., output = NULL, omit = NULL)
populate(..., output = NULL, omit = NULL)
bounds(..., over = NULL, whole = FALSE, output = NULL, omit = NULL)
}
\arguments{
  \item{...}{Without names, the tables: see \code{\link{target}}. With names, the options below.}
  \item{data}{In place of tables, records or a full table, which are counted and which the fit is tested against.}
  \item{over}{For \code{fit}, the tables to count from \code{data}: a formula such as \code{~ a * b + c}, the names of
    one table's variables, or a list of those. For \code{bounds}, the variables to cross, in place of the unknown cells.}
  \item{all}{Count every table of this many variables.}
  \item{whole}{Whether only whole numbers of people count.}
  \item{output}{A folder to write the result to, with its proofs and a report page.}
  \item{omit}{Parts of the \link[=margent_result]{result} to leave out, such as \code{c("joint", "parameters")}, which
    saves time and memory on large problems.}
}
\section{Options}{
  These are the options of the \command{margent} command, with underscores for dashes and vectors for lists.
  \describe{
    \item{\code{prior}, \code{weight}}{A seed table, or records and the column of their design weights.}
    \item{\code{distance}}{\code{"raking"}, \code{"linear"} or \code{"logit"}.}
    \item{\code{weight_bounds}, \code{weight_limits}}{Two numbers: multiples of the design weights, once those are scaled
      to the total, or the weights themselves.}
    \item{\code{replicates}}{A pattern such as \code{"rep*"} for the records' columns of replicate weights.}
    \item{\code{repair}}{\code{TRUE} repairs inconsistent tables first.}
    \item{\code{norm}, \code{ties}, \code{hold}}{A repair's distance, \code{"l1"} or \code{"l2"}; its choice among equals,
      \code{"spread"} or \code{"any"}; and the names of tables that it may not change.}
    \item{\code{smooth}, \code{smoothing}}{\code{TRUE}, or a strength: trade the miss of noisy tables against entropy.}
    \item{\code{total}, \code{proportions}}{The total, or its two ends; or \code{TRUE} if only each table's shares matter.}
    \item{\code{rounded}}{How the figures were rounded: \code{5}, \code{"random:5"} or \code{"printed"}.}
    \item{\code{by}}{The variable that has a separate problem for each of its values, the zones.}
    \item{\code{allowed}, \code{forbidden}}{Data frames of the only possible, or of impossible, combinations.}
    \item{\code{correlations}, \code{states}}{A correlation matrix; the values of variables that no table lists.}
    \item{\code{persons}, \code{key}, \code{controls}, \code{areas}}{The members of households, the column that joins them,
      what each control counts, and each zone's larger areas.}
    \item{\code{method}}{\code{"ellipsoid"}, \code{"newton"}, \code{"accelerated"} or \code{"sampling"}.}
    \item{\code{inference}}{\code{"enumerate"}, \code{"junction-tree"} or \code{"branch-and-cut"}.}
    \item{\code{tol}}{The error allowed in a cell, as a probability.}
    \item{\code{seed}}{Fixes the random choices. It is 0 by default, whatever \code{set.seed} says.}
    \item{\code{time_limit}, \code{memory_limit}, \code{threads}}{Seconds; bytes, or a text such as \code{"4G"}; a number.}
    \item{\code{layout}, \code{totals}, \code{total_label}, \code{value}, \code{labels}, \code{ignore}, \code{columns}}{How
      data frames and files are laid out, where that is in doubt. \code{columns} is as in \code{list(sex = c("f", "m"))}.}
    \item{\code{encoding}, \code{separator}, \code{decimal}}{How files are written.}
  }
}
\section{Conditions}{
  \code{check} and \code{repair} return whatever verdict they reach, and so does any task with \code{by}. Each error of
  the package has the class \code{margent_error} and one of these:
  \describe{
    \item{\code{margent_inconsistent}}{No distribution or population has the tables. The condition's \code{conflict}
      names those that clash, and its \code{result} has the proof.}
    \item{\code{margent_limit_error}}{Time or memory ran out, or the problem is too wide. If it is also a
      \code{margent_undecided}, its \code{result} has the bounds so far.}
    \item{\code{margent_input_error}, \code{margent_file_error}}{Bad tables or arguments; a file that cannot be read or
      written. The lines of a data frame are counted as in a file, where line 1 has the names.}
    \item{\code{margent_numeric_error}}{A numerical method failed.}
  }
}
\value{A \code{\link{margent_result}}.}
\examples{
margins <- lapply(list(1:2, c(1, 3), 2:3), margin.table, x = HairEyeColor)
fit(margins)
deviance(fit(data = HairEyeColor, over = ~ Hair * Eye + Sex))
head(populate(margins, seed = 1)$population)

## A slip in one table
margins[[1]]["Red", "Blue"] <- 71
tryCatch(fit(margins), margent_inconsistent = function(e) e$conflict)
repair(margins, hold = c("Hair_Sex", "Eye_Sex"))

## What do the totals give away of four suppressed cells?
published <- addmargins(HairEyeColor[, , "Female"])
published[3:4, 3:4] <- NA
bounds(published, whole = TRUE)

## Raking
raked <- fit(list(cyl = c(`4` = 50, `6` = 30, `8` = 20), am = c(`0` = 70, `1` = 30)),
             prior = mtcars[c("mpg", "cyl", "am")], weight_bounds = c(0.1, 5))
weighted.mean(mtcars$mpg, weights(raked))
}
\keyword{category}
\keyword{models}
