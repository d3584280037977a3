# Calibrating a design of the survey package. The library finds the weights; this file says which columns they were
# calibrated on, in the form from which survey works out standard errors.

# With these options the weights still meet every total, which the standard errors assume.
CALIBRATION_OPTIONS <- c(
  "total", "proportions", "tol", "repair", "norm", "ties", "hold", "time_limit", "memory_limit", "threads",
  "layout", "totals", "total_label", "value", "labels", "columns", "encoding", "separator", "decimal"
)

calibrate_design <- function(design, formula, population, calfun = c("linear", "raking", "logit"),
                             bounds = NULL, bounds.const = FALSE, ...) {
  replicated <- inherits(design, "svyrep.design")
  if (!(replicated || inherits(design, "survey.design2")) || !is.data.frame(design$variables)) {
    refuse("`design` must come from svydesign() or svrepdesign(), and hold its data in memory")
  }
  if (!requireNamespace("survey", quietly = TRUE)) refuse("calibrate_design() needs the survey package")
  misplaced <- setdiff(names_of(list(...)), CALIBRATION_OPTIONS)
  if (!all(nzchar(misplaced))) refuse("give several tables to `population` in a list")
  if (length(misplaced)) refuse("`", misplaced[1], "` is no option of calibrate_design(); see ?calibrate_design")
  if (!is.null(bounds) && !(is.numeric(bounds) && length(bounds) == 2 && isTRUE(bounds[1] <= bounds[2]))) {
    refuse("`bounds` takes two numbers, the lower first")
  }
  if (!is.null(bounds) && bounds[1] <= 0 && bounds[2] == Inf) bounds <- NULL
  if (!is.character(calfun)) refuse('`calfun` takes "linear", "raking" or "logit"')
  calfun <- match.arg(calfun)
  if (missing(formula)) formula <- NULL
  if (missing(population)) refuse("give the totals as `population`")

  before <- as.double(unlist(if (replicated) design$pweights else 1 / design$prob))
  used <- before != 0 # a subset of a calibrated design keeps the other rows, without weight
  data <- design$variables[used, , drop = FALSE]
  targets <- if (inherits(formula, "formula") && is.numeric(population) && is.null(dim(population))) {
    targets_of_totals(data, formula, population)
  } else {
    targets_of_tables(data, formula, population, list(...))
  }
  options <- list(distance = calfun, ...)
  calibrate <- function(weights) calibrated_weights(targets, weights, bounds, bounds.const, options)

  if (replicated) {
    design <- with_replicates(design, before, used, calibrate, bounded = !is.null(bounds) && !bounds.const)
  } else {
    design <- with_regression(design, before, used, calibrate(cbind(before[used]))[, 1], targets$columns())
  }
  design$call <- sys.call()
  design
}

refuse_missing <- function(frame) {
  incomplete <- names(Filter(anyNA, frame))
  if (length(incomplete)) {
    refuse(incomplete[1], " has missing values, for which standard errors would not allow. Impute them, or use fit()")
  }
}

