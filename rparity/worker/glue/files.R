# The workspace shows which of its files were read. These notes add what it cannot: a file outside it, and one that
# was only looked for. They change nothing in what R does.

used <- new.env()
made <- new.env()

is_path <- function(paths) !is.na(paths) & nzchar(paths) & nchar(paths, "bytes") < 1000L

absolute <- function(paths) {
  paths <- original_path_expand(paths)
  sub("/./", "/", ifelse(startsWith(paths, "/"), paths, file.path(getwd(), paths)), fixed = TRUE)
}

note_paths <- function(paths, mode = "") {
  if (!is.character(paths) || mode %in% c("a", "at", "ab")) return()
  for (path in absolute(paths[is_path(paths)])) {
    # What is read only after it was written is the program's own output.
    if (startsWith(mode, "w")) made[[path]] <- TRUE else if (is.null(made[[path]])) used[[path]] <- TRUE
  }
}

refuse_stdin <- function(description) {
  if (identical(description, "stdin")) fault("input", "the program waits for input; pass the value as a parameter")
}

original_path_expand <- path.expand

watch_files <- function() {
  watch <- function(name, step) {
    watched <- get(name, baseenv())
    body(watched) <- call("{", step, body(watched))
    replace_function(name, "base", watched)
  }
  connections <- c("file", "gzfile", "bzfile", "xzfile", "unz")
  for (name in connections) watch(name, bquote(.(note_paths)(description, open)))
  for (name in c("normalizePath", "path.expand")) watch(name, bquote(.(note_paths)(path)))
  watch("dyn.load", bquote(.(note_paths)(x)))
  for (name in c("file.exists", "file.info")) watch(name, bquote(.(note_paths)(c(...))))
  watch("file", bquote(.(refuse_stdin)(description)))
}

touched <- function() {
  paths <- names(used)
  installed <- c(R.home(), .libPaths(), Sys.getenv("TMPDIR"))
  for (library in c(installed, normalizePath(installed, mustWork = FALSE))) paths <- paths[!startsWith(paths, library)]
  namespaces <- setdiff(sort(loadedNamespaces()), "base")
  folders <- vapply(namespaces, getNamespaceInfo, "", which = "path")
  versions <- vapply(namespaces, function(name) getNamespaceVersion(name)[[1L]], "")
  list(paths, file.path(c(folders, file.path(.Library, "base")), "DESCRIPTION"), namespaces, versions)
}
