/* Rows are cut into columns, each a vector wide. The last column ends with the row, so it may
 * overlap the one before it; see vec_tail_mask. It is narrow where that is enough. */

enum {
    TILE_INPUTS = 4,
    BATCH_TILES = 4,
    BATCH_INPUTS = BATCH_TILES * TILE_INPUTS,
    WIDEST_SPAN = 7,
};

/* A column of a batch's input vectors, which are zero on the overlap, and of their steps. */
typedef struct {
    vec inputs[BATCH_INPUTS], steps[BATCH_INPUTS];
    vec padding; /* or the columns would compete for the same few sets of the cache */
} column;

typedef enum { NO_TAIL, WIDE_TAIL, NARROW_TAIL } tail_kind;

/* Neighbouring columns that a loop keeps in registers. The first two fields are constants, so each
 * kind of span gets its own unrolled code. */
typedef struct {
    int width;
    tail_kind tail;
    size_t first, dim;
} span;

WV_INLINE size_t last_column(size_t dim) { return (dim - 1) / VEC_WIDTH; }

WV_INLINE bool has_narrow_tail(size_t dim) {
    return VEC_WIDTH > VEC_NARROW && (dim - 1) % VEC_WIDTH < VEC_NARROW;
}

WV_INLINE bool is_tail(span s, int k) { return s.tail != NO_TAIL && k == s.width - 1; }

WV_INLINE bool is_narrow(span s, int k) { return s.tail == NARROW_TAIL && k == s.width - 1; }

/* Where the span's k-th column is in a row. */
WV_INLINE size_t place(span s, int k) {
    if (!is_tail(s, k)) return (s.first + k) * VEC_WIDTH;
    return s.dim - (is_narrow(s, k) ? VEC_NARROW : VEC_WIDTH);
}

WV_INLINE vec column_load(span s, int k, const float *row) {
    return is_narrow(s, k) ? vec_load_narrow(row + place(s, k)) : vec_load(row + place(s, k));
}

WV_INLINE vec column_mul(span s, int k, vec a, vec b) {
    return is_narrow(s, k) ? vec_mul_narrow(a, b) : vec_mul(a, b);
}

WV_INLINE vec column_fma(span s, int k, vec a, vec b, vec c) {
    return is_narrow(s, k) ? vec_fma_narrow(a, b, c) : vec_fma(a, b, c);
}

WV_INLINE vec without_overlap(span s, int k, vec a) {
    if (!is_tail(s, k)) return a;
    return column_mul(s, k, a, vec_tail_mask(s.dim + (is_narrow(s, k) ? VEC_NARROW : 0)));
}

WV_INLINE void load_span(vec *values, const float *row, span s) {
    WV_UNROLLED(k, s.width) values[k] = column_load(s, k, row);
}

/* The tail goes first, so that the overlap keeps the value from the column that owns it. */
WV_INLINE void store_span(float *row, const vec *values, span s) {
    int last = s.width - 1;
    if (is_narrow(s, last))
        vec_store_narrow(row + place(s, last), values[last]);
    else
        vec_store(row + place(s, last), values[last]);
    WV_UNROLLED(k, last) vec_store(row + place(s, k), values[k]);
}

/* Also takes the lines from whichever core wrote them last, which a later store would wait for. */
WV_INLINE void fetch_span(const float *row, span s) {
    WV_UNROLLED(k, s.width) wv_prefetch_to_write(row + (s.first + k) * VEC_WIDTH);
    if (s.tail != NO_TAIL) wv_prefetch_to_write(row + s.dim - 1);
}

#define ON_LAST_SPAN(width, first, dim, function, ...)                                    \
    (has_narrow_tail(dim) ? function((span){width, NARROW_TAIL, first, dim}, __VA_ARGS__) \
                          : function((span){width, WIDE_TAIL, first, dim}, __VA_ARGS__))

/* Calls `function(span, ...)` on spans of up to `widest` columns. The last goes first, long before
 * the column that it overlaps is loaded. */
#define FOR_EACH_SPAN(dim, widest, function, ...)                                   \
    do {                                                                            \
        size_t rest = last_column(dim) % (widest), whole = last_column(dim) - rest; \
        if (rest == 0) ON_LAST_SPAN(1, whole, dim, function, __VA_ARGS__);          \
        if (rest == 1) ON_LAST_SPAN(2, whole, dim, function, __VA_ARGS__);          \
        if (rest == 2) ON_LAST_SPAN(3, whole, dim, function, __VA_ARGS__);          \
        if (rest == 3) ON_LAST_SPAN(4, whole, dim, function, __VA_ARGS__);          \
        if (rest == 4) ON_LAST_SPAN(5, whole, dim, function, __VA_ARGS__);          \
        if (rest == 5) ON_LAST_SPAN(6, whole, dim, function, __VA_ARGS__);          \
        if (rest == 6) ON_LAST_SPAN(7, whole, dim, function, __VA_ARGS__);          \
        for (size_t start = 0; start < whole; start += (widest))                    \
            function((span){widest, NO_TAIL, start, dim}, __VA_ARGS__);             \
    } while (0)
