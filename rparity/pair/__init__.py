"""What the user asked for: an R program, its Python port, their calls, and what counts as agreement."""
