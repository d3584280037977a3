data(api, package = "survey", envir = environment())
clusters <- survey::svydesign(id = ~dnum, weights = ~pw, data = apiclus1, fpc = ~fpc)
designs <- list(
  clusters = clusters, strata = survey::svydesign(id = ~1, strata = ~stype, weights = ~pw, data = apistrat, fpc = ~fpc),
  jackknife = survey::as.svrepdesign(clusters)
)
totals <- c(`(Intercept)` = 6194, stypeH = 755, stypeM = 1018, api99 = 3914069)
tables <- list(xtabs(~stype, apipop), xtabs(~sch.wide, apipop))

expect_same_estimates <- function(ours, theirs) {
  for (estimate in list(survey::svymean, survey::svytotal)) {
    found <- estimate(~ api00 + meals + comp.imp, ours)
    wanted <- estimate(~ api00 + meals + comp.imp, theirs)
    expect_lt(max(abs(coef(found) / coef(wanted) - 1)), 1e-7)
    expect_lt(max(abs(survey::SE(found) / survey::SE(wanted) - 1)), 1e-6)
  }
}

for (name in names(designs)) {
  test_that(paste("estimates and standard errors are survey's:", name), {
    curved <- ~ I(api99 > 600) + log(api99)
    calls <- list(
      list(~stype, totals[1:3]), list(~ stype + api99, totals), list(~ stype + api99, totals, calfun = "raking"),
      list(~ stype + api99, totals, calfun = "logit", bounds = c(0.2, 3.5)),
      list(~ stype + api99, totals, bounds = c(0.6, 2.9)), list(~ api99 - 1, totals[4]), list(~1, 6000),
      list(~ stype - 1, c(4421, 755, 1018)), list(list(~stype, ~sch.wide), tables, calfun = "raking"),
      list(~ stype * sch.wide, colSums(model.matrix(~ stype * sch.wide, apipop))),
      list(curved, colSums(model.matrix(curved, apipop)), calfun = "raking")
    )
    for (call in calls) {
      call <- c(list(designs[[name]]), call)
      expect_same_estimates(do.call(calibrate_design, call), do.call(survey::calibrate, c(call, epsilon = 1e-11)))
    }
  })
}

test_that("constant bounds hold for the weights themselves", {
  limited <- function(how, x, ...) how(x, ~ stype + api99, totals, bounds = c(25, 120), bounds.const = TRUE, ...)
  expect_same_estimates(limited(calibrate_design, clusters), limited(survey::calibrate, clusters, epsilon = 1e-11))
  replicates <- weights(limited(calibrate_design, designs$jackknife), "analysis")
  expect_equal(min(replicates[replicates > 0]), 25)
  expect_equal(unname(colSums(replicates * apiclus1$api99)), rep(3914069, 15))
})

test_that("tables need no formula, and totals no order", {
  wanted <- survey::calibrate(clusters, list(~stype, ~sch.wide), tables)
  expect_same_estimates(calibrate_design(clusters, population = lapply(tables, as.data.frame)), wanted)
  expect_same_estimates(calibrate_design(clusters, population = lapply(tables, prop.table), total = 6194), wanted)
  expect_same_estimates(calibrate_design(clusters, list(~stype, ~sch.wide), lapply(tables, c)), wanted)
  ours <- calibrate_design(clusters, ~ stype + api99, rev(totals))
  theirs <- survey::calibrate(clusters, ~ stype + api99, totals)
  expect_same_estimates(subset(ours, stype == "E"), subset(theirs, stype == "E"))
})

test_that("a record that loses its weight leaves the standard errors defined", {
  emptied <- calibrate_design(clusters, population = list(stype = c(E = 4421, H = 0, M = 1018)))
  rest <- subset(clusters, stype != "H")
  expect_same_estimates(emptied, survey::calibrate(rest, ~ I(stype == "M"), c(5439, 1018)))
})

test_that("units that were certain to be sampled count in the replicates' totals", {
  schools <- apistrat[c(1:20, which(apistrat$stype == "H")[31:50]), ]
  schools$fpc[schools$stype == "H"] <- sum(schools$stype == "H")
  design <- survey::as.svrepdesign(survey::svydesign(id = ~1, strata = ~stype, fpc = ~fpc, data = schools))
  expect_true(any(design$selfrep))
  ours <- calibrate_design(design, ~api99, totals[c(1, 4)])
  expect_lt(survey::SE(survey::svytotal(~api99, ours)), 0.01)
  theirs <- survey::calibrate(design, ~api99, totals[c(1, 4)])
  theirs$selfrep <- NULL
  expect_same_estimates(ours, theirs)
})

test_that("the names of levels must be those of their columns", {
  counts <- c(E = 4421, H = 755, M = 1018)
  expect_refused(calibrate_design(clusters, ~stype, counts), "do not match")
  expect_refused(calibrate_design(clusters, ~ stype - 1, rev(counts)), "do not match")
  expect_equal(c(tapply(weights(calibrate_design(clusters, ~ stype - 1, counts)), apiclus1$stype, sum)), counts)
})

test_that("survey's default bounds are none", {
  call <- list(clusters, ~ api99 - 1, totals[4], bounds = c(-Inf, Inf))
  expect_same_estimates(do.call(calibrate_design, call), do.call(survey::calibrate, call))
})

test_that("targets out of reach name the conflict, and the replicate", {
  condition <- tryCatch(calibrate_design(clusters, ~stype, totals[1:3], bounds = c(0.99, 1.01)), error = identity)
  expect_s3_class(condition, "margent_inconsistent")
  expect_identical(condition$conflict, "stype")
  expect_match(conditionMessage(condition), "stype=H .*`bounds`")
  for (bounds in list(list(bounds = c(0.6, 1.7)), list(bounds = c(15, 70), bounds.const = TRUE))) {
    call <- c(list(designs$jackknife, ~stype, totals[1:3]), bounds)
    expect_error(do.call(calibrate_design, call), "In replicate 9", class = "margent_inconsistent")
  }
})

test_that("what would give wrong standard errors is refused", {
  expect_refused(calibrate_design(clusters, ~avg.ed, c(6194, 17000)), "missing values")
  expect_refused(calibrate_design(clusters, population = list(stype = c(E = 4421, H = NA)), total = 6194), "every cell")
  expect_refused(calibrate_design(clusters, population = prop.table(tables[[1]])), "total")
  expect_refused(calibrate_design(clusters, ~stype, totals), "a total for each")
  expect_refused(calibrate_design(clusters, ~stype, tables), "the formula has")
  by_type <- function(...) calibrate_design(clusters, ~stype, totals[1:3], ...)
  others <- c(names(formals(survey:::calibrate.survey.design2)), names(formals(survey:::calibrate.svyrep.design)))
  for (name in c(setdiff(others, names(formals(calibrate_design))), "rounded", "ignore", "persons")) {
    expect_refused(do.call(by_type, structure(list(100), names = name)), paste0("`", name, "` is no option"))
  }
  expect_refused(by_type("linear", NULL, FALSE, tables[[1]]), "in a list")
  expect_refused(by_type(bounds = c(NA, 2)), "two numbers")
  expect_refused(by_type(calfun = survey::cal.raking), "`calfun` takes")
  expect_refused(calibrate_design(apiclus1, ~stype, totals[1:3]), "svydesign")
})
