# Calling the C library: its keywords, its texts and its errors.

run <- function(action, ...) .Call(C_run, action, list(...))

raise <- function(class, ..., fields = list()) {
  condition <- c(list(message = paste0(...), call = NULL), fields)
  stop(structure(condition, class = c(class, "margent_error", "error", "condition")))
}

refuse <- function(...) raise("margent_input_error", ...)

# The C code calls this with a margent_error.
library_failed <- function(code, message) {
  kind <- c("input", "input", "file", "limit", "limit", "limit", "numeric")[code]
  raise(paste0("margent_", kind, "_error"), message)
}

# Text that is UTF-8 without saying so is taken as that, as in a session with the C locale.
utf8 <- function(text) {
  text <- as.character(text)
  if (!length(text)) return(text)
  Encoding(text)[Encoding(text) == "unknown" & validUTF8(text)] <- "UTF-8"
  enc2utf8(text)
}

# A list as the library takes it, which is a line of CSV.
csv_line <- function(items) {
  if (length(items)) paste0('"', gsub('"', '""', utf8(items), fixed = TRUE), '"', collapse = ",")
}

one_path <- function(path, argument) {
  if (!is.character(path) || length(path) != 1 || is.na(path)) refuse("`", argument, "` must be one path")
  path.expand(path)
}

whole_number <- function(x, argument) {
  if (!is.numeric(x) || length(x) != 1 || !isTRUE(x >= 0 && x <= .Machine$integer.max && x == round(x))) {
    refuse("`", argument, "` must be a whole number that is not negative")
  }
  as.integer(x)
}

# The texts that the command would be given for an option, one for each time that it is given.
option_texts <- function(name, value) {
  if (name == "columns" && is.list(value)) return(paste0(utf8(names(value)), "=", vapply(value, csv_line, "")))
  if (inherits(value, "formula")) value <- all.vars(value)
  if (!is.atomic(value) || anyNA(value)) refuse("`", name, "` takes text, numbers, TRUE or FALSE, and no NA")
  texts <- if (is.logical(value)) tolower(value) else if (is.numeric(value)) number_texts(value) else utf8(value)
  if (!length(texts) || name %in% c("hold", "mean", "sum", "over", "total_label", "columns")) return(texts)
  if (name %in% c("labels", "ignore")) return(csv_line(texts))
  paste(texts, collapse = if (name == "total") " to " else ",")
}

number_texts <- function(numbers) {
  short <- sprintf("%.15g", as.double(numbers))
  ifelse(as.double(short) == numbers, short, sprintf("%.17g", as.double(numbers)))
}

keywords_of <- function(options) {
  options <- Filter(Negate(is.null), options)
  if (length(options) && !all(nzchar(names_of(options)))) refuse("an option has no name")
  texts <- Map(option_texts, names_of(options), options)
  structure(as.character(unlist(texts)), names = rep(chartr("_", "-", names_of(options)), lengths(texts)))
}

names_of <- function(x) {
  names <- names(x)
  if (is.null(names)) character(length(x)) else replace(names, is.na(names), "")
}

# The variables of each table that `over` asks for: names, a list of them, or the highest terms of a formula.
scopes_of <- function(over) {
  if (is.list(over)) return(do.call(c, lapply(unname(over), scopes_of)))
  if (!inherits(over, "formula")) return(if (length(over)) list(over))
  if (length(over) != 2) refuse("a formula takes no response; write it as ~ a * b + c")
  terms <- stats::terms(over, keep.order = TRUE)
  variables <- as.list(attr(terms, "variables"))[-1]
  if (!length(variables) || !all(vapply(variables, is.name, NA))) refuse("a formula takes only the names of variables")
  has <- attr(terms, "factors") > 0
  highest <- which(rowSums(crossprod(has) == colSums(has)) == 1)
  lapply(unname(highest), function(term) vapply(variables[has[, term]], as.character, ""))
}

variables_of <- function(over) if (inherits(over, "formula")) all.vars(over) else over
