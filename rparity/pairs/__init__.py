"""The pair: an R program, its Python port, their data, and what counts as agreement."""
