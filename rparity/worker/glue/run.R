# What the harness calls: load a program, then run it on one task after another.

# What has happened during the current task.
task <- new.env()
program <- new.env()

start <- function() {
  Sys.unsetenv("R_DEFAULT_PACKAGES")
  detach("package:utils")
  defaults <- c("methods", "datasets", "utils", "grDevices", "graphics", "stats")
  for (package in defaults) library(package, character.only = TRUE)
  options(defaultPackages = defaults, keep.source = TRUE)
  guard_session()
  watch_files()
  # Each loaded program makes its own, inside its workspace.
  unlink(tempdir(), recursive = TRUE)
}

enter_workspace <- function() {
  tempdir(check = TRUE)
  setwd(program$folder)
  if (!nzchar(program$copy)) return()
  # The kernel has not put the copy in the project's place, so a script that moves there is led to the copy.
  original <- setwd
  remove <- unlink
  # R would not say that the kernel has refused it.
  replace_function("unlink", "base", function(x, recursive = FALSE, ...) {
    status <- remove(x, recursive, ...)
    if (status) for (path in Sys.glob(x)) if (recursive || !dir.exists(path)) file.remove(path)
    invisible(status)
  })
  replace_function("setwd", "base", function(dir) {
    path <- paste0(normalizePath(dir, mustWork = FALSE), "/")
    is_moved <- startsWith(path, paste0(program$project, "/")) && !startsWith(path, program$copy)
    original(if (is_moved) paste0(program$copy, substring(path, nchar(program$project) + 1L)) else dir)
  })
}

load_program <- function(encoded) {
  list2env(unserialize(encoded), program)
  begin_task(c(1L, 0L))
  guarded({
    enter_workspace()
    # Before any package, which keeps the functions that it imports.
    if (program$watch_seeds) watch_seeds()
    if (program$record_draws) record_draws()
    if (program$tighten) tighten_solvers()
    for (package in program$packages) library(package, character.only = TRUE)
    program$run <- switch(program$role, reference = load_function(), script = load_script(), reader = read_value)
  })
  remember_state()
  report(raw(), drew = FALSE, left_state = FALSE)
}

load_function <- function() {
  name <- program$function_name
  if (nzchar(program$module)) {
    operator <- if (name %in% getNamespaceExports(program$module)) "::" else ":::"
    head <- call(operator, as.name(program$module), as.name(name))
    run <- tryCatch(eval(head), error = function(error) NULL)
    if (!is.function(run)) {
      exports <- getNamespaceExports(program$module)
      nearest <- utils::head(exports[order(utils::adist(name, exports, ignore.case = TRUE), exports)], 5L)
      fault("setup", sprintf("%s has no function '%s' (the nearest: %s)", program$module, name, toString(nearest)))
    }
  } else {
    source_program()
    head <- as.name(name)
    run <- get0(name, globalenv(), inherits = FALSE)
    if (!is.function(run)) {
      defined <- Filter(function(name) is.function(get(name, globalenv())), ls(globalenv()))
      fault("setup", sprintf(
        "%s defines no function '%s' (its functions: %s). Name one as FILE.R:FUNCTION, or give --input and --output",
        basename(program$file), name, if (length(defined)) toString(defined) else "none"
      ))
    }
  }
  caller(head, names(formals(args(run))))
}

# Arguments go by their names, so that messages and deparse(substitute()) show those, not the contents.
caller <- function(head, formals) {
  plain_call <- as.call(list(head, quote(data)))
  function(arguments, parameters) {
    given <- arguments$order
    if (identical(given, "data") && !length(parameters)) return(eval(plain_call, arguments$home))
    symbols <- lapply(given <- setdiff(given, names(parameters)), as.name)
    # A data set's table is the first argument, whatever that is called, unless another argument has that name.
    is_first <- !"data" %in% formals || identical(given, "data") && !formals[[1L]] %in% names(parameters)
    is_first <- is_first && !any(formals[1L] %in% setdiff(given, "data"))
    names(symbols) <- if (is_first) replace(given, given == "data", "") else given
    eval(as.call(c(head, symbols, parameters)), arguments$home)
  }
}

parse_program <- function() {
  lines <- readLines(program$file, warn = FALSE, encoding = "UTF-8")
  lines <- sub("^\ufeff", "", lines, useBytes = TRUE)
  # R cuts a long path short in a syntax error.
  parse(text = lines, srcfile = srcfilecopy(basename(program$file), lines), keep.source = FALSE)
  parse(text = lines, srcfile = srcfilecopy(program$file, lines), keep.source = TRUE)
}

source_program <- function() {
  expressions <- parse_program()
  for (i in seq_along(expressions)) evaluate(expressions[[i]], attr(expressions, "srcref")[[i]])
}

evaluate <- function(expression, reference) {
  task$statement <- reference
  eval(expression, globalenv())
  task$statement <- NULL
}

run_task <- function(settings, arguments) {
  given <- unserialize(settings)
  begin_task(given[[1L]])
  seeded <- globalenv()$.Random.seed
  result <- guarded({
    value <- program$run(arguments_of(arguments), given[[2L]])
    if (program$record_draws) expect_unchanged_generator()
    if (program$role == "reader") serialized(value) else encode(value)
  })
  drew <- !identical(seeded, globalenv()$.Random.seed)
  left_state <- !restore_state()
  if (drew || left_state || task$eventful) report(result, drew, left_state) else result
}

begin_task <- function(seed_and_repeat) {
  task$seed <- seed_and_repeat[[1L]]
  task$is_repeat <- seed_and_repeat[[2L]] == 1L
  task$eventful <- task$set_own_seed <- FALSE
  task$fault <- task$warnings <- character()
  task$statement <- NULL
  original_set_seed(task$seed)
  if (program$record_draws) begin_recording()
}

report <- function(result, drew, left_state) {
  failed <- length(task$fault) > 0L
  draws <- if (program$record_draws && !failed) recorded_draws() else raw()
  text <- function(strings) iconv(enc2utf8(strings), "UTF-8", "UTF-8", sub = "byte")
  flags <- c(drew, task$set_own_seed, left_state)
  list(if (failed) raw() else result, draws, text(task$fault), text(task$warnings), flags)
}

preload <- function(namespaces) {
  for (namespace in namespaces) try(loadNamespace(namespace), silent = TRUE)
  remember_state()
}

about <- function() {
  c(
    R = paste(R.version$major, R.version$minor, sep = "."),
    Platform = R.version$platform,
    BLAS = basename(extSoftVersion()[["BLAS"]]),
    LAPACK = La_version(),
    Collation = Sys.getlocale("LC_COLLATE"),
    "Sorts as" = paste(sort(c("a", "B", "A", "b")), collapse = " "),
    Generator = paste(RNGkind(), collapse = ", ")
  )
}
