"""Checks the arrays of a Word2Vec epoch, and runs its rounds without the GIL."""

cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from targets cimport wv_target

from wordvane._native import cpu
from wordvane._native.tables import check_tree


cdef extern from "word2vec/trainer.h" nogil:
    enum:
        WV_MAX_LANES
        WV_INPUTS
        WV_OUTPUTS
        WV_TREE_NODES

    ctypedef struct wv_alias_bucket:
        pass

    ctypedef struct wv_token_rule:
        pass

    ctypedef struct wv_trainer:
        pass

    ctypedef struct wv_word2vec:
        size_t word_count, dim
        float *matrices[3]
        const float *locks
        const wv_alias_bucket *noise_table
        const uint32_t *tree_links
        uint32_t window, negative, noise_reuse
        bint skip_gram, shrink_windows, cbow_mean, compute_loss
        float noise_weight, step_limit, tree_step_limit

    ctypedef struct wv_epoch:
        const uint32_t *tokens
        size_t token_count
        const wv_token_rule *rules
        size_t rule_count
        uint64_t seed
        double first_rate, last_rate
        size_t job_size, lane_count

    ctypedef struct wv_totals:
        double loss, predictions, squared_scores, score_count
        uint64_t trained_words

    wv_trainer *wv_trainer_new()
    void wv_trainer_free(wv_trainer *trainer)
    void wv_trainer_cancel(wv_trainer *trainer)
    bint wv_trainer_run(
        wv_trainer *trainer, const wv_word2vec *model, const wv_epoch *epoch, size_t first_round,
        size_t end_round, size_t threads, wv_target target, wv_totals *totals,
    )


MAX_LANES = WV_MAX_LANES


cdef int require(bint condition, str what) except -1:
    if not condition:
        raise ValueError(f"Cannot train: {what} does not fit the model.")
    return 0


@cython.final
cdef class Trainer:
    """Keeps the lanes' memory from one epoch to the next. Only `cancel` is for other threads."""

    cdef wv_trainer *trainer
    cdef wv_word2vec model
    cdef wv_epoch epoch
    cdef wv_target target
    cdef list borrowed  # the buffers that the two structs point into

    def __cinit__(self):
        self.target = cpu.target()
        self.trainer = wv_trainer_new()
        if self.trainer == NULL:
            raise MemoryError()

    def __dealloc__(self):
        wv_trainer_free(self.trainer)

    def prepare(self, weights, objective, plan, epoch):
        """Takes the dataclasses of training.word2vec."""
        self.epoch.lane_count = 0
        self.borrowed = []
        memset(&self.model, 0, sizeof(self.model))
        self.model.word_count, self.model.dim = weights.inputs.shape
        require(self.model.word_count and self.model.dim, "the input matrix")
        self.set_matrix(WV_INPUTS, weights.inputs)
        if weights.locks is not None:
            self.set_locks(weights.locks)
        if objective.negative:
            self.set_matrix(WV_OUTPUTS, weights.outputs)
            self.set_noise(objective.noise_table)
        if objective.tree_links is not None:
            self.set_matrix(WV_TREE_NODES, weights.tree_nodes)
            self.set_tree(objective.tree_links)
        self.set_settings(objective, plan)
        self.set_corpus(epoch.tokens, epoch.rules)
        self.epoch.seed = epoch.seed
        self.epoch.first_rate, self.epoch.last_rate = epoch.rates
        self.epoch.job_size, self.epoch.lane_count = plan.job_size, plan.lanes

    cdef int set_matrix(self, int role, float[:, ::1] rows) except -1:
        require(rows is not None, "a missing matrix")
        require(
            <size_t>rows.shape[0] == self.model.word_count
            and <size_t>rows.shape[1] == self.model.dim,
            "the shape of a matrix",
        )
        self.borrowed.append(rows)
        self.model.matrices[role] = &rows[0, 0]
        return 0

    cdef int set_locks(self, const float[::1] locks) except -1:
        require(<size_t>locks.shape[0] == self.model.word_count, "vectors_lockf")
        self.borrowed.append(locks)
        self.model.locks = &locks[0]
        return 0

    cdef int set_noise(self, const uint32_t[:, ::1] table) except -1:
        require(table.base.shape == (self.model.word_count, 2), "the noise table")
        require(table.base[:, 1].max() < self.model.word_count, "the noise table")
        self.borrowed.append(table)
        self.model.noise_table = <const wv_alias_bucket *>&table[0, 0]
        return 0

    cdef int set_tree(self, const uint32_t[::1] links) except -1:
        check_tree(links, self.model.word_count)
        self.borrowed.append(links)
        self.model.tree_links = &links[0]
        return 0

    cdef int set_settings(self, objective, plan) except -1:
        require(1 <= plan.lanes <= WV_MAX_LANES and plan.job_size >= 1, "the plan")
        require(plan.noise_weight > 0 and plan.noise_reuse >= 1, "the plan")
        self.model.window, self.model.negative = objective.window, objective.negative
        self.model.skip_gram, self.model.cbow_mean = objective.skip_gram, objective.cbow_mean
        self.model.shrink_windows = objective.shrink_windows
        self.model.compute_loss = objective.compute_loss
        self.model.noise_weight, self.model.noise_reuse = plan.noise_weight, plan.noise_reuse
        self.model.step_limit, self.model.tree_step_limit = plan.step_limit, plan.tree_step_limit
        return 0

    cdef int set_corpus(self, const uint32_t[::1] tokens, const uint32_t[:, ::1] rules) except -1:
        require(tokens.shape[0] and rules.shape[0] and rules.shape[1] == 2, "the corpus")
        require(rules.base[:, 0].max() < self.model.word_count, "the corpus")
        self.borrowed += [tokens, rules]
        self.epoch.tokens, self.epoch.token_count = &tokens[0], tokens.shape[0]
        self.epoch.rules = <const wv_token_rule *>&rules[0, 0]
        self.epoch.rule_count = rules.shape[0]
        return 0

    def run(self, size_t first_round, size_t end_round, size_t threads, dict totals):
        """Adds to `totals`, whose keys are the fields of wv_totals."""
        cdef wv_totals sums = totals
        cdef bint ok
        require(self.epoch.lane_count and threads, "the plan")
        with nogil:
            ok = wv_trainer_run(
                self.trainer, &self.model, &self.epoch, first_round, end_round, threads,
                self.target, &sums,
            )
        if not ok:
            raise MemoryError("There is not enough memory to train. Use fewer workers.")
        totals.update(sums)

    def cancel(self):
        wv_trainer_cancel(self.trainer)
