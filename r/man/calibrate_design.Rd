\name{calibrate_design}
\alias{calibrate_design}
\title{Calibrate a Survey Design}
\description{
  Does what \code{survey::calibrate} does, and returns a design whose standard errors allow for the calibration. If no
  weights can meet the totals, it proves that and names those that conflict.
}
\usage{
calibrate_design(design, formula, population, calfun = c("linear", "raking", "logit"),
                 bounds = NULL, bounds.const = FALSE, ...)
}
\arguments{
  \item{design}{From \code{svydesign}, \code{svrepdesign} or \code{as.svrepdesign}. Each replicate is calibrated too.}
  \item{formula}{The model whose columns have known totals, or a list with a formula for each table. Tables that name
    their variables need none.}
  \item{population}{The totals of the columns of the model matrix; or \link[=target]{tables} with every cell known.}
  \item{calfun}{The distance from the design weights. \code{"logit"} needs \code{bounds}.}
  \item{bounds}{The least and the greatest multiple of a design weight.}
  \item{bounds.const}{Whether \code{bounds} limit the weights themselves.}
  \item{...}{Of the options of \code{\link{fit}}: \code{total} for tables of shares, \code{proportions}, \code{tol},
    \code{repair} with \code{norm}, \code{ties} and \code{hold}, the limits on time, memory and threads, and those on the
    layout of files.}
}
\details{
  Unlike in \pkg{survey}, a linear weight is never negative: the answer is that for \code{bounds = c(0, Inf)}.
  Bounds need the population's size, from an intercept or a table. The other arguments of \code{survey::calibrate},
  such as \code{stage}, \code{variance} and \code{trim}, are refused, and so are missing values in the calibration
  variables.

  Calibration gives a unit that was certain to be sampled another weight in each replicate, and that counts towards
  the variance. \code{survey::calibrate} 4.1 goes on leaving such units out, so its standard errors of totals differ.
}
\value{The design with its new weights. Totals out of reach raise \code{margent_inconsistent}: see \code{\link{fit}}.}
\examples{
if (requireNamespace("survey", quietly = TRUE)) {
  data(api, package = "survey")
  design <- survey::svydesign(id = ~dnum, weights = ~pw, data = apiclus1, fpc = ~fpc)
  calibrated <- calibrate_design(design, ~ stype + api99, c(6194, 755, 1018, 3914069))
  print(survey::svymean(~api00, calibrated))

  tables <- list(xtabs(~stype, apipop), xtabs(~sch.wide, apipop))
  raked <- calibrate_design(survey::as.svrepdesign(design), population = tables, calfun = "raking")
  print(survey::svymean(~api00, raked))
}
}
\keyword{survey}
