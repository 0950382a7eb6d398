"""Search and evaluation over arrays of vectors."""
