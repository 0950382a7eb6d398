"""The rows of width.py. Each module has ROWS: by name, a function from `Data` to a `Contest`."""
