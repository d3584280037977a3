test_that("the fit of HairEyeColor is loglin's, with its dimnames and parameters", {
  classic <- loglin(HairEyeColor, pairs, fit = TRUE, param = TRUE, eps = 1e-10, iter = 1000, print = FALSE)
  fitted <- fit(margins)
  expect_equal(fitted(fitted), classic$fit)
  expect_identical(dimnames(fitted(fitted)), dimnames(HairEyeColor))
  expect_equal(fitted(fit(margins, omit = "joint")), classic$fit)
  expect_equal(fitted(fitted, ~ Sex + Hair), margin.table(classic$fit, c(3, 1)))
  expect_equal(coef(fitted)[["Hair:Eye[Blond:Blue]"]], classic$param$Hair.Eye["Blond", "Blue"], tolerance = 1e-7)
  for (tested in list(
    fit(data = HairEyeColor, all = 2), fit(data = HairEyeColor, over = list(c("Hair", "Eye"), ~ Sex * (Hair + Eye))),
    fit(data = as.data.frame(HairEyeColor), over = ~ (Hair + Eye + Sex)^2, weight = ~Freq)
  )) {
    expect_equal(c(deviance(tested), df.residual(tested)), c(classic$lrt, classic$df))
  }
  expect_refused(deviance(fitted), "data = ")
})

test_that("a conflict is a verdict of check and a condition of the others", {
  verdict <- check(votes)
  expect_identical(verdict$status, "inconsistent")
  expect_identical(verdict$conflict, c("a_b", "a_c", "b_c"))
  for (task in list(fit, support, populate, bounds)) {
    condition <- tryCatch(task(votes), margent_inconsistent = identity)
    expect_identical(condition$conflict, verdict$conflict)
    expect_named(condition$result$certificate, verdict$conflict)
    expect_match(conditionMessage(condition), "^Inconsistent.*repair = TRUE")
  }
})

test_that("repaired tables are at the known distance, and can be input again", {
  repaired <- repair(votes)
  expect_equal(repaired$report$distance, 0.8)
  expect_identical(check(repaired$tables)$status, "consistent")
  held <- repair(votes, hold = c("a_b", "a_c"), norm = "l2")
  expect_equal(held$tables$a_c$count, c(10, 40, 40, 10))
})

test_that("a population and a support have the tables", {
  people <- fitted(populate(margins, seed = 7))
  expect_identical(people, round(people))
  few <- fitted(support(margins))
  for (i in 1:3) {
    expect_equal(margin.table(people, pairs[[i]]), margins[[i]])
    expect_equal(margin.table(few, pairs[[i]]), margins[[i]], tolerance = 1e-7)
  }
})

test_that("bounds are Frechet's", {
  found <- bounds(list(a = c(x = 70, y = 30), b = c(u = 60, v = 40)), over = ~ a + b, whole = TRUE)$bounds
  expect_equal(found$min, c(30, 10, 0, 0))
  expect_equal(found$max, c(60, 40, 30, 30))
})

test_that("a seed comes back in its own layout", {
  seed <- matrix(c(1, 3, 2, 6), 2, dimnames = list(row = c("q", "p"), column = c("v", "u")))
  balanced <- fitted(fit(list(column = c(u = 20, v = 20), row = c(p = 30, q = 10)), prior = seed))
  expect_equal(balanced, as.table(matrix(c(5, 15, 5, 15), 2, dimnames = dimnames(seed))))
  seed[1, 1] <- -1
  signed <- fitted(fit(list(row = rowSums(seed), column = colSums(seed)), prior = seed))
  expect_equal(signed, as.table(seed), tolerance = 1e-7)
})

test_that("records keep their order and types beside their weights", {
  records <- data.frame(sex = c("m", "f", "f"), born = as.Date("2000-01-01") + 0:2, id = 3:1, design = c(1, 1, 3))
  raked <- fit(list(sex = c(f = 60, m = 40)), prior = records, weight = "design")
  expect_equal(weights(raked), c(40, 15, 45))
  expect_identical(raked$weights[names(records)], records)
  members <- populate(list(sex = c(f = 60, m = 40)), prior = records, weight = "design")$members
  expect_equal(members, cbind(records, count = c(40, 15, 45)))
  expect_type(members$id, "integer")
})

