\name{margent-package}
\alias{margent-package}
\alias{margent}
\docType{package}
\title{Check, Repair and Fit Marginal Tables, with Proofs}
\description{
  margent says whether one distribution can have a set of marginal tables, repairs them as little as possible, fits
  the log-linear model, weights a survey, makes a population, or bounds hidden cells.
}
\details{
  \tabular{ll}{
    \code{\link{fit}} \tab The six tasks and their options \cr
    \code{\link{target}} \tab What may be given as a table \cr
    \code{\link{margent_result}} \tab What a task returns, and its methods \cr
    \code{\link{calibrate_design}} \tab Designs of the \pkg{survey} package \cr
    \code{\link{marginal}} \tab Questions to a fitted model \cr
    \code{\link{read_tables}} \tab Reading and counting tables, and checking a result folder
  }
  The package calls the same C library as the \command{margent} command, whose manual has the file formats and methods.
}
\keyword{package}
