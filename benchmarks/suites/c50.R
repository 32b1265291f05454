# Rscript c50.R DATA.csv TRIALS RULES prints the shortest time, in seconds, of fitting C5.0 to the last column.
library(C50)
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], na.strings = "", stringsAsFactors = TRUE)
x <- data[-ncol(data)]
y <- factor(data[[ncol(data)]])
fit <- function() C5.0(x, y, trials = as.integer(arguments[2]), rules = as.logical(arguments[3]))
cat(min(replicate(3, system.time(fit())[["elapsed"]])), "\n")
