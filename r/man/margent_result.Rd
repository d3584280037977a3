\name{margent_result}
\alias{margent_result}
\alias{print.margent_result}
\alias{summary.margent_result}
\alias{print.summary.margent_result}
\alias{fitted.margent_result}
\alias{coef.margent_result}
\alias{weights.margent_result}
\alias{deviance.margent_result}
\alias{df.residual.margent_result}
\alias{plot.margent_result}
\title{The Result of a Task}
\description{
  A list of ordinary values, which can be saved or returned from another process. To write its folder afterwards,
  run the task again with \code{update(result, output = "folder")}.
}
\usage{
\method{summary}{margent_result}(object, ...)
\method{print}{summary.margent_result}(x, digits = max(3, getOption("digits") - 3), rows = 60, ...)
\method{fitted}{margent_result}(object, over = NULL, ...)
\method{coef}{margent_result}(object, ...)
\method{weights}{margent_result}(object, ...)
\method{deviance}{margent_result}(object, ...)
\method{df.residual}{margent_result}(object, ...)
\method{plot}{margent_result}(x, over = NULL, ...)
}
\arguments{
  \item{object, x}{A result, or for \code{print} its summary.}
  \item{over}{The variables of a margin, as names or a formula. By default, all.}
  \item{digits, rows}{How much of each table to print.}
  \item{...}{For \code{plot}, graphical arguments.}
}
\value{
  \code{fitted} gives a table of counts, or of probabilities if there is no total; zones are its last dimension.
  \code{coef} gives every level's log-linear parameter in sum-to-zero coding, as \code{\link{loglin}} does, with a row
  for each zone. \code{weights} gives the records' fitted weights. \code{deviance} and \code{df.residual} need a fit to
  \code{data}. \code{plot} shows the narrowest ranges, the balance of weights, the changes of a repair, the zones'
  verdicts, the certificate of a conflict, or a mosaic of the first three variables or of \code{over}.

  A result has those of these parts that apply:
  \item{status}{\code{"consistent"}, \code{"inconsistent"}, \code{"repaired"}, \code{"smoothed"}, \code{"near"},
    \code{"approximate"}, \code{"no-population"} or \code{"undecided"}.}
  \item{report}{The figures of \file{report.json}, such as \code{entropy}, \code{distance} and \code{p_value}.}
  \item{conflict, certificate}{The names of tables that cannot hold together, and the weights of their cells that prove it.}
  \item{given, tables}{The tables as they were read, and after a repair. Both can be input again.}
  \item{model}{A Markov network, for \code{\link{marginal}} and \code{simulate}.}
  \item{parameters}{Each \code{estimate} with its \code{se}.}
  \item{joint, balanced, support, population}{A distribution, as rows.}
  \item{weights, balance}{The records with their \code{fitted_weight}; each cell before and after weighting.}
  \item{members, households, persons}{The records that are in a population.}
  \item{bounds}{Each cell's \code{min} and \code{max}.}
  \item{zones, by_zone}{Each zone's status; and a list with its \code{status}, \code{conflict}, \code{certificate} and
    \code{model}.}
  \item{states, text, call}{Each variable's states, what \code{print} shows, and the call.}
}
\examples{
model <- fit(data = UCBAdmissions, over = ~ Dept * (Admit + Gender))
summary(model)
fitted(model, ~ Admit + Gender)
coef(model)[1:4]
plot(model, over = ~ Dept + Admit)
}
\keyword{methods}
