\name{marginal}
\alias{marginal}
\alias{simulate.margent_model}
\alias{simulate.margent_result}
\alias{print.margent_model}
\alias{read_model}
\alias{write_model}
\title{Ask a Fitted Model, or Draw from It}
\description{These work on the Markov network of a fit, and never list its joint table.}
\usage{
marginal(model, over, given = NULL, ...)
\method{simulate}{margent_model}(object, nsim = 1, seed = NULL, given = NULL, over = NULL, ...)
\method{simulate}{margent_result}(object, nsim = 1, seed = NULL, ...)
read_model(path)
write_model(model, path)
}
\arguments{
  \item{model, object}{A result of \code{\link{fit}}, or a model.}
  \item{over}{Variables, as names or a formula.}
  \item{given}{A named list of states to condition on.}
  \item{nsim}{The number of records to draw.}
  \item{seed}{Fixes the draws. By default it is taken from R's generator, so \code{set.seed} works.}
  \item{path}{A \file{model.json}, or a UAI file, which has no labels. \code{write_model} goes by the ending \file{.uai}.}
  \item{...}{\code{method = "sampling"} gives an approximate answer for a model that is too wide. \code{time_limit},
    \code{memory_limit} and \code{threads} are as in \code{\link{fit}}.}
}
\value{
  \code{marginal} gives a table of probabilities; a sampled one has the attribute \code{standard_error}.
  \code{simulate} gives a data frame with a row for each draw.
}
\examples{
model <- fit(data = HairEyeColor, all = 2)
marginal(model, "Hair", given = list(Eye = "Blue"))
simulate(model, 5, seed = 1)
read_model(write_model(model, tempfile(fileext = ".json")))
}
\keyword{models}
