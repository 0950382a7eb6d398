"""Two hints that let a file reach the disk sooner. Only Linux takes them, and it may refuse."""

from libc.stdint cimport int64_t

cdef extern from * nogil:
    """
    #ifdef __linux__
    #include <fcntl.h>
    #define wv_reserve(file, size) fallocate(file, FALLOC_FL_KEEP_SIZE, 0, size)
    #define wv_write_back(file) sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE)
    #else
    #define wv_reserve(file, size) ((void)(file), (void)(size))
    #define wv_write_back(file) ((void)(file))
    #endif
    """
    void wv_reserve(int descriptor, int64_t size)
    void wv_write_back(int descriptor)


def reserve(int descriptor, int64_t size):
    """Sets aside the file's blocks at once, which is quicker than a page at a time."""
    with nogil:
        wv_reserve(descriptor, size)


def start_writing_back(int descriptor):
    """Sets the disk to work on what has been written so far, without waiting for it."""
    with nogil:
        wv_write_back(descriptor)
