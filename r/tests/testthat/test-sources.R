test_that("every form of a table is the same table", {
  table <- margins[[1]]
  frame <- as.data.frame(table)
  path <- tempfile(fileext = ".csv")
  write.csv(frame, path)
  forms <- list(
    table, unclass(table), ftable(table), xtabs(Freq ~ ., frame), frame, frame[16:1, ], tibble::as_tibble(frame), path,
    addmargins(table), list(list(table)), target(table, sigma = 2)
  )
  for (form in forms) expect_equal(fitted(fit(form)), table)
  for (form in list(prop.table(table), addmargins(prop.table(table)), target(100 * prop.table(table), "percent"))) {
    expect_equal(fitted(fit(form, margins[[2]]), ~ Hair + Eye), table)
  }
  expect_equal(unname(fitted(fit(as.data.frame.matrix(table)))), unname(table))
})

test_that("a table's levels are states, whatever they are called", {
  x <- factor(c("Total", "NA", NA, "b", "b", "Total", "Total", "Total"), c("b", "unused", "NA", "Total"))
  counts <- table(x, useNA = "ifany")
  expect_equal(fitted(fit(counts)), counts)
  expect_equal(weights(fit(counts * c(1, 1, 2, 3, 4), prior = data.frame(x))), c(3, 2, 4, 1, 1, 3, 3, 3))
  expect_equal(c(marginal(fit(counts), "x", list(x = NA)))[[5]], 1)
  expect_identical(dimnames(fitted(fit(list(x = c(a = 1, Sum = 5)), totals = "states")))$x, c("a", "Sum"))
  countries <- tabulate_records(data.frame(x = c("NA", NA, NA)), "x")$x
  expect_identical(levels(countries$x), c("NA", NA))
  expect_equal(countries$count, c(1, 2))
})

test_that("NA is an unknown cell, and a missing answer unless a table lists it", {
  expect_equal(bounds(list(x = c(a = 3, b = NA)), total = 10)$bounds$min, 7)
  expect_equal(bounds(data.frame(x = c("a", "b", "c"), count = c("3", NA, "<3")), total = 10)$bounds$max, c(7, 2))
  raked <- fit(list(x = c(a = 6, b = 6)), prior = data.frame(x = c("a", "b", NA)))
  expect_equal(weights(raked), c(4, 4, 4))
})

test_that("a column of any type matches its table()", {
  columns <- list(
    c(TRUE, FALSE), c(100000L, -1L), c(1e5, 0.1 + 0.2), as.Date(c("2020-02-29", "1999-12-31")),
    as.POSIXct(c("2020-01-01 00:00", "2020-01-01 12:30"), "UTC"), ordered(c("low", "high"), c("low", "high")),
    c("a,\"b\"", "=1+1"), c("'80s", "007")
  )
  for (x in columns) {
    records <- data.frame(x = x[c(1, 2, 2)], design = 1)
    records$extra <- list(1, 2:3, NULL)
    expect_equal(weights(fit(table(x = x) * 4, prior = records, weight = "design")), c(4, 2, 2))
    expect_identical(dimnames(fitted(fit(table(x)))), dimnames(table(x)))
  }
})

test_that("records are counted in the order of table()", {
  cars <- transform(mtcars, make = sub(" .*", "", rownames(mtcars)), heavy = wt < 3)
  wanted <- xtabs(~ cyl + heavy + make, cars)
  expect_identical(dimnames(fitted(fit(data = cars, over = ~ cyl * heavy + make))), dimnames(wanted))
})

test_that("text may be in any encoding", {
  labels <- c("Z\u00fcrich", "Gen\u00e8ve")
  unmarked <- vapply(labels, function(label) rawToChar(charToRaw(label)), "", USE.NAMES = FALSE)
  for (own in list(iconv(labels, "UTF-8", "latin1"), unmarked)) {
    raked <- fit(list(town = setNames(c(6, 4), labels)), prior = data.frame(town = rev(own)))
    expect_equal(weights(raked), c(4, 6))
    expect_identical(fit(list(town = setNames(c(6, 4), own)))$states$town, labels)
  }
})

test_that("ranges, sigmas, means and correlations reach the library", {
  ranged <- bounds(list(x = target(c(a = 1, b = 2), high = c(4, NA))), total = 5)$bounds
  expect_equal(c(ranged$min, ranged$max), c(1, 2, 3, 4))
  polls <- list(x = target(c(a = 4, b = 6), sigma = 1), x = target(c(a = 7, b = 3), sigma = 2))
  noisy <- repair(polls, norm = "l2")
  expect_equal(noisy$tables[[1]]$count, c(4.6, 5.4), tolerance = 1e-6)
  die <- fitted(fit(data.frame(variable = "die", mean = 4.5), states = 1:6))
  expect_equal(sum(die * 1:6), 4.5)
  means <- data.frame(variable = c("x", "y"), mean = 0.5)
  correlations <- matrix(c(1, 0.6, 0.6, 1), 2, dimnames = list(c("x", "y"), c("x", "y")))
  correlated <- fit(means, correlations = correlations, states = 0:1)
  expect_equal(c(fitted(correlated)), c(0.4, 0.1, 0.1, 0.4), tolerance = 1e-7)
  expect_equal(fit(list(x = target(c(a = 1, b = 2), high = NA)), total = c(5, 9))$report$total_range, c(5, 9))
})

test_that("bad input is refused with its cause", {
  expect_refused(fit(matrix(1:4, 2)), "must name its variables")
  expect_refused(fit(table(c(1, 2))), "must name its variables")
  expect_refused(fit(sum), "cannot read a function")
  expect_refused(fit(), "no table")
  expect_refused(fit(hair = margins[[1]]), "put it in a list")
  expect_refused(fit(margins, weigth = "w"), "no option `weigth`")
  expect_refused(fit(margins, norm = "l3"), "`norm` needs one of l1, l2")
  expect_refused(fit(margins, seed = NA), "no NA")
  expect_refused(check(margins, over = "Hair"), "no option of this function")
  expect_refused(fit(list(x = c(a = 1, b = Inf))), "beyond the limit")
  expect_refused(fit(data.frame(x = "a", count = "many")), "many")
  expect_refused(fit(data.frame()), "needs a column")
  expect_refused(fit(data = HairEyeColor, over = ~ log(Hair)), "only the names")
  expect_refused(simulate(fit(margins), -1), "nsim")
  expect_refused(marginal(fit(margins), "Height"), "Height")
  expect_error(fit(tempfile()), class = "margent_file_error")
  expect_error(fit(margins, memory_limit = "1K"), class = "margent_limit_error")
})
