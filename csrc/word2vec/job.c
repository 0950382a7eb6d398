#include "word2vec/job.h"

#include "base/random.h"
#include "corpus/tokens.h"

enum { SUBSAMPLING_STREAM, NOISE_STREAM, WINDOW_STREAM };

/* Bounds the search for context beyond a job, in a sentence whose words are nearly all dropped. */
enum { MAX_TOKENS_PER_KEPT_WORD = 256 };

enum {
    RULES_AHEAD = 48
}; /* training has pushed them out of the cache, so they are fetched early */

enum { PADDING = 16 }; /* the kernel reads as many positions at a time */

typedef struct {
    const uint32_t *tokens;
    const wv_token_rule *rules;
    size_t last_rule;
    uint64_t stream;
} subsampler;

WV_INLINE const wv_token_rule *rule_at(const subsampler *s, size_t at) {
    return s->rules + WV_MIN(s->tokens[at] & WV_ID_MASK, s->last_rule);
}

/* A function of the position alone, so neighbouring jobs agree. */
WV_INLINE bool is_kept(const subsampler *s, size_t at) {
    return wv_random(s->stream, at) >> 33 < rule_at(s, at)->keep;
}

static size_t context_before(const subsampler *s, size_t at, size_t window) {
    size_t limit = at - WV_MIN(at, window * MAX_TOKENS_PER_KEPT_WORD);
    while (window && at > limit && !(s->tokens[at] & WV_SENTENCE_START)) window -= is_kept(s, --at);
    return at;
}

static size_t context_after(const subsampler *s, size_t at, size_t window, size_t token_count) {
    size_t limit = WV_MIN(token_count, at + window * MAX_TOKENS_PER_KEPT_WORD);
    while (window && at < limit && !(s->tokens[at] & WV_SENTENCE_START)) window -= is_kept(s, at++);
    return at;
}

/* Appends the kept words of tokens from .. to - 1. `run` counts those kept in the open sentence. */
static void append_kept(wv_job *job, subsampler s, size_t from, size_t to, int32_t *run) {
    uint32_t *words = job->words;
    int32_t *left = job->left, before = *run;
    size_t length = job->length;
    for (size_t at = from; at < to; at++) {
        wv_prefetch(rule_at(&s, WV_MIN(at + RULES_AHEAD, to - 1)));
        before &= (int32_t)(s.tokens[at] >> 31) - 1;
        bool kept = is_kept(&s, at);
        words[length] = rule_at(&s, at)->row;
        left[length] = before;
        before += kept;
        length += kept;
    }
    job->length = length;
    *run = before;
}

static void count_right_neighbours(wv_job *job) {
    int32_t after = 0;
    for (size_t i = job->length; i-- > 0;) {
        job->right[i] = after;
        after = job->left[i] > 0 ? after + 1 : 0;
    }
    for (size_t i = job->end; i < job->end + PADDING; i++) job->left[i] = job->right[i] = 0;
}

static bool subsample(wv_job *job, const wv_epoch *epoch, size_t first, size_t end,
                      uint32_t window) {
    subsampler s = {epoch->tokens, epoch->rules, epoch->rule_count - 1,
                    wv_random(epoch->seed, SUBSAMPLING_STREAM)};
    size_t from = first < end ? context_before(&s, first, window) : first;
    size_t to = context_after(&s, end, window, epoch->token_count);
    size_t room = to - from + PADDING;
    job->words = wv_buffer_reserve(&job->storage, room, sizeof(uint32_t) + 2 * sizeof(int32_t));
    if (!job->words) return false;
    job->left = (int32_t *)(job->words + room);
    job->right = job->left + room;
    int32_t run = 0;
    job->length = 0;
    append_kept(job, s, from, first, &run);
    job->first = job->length;
    append_kept(job, s, first, end, &run);
    job->end = job->length;
    append_kept(job, s, end, to, &run);
    count_right_neighbours(job);
    return true;
}

/* An estimate: if it is short, the kernel goes round again. */
static size_t noise_words_wanted(const wv_job *job, const wv_word2vec *model) {
    size_t tiles = wv_ceil_div(job->end - job->first, 4);
    int32_t window = (int32_t)model->window, most = model->shrink_windows ? window + 1 : 2 * window;
    size_t predictions = model->skip_gram ? 0 : tiles;
    for (size_t i = job->first; model->skip_gram && i < job->end; i += 4)
        predictions +=
            WV_MIN(WV_MIN(job->left[i], window) + WV_MIN(job->right[i], window) + 1, most);
    double rows = (double)predictions * model->negative / model->noise_weight + (double)tiles / 2;
    return WV_MIN((size_t)(rows / model->noise_reuse), 32 * tiles) + 2 * WV_TILE_OUTPUTS;
}

static bool draw_noise(wv_job *job, const wv_word2vec *model, uint64_t stream) {
    job->noise_count = noise_words_wanted(job, model);
    job->noise = wv_buffer_reserve(&job->noise_storage, job->noise_count, sizeof(uint32_t));
    if (!job->noise) return false;
    for (size_t i = 0; i < job->noise_count; i++) {
        uint64_t bits = wv_random(stream, i);
        uint32_t word = wv_below(bits, (uint32_t)model->word_count);
        wv_alias_bucket bucket = model->noise_table[word];
        job->noise[i] = (uint32_t)bits < bucket.stay ? word : bucket.alias;
    }
    return true;
}

static void claim_all(wv_claims *claims, const uint32_t *rows, size_t count) {
    for (size_t i = 0; i < count; i++) wv_claim(claims, rows[i]);
}

static void claim_paths(wv_claims *nodes, const wv_job *job, const wv_word2vec *model) {
    for (size_t i = job->first; i < job->end; i++) {
        uint32_t link = model->tree_links[job->words[i]];
        for (; link != WV_TREE_ROOT && !wv_is_claimed(nodes, link / 2);
             link = model->tree_links[model->word_count + link / 2])
            wv_claim(nodes, link / 2);
    }
}

bool wv_job_sample(wv_job *job, const wv_word2vec *model, const wv_epoch *epoch, size_t number,
                   wv_claims claims[WV_MATRIX_COUNT]) {
    size_t first = WV_MIN(number * epoch->job_size, epoch->token_count);
    size_t end = WV_MIN(first + epoch->job_size, epoch->token_count);
    double progress = (double)(first + end) / 2 / (double)epoch->token_count;
    job->rate = (float)(epoch->first_rate + progress * (epoch->last_rate - epoch->first_rate));
    job->first_phase =
        wv_below(wv_random(wv_random(epoch->seed, WINDOW_STREAM), number), 2 * model->window);
    job->noise_count = 0;
    if (!subsample(job, epoch, first, end, model->window)) return false;
    claim_all(&claims[WV_INPUTS], job->words, job->length);
    if (model->tree_links) claim_paths(&claims[WV_TREE_NODES], job, model);
    if (model->negative && first < end) {
        if (!draw_noise(job, model, wv_random(wv_random(epoch->seed, NOISE_STREAM), number)))
            return false;
        wv_claim_same(&claims[WV_OUTPUTS], &claims[WV_INPUTS]);
        claim_all(&claims[WV_OUTPUTS], job->noise, job->noise_count);
    }
    return true;
}

void wv_job_free(wv_job *job) {
    wv_buffer_free(&job->storage);
    wv_buffer_free(&job->noise_storage);
}
