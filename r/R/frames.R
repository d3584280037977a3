# The library's frames as data frames and arrays.

# Labels as R had them: NA is NA again, and they come in the order of a factor's levels.
r_labels <- function(labels, variable, vocabulary) {
  replace(labels, labels %in% vocabulary$na[[variable_key(variable)]], NA)
}

r_states <- function(labels, variable, vocabulary) {
  labels <- unique(r_labels(labels, variable, vocabulary))
  known <- vocabulary$states[[variable_key(variable)]]
  if (is.null(known) && variable_key(variable) %in% vocabulary$numeric) {
    return(labels[order(suppressWarnings(as.double(labels)))])
  }
  labels[order(match(tolower(labels), tolower(trimws(known))))]
}

r_variables <- function(states, vocabulary) Map(r_states, states, names_of(states), list(vocabulary))

r_column <- function(column, name, vocabulary) {
  labels <- attr(column, "levels")
  if (is.null(labels)) return(column)
  states <- r_states(labels, name, vocabulary)
  structure(match(r_labels(labels, name, vocabulary), states)[column], levels = states, class = "factor")
}

r_frame <- function(columns, vocabulary) {
  columns <- Filter(Negate(is.null), columns)
  if (length(columns)) list2DF(Map(r_column, columns, names(columns), list(vocabulary)))
}

r_frames <- function(frames, vocabulary) {
  frames <- Filter(Negate(is.null), lapply(frames, r_frame, vocabulary))
  if (length(frames)) frames
}

# The library copies the columns of records as text. Those that came from a data frame get its types back.
with_types_of <- function(frame, originals, vocabulary) {
  for (original in Filter(is.data.frame, originals)) {
    for (name in intersect(names(Filter(Negate(is.numeric), frame)), names(original))) {
      like <- original[[name]]
      text <- as.character(frame[[name]])
      if (is_numbers(like)) {
        frame[[name]] <- as.vector(utils::type.convert(text, as.is = TRUE), typeof(like))
      } else {
        own <- pack_column(like, name, vocabulary)
        frame[[name]] <- like[match(match(text, trimws(own$levels)) - 1L, own$codes)]
      }
    }
  }
  frame
}

# Puts the fitted weights beside the records. Where all zones share the records, each zone has them all.
beside_records <- function(weights, records) {
  if (is.factor(weights[[1]])) {
    records <- records[rep_len(seq_len(nrow(records)), nrow(weights)), , drop = FALSE]
    row.names(records) <- NULL
    records[[names(weights)[1]]] <- weights[[1]]
    records <- records[c(ncol(records), seq_len(ncol(records) - 1))]
    weights <- weights[-1]
  }
  records[names(weights)] <- weights
  records
}

# Adds up `values` over the factors of a frame. A cell without a row is 0.
r_table <- function(factors, values) {
  states <- lapply(factors, levels)
  if (prod(lengths(states)) > 1e8) {
    raise("margent_limit_error", "the table would have over 100,000,000 cells; name fewer variables in `over`")
  }
  cell <- 1
  for (i in seq_along(factors)) cell <- cell + (as.integer(factors[[i]]) - 1) * prod(lengths(states)[seq_len(i - 1)])
  table <- array(0, unname(lengths(states)), states)
  table[unique(cell)] <- if (anyDuplicated(cell)) rowsum(values, cell, reorder = FALSE) else values
  structure(table, class = "table")
}
