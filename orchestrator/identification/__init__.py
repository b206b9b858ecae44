"""Private. Comparing a model with captures, and fitting it to them."""
