pairs <- list(1:2, c(1, 3), 2:3)
margins <- lapply(pairs, function(pair) margin.table(HairEyeColor, pair))

# Each pair of three votes differs for 80 of 100 people, which cannot be.
votes <- lapply(list(c("a", "b"), c("a", "c"), c("b", "c")), function(pair) {
  array(c(10, 40, 40, 10), c(2, 2), setNames(rep(list(c("yes", "no")), 2), pair))
})

expect_refused <- function(call, pattern) expect_error(call, pattern, class = "margent_input_error")
