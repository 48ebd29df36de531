# A script that was never meant to be a function: its top-level statements run in turn, with the first assignment to
# each input replaced. An injection that does not hold is a fault, never a result.

load_script <- function() {
  statements <- top_level(parse_program())
  forgive_absent_folders()
  inputs <- names(program$inputs)
  replaced <- vapply(inputs, function(input) Position(function(s) input %in% s$targets, statements), 1L)
  if (anyNA(replaced)) {
    assigned <- unique(unlist(lapply(statements, `[[`, "targets")))
    fault("injection", sprintf(
      "the input '%s' is never assigned at the top level of %s (which assigns: %s)",
      inputs[is.na(replaced)][[1L]], basename(program$file), toString(assigned)
    ))
  }
  if (anyDuplicated(replaced)) {
    shared <- replaced[anyDuplicated(replaced)]
    fault("injection", sprintf(
      "one statement assigns the inputs %s; inject only one of them", toString(inputs[replaced == shared])
    ), location_of(statements[[shared]]$reference))
  }
  lengths <- lapply(replaced, fixed_length, statements, replaced)
  function(arguments, parameters) {
    given <- mget(arguments$order, arguments$home)
    run_script(statements, replaced, lengths, given[["data"]], c(parameters, given))
  }
}

# A script often starts by moving to a folder on its author's machine.
forgive_absent_folders <- function() {
  original <- setwd
  replace_function("setwd", "base", function(dir) {
    if (dir.exists(dir)) original(dir) else warning("setwd() was skipped, since there is no folder ", dir)
  })
}

run_script <- function(statements, replaced, lengths, data, parameters) {
  injected <- list()
  for (i in seq_along(statements)) {
    statement <- statements[[i]]
    input <- names(replaced)[replaced == i]
    if (length(input)) {
      value <- input_value(input, statement, data, parameters)
      expect_length(input, value, lengths[[input]])
      for (target in setdiff(statement$targets, input)) assign(target, value, GLOBAL)
      bind_input(input, value)
      injected[input] <- list(value)
    } else {
      evaluate(statement$expression, statement$reference)
    }
    for (name in names(injected)) {
      # The binding is gone if the script has removed the input, and then perhaps made another.
      if (!identical(get0(name, GLOBAL, inherits = FALSE, ifnotfound = injected[[name]]), injected[[name]])) {
        refuse_overwriting(name, statement$reference)
      }
    }
  }
  absent <- setdiff(program$outputs, names(GLOBAL))
  if (length(absent)) {
    fault("injection", sprintf(
      "the script leaves no variable '%s' (it leaves: %s)", absent[[1L]], toString(utils::head(ls(GLOBAL), 30L))
    ), "")
  }
  mget(program$outputs, GLOBAL)
}

bind_input <- function(name, value) {
  force(name)
  force(value)
  if (exists(name, GLOBAL, inherits = FALSE)) rm(list = name, envir = GLOBAL)
  makeActiveBinding(name, function(other) {
    if (!missing(other) && !identical(other, value)) refuse_overwriting(name, task$statement)
    value
  }, GLOBAL)
}

refuse_overwriting <- function(name, reference) {
  fault("injection", sprintf(
    "the input '%s' is overwritten after it was injected, so the results would not be of your data. %s", name,
    "Inject a variable that is assigned once"
  ), location_of(reference))
}

input_value <- function(input, statement, data, parameters) {
  source <- program$inputs[[input]]
  if (source == "data" && source %in% names(data)) parameters[["data"]] <- NULL
  if (source == ".") return(data)
  if (source == "nrow()") return(nrow(data))
  if (source %in% names(parameters)) return(parameters[[source]])
  if (!source %in% names(data)) {
    fault("injection", sprintf(
      "nothing fills the input '%s': there is no argument or column '%s' (the columns: %s). Use --input %s=COLUMN, %s",
      input, source, toString(utils::head(names(data), 30L)), input, "=. for the whole table, or ='nrow()'"
    ), location_of(statement$reference))
  }
  column <- data[[source]]
  # A table can only hold a constant by repeating it.
  if (is_constant(statement$value) && length(unique(column)) == 1L) column[1L] else column
}

top_level <- function(expressions) {
  references <- attr(expressions, "srcref")
  statements <- list()
  for (i in seq_along(expressions)) {
    expression <- expressions[[i]]
    if (is_call(expression, "{")) {
      inner <- structure(as.list(expression)[-1L], srcref = attr(expression, "srcref")[-1L])
      statements <- c(statements, top_level(inner))
    } else {
      statement <- c(assignment(expression), list(expression = expression, reference = references[[i]]))
      statements <- c(statements, list(statement))
    }
  }
  statements
}

# In `y <- z <- value`, both y and z are targets.
assignment <- function(expression) {
  targets <- character()
  repeat {
    if (is_call(expression, "(")) {
      expression <- expression[[2L]]
    } else if (is_call(expression, c("<-", "=", "<<-")) && !is.call(expression[[2L]])) {
      targets <- c(targets, as.character(expression[[2L]]))
      expression <- expression[[3L]]
    } else {
      return(list(targets = targets, value = expression))
    }
  }
}

is_call <- function(x, names) is.call(x) && is.name(x[[1L]]) && as.character(x[[1L]]) %in% names

is_constant <- function(x) {
  if (is_call(x, "-")) length(x) == 2L && is.numeric(x[[2L]]) else is.atomic(x) && length(x) == 1L
}

# The statement, if any, that hard-codes the length of the input assigned at `at`, for later use: `n <- 5`.
fixed_length <- function(at, statements, replaced) {
  original <- statements[[at]]$value
  if (!is.call(original)) return(NULL)
  head <- deparse(original[[1L]])[[1L]]
  is_generator <- startsWith(head, "r") && exists(sub("^r", "d", head), asNamespace("stats"), inherits = FALSE)
  is_sized <- length(original) > 1L && (is_generator || head %in% c("numeric", "integer"))
  size <- if (is_sized) original[[2L]] else if (head == "c") length(original) - 1L
  others <- statements[-replaced]
  used <- unlist(lapply(others, function(statement) all.names(as.expression(statement$value))))
  Find(function(statement) {
    name <- statement$targets[1L]
    if (is.na(name) || !is.numeric(statement$value) || !name %in% used) return(FALSE)
    names_a_size <- grepl("^(n|len|size|n[._]?obs|sample[._]?size)[0-9]?$", name, ignore.case = TRUE)
    identical(size, as.name(name)) || names_a_size && is.numeric(size) && size == statement$value
  }, others)
}

expect_length <- function(input, value, fixed) {
  if (is.null(fixed) || NROW(value) == fixed$value) return()
  fault("injection", sprintf(
    "the script fixes %1$s = %2$s, the length of its own '%3$s', but yours has %4$d values. Add --input '%1$s=nrow()'",
    fixed$targets[[1L]], fixed$value, input, NROW(value)
  ), location_of(fixed$reference))
}