# The totals are those of a model matrix. A term whose columns mark separate groups is a table; other columns are sums.
targets_of_totals <- function(data, formula, totals) {
  frame <- stats::model.frame(formula, data, na.action = stats::na.pass)
  refuse_missing(frame)
  x <- stats::model.matrix(formula, frame)
  if (length(totals) != ncol(x) || !all(is.finite(totals))) {
    refuse("`population` needs a total for each of ", toString(colnames(x)))
  }
  # Totals without the columns' names are taken in order. But a level's name must stand at its own column.
  if (setequal(names(totals), colnames(x))) {
    totals <- totals[colnames(x)]
  } else if (!all(endsWith(colnames(x), names_of(totals)))) {
    refuse("the names in `population` do not match the columns ", toString(colnames(x)))
  }
  totals <- unname(totals)
  term <- attr(x, "assign")
  members <- lapply(seq_len(max(term)), function(t) {
    if (all(x[, term == t] %in% 0:1)) rowSums(x[, term == t, drop = FALSE])
  })
  covers_all <- Position(function(count) length(count) && all(count == 1), members)
  total <- if (term[1] == 0) totals[1] else if (!is.na(covers_all)) sum(totals[term == covers_all])

  # Each part is a column of the records, with the counts of its levels or with its sum.
  parts <- do.call(c, lapply(seq_along(members), function(t) {
    own <- which(term == t)
    if (is.null(total) || is.null(members[[t]]) || any(members[[t]] > 1)) {
      return(lapply(own, function(j) list(label = colnames(x)[j], column = unname(x[, j]), totals = totals[j])))
    }
    label <- labels(attr(frame, "terms"))[t]
    counts <- c(totals[own], total - sum(totals[own]))
    list(list(label = label, column = groups_of(x[, own, drop = FALSE], frame[[label]]), totals = counts))
  }))
  if (!length(parts)) parts <- list(list(label = "(Intercept)", column = factor(rep("all", nrow(x))), totals = total))
  labels <- vapply(parts, `[[`, "", "label")
  # The library would read a name such as I(x^2) as a product, and it ignores case.
  names <- make.unique(c("design_weight", tolower(make.names(labels))))[-1]
  tables <- Map(function(part, name) {
    if (!is.factor(part$column)) return(list2DF(structure(list(part$totals), names = paste0("sum(", name, ")"))))
    target(array(part$totals, length(part$totals), structure(list(levels(part$column)), names = name)), "count")
  }, structure(parts, names = labels), names)
  records <- list2DF(structure(lapply(parts, `[[`, "column"), names = names))
  list(tables = tables, records = records, total = total, options = list(total = total), columns = function() x)
}

# The column that marks each row, as a factor with a last level for none. Messages use the variable's own labels.
groups_of <- function(marks, variable) {
  group <- match(marks %*% seq_len(ncol(marks)), c(seq_len(ncol(marks)), 0))
  labels <- c(colnames(marks), "other")
  own <- as.character(variable)[match(seq_along(labels), group)]
  if (!anyNA(own) && !anyDuplicated(tolower(trimws(own))) && !any(trimws(own) %in% c("", "Sum"))) labels <- own
  structure(group, levels = make.unique(labels), class = "factor")
}

targets_of_tables <- function(data, formula, population, options) {
  # As in survey, a list of formulas names the variables of tables that do not.
  if (is.list(formula) && is.list(population) && length(formula) == length(population)) {
    for (i in seq_along(formula)) {
      variables <- all.vars(formula[[i]])
      if (!is_cells(population[[i]]) || length(dim(as.array(population[[i]]))) != length(variables)) next
      population[[i]] <- as.array(population[[i]])
      if (!all(nzchar(names_of(dimnames(population[[i]]))))) names(dimnames(population[[i]])) <- variables
    }
  }
  tables <- do.call(read_tables, c(list(population), options))
  total <- attr(tables, "total")
  scopes <- lapply(tables, function(table) names(Filter(is.factor, table)))
  exact <- vapply(tables, function(table) {
    figures <- Filter(Negate(is.factor), table)[1]
    is.numeric(figures[[1]]) && !anyNA(figures) && !grepl("(", names(figures), fixed = TRUE)
  }, NA)
  if (!all(exact)) {
    refuse(names(tables)[!exact][1], " needs an exact count or share in every cell. Give sums by a formula")
  }
  if (is.null(total)) refuse("the tables hold only shares; give the population's size as `total`")
  variables <- unique(unlist(scopes))
  place <- match(variables, names(data))
  place[is.na(place)] <- match(variable_key(variables), variable_key(names(data)))[is.na(place)]
  if (anyNA(place)) refuse("the design has no variable ", variables[is.na(place)][1])
  asked <- unique(unlist(lapply(c(formula), all.vars)))
  if (length(asked) && !setequal(variable_key(asked), variable_key(variables))) {
    refuse("the formula has ", toString(asked), ", but the tables have ", toString(variables))
  }
  records <- list2DF(structure(as.list(data)[place], names = variables))
  refuse_missing(records)
  codes <- lapply(records, function(column) as.integer(factor(tolower(trimws(utf8(column))))))
  indicators <- function(scope) {
    cell <- do.call(paste, c(list(character(nrow(records))), unname(codes[scope])))
    outer(cell, unique(cell), "==")
  }
  columns <- function() do.call(cbind, lapply(scopes, indicators))
  list(tables = population, records = records, total = total, columns = columns)
}

