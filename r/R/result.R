# What the tasks return: a list of plain R values, and its methods.

new_result <- function(answer, call, input) {
  vocabulary <- input$vocabulary
  parts <- as.list(r_frames(answer$parts, vocabulary))
  if (!is.null(parts[["weights"]])) {
    parts$support <- NULL # the weights are the witness
    if (is.data.frame(input$prior)) parts$weights <- beside_records(parts$weights, input$prior)
  }
  for (name in intersect(c("members", "households", "persons"), names(parts))) {
    originals <- if (name == "persons") list(input$persons) else list(input$prior)
    parts[[name]] <- with_types_of(parts[[name]], originals, vocabulary)
  }
  states <- r_variables(answer$states, vocabulary)
  result <- c(
    r_verdict(answer$verdict, vocabulary), parts,
    list(
      tables = r_frames(answer$tables, vocabulary), given = r_frames(answer$given, vocabulary),
      by_zone = if (length(answer$by_zone)) lapply(answer$by_zone, r_verdict, vocabulary),
      states = states[order(match(variable_key(names(states)), vocabulary$seed))],
      report = r_report(answer$report), text = answer$text, call = call
    )
  )
  structure(Filter(Negate(is.null), result), class = c(paste0("margent_", answer$report$task), "margent_result"))
}

r_verdict <- function(verdict, vocabulary) {
  list(
    status = verdict$status, conflict = as.character(names(verdict$certificate)),
    certificate = r_frames(verdict$certificate, vocabulary), model = new_model(verdict$model, vocabulary)
  )
}

r_report <- function(report) {
  lapply(report, function(value) if (is.list(value) && !any(vapply(value, is.list, NA))) unlist(value) else value)
}

# Parts come and go, so `balance` must not find `balanced`.
`$.margent_result` <- function(x, name) .subset2(x, name)

part_of <- function(result, name, remedy) {
  if (is.null(result[[name]])) refuse("this result, which is ", result$status, ", has no ", name, "; ", remedy)
  result[[name]]
}

print.margent_result <- function(x, ...) {
  cat(x$text)
  if (!is.null(x$bounds)) print_rows(x$bounds, 20, ...)
  invisible(x)
}

print_rows <- function(frame, rows, ...) {
  cat("\n")
  print(utils::head(frame, rows), row.names = FALSE, ...)
  if (nrow(frame) > rows) cat("... and", format(nrow(frame) - rows, big.mark = ","), "more rows\n")
}

# Each cell of the tables, with its figure as `given` and as `repaired`. A range is NA.
changes_of <- function(result) {
  do.call(rbind, lapply(intersect(names(result$tables), names(result$given)), function(name) {
    given <- cells_of(result$given[[name]])
    repaired <- cells_of(result$tables[[name]])
    data.frame(table = name, cell = names(repaired), given = unname(given[match(names(repaired), names(given))]),
               repaired = unname(repaired))
  }))
}

# The first figure in each row of a plain table, named by the row's labels.
cells_of <- function(frame) {
  is_label <- vapply(frame, is.factor, NA)
  labels <- if (any(is_label)) do.call(paste, c(unname(frame[is_label]), sep = ", ")) else "all"
  structure(suppressWarnings(as.double(frame[!is_label][[1]])), names = labels)
}

summary.margent_result <- function(object, ...) {
  changes <- changes_of(object)
  if (!is.null(changes)) {
    changes <- changes[which(changes$given != changes$repaired), ]
    changes <- changes[order(-abs(changes$repaired - changes$given)), ]
  }
  parameters <- object$parameters
  if (!is.null(parameters)) parameters$z <- parameters$estimate / parameters$se
  tables <- list(
    Zones = object$zones, `Largest changes` = changes, Balance = object$balance, Parameters = parameters,
    Bounds = object$bounds, Population = object$population,
    Support = if (inherits(object, "margent_support")) object$support
  )
  summary <- list(call = object$call, text = object$text, tables = Filter(NROW, tables))
  structure(summary, class = "summary.margent_result")
}

print.summary.margent_result <- function(x, digits = max(3, getOption("digits") - 3), rows = 60, ...) {
  cat("Call:", deparse(x$call, nlines = 3), "", x$text, sep = "\n")
  for (name in names(x$tables)) {
    cat(name, ":", sep = "")
    print_rows(x$tables[[name]], rows, digits = digits, ...)
    cat("\n")
  }
  invisible(x)
}

fitted.margent_result <- function(object, over = NULL, ...) {
  by <- object$report[["by"]]
  # The library adds these two variables for its own use.
  added <- setdiff(c("record", "sign"), unlist(lapply(object$given, names)))
  rows <- Find(Negate(is.null), list(object$population, object$joint, object$support))
  over <- variables_of(over)
  if (is.null(over)) {
    over <- c(setdiff(names(object$states), added), by)
    if (!is.null(rows)) over <- intersect(over, names(rows)) # which leaves out the variables of persons
  }
  if (is.null(rows)) {
    model <- model_of(object)
    return(marginal(model, over, ...) * total_or_one(model$total))
  }
  variables <- names(Filter(is.factor, rows))
  if (!all(over %in% variables)) refuse("`over` takes some of ", toString(variables))
  values <- rows[[ncol(rows)]]
  if (identical(rows, object$support)) values <- values * total_or_one(object$report[["total"]])
  table <- r_table(rows[over], values)
  unanswered <- object$report[["unanswered_zones"]]
  if (length(unanswered) && !by %in% over) refuse("some zones have no answer, so keep ", by, " in `over`")
  if (length(unanswered)) table[levels(rows[[by]])[slice.index(table, match(by, over))] %in% unanswered] <- NA
  table
}

total_or_one <- function(total) if (isTRUE(total >= 0)) total else 1

coef.margent_result <- function(object, ...) {
  parameters <- part_of(object, "parameters", "a fit without records has them, up to a size")
  names <- paste0(parameters$term, "[", parameters$level, "]")
  if (is.null(object$zones)) return(structure(parameters$estimate, names = names))
  tapply(parameters$estimate, list(parameters[[1]], factor(names, unique(names))), identity)
}

weights.margent_result <- function(object, ...) {
  weights <- part_of(object, "weights", "give fit() records as its `prior`")
  weights[[max(which(names(weights) == "fitted_weight"))]]
}

test_figure <- function(result, name) {
  figure <- result$report[[name]]
  if (is.null(figure)) refuse("this result has no ", name, "; an exact fit(data = , over = ) has one")
  figure
}

deviance.margent_result <- function(object, ...) test_figure(object, "deviance")

df.residual.margent_result <- function(object, ...) test_figure(object, "df")

simulate.margent_result <- function(object, nsim = 1, seed = NULL, ...) simulate(model_of(object), nsim, seed, ...)
