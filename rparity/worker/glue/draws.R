# The program's use of random numbers: seeds that it sets itself, and a record of its draws for the port to replay.

original_set_seed <- set.seed

watch_seeds <- function() {
  replace_function("set.seed", "base", function(seed, ...) {
    if (program$record_draws) leave_generator()
    task$eventful <- task$set_own_seed <- TRUE
    # A fixed seed would make every repeat the same run.
    if (task$is_repeat && !is.null(seed)) seed <- bitwXor(as.integer(seed), task$seed)
    original_set_seed(seed, ...)
    task$generator <- GLOBAL$.Random.seed
  })
  original_kind <- RNGkind
  if (!program$record_draws) return()
  replace_function("RNGkind", "base", function(...) {
    leave_generator()
    on.exit(task$generator <- GLOBAL$.Random.seed)
    original_kind(...)
  })
}

# The program may come back to this state later, as withr::with_seed() does.
leave_generator <- function() {
  expect_unchanged_generator()
  task$left <- c(list(task$generator), utils::head(task$left, 100L))
}

begin_recording <- function() {
  # An environment, since R would copy a list at every call.
  task$draws <- new.env()
  task$calls <- 0L
  task$left <- list()
  task$eventful <- TRUE
  task$generator <- GLOBAL$.Random.seed
}

recorded_draws <- function() {
  serialized(unname(mget(as.character(seq_len(task$calls)), task$draws)))
}

# The generator may only move inside a recorded call.
expect_unchanged_generator <- function() {
  if (identical(task$generator, GLOBAL$.Random.seed)) return()
  if (any(vapply(task$left, identical, NA, GLOBAL$.Random.seed))) return(task$generator <- GLOBAL$.Random.seed)
  fault("unrecorded_draws", sprintf(
    "after %d recorded calls, R drew random numbers that cannot be recorded (in compiled code, or from a %s",
    task$calls, "distribution that replay does not know); use --monte-carlo"
  ))
}

# For each generator: its family, and its arguments under the names that replay compares.
RECORDED <- list(
  rnorm = function(n, mean = 0, sd = 1) list("normal", mean = mean, sd = sd),
  runif = function(n, min = 0, max = 1) list("uniform", min = min, max = max),
  rgamma = function(n, shape, rate = 1, scale = 1 / rate) list("gamma", shape = shape, scale = scale),
  rbeta = function(n, shape1, shape2, ncp) if (missing(ncp)) list("beta", shape1 = shape1, shape2 = shape2),
  rbinom = function(n, size, prob) list("binomial", size = size, prob = prob),
  rpois = function(n, lambda) list("poisson", lambda = lambda),
  rexp = function(n, rate = 1) list("exponential", scale = 1 / rate),
  rchisq = function(n, df, ncp) if (missing(ncp)) list("chisquare", df = df),
  rt = function(n, df, ncp) if (missing(ncp)) list("t", df = df),
  sample.int = function(n, size = n, replace = FALSE, prob = NULL, ...) {
    list("sample", n = n, replace = replace, prob = prob)
  }
)

record_draws <- function() {
  for (name in names(RECORDED)) {
    package <- if (name == "sample.int") "base" else "stats"
    replace_function(name, package, recorder(get(name, asNamespace(package)), RECORDED[[name]]))
  }
}

recorder <- function(original, describe) {
  force(original)
  force(describe)
  function(...) {
    # The arguments may draw too, and they do so first.
    description <- describe(...)
    list(...)
    if (is.null(description)) return(original(...))
    expect_unchanged_generator()
    values <- original(...)
    task$generator <- GLOBAL$.Random.seed
    arguments <- lapply(description[-1L], as.numeric)
    task$calls <- task$calls + 1L
    assign(as.character(task$calls), list(description[[1L]], as.numeric(values), arguments), task$draws)
    values
  }
}
