# Which files the program depends on, so that a change to any of them makes its stored results stale.

used <- new.env()
written <- new.env()

absolute <- function(paths) {
  paths <- paths[!is.na(paths) & nzchar(paths) & nchar(paths, "bytes") < 1000L & paths != "stdin"]
  paths <- original_path_expand(paths)
  ifelse(startsWith(paths, "/"), paths, file.path(getwd(), paths))
}

note_files <- function(paths, mode = "") {
  if (!is.character(paths)) return()
  register <- if (startsWith(mode, "w") || startsWith(mode, "a")) written else used
  for (path in absolute(paths)) register[[path]] <- TRUE
}

note_listing <- function(paths, pattern) {
  if (!is.character(paths)) return()
  for (path in absolute(paths)) used[[paste0(path, " listed as ", pattern)]] <- TRUE
}

original_path_expand <- path.expand

# Readers written in C, such as fread's and readxl's, first pass their path through one of these.
watch_files <- function() {
  watch <- function(name, note) {
    watched <- get(name, baseenv())
    body(watched) <- call("{", note, body(watched))
    replace_function(name, "base", watched)
  }
  for (name in c("file", "gzfile", "bzfile", "xzfile", "unz")) watch(name, bquote(.(note_files)(description, open)))
  for (name in c("file.exists", "file.info")) watch(name, bquote(.(note_files)(c(...))))
  for (name in c("normalizePath", "path.expand")) watch(name, bquote(.(note_files)(path)))
  for (name in c("list.files", "dir")) watch(name, bquote(.(note_listing)(path, pattern)))
  watch("dyn.load", bquote(.(note_files)(x)))
}

touched <- function() {
  paths <- setdiff(names(used), names(written))
  installed <- c(R.home(), .libPaths(), Sys.getenv("TMPDIR"))
  for (library in c(installed, normalizePath(installed, mustWork = FALSE))) paths <- paths[!startsWith(paths, library)]
  namespaces <- setdiff(sort(loadedNamespaces()), "base")
  folders <- vapply(namespaces, getNamespaceInfo, "", which = "path")
  versions <- vapply(namespaces, function(name) getNamespaceVersion(name)[[1L]], "")
  list(paths, file.path(c(folders, file.path(.Library, "base")), "DESCRIPTION"), namespaces, versions)
}
