"""R's results, stored so that the port can be checked without R."""
