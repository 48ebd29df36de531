# No task may see what an earlier one left. What is cheap to put back is put back; any other change is reported,
# and the harness then starts again from a fresh copy of the loaded program.

remembered <- new.env()
GLOBAL <- globalenv()

remember_state <- function() {
  remembered$seed <- GLOBAL$.Random.seed
  remembered$environments <- reachable_environments()
  remembered$state <- current_state()
}

current_state <- function() {
  list(
    lapply(remembered$environments, as.list.environment, all.names = TRUE),
    as.list(.Options), .Internal(Sys.getenv(character(), "")), Sys.getlocale(), search(), getwd(),
    sink.number(), .libPaths(), .Internal(getAllConnections())
  )
}

# TRUE if the process is as it was after loading.
restore_state <- function() {
  if (length(.Devices) > 1L) grDevices::graphics.off()
  if (program$role == "script") rm(list = names(GLOBAL), envir = GLOBAL)
  # The seed also holds the generator's kind.
  GLOBAL$.Random.seed <- remembered$seed # nolint: object_name_linter.
  identical(current_state(), remembered$state)
}

# The global environment and those that the user's objects keep, such as a closure's or a cache's.
reachable_environments <- function() {
  found <- list()
  visit <- function(x, depth) {
    if (missing(x) || depth > 10L) return()
    if (is.function(x)) x <- environment(x)
    if (is.environment(x)) {
      is_users <- identical(x, GLOBAL) || environmentName(x) == ""
      if (!is_users || length(found) >= 1000L || any(vapply(found, identical, NA, x))) return()
      # Reading an environment forces its promises, which may fail.
      contents <- tryCatch(as.list.environment(x, all.names = TRUE), error = function(error) NULL)
      if (is.null(contents)) return()
      found[[length(found) + 1L]] <<- x
      x <- c(contents, parent.env(x))
    }
    if (is.list(x)) lapply(Filter(is.recursive, unclass(x)), visit, depth + 1L)
  }
  visit(GLOBAL, 0L)
  found
}
