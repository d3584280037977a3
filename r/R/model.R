# Markov networks.

new_model <- function(model, vocabulary = NULL) {
  if (is.null(model)) return(NULL)
  model$states <- r_variables(model$states, vocabulary)
  structure(c(model, list(na = vocabulary$na)), class = "margent_model")
}

model_of <- function(x) {
  if (inherits(x, "margent_result")) {
    remedy <- if (is.null(x$zones)) "a fit without records has one" else "see each zone's in `by_zone`"
    return(part_of(x, "model", remedy))
  }
  if (!inherits(x, "margent_model")) refuse("a ", class(x)[1], " is neither a model nor a fit")
  x
}

ask_model <- function(action, model, over, given, options, ...) {
  vocabulary <- list(states = structure(model$states, names = variable_key(names(model$states))), na = model$na)
  if (length(given) && (!all(nzchar(names_of(given))) || any(lengths(given) != 1))) {
    refuse('`given` takes one state for each of some variables, as in list(sex = "f")')
  }
  states <- Map(spell_labels, as.list(given), names_of(given), list(vocabulary))
  if (identical(options[["method"]], "exact")) options$method <- NULL
  frame <- run(
    action,
    json = model$json, over = csv_line(variables_of(over)), keywords = keywords_of(options),
    given = csv_line(paste0(utf8(names_of(given)), "=", states, recycle0 = TRUE)), ...
  )
  r_frame(frame, vocabulary)
}

marginal <- function(model, over, given = NULL, ...) {
  frame <- ask_model("query", model_of(model), over, given, list(...))
  is_label <- vapply(frame, is.factor, NA)
  tables <- lapply(frame[!is_label], r_table, factors = frame[is_label])
  structure(tables[[1]], standard_error = tables[["standard_error"]])
}

simulate.margent_model <- function(object, nsim = 1, seed = NULL, given = NULL, over = NULL, ...) {
  if (is.null(seed)) seed <- sample.int(.Machine$integer.max, 1)
  draws <- ask_model("sample", object, over, given, list(seed = seed, ...), count = whole_number(nsim, "nsim"))
  structure(draws, seed = seed)
}

print.margent_model <- function(x, ...) {
  cat(strwrap(paste0("A Markov network of ", toString(names(x$states), width = 400), ".")), sep = "\n")
  invisible(x)
}

read_model <- function(path) new_model(run("read_model", path = one_path(path, "path")))

write_model <- function(model, path) {
  path <- normalizePath(one_path(path, "path"), mustWork = FALSE)
  text <- model_of(model)$json
  if (grepl("\\.uai$", path, ignore.case = TRUE)) text <- run("model_as_uai", json = text)
  # An earlier file stays whole unless the new one is. R only warns of a full disk.
  draft <- tempfile(".margent-", dirname(path))
  on.exit(unlink(draft))
  tryCatch(
    {
      writeBin(charToRaw(text), draft)
      file.rename(draft, path)
    },
    warning = function(fault) raise("margent_file_error", "cannot write ", path, ": ", conditionMessage(fault))
  )
  invisible(path)
}
