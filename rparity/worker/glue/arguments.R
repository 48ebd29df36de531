# Arguments on their way to the harness and back. What is no vector travels as a stand-in made of vectors.

# Of the Matrix package, in the order in which a general sparse matrix is made into one again.
MATRIX_KINDS <- c(
  "symmetricMatrix", "triangularMatrix", "nMatrix", "TsparseMatrix", "RsparseMatrix", "denseMatrix", "diagonalMatrix"
)

stand_in <- function(x, role) structure(x, rparity_stands_for = role)

# Unlike a result, an argument keeps every attribute.
exact <- function(x, depth = 0L) {
  if (depth >= MAX_DEPTH) fault("error", sprintf("it is nested more than %d levels deep", MAX_DEPTH))
  if (is.null(x)) return(x)
  if (is.language(x)) {
    code <- paste(deparse(x, control = c("keepInteger", "keepNA", "digits17"), backtick = TRUE), collapse = " ")
    return(stand_in(gsub(" {5}", " ", code), if (inherits(x, "formula")) "formula" else "code"))
  }
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  if (isS4(x) && methods::is(x, "Matrix")) return(sparse_stand_in(x))
  kept <- attributes(x)
  if (is.data.frame(x)) kept$row.names <- .row_names_info(x, 0L)
  # Such as the pointers that data.table and readr keep, which mean nothing in another process.
  if (!isS4(x)) kept <- Filter(function(item) is.atomic(item) || is.list(item) || is.language(item) || isS4(item), kept)
  if (inherits(x, "POSIXct") && !nzchar(c(kept$tzone, "")[[1L]])) {
    kept[c("rparity_zone", "rparity_stands_for")] <- list(program$zone, "local time")
  }
  if (inherits(x, "integer64")) kept$rparity_stands_for <- "integer64"
  if (typeof(x) == "S4") {
    filled <- Filter(function(slot) !identical(slot, as.name("\001NULL\001")), kept)
    return(stand_in(lapply(filled, exact, depth + 1L), "S4"))
  }
  if (!is.atomic(x) && !is.list(x)) {
    remedy <- "call it inside a function of your own"
    fault("error", sprintf("it holds an R %s, which cannot reach Python; %s", mode(x), remedy))
  }
  role <- if (isS4(x)) "S4 vector"
  x <- asS4(x, FALSE, complete = FALSE)
  attributes(x) <- NULL
  if (is.list(x)) x <- lapply(x, exact, depth + 1L)
  attributes(x) <- lapply(kept, exact, depth + 1L)
  if (is.null(role)) x else stand_in(x, role)
}

sparse_stand_in <- function(x) {
  general <- methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix")
  entries <- if (methods::is(general, "nMatrix")) rep(TRUE, length(general@i)) else general@x
  kinds <- Filter(function(kind) methods::is(x, kind), MATRIX_KINDS)
  slots <- list(i = general@i, p = general@p, x = entries, dims = dim(x), dimnames = general@Dimnames, kinds = kinds)
  stand_in(slots, "sparse")
}

# A formula's variables are looked for in `home`, among the call's other arguments.
restored <- function(x, home) {
  role <- attr(x, "rparity_stands_for")
  kept <- attributes(x)
  if (is.null(kept) && !is.list(x)) return(x)
  if (is.data.frame(x)) kept$row.names <- .row_names_info(x, 0L)
  kept$rparity_stands_for <- kept$rparity_zone <- NULL
  attributes(x) <- NULL
  if (is.list(x)) x <- lapply(x, restored, home)
  attributes(x) <- lapply(kept, restored, home)
  switch(if (is.null(role)) "" else role,
    formula = formula_of(x, home),
    code = str2lang(x),
    sparse = sparse_of(x),
    integer64 = if (requireNamespace("bit64", quietly = TRUE)) x else integer64_as_double(x),
    S4 = do.call(methods::new, c(list(x$class), x[names(x) != "class"]), quote = TRUE),
    "S4 vector" = asS4(x),
    x
  )
}

# Without bit64, R would take the integers' bits for doubles near 1e-314.
integer64_as_double <- function(x) {
  words <- matrix(readBin(writeBin(as.vector(unclass(x)), raw()), "integer", 4L * length(x), 2L, signed = FALSE), 4L)
  high <- words[3L, ] + 65536 * words[4L, ] - 2^32 * (words[4L, ] >= 32768L)
  value <- words[1L, ] + 65536 * words[2L, ] + 2^32 * high
  value[value == -2^63] <- NA
  if (any(abs(value) > 2^53, na.rm = TRUE)) {
    fault("missing_package", "the data have integers beyond 2^53; add --r-package bit64")
  }
  value
}

formula_of <- function(code, home) {
  parsed <- str2lang(code)
  if (!is_call(parsed, "~")) fault("error", sprintf("'%s' is no formula, since it has no ~", code))
  structure(parsed, class = "formula", .Environment = home)
}

sparse_of <- function(slots) {
  loadNamespace("Matrix")
  x <- methods::new(
    if (is.logical(slots$x)) "lgCMatrix" else "dgCMatrix",
    i = slots$i, p = slots$p, x = slots$x, Dim = slots$dims,
    Dimnames = if (is.null(slots$dimnames)) list(NULL, NULL) else slots$dimnames
  )
  # Stress or shrinking may have broken a symmetry.
  for (kind in slots$kinds) x <- tryCatch(methods::as(x, kind), error = function(error) x)
  x
}

# The call's arguments by name, in an environment of their own. `order` has their names in turn.
arguments_of <- function(encoded) {
  given <- unserialize(encoded)
  home <- new.env(parent = GLOBAL, size = 1L)
  is_restored <- !is.null(attr(given, "rparity_restored"))
  for (name in names(given)) {
    x <- given[[name]]
    if (inherits(x, "data.frame")) x <- unpack_table(x)
    home[[name]] <- if (is_restored) restored(x, home) else x
  }
  list(home = home, order = names(given))
}
