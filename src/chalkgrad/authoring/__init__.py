"""Writing assignments: starting, building and auditing them."""
