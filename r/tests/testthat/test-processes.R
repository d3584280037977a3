# The ellipsoid method would need hours for this.
endless <- function(..., time_limit = 60) {
  set.seed(1)
  x <- array(rexp(30^3), c(30, 30, 30), list(a = 1:30, b = 1:30, c = 1:30))
  fit(lapply(pairs, function(pair) margin.table(x, pair)), method = "ellipsoid", time_limit = time_limit, ...)
}

test_that("a result is whole after saveRDS", {
  fitted <- fit(margins)
  saveRDS(fitted, path <- tempfile())
  expect_identical(readRDS(path), fitted)
  expect_identical(simulate(readRDS(path), 5, seed = 1), simulate(fitted, 5, seed = 1))
})

test_that("children of a process that has used its threads return whole results and conditions", {
  zones <- lapply(margins, function(table) merge(data.frame(zone = letters), as.data.frame(table)))
  people <- function(seed) populate(zones, by = "zone", seed = seed, threads = 2)$population
  wanted <- lapply(1:2, people)
  expect_identical(parallel::mclapply(1:2, people, mc.cores = 2), wanted)
  fits <- parallel::mclapply(list(margins, votes), function(x) tryCatch(fit(x), error = identity), mc.cores = 2)
  expect_identical(marginal(fits[[1]], "Eye"), marginal(fit(margins), "Eye"))
  expect_identical(fits[[2]]$conflict, c("a_b", "a_c", "b_c"))
})

test_that("Ctrl-C is R's own interrupt, writes nothing, and leaves the library working", {
  folder <- tempfile()
  ready <- tempfile()
  child <- parallel::mcparallel(tryCatch(
    {
      file.create(ready)
      endless(output = folder, threads = 2)
    },
    interrupt = function(...) check(votes)$status
  ))
  while (!file.exists(ready)) Sys.sleep(0.05)
  Sys.sleep(0.5)
  tools::pskill(child$pid, tools::SIGINT)
  expect_identical(parallel::mccollect(child)[[1]], "inconsistent")
  expect_false(file.exists(folder))
})

test_that("R's time limit is an error, and margent's an undecided result", {
  level <- compiler::enableJIT(0) # R's compiler would swallow the error
  on.exit(compiler::enableJIT(level))
  limited <- function() {
    on.exit(setTimeLimit())
    setTimeLimit(elapsed = 0.3)
    endless()
  }
  expect_s3_class(tryCatch(limited(), error = identity), "simpleError")
  expect_identical(tryCatch(endless(time_limit = 0.3), margent_undecided = identity)$result$status, "undecided")
})

test_that("the C code protects its values from the collector", {
  input <- margent:::input_of(list(list(x = c(a = 1, b = 2))))
  solve <- function() margent:::run("solve", task = "fit", sources = input$sources)
  wanted <- solve()
  gctorture2(20)
  found <- solve()
  gctorture2(0)
  found$report$seconds <- wanted$report$seconds
  expect_identical(found, wanted)
})
