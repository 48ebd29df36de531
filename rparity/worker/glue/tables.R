# Data sets that only R can read: an R expression, or an .rds or .RData file.

read_table <- function(data, request) {
  found <- switch(request$format,
    expression = eval(parse(text = request$source, keep.source = FALSE), new.env(parent = globalenv())),
    rds = readRDS(request$source),
    rdata = stored_object(request$source, request$object)
  )
  if (is.matrix(found)) found <- as.data.frame(found)
  if (!is.data.frame(found)) {
    fault("error", sprintf("it holds an object of class %s; make it a data frame first", class(found)[[1L]]))
  }
  rows <- .row_names_info(found, 0L)
  # The port numbers its rows afresh, so R must too.
  if (!is.character(rows)) rows <- .set_row_names(nrow(found))
  structure(lapply(found, identity), class = "data.frame", row.names = rows)
}

stored_object <- function(file, name) {
  objects <- new.env()
  load(file, objects)
  tables <- Filter(function(name) is.data.frame(objects[[name]]) || is.matrix(objects[[name]]), sort(names(objects)))
  if (is.null(name) && length(tables) == 1L) name <- tables
  if (is.null(name) || !name %in% tables) {
    found <- if (length(tables)) toString(tables) else "none"
    fault("error", sprintf("choose one of its tables with --table (it has: %s)", found))
  }
  objects[[name]]
}
