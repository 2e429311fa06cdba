"""Which variants to try, and where to run them."""