test_that("each zone has its own verdict, model and weights", {
  sex <- data.frame(zone = rep(c("n", "s"), each = 2), sex = c("f", "m"), count = c(6, 4, 1, 3))
  age <- data.frame(zone = rep(c("n", "s"), each = 2), age = c("young", "old"), count = c(5, 5, 2, 9))
  zoned <- fit(sex, age, by = "zone")
  expect_identical(as.character(zoned$zones$status), c("consistent", "inconsistent"))
  expect_identical(zoned$by_zone$s$conflict, c("zone_sex", "zone_age"))
  expect_equal(c(marginal(zoned$by_zone$n$model, "sex")), c(f = 0.6, m = 0.4))
  expect_equal(c(fitted(zoned)), c(3, 2, 3, 2, NA, NA, NA, NA))
  expect_equal(coef(fit(sex, by = "zone"))[, "sex[f]"], c(n = log(6 / 4), s = log(1 / 3)) / 2)
  shared <- fit(sex, by = "zone", prior = data.frame(sex = c("f", "m", "m")))$weights
  expect_named(shared, c("zone", "sex", "fitted_weight"))
  expect_equal(shared$fitted_weight, c(6, 2, 2, 1, 1.5, 1.5))
  own <- fit(sex, by = "zone", prior = data.frame(sex = c("f", "m", "m", "f"), zone = c("s", "n", "s", "n")))
  expect_equal(weights(own), c(1, 4, 3, 6))
})

test_that("a model answers questions, follows set.seed, and can be saved", {
  fitted <- fit(margins)
  expect_equal(c(marginal(fitted, ~Hair, list(Eye = "blue"))), prop.table(margins[[1]][, "Blue"]))
  set.seed(1)
  draws <- simulate(fitted, 20000)
  expect_lt(max(abs(table(draws) / 20000 - fitted(fitted) / 592)), 0.01)
  expect_false(identical(simulate(fitted, 20000), draws))
  set.seed(1)
  expect_identical(simulate(fitted, 20000), draws)
  expect_identical(nrow(simulate(fitted, 0)), 0L)
  expect_true(all(simulate(fitted, 9, given = c(Sex = "Male"))$Sex == "Male"))
  for (path in tempfile(fileext = c(".json", ".uai"))) {
    model <- read_model(write_model(fitted, path))
    expect_equal(unname(c(marginal(model, names(model$states)[3]))), c(279, 313) / 592)
  }
  expect_error(write_model(fitted, file.path(tempfile(), "model.json")), class = "margent_file_error")
})

test_that("a folder proves its verdict for its own tables only", {
  folder <- tempfile()
  repaired <- repair(votes)
  update(repaired, output = folder)
  expect_true(verify_folder(folder, votes))
  expect_false(verify_folder(folder, margins))
  expect_output(print(verify_folder(folder, votes)), "Verified")
  expect_identical(check(file.path(folder, "tables"))$status, "consistent")
})

test_that("every kind of result prints, sums up and plots", {
  pdf(NULL)
  on.exit(dev.off())
  hidden <- addmargins(margins[[1]])
  hidden[1:2, 1:2] <- NA
  zones <- data.frame(zone = c("n", "s"), sex = "f", count = 1:2)
  results <- list(
    Parameters = fit(margins), Inconsistent = check(votes), Consistent = check(margins), Largest = repair(votes),
    Support = support(margins), Population = populate(margins), Bounds = bounds(hidden),
    Zones = check(zones, by = "zone"),
    Balance = fit(list(sex = c(f = 6, m = 4)), prior = data.frame(sex = c("f", "m")))
  )
  for (name in names(results)) {
    expect_output(print(results[[name]]), "onsistent|Repaired")
    expect_output(print(summary(results[[name]])), name)
    expect_silent(plot(results[[name]], main = name))
  }
  expect_output(print(results$Parameters), "marginal() and simulate()", fixed = TRUE)
})
