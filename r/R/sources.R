# What the tasks take as tables, and how it reaches the library's readers.

ROLES <- c("prior", "allowed", "forbidden", "correlations", "persons", "areas", "controls", "data")

target <- function(x, unit = c("count", "p", "percent"), sigma = NULL, high = NULL) {
  if (!is_cells(x)) refuse("target() takes a table, an array or a named vector")
  for (extra in list(sigma, high)) {
    fits <- length(extra) %in% c(1, length(x)) && (is.null(dim(extra)) || identical(dim(extra), dim(as.array(x))))
    if (is.null(extra) || (is_cells(extra) && fits)) next
    refuse("`sigma` and `high` take one number, or one for each cell")
  }
  unit <- if (!missing(unit)) match.arg(unit)
  structure(list(x = x, unit = unit, sigma = sigma, high = high), class = "margent_target")
}

is_cells <- function(x) is.numeric(x) || (is.logical(x) && all(is.na(x)))

# Flattens lists into sources. Each has a role, perhaps a name, and a `path`, a `frame` or an `array`.
sources_of <- function(x, role, name = "") {
  if (is.null(x)) return(list())
  if (is.character(x) && is.null(dim(x))) {
    return(lapply(unname(x), function(path) list(role = role, path = one_path(path, role))))
  }
  if (is.data.frame(x)) return(list(frame_source(x, role, name)))
  if (inherits(x, "margent_target")) return(list(array_source(x, role, name)))
  if (is_cells(x)) return(list(array_source(target(x), role, name)))
  if (!is.list(x) || inherits(x, "margent_result")) refuse("cannot read a ", class(x)[1], " as ", role)
  do.call(c, unname(Map(sources_of, x, role, names_of(x))))
}

frame_source <- function(frame, role, name) {
  columns <- lapply(frame, function(column) if (inherits(column, "POSIXlt")) as.POSIXct(column) else column)
  plain <- vapply(columns, function(column) is.atomic(column) && length(column) == nrow(frame), NA)
  if (!all(plain) && !role %in% c("prior", "data", "persons")) {
    refuse("the column ", names(frame)[!plain][1], " must have one value in each row")
  }
  columns <- columns[plain]
  rows <- attr(frame, "row.names")
  # The rows of a cross-tab or of a matrix of correlations have their labels nowhere else.
  if (role %in% c("tables", "correlations") && is.character(rows) && all(vapply(columns, is_cells, NA)) &&
        !any(vapply(columns, function(column) identical(as.character(column), rows), NA))) {
    columns <- c(list(rows), columns)
  }
  list(role = role, name = name, frame = structure(columns, names = utf8(names_of(columns))), rows = nrow(frame))
}

array_source <- function(table, role, name) {
  as_array <- function(x) if (inherits(x, "ftable")) as.table(x) else as.array(x)
  x <- as_array(table$x)
  if (role == "correlations" && is.matrix(x)) return(frame_source(as.data.frame.matrix(x), role, name))
  if (!role %in% c("tables", "prior", "data")) refuse("`", role, "` takes a data frame or a path")
  if (!is.null(table$high) && role != "tables") refuse("only tables can have ranges")
  states <- states_of(x, name)
  cells <- lapply(Filter(Negate(is.null), list(values = x, high = table$high, sigma = table$sigma)), function(figures) {
    array(as.double(as_array(figures)), dim(x))
  })
  # The library finds the margins of addmargins() in a frame, as it does in a file.
  summed <- vapply(states, function(labels) identical(labels[[length(labels)]], "Sum"), NA)
  unit <- table$unit
  if (is.null(unit)) unit <- if (isTRUE(any(x != round(x)) && abs(sum(x) / 2^sum(summed) - 1) < 1e-9)) "p" else "count"
  if (role != "data" && !any(summed)) {
    return(list(role = role, name = name, array = cells, labels = states, unit = unit))
  }
  if (role == "data" && any(summed)) refuse("`data` has the margins of addmargins(); give the table without them")
  names(cells) <- c(values = if (is.null(table$high)) unit else "min", high = "max", sigma = "sigma")[names(cells)]
  c(frame_source(list2DF(c(expand.grid(states), lapply(cells, c))), role, name), list(labels = states))
}

states_of <- function(x, name) {
  states <- dimnames(x)
  if (length(states) == 1 && !nzchar(names_of(states))) names(states) <- name
  if (!length(states) || any(lengths(states) == 0) || !all(nzchar(names_of(states)))) {
    refuse(
      if (nzchar(name)) name else "a table", " must name its variables and their states, as xtabs(~ age + sex) does. ",
      "A list can name a table of one variable: list(sex = c(f = 60, m = 40))"
    )
  }
  states
}

is_numbers <- function(column) is.numeric(column) && !is.object(column)

