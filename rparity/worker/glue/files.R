# The program's files. Those that it reads are noted, so that a change to any makes its stored results stale. What it
# writes goes to a scratch folder, so that test data never replace the user's real outputs or reach the next task.

used <- new.env()
appended <- new.env()

is_path <- function(paths) !is.na(paths) & nzchar(paths) & nchar(paths, "bytes") < 1000L

absolute <- function(paths) {
  paths <- original_path_expand(paths)
  sub("/./", "/", ifelse(startsWith(paths, "/"), paths, file.path(getwd(), paths)), fixed = TRUE)
}

# The paths that are really to be used.
redirected <- function(paths, mode = "") {
  if (!is.character(paths)) return(paths)
  for (i in which(is_path(paths))) {
    path <- absolute(paths[[i]])
    # A full path into the temporary folder is scratch already.
    is_scratch <- startsWith(paths[[i]], "/tmp/") || startsWith(path, tempdir()) || startsWith(path, "/dev/")
    if (startsWith(mode, "w") && !is_scratch && is.na(task$written[path])) {
      task$written[path] <- tempfile(fileext = paste0("-", basename(path)))
    }
    if (!is.na(task$written[path])) {
      paths[[i]] <- task$written[[path]]
    } else {
      assign(path, TRUE, if (grepl("^[wa]", mode)) appended else used)
    }
  }
  paths
}

note_listing <- function(paths, pattern, recursive = FALSE) {
  if (!is.character(paths)) return()
  listing <- paste0(" listed as ", if (recursive) "deep:", pattern)
  for (path in absolute(paths[is_path(paths)])) used[[paste0(path, listing)]] <- TRUE
}

note_glob <- function(patterns) {
  for (pattern in patterns) {
    folder <- sub("/[^/]*[*?[].*", "", absolute(pattern))
    names <- if (!grepl("[", pattern, fixed = TRUE)) utils::glob2rx(basename(pattern))
    note_listing(folder, names, recursive = grepl("[*?[].*/", pattern))
  }
}

refuse_stdin <- function(description) {
  if (identical(description, "stdin")) fault("input", "the program waits for input; pass the value as a parameter")
}

original_path_expand <- path.expand

# Readers written in C, such as fread's and readxl's, first pass their path through one of these.
watch_files <- function() {
  watch <- function(name, step) {
    watched <- get(name, baseenv())
    body(watched) <- call("{", step, body(watched))
    replace_function(name, "base", watched)
  }
  connections <- c("file", "gzfile", "bzfile", "xzfile", "unz")
  for (name in connections) watch(name, bquote(description <- .(redirected)(description, open)))
  for (name in c("normalizePath", "path.expand")) watch(name, bquote(path <- .(redirected)(path)))
  for (name in c("dyn.load", "unlink")) watch(name, bquote(x <- .(redirected)(x)))
  for (name in c("list.files", "dir")) watch(name, bquote(.(note_listing)(path, pattern, recursive)))
  watch("Sys.glob", bquote(.(note_glob)(paths)))
  watch("file", bquote(.(refuse_stdin)(description)))
  wrap <- function(name, original = get(name, baseenv())) {
    force(original)
    replace_function(name, "base", function(..., extra_cols = TRUE) original(redirected(c(...))))
  }
  for (name in c("file.exists", "file.remove", "file.info")) wrap(name)
}

touched <- function() {
  paths <- setdiff(names(used), names(appended))
  installed <- c(R.home(), .libPaths(), Sys.getenv("TMPDIR"))
  for (library in c(installed, normalizePath(installed, mustWork = FALSE))) paths <- paths[!startsWith(paths, library)]
  namespaces <- setdiff(sort(loadedNamespaces()), "base")
  folders <- vapply(namespaces, getNamespaceInfo, "", which = "path")
  versions <- vapply(namespaces, function(name) getNamespaceVersion(name)[[1L]], "")
  list(paths, file.path(c(folders, file.path(.Library, "base")), "DESCRIPTION"), namespaces, versions)
}
