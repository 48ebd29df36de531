# Values that only R can read: an R expression, or an .rds or .RData file.

read_value <- function(arguments, request) {
  program$zone <- request$zone
  found <- switch(request$format,
    expression = eval(parse(text = request$source, keep.source = FALSE), new.env(parent = globalenv())),
    rds = readRDS(request$source),
    rdata = stored_object(request$source, request$object, request$is_argument)
  )
  if (request$is_argument) return(exact(found))
  is_call <- is.list(found) && !is.object(found) && !is.null(names(found)) && all(nzchar(names(found)))
  is_kept <- is.data.frame(found) && request$format != "expression"
  exact(if (is_call) found else list(data = if (is_kept) found else plain_table(found)))
}

plain_table <- function(found) {
  if (is.matrix(found)) found <- as.data.frame(found)
  if (!is.data.frame(found)) {
    fault("error", sprintf(
      "it holds an object of class %s, and no data frame or named list; pass it with --arg NAME=FILE",
      class(found)[[1L]]
    ))
  }
  rows <- .row_names_info(found, 0L)
  # The port numbers its rows afresh, so R must too.
  if (!is.character(rows)) rows <- .set_row_names(nrow(found))
  structure(lapply(found, identity), row.names = rows, class = "data.frame")
}

stored_object <- function(file, name, is_argument) {
  objects <- new.env()
  load(file, objects)
  fits <- function(name) is_argument || is.data.frame(objects[[name]]) || is.matrix(objects[[name]])
  fitting <- Filter(fits, sort(names(objects)))
  if (is.null(name) && length(fitting) == 1L) name <- fitting
  if (is.null(name) || !name %in% fitting) {
    found <- if (length(fitting)) toString(fitting) else "none"
    kind <- if (is_argument) "objects" else "tables"
    fault("error", sprintf("choose one of its %s with --table (it has: %s)", kind, found))
  }
  objects[[name]]
}