# What the inputs say of the variables: their `states` in R's order, which are `numeric` or in the `seed`, and the label
# that stands for `na` where a table lists it. That is "NA", which also serves as an unknown value, unless it is taken.
vocabulary_of <- function(sources) {
  is_listing <- function(source) source$role %in% c("tables", "data")
  is_seed <- vapply(sources, function(source) source$role == "prior" && !is.null(source$labels), NA)
  sources <- sources[order(!is_seed)] # a fit comes back in its seed's layout
  labels <- lapply(sources, function(source) {
    if (!is.null(source$labels)) return(source$labels)
    lapply(Filter(Negate(is_numbers), source$frame), function(column) {
      if (is.factor(column)) return(c(levels(column), if (anyNA(column)) NA))
      if (source$role == "data") sort(unique(column), na.last = TRUE) else if (is_listing(source)) unique(column)
    })
  })
  gather <- function(labels) {
    labels <- do.call(c, unname(labels))
    lapply(split(as.list(labels), variable_key(names_of(labels))), function(each) unique(unlist(lapply(each, utf8))))
  }
  # A factor's order goes before that in which text happens to occur.
  chosen <- Map(function(source, own) {
    if (is.null(source$labels)) own[vapply(source$frame[names(own)], is.factor, NA)] else own
  }, sources, labels)
  states <- Filter(length, gather(c(chosen, labels)))
  listed <- Filter(anyNA, gather(labels[vapply(sources, is_listing, NA)]))
  list(
    states = states, na = lapply(states[names(listed)], function(own) if ("NA" %in% own) "<NA>" else "NA"),
    numeric = variable_key(unlist(lapply(sources, function(source) names(Filter(is_numbers, source$frame))))),
    seed = if (any(is_seed)) variable_key(names(sources[[1]]$labels))
  )
}

variable_key <- function(names) paste0(":", tolower(trimws(utf8(names))), recycle0 = TRUE)

spell_labels <- function(labels, variable, vocabulary) {
  na <- vocabulary$na[[variable_key(variable)]]
  replace(utf8(labels), is.na(labels), if (is.null(na)) "" else na)
}

# A label is what as.character() makes of it, as in table(). Other numbers keep all their digits.
pack_column <- function(column, name, vocabulary) {
  if (is_numbers(column) && is.null(vocabulary$states[[variable_key(name)]])) return(as.double(column))
  if (is.factor(column)) {
    labels <- c(levels(column), NA)
    codes <- replace(as.integer(column), is.na(column), length(labels))
  } else {
    first <- match(column, column)
    distinct <- which(first == seq_along(first))
    labels <- as.character(column[distinct])
    codes <- match(first, distinct)
  }
  list(codes = codes - 1L, levels = spell_labels(labels, name, vocabulary))
}

pack_source <- function(source, vocabulary) {
  if (!is.null(source$path)) return(source)
  packed <- list(role = source$role, name = if (nzchar(source$name)) utf8(source$name))
  if (is.null(source$array)) {
    columns <- Map(pack_column, source$frame, names(source$frame), list(vocabulary))
    return(c(packed, list(columns = columns, headings = names(source$frame), rows = source$rows)))
  }
  variables <- utf8(names(source$labels))
  states <- Map(spell_labels, source$labels, variables, list(vocabulary))
  row_major <- lapply(source$array, function(cells) if (!is.null(cells)) aperm(cells))
  c(packed, row_major, list(
    unit = source$unit, variables = variables, states = unlist(states, use.names = FALSE),
    state_counts = lengths(states)
  ))
}

# A data frame without a name is called after its columns of labels, as an array is after its variables.
name_sources <- function(sources) {
  for (i in seq_along(sources)) {
    source <- sources[[i]]
    if (!is.null(source$path) || nzchar(source$name) || (source$role == "tables" && !is.null(source$array))) next
    labels <- names(Filter(Negate(is_numbers), source$frame))
    name <- if (length(labels) && all(nzchar(labels))) paste(labels, collapse = "_") else paste0("table", i)
    if (name %in% unlist(lapply(sources, `[[`, "name"))) name <- paste0(name, i)
    sources[[i]]$name <- if (source$role == "tables") name else source$role
  }
  sources
}

# Sorts the arguments of a task: those without names are tables, and the others are options.
input_of <- function(arguments, own = list()) {
  named <- nzchar(names_of(arguments))
  misplaced <- intersect(names(arguments), c("data", "over", "all", "whole", "mean", "sum", "output"))
  if (length(misplaced)) refuse("`", misplaced[1], "` is no option of this function")
  options <- c(arguments[named], own)
  is_role <- names_of(options) %in% ROLES
  for (i in which(!is_role)) {
    if (is.data.frame(options[[i]]) || is.table(options[[i]])) {
      refuse("`", names(options)[i], "` is taken for an option. To name a table, put it in a list")
    }
  }
  sides <- Map(sources_of, options[is_role], names_of(options)[is_role])
  sources <- name_sources(c(sources_of(arguments[!named], "tables"), do.call(c, unname(sides))))
  if (is_cells(options[["data"]]) && is.null(options[["weight"]])) {
    counted <- Find(function(source) source$role == "data", sources)
    options <- c(options, weight = names(counted$frame)[length(counted$frame)])
  }
  vocabulary <- vocabulary_of(sources)
  list(
    sources = lapply(sources, pack_source, vocabulary), keywords = keywords_of(options[!names_of(options) %in% ROLES]),
    vocabulary = vocabulary, prior = options[["prior"]], persons = options[["persons"]]
  )
}
