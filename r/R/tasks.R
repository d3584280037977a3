# The questions that can be put to tables.

check <- function(..., output = NULL, omit = NULL) {
  solve_task("check", match.call(), input_of(list(...)), output, omit)
}

repair <- function(..., output = NULL, omit = NULL) {
  solve_task("repair", match.call(), input_of(list(...)), output, omit)
}

fit <- function(..., data = NULL, over = NULL, all = NULL, output = NULL, omit = NULL) {
  solve_task("fit", match.call(), input_of(list(...), counting(data, over, all)), output, omit)
}

support <- function(..., output = NULL, omit = NULL) {
  solve_task("support", match.call(), input_of(list(...)), output, omit)
}

populate <- function(..., output = NULL, omit = NULL) {
  solve_task("populate", match.call(), input_of(list(...)), output, omit)
}

bounds <- function(..., over = NULL, whole = FALSE, output = NULL, omit = NULL) {
  solve_task("bounds", match.call(), input_of(list(...), list(whole = whole)), output, omit, over)
}

counting <- function(data, over, all) list(data = data, over = vapply(scopes_of(over), csv_line, ""), all = all)

folder_of <- function(output) if (!is.null(output)) one_path(output, "output")

OPTIONAL_PARTS <- c(
  "given", "tables", "model", "joint", "parameters", "support", "population", "members", "households", "persons",
  "weights", "balance", "balanced", "bounds"
)

solve_task <- function(task, call, input, output = NULL, omit = NULL, over = NULL) {
  if (!all(omit %in% OPTIONAL_PARTS)) refuse("`omit` takes ", toString(OPTIONAL_PARTS))
  answer <- run(
    "solve",
    task = task, sources = input$sources, keywords = input$keywords, over = csv_line(variables_of(over)),
    output = folder_of(output), omit = as.character(omit), has_records = is.data.frame(input$prior)
  )
  result <- new_result(answer, call, input)
  if (!task %in% c("check", "repair") && is.null(result$zones)) require_answer(result)
  result
}

require_answer <- function(result) {
  class <- switch(result$status,
    "inconsistent" = ,
    "no-population" = "margent_inconsistent",
    "undecided" = c("margent_undecided", "margent_limit_error"),
    return()
  )
  # R cuts a long message short, so the lines on how the input was read come last.
  lines <- strsplit(result$text, "\n", fixed = TRUE)[[1]]
  verdict <- cumsum(grepl("^(Inconsistent|No population|Undecided)", lines)) > 0
  text <- paste(c(lines[verdict], lines[!verdict & nzchar(lines)]), collapse = "\n")
  raise(class, text, fields = list(conflict = result$conflict, result = result))
}

read_tables <- function(..., output = NULL) {
  input <- input_of(list(...))
  tables_of(run("read", sources = input$sources, keywords = input$keywords, output = folder_of(output)), input)
}

tabulate_records <- function(data, over = NULL, all = 0, ..., mean = NULL, sum = NULL, output = NULL) {
  if (!base::all(nzchar(names_of(list(...))))) refuse("give several tables to `over` in a list or a formula")
  input <- input_of(list(...), list(data = data, mean = mean, sum = sum))
  answer <- run(
    "tabulate",
    sources = input$sources, keywords = input$keywords, over = vapply(scopes_of(over), csv_line, ""),
    all = whole_number(all, "all"), output = folder_of(output)
  )
  tables_of(answer, input)
}

tables_of <- function(answer, input) {
  total <- if (!is.na(answer$total)) answer$total
  structure(as.list(r_frames(answer$tables, input$vocabulary)), total = total, notes = answer$notes)
}

verify_folder <- function(folder, ..., data = NULL, over = NULL, all = NULL) {
  input <- input_of(list(...), counting(data, over, all))
  answer <- run("verify", sources = input$sources, keywords = input$keywords, folder = one_path(folder, "folder"))
  structure(answer$holds, text = answer$text, class = "margent_verification")
}

print.margent_verification <- function(x, ...) {
  cat(attr(x, "text"))
  invisible(x)
}
