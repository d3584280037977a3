library(testthat)
library(margent)

test_check("margent")
