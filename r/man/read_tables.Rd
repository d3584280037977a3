\name{read_tables}
\alias{read_tables}
\alias{tabulate_records}
\alias{verify_folder}
\alias{print.margent_verification}
\title{Read Tables, Count Records, and Check a Result Folder}
\description{
  \code{read_tables} shows tables as a task would understand them. \code{tabulate_records} counts records into tables.
  \code{verify_folder} recomputes the proofs in a result folder, believing none of its figures.
}
\usage{
read_tables(..., output = NULL)
tabulate_records(data, over = NULL, all = 0, ..., mean = NULL, sum = NULL, output = NULL)
verify_folder(folder, ..., data = NULL, over = NULL, all = NULL)
}
\arguments{
  \item{...}{Tables and options, as for \code{\link{fit}}. \code{verify_folder} needs those that defined the problem, and
    \code{tabulate_records} takes only options.}
  \item{data, over, all}{Records and the tables to count from them, as for \code{\link{fit}}.}
  \item{mean, sum}{Columns whose mean or sum is wanted within each table of \code{over}.}
  \item{output}{A folder to write a CSV file for each table to.}
  \item{folder}{What a task wrote as its \code{output}.}
}
\value{
  The first two give a list of data frames that can be input again, with the attributes \code{total} and \code{notes}.
  \code{verify_folder} gives \code{TRUE} or \code{FALSE}, which prints as the list of checks.
}
\examples{
tables <- tabulate_records(mtcars, ~ cyl * am + gear)
tables$cyl_am
folder <- tempfile()
fit(tables, output = folder)
verify_folder(folder, tables)
names(read_tables(addmargins(HairEyeColor[, , 1])))
}
\keyword{category}
