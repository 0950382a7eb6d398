"""From users' text to arrays of ids, vocabularies and counts."""
