# Values on their way between R and the harness.

MAX_DEPTH <- 50L
PACKED_FROM <- 1000L
STRUCTURAL <- c("names", "dim", "dimnames", "levels", "class", "row.names", "tsp", "comment", ".internal.selfref")

encode <- function(value) serialized(portable(value, 0L))

serialized <- function(value) serialize(value, NULL, xdr = FALSE, version = 2L)

# Nothing but vectors and their attributes: the harness accepts no code, and no environment.
portable <- function(x, depth) {
  kept <- attributes(x)
  if (is.null(kept)) {
    if (is.character(x)) return(if (length(x) < PACKED_FROM) x else pack_text(x))
    if (is.atomic(x) || is.null(x)) return(x)
  } else if (is.object(x)) {
    x <- plain_object(x)
    kept <- attributes(x)
  }
  if (is.list(x)) {
    if (depth >= MAX_DEPTH) {
      fault("incomparable", sprintf("the result is nested more than %d levels deep; return a flatter one", MAX_DEPTH))
    }
    x <- as.list(unclass(x))
    for (i in seq_along(x)) {
      item <- x[[i]]
      if (!is.double(item) || !is.null(attributes(item))) x[i] <- list(portable(item, depth + 1L))
    }
  } else if (!is.atomic(x)) {
    return(structure(paste("an R", mode(x)), class = "rparity_opaque"))
  }
  if (is.null(kept)) return(x)
  # data.table keeps a pointer to itself.
  if (!is.null(kept[[".internal.selfref"]])) attr(x, ".internal.selfref") <- NULL
  for (name in names(kept)[!names(kept) %in% STRUCTURAL]) attr(x, name) <- portable(kept[[name]], depth + 1L)
  # An S4 class names its package.
  if (!is.null(attributes(kept[["class"]]))) attr(x, "class") <- as.vector(kept[["class"]])
  if (is.list(x)) oldClass(x) <- as.vector(kept[["class"]])
  x
}

# Classes whose storage is not their meaning.
plain_object <- function(x) {
  if (inherits(x, "POSIXlt")) return(as.POSIXct(x))
  if (!isS4(x)) return(x)
  if (methods::is(x, "Matrix")) return(as.matrix(x))
  if (typeof(x) != "S4") return(asS4(x, FALSE, complete = FALSE))
  slots <- methods::slotNames(x)
  structure(lapply(slots, methods::slot, object = x), names = slots, class = "S4")
}

pack_text <- function(x) {
  structure(writeBin(enc2utf8(x), raw(), useBytes = TRUE), rparity_missing = which(is.na(x)))
}

unpack_table <- function(table) {
  rows <- .row_names_info(table, 2L)
  if (rows < PACKED_FROM) return(table)
  for (i in which(vapply(table, function(column) !is.null(attr(column, "rparity_missing")), NA))) {
    strings <- readBin(table[[i]], "character", rows)
    if (!attr(table[[i]], "is_ascii")) Encoding(strings) <- "UTF-8"
    strings[attr(table[[i]], "rparity_missing")] <- NA
    table[[i]] <- strings
  }
  table
}
