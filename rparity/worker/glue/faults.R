# Errors, warnings and misbehaviour, turned into data with the user's own file and line.

MAX_WARNINGS <- 10L

# The value of `code`, or NULL once it has failed.
guarded <- function(code) {
  # Forcing this promise returns from guarded(), at a fraction of tryCatch's cost.
  delayedAssign("leave", return(NULL))
  withCallingHandlers(
    code,
    warning = note_warning,
    error = function(condition) {
      note_error(condition)
      leave
    },
    rparity_fault = function(condition) leave,
    interrupt = function(condition) {
      note_fault("interrupted", "interrupted")
      leave
    }
  )
}

# Not an error, so the program's own try() cannot swallow it.
fault <- function(kind, message, location = user_location()) {
  note_fault(kind, message, location)
  stop(structure(list(message = message, call = NULL), class = c("rparity_fault", "condition")))
}

note_fault <- function(kind, message, location = user_location()) {
  task$eventful <- TRUE
  if (!length(task$fault)) task$fault <- c(kind, paste(message, collapse = " "), location)
}

note_error <- function(condition) {
  message <- conditionMessage(condition)
  if (inherits(condition, "packageNotFoundError")) {
    note_fault("missing_package", sprintf("%s; add --r-package %s", message, condition$package))
  } else if (any(grepl("^cannot allocate|memory (limit|exhausted)", message))) {
    note_fault("memory", message)
  } else if (identical(message, "cannot open the connection") && length(task$warnings)) {
    # The name of the file is only in the warning that came just before.
    note_fault("error", sprintf("%s (paths are relative to %s)", task$warnings[length(task$warnings)], getwd()))
  } else {
    note_fault("error", message)
  }
}

note_warning <- function(condition) {
  task$eventful <- TRUE
  if (length(task$warnings) < MAX_WARNINGS) task$warnings <- union(task$warnings, conditionMessage(condition))
  if (getOption("warn") < 2L && !is.null(findRestart("muffleWarning"))) invokeRestart("muffleWarning")
}

# Only the user's files are parsed with source references, so the innermost reference is theirs.
user_location <- function() {
  references <- Filter(Negate(is.null), c(list(task$statement), lapply(sys.calls(), attr, "srcref")))
  references <- Filter(function(reference) grepl("[^>]$", attr(reference, "srcfile")$filename), references)
  if (length(references)) location_of(references[[length(references)]]) else ""
}

location_of <- function(reference) paste0(basename(attr(reference, "srcfile")$filename), ":", reference[[1L]])

replace_function <- function(name, package, replacement) {
  for (home in unique(list(asNamespace(package), as.environment(paste0("package:", package))))) {
    if (exists(name, home, inherits = FALSE)) {
      unlockBinding(name, home)
      assign(name, replacement, home)
      lockBinding(name, home)
    }
  }
}

guard_session <- function() {
  for (name in c("quit", "q")) {
    replace_function(name, "base", function(...) fault("exit", "the program called quit(); return a result instead"))
  }
  replace_function("readline", "base", function(...) {
    fault("input", "the program waits for input; pass the value as a parameter")
  })
  # There is no screen, so its devices open the default one, as under Rscript.
  for (name in c("x11", "X11", "quartz")) replace_function(name, "grDevices", function(...) grDevices::pdf())
  options(device = grDevices::pdf)
}
