# Rscript rpart.R DATA.csv XVAL prints the shortest time, in seconds, of fitting rpart to the last column.
library(rpart)
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], na.strings = "", stringsAsFactors = TRUE)
formula <- reformulate(".", response = names(data)[ncol(data)])
fit <- function() rpart(formula, data, method = "class", xval = as.integer(arguments[2]))
cat(min(replicate(5, system.time(fit())[["elapsed"]])), "\n")
