"""Reference variables, and updates at n-dimensional indices."""
