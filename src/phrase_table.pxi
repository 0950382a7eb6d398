# Part of phrases.pyx: strings with a count each.

cdef extern from "Python.h":
    const char *PyUnicode_AsUTF8AndSize(object text, Py_ssize_t *size)


cdef inline object view_utf8(text, wv_word *word):
    """Points `word` at a string's UTF-8, and returns the object that must outlive it."""
    cdef Py_ssize_t size = 0
    word.bytes = PyUnicode_AsUTF8AndSize(text, &size)
    if word.bytes == NULL:
        PyErr_Clear()
        if not isinstance(text, str):
            raise TypeError(f"Phrases are made of strings, not {text!r:.60}. Use str(word).")
        text = str.encode(text, "utf-8", "surrogatepass")
        word.bytes, size = <bytes>text, len(text)
    word.length = size
    return text


cdef inline str decode(const char *start, size_t length):
    return PyUnicode_DecodeUTF8(start, length, "surrogatepass")


cdef int out_of_room() except -1:
    raise MemoryError("The counts of phrases do not fit in memory, or 32 GB. Lower max_vocab_size.")


@cython.final
cdef class Table:
    """Strings with an integer each, in order of insertion."""

    cdef wv_table table
    cdef size_t version  # changes when keys come or go

    def __cinit__(self):
        if not wv_table_start(&self.table, int.from_bytes(os.urandom(8))):
            raise MemoryError()

    def __dealloc__(self):
        wv_table_free(&self.table)

    def __len__(self):
        return self.table.size

    cdef wv_entry *find(self, key) except? NULL:
        cdef wv_word word
        cdef uint32_t key_hash
        _owner = view_utf8(key, &word)
        wv_table_prepare(&self.table, &word, 1, &key_hash)
        return wv_table_find(&self.table, word, key_hash)

    cdef wv_entry *insert(self, wv_word key, uint32_t key_hash) except NULL:
        cdef size_t size = self.table.size
        cdef wv_entry *entry = wv_table_insert(&self.table, key, key_hash)
        if entry == NULL:
            out_of_room()
        self.version += self.table.size - size
        return entry

    cdef int64_t count(self, key) except -1:
        cdef wv_entry *entry = self.find(key)
        return entry.value if entry else 0

    def get(self, key, default=None):
        cdef wv_entry *entry = self.find(key) if isinstance(key, str) else NULL
        return entry.value if entry else default

    def put(self, key, int64_t value):
        cdef wv_word word
        cdef uint32_t key_hash
        if value < 0:
            raise ValueError(f"The count of {key!r} must be at least 0, not {value}.")
        _owner = view_utf8(key, &word)
        wv_table_prepare(&self.table, &word, 1, &key_hash)
        self.insert(word, key_hash).value = value

    def put_all(self, list keys not None, const int64_t[::1] values not None):
        """`put` for each key, in batches whose cache misses overlap."""
        cdef wv_word words[WV_TABLE_BATCH]
        cdef uint32_t hashes[WV_TABLE_BATCH]
        cdef size_t i, count, done = 0, total = values.shape[0]
        if len(keys) != len(values) or np.min(values, initial=0) < 0:
            raise ValueError("Each key needs a count of at least 0.")
        while done < total:
            count = min(total - done, <size_t>WV_TABLE_BATCH)
            _owners = [view_utf8(keys[done + i], &words[i]) for i in range(count)]
            wv_table_prepare(&self.table, words, count, hashes)
            for i in range(count):
                self.insert(words[i], hashes[i]).value = values[done + i]
            done += count

    def remove(self, key):
        cdef wv_entry *entry = self.find(key) if isinstance(key, str) else NULL
        if entry == NULL:
            raise KeyError(key)
        entry.value = WV_REMOVED
        self.table.size -= 1
        self.version += 1

    def prune(self, int64_t floor):
        """Drops the keys whose values are under `floor`."""
        wv_table_prune(&self.table, floor)
        self.version += 1

    def items(self, double lowest=0):
        """Yields each key with its value, if that is at least `lowest`."""
        cdef size_t cell = 1, version = self.version
        cdef wv_entry *entry
        while (entry := wv_table_next(&self.table, &cell)) != NULL:
            if entry.value >= lowest:
                yield decode(entry.bytes, entry.length), entry.value
                if self.version != version:
                    raise RuntimeError("The vocabulary changed size during iteration.")

    def to_arrays(self):
        """The keys' UTF-8 end to end, their lengths, and their values."""
        cdef size_t i = 0, cell = 1, end = 0, count = self.table.size
        cdef wv_entry *entry
        while (entry := wv_table_next(&self.table, &cell)) != NULL:
            end += entry.length
        cdef unsigned char[::1] text = np.empty(end + 1, np.uint8)
        cdef uint32_t[::1] lengths = np.empty(count, np.uint32)
        cdef int64_t[::1] values = np.empty(count, np.int64)
        cell, end = 1, 0
        while (entry := wv_table_next(&self.table, &cell)) != NULL:
            if i == count or end + entry.length >= <size_t>text.shape[0]:
                raise RuntimeError("The vocabulary changed size while it was being copied.")
            memcpy(&text[end], entry.bytes, entry.length)
            lengths[i], values[i] = entry.length, entry.value
            i, end = i + 1, end + entry.length
        return text.base[:end], lengths.base[:i], values.base[:i]

    def add_arrays(
        self, const unsigned char[::1] text, const uint32_t[::1] lengths, const int64_t[::1] values
    ):
        """Adds what `to_arrays` gave to the values here."""
        cdef wv_word keys[WV_TABLE_BATCH]
        cdef uint32_t hashes[WV_TABLE_BATCH]
        cdef size_t i, count, done = 0, start = 0, total = lengths.shape[0]
        cdef wv_entry *entry
        fits = len(values) == len(lengths) and np.sum(lengths, dtype=np.uint64) == len(text)
        if not fits or np.min(values, initial=0) < 0:
            raise ValueError("The phrases' counts do not match their text.")
        while done < total:
            count = min(total - done, <size_t>WV_TABLE_BATCH)
            for i in range(count):
                keys[i] = wv_word(<const char *>&text[0] + start, lengths[done + i])
                start += keys[i].length
            wv_table_prepare(&self.table, keys, count, hashes)
            for i in range(count):
                entry = self.insert(keys[i], hashes[i])
                entry.value += min(values[done + i], INT64_MAX - entry.value)
            done += count
