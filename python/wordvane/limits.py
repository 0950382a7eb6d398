"""The sizes past which input is refused. Each is far above real use."""

MAX_VECTOR_SIZE = 65_536
MAX_WORD_LENGTH = 1_000_000  # characters
MAX_WORDS = 2**31 - 2
MAX_WINDOW = 10_000_000
MAX_NEGATIVE = 10_000
MAX_WORKERS = 4_096
