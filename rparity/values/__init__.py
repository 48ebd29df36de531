"""R's values in Python, without loss, and the bytes in which they travel."""
