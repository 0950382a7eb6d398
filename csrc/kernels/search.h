/* Nearest-neighbour scans. */
