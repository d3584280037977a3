\name{target}
\alias{target}
\title{What May Be Given as a Table}
\description{
  The tasks take tables one by one or in lists. \code{target} adds a unit, standard errors or ranges to an array.
}
\usage{
target(x, unit = c("count", "p", "percent"), sigma = NULL, high = NULL)
}
\arguments{
  \item{x}{A table, an array or a named vector.}
  \item{unit}{By default counts, unless the cells are fractions that add up to 1.}
  \item{sigma}{The standard error of all cells, or of each, in the same unit.}
  \item{high}{Makes each cell the range from its value to this. \code{NA} is an open end.}
}
\details{
  \describe{
    \item{A \code{table}, \code{xtabs}, \code{ftable} or array}{Its \code{dimnames} name its variables and their states.
      Every level is a state, even one that is unused, \code{NA} or called \code{"Total"}. A last level
      \code{"Sum"}, as from \code{\link{addmargins}}, is a total unless \code{totals = "states"}.}
    \item{A named vector}{One variable, which a list names: \code{list(sex = c(f = 60, m = 40))}.}
    \item{A data frame}{It is read as a CSV file with its columns would be. The plain form has a column for each
      variable, and then \code{Freq}, \code{n}, \code{count}, \code{p}, \code{percent}, \code{mean(x)} or \code{sum(x)},
      and perhaps \code{sigma}. Here \code{"Total"} is a total, and a level that no row has is left out.}
    \item{A path}{A CSV file, a folder of them, or a JSON problem.}
  }
  A cell that is \code{NA} is unknown. In records, \code{NA} is a missing answer unless a table lists it.

  Variables and states are matched by their labels, whatever their case. Dates, logicals and numbers match the labels
  that \code{\link{table}} gives them. Labels come back as factors, with their levels in the order given.

  A table is called after its name in a list, or else after its variables, as in \code{"age_sex"}. A file keeps its name.
}
\value{An object that the tasks take as a table.}
\examples{
census <- target(c(f = 510, m = 490), sigma = 2)
poll <- target(c(f = 55, m = 45), "percent", sigma = 3)
repair(list(sex = census), list(sex = poll), norm = "l2")
}
\keyword{category}