# Calibrates each column of `weights`, of which the first are the design weights.
calibrated_weights <- function(targets, weights, bounds, bounds.const, options) {
  colnames(weights) <- c("design_weight", paste0("replicate weight ", seq_len(ncol(weights) - 1), recycle0 = TRUE))
  if (ncol(weights) > 1) options$replicates <- "replicate weight *"
  if (!is.null(bounds) && bounds.const) options$weight_limits <- pmax(bounds, 0)
  if (!is.null(bounds) && !bounds.const) {
    # survey bounds multiples of the weights as they are, and the library multiples of those scaled to the total.
    scale <- if (is.null(targets$total)) 1 else targets$total / sum(weights[, 1])
    if (bounds[1] > scale || bounds[2] < scale) {
      refuse("the weights must grow by ", signif(scale, 4), " on average to reach the total, which is outside `bounds`")
    }
    options$weight_bounds <- pmax(bounds, 0) / scale
  }
  records <- list2DF(c(targets$records, as.data.frame(weights)))
  arguments <- c(list(targets$tables, prior = records, weight = "design_weight"), targets$options, options)
  result <- withCallingHandlers(
    solve_task("fit", NULL, input_of(arguments), omit = c("given", "joint", "support", "model")),
    margent_error = function(fault) stop(reworded(fault, gsub("weight_(bounds|limits)", "bounds", fault$message)))
  )
  unname(as.matrix(result$weights[-seq_along(records)]))
}

reworded <- function(fault, message) replace(fault, "message", message)

# survey takes an estimate's variance from its residuals in this regression. A record without weight plays no part.
with_regression <- function(design, before, used, after, columns) {
  g <- replace(numeric(length(before)), used, after / before[used])
  x <- matrix(0, length(before), ncol(columns))
  x[used, ] <- columns * sqrt(before[used]) * (after > 0)
  regression <- list(qr = qr(x), w = ifelse(g > 0, g * sqrt(before), 1), stage = 0, index = NULL)
  design$prob <- design$prob / g
  design$postStrata <- c(design$postStrata, list(structure(regression, class = "greg_calibration")))
  design
}

with_replicates <- function(design, before, used, calibrate, bounded) {
  weights <- cbind(before, as.matrix(stats::weights(design, "analysis")))
  if (any(weights[!used, ] != 0)) refuse("a record without a sampling weight has a replicate weight")
  apart <- function(...) {
    vapply(seq_len(ncol(weights)), function(k) {
      withCallingHandlers(calibrate(weights[used, k, drop = FALSE])[, 1], margent_error = function(fault) {
        if (k > 1) stop(reworded(fault, paste0("In replicate ", k - 1, ": ", fault$message)))
      })
    }, numeric(sum(used)))
  }
  # Scaled to the total, each replicate has its own bounds. And one that fails says why only when it is alone.
  weights[used, ] <- if (bounded) apart() else tryCatch(calibrate(weights[used, ]), margent_undecided = apart)
  design$pweights <- weights[, 1]
  design$repweights <- weights[, -1, drop = FALSE]
  design$combined.weights <- TRUE
  design$selfrep <- NULL # now even a unit that was certain to be sampled has another weight in each replicate
  design
}
