run <- function(data) data
