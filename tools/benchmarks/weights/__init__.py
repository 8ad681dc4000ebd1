"""External weights."""
