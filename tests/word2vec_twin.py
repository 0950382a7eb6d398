"""An epoch of Word2Vec in plain NumPy and float64: the oracle for the kernel."""

from itertools import count, repeat

import numpy as np

from wordvane._native.tables import TREE_ROOT
from wordvane._native.tokens import ID_MASK, SENTENCE_START

TILE_OUTPUTS, BATCH_INPUTS = 64, 16


def random_bits(stream, index):
    x = (stream + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def below(bits, bound):
    return (bits >> 32) * bound >> 32


def train_epoch(weights, objective, plan, epoch):
    """Returns the new matrices, by name, and the loss."""
    names = [n for n in ("inputs", "outputs", "tree_nodes") if getattr(weights, n) is not None]
    matrices = {name: getattr(weights, name).astype(np.float64) for name in names}
    locks = np.ones(len(weights.inputs)) if weights.locks is None else weights.locks
    kept, loss = KeptWords(epoch, objective.window), 0
    job_count = -(-len(epoch.tokens) // plan.job_size)
    for first_job in range(0, job_count, plan.lanes):
        jobs = range(first_job, min(first_job + plan.lanes, job_count))
        lanes = [Lane(matrices, locks, objective, plan, epoch, kept, job) for job in jobs]
        loss += sum(lane.train() for lane in lanes)
        for name, rows in matrices.items():
            rows += merged(np.array([lane.matrices[name] - rows for lane in lanes]))
    return matrices, loss


def merged(changes):
    total = changes.sum(axis=0)
    apart, together = (changes**2).sum(axis=(0, 2)), (total**2).sum(axis=1)
    return np.minimum(1, 1.5 * apart / np.maximum(together, 1e-300))[:, None] * total


def pieces(items, size):
    return [items[at : at + size] for at in range(0, len(items), size)]


class KeptWords:
    """The whole corpus after subsampling."""

    def __init__(self, epoch, window):
        rows, keep = epoch.rules[epoch.tokens & ID_MASK].T
        stream = random_bits(epoch.seed, 0)
        self.places = [at for at, k in enumerate(keep) if random_bits(stream, at) >> 33 < k]
        self.words = rows[self.places].tolist()
        sentence = np.cumsum(epoch.tokens >= SENTENCE_START)[self.places]
        position = np.arange(len(sentence))
        self.left = np.minimum(position - np.searchsorted(sentence, sentence), window)
        self.right = np.minimum(np.searchsorted(sentence, sentence, "right") - 1 - position, window)

    def window(self, centre, radius):
        first, last = (
            centre - min(self.left[centre], radius),
            centre + min(self.right[centre], radius),
        )
        return range(first, last + 1)


class Lane:
    def __init__(self, matrices, locks, objective, plan, epoch, kept, job):
        self.matrices = {name: rows.copy() for name, rows in matrices.items()}
        self.locks, self.objective, self.plan, self.kept, self.loss = (
            locks,
            objective,
            plan,
            kept,
            0,
        )
        span = job * plan.job_size, min((job + 1) * plan.job_size, len(epoch.tokens))
        self.positions = range(*np.searchsorted(kept.places, span))
        self.rate = np.interp(sum(span) / 2, [0, len(epoch.tokens)], epoch.rates)
        window = objective.window
        phase = below(random_bits(random_bits(epoch.seed, 2), job), 2 * window)
        if not objective.shrink_windows:
            self.radii = repeat(window)
        elif objective.skip_gram:
            self.radii = (1 + n % window for n in count(phase // 2))
        else:
            self.radii = (min(1 + n % (2 * window), 1 + ~n % (2 * window)) for n in count(phase))
        if objective.negative:
            self.noise = self.draw_noise(random_bits(random_bits(epoch.seed, 1), job))
            self.noise_firsts, self.noise_uses, self.noise_taken = [0] * 4, [0] * 4, 0

    def draw_noise(self, stream):
        o, plan, kept = self.objective, self.plan, self.kept
        most = o.window + 1 if o.shrink_windows else 2 * o.window
        pairs = [
            min(kept.left[i] + kept.right[i] + 1, most) if o.skip_gram else 1
            for i in self.positions[::4]
        ]
        rows = sum(pairs) * o.negative / float(np.float32(plan.noise_weight)) + len(pairs) / 2
        wanted = int(min(rows / plan.noise_reuse, 32 * len(pairs))) + 2 * TILE_OUTPUTS
        draws = [random_bits(stream, i) for i in range(wanted)]
        buckets = [below(bits, len(o.noise_table)) for bits in draws]
        return [
            word if bits % 2**32 < o.noise_table[word, 0] else int(o.noise_table[word, 1])
            for word, bits in zip(buckets, draws, strict=True)
        ]

    def train(self):
        if not self.objective.skip_gram:
            for positions in pieces(self.positions, BATCH_INPUTS):
                self.cbow(positions)
            return self.loss
        for number, four in enumerate(pieces(self.positions, 4)):
            if self.objective.tree_links is not None:
                for centre in four:
                    self.skip_gram_tree(centre)
            if self.objective.negative:
                self.skip_gram_noise(four, number % 4)
        return self.loss

    def gradients(self, name, inputs, outputs, weights, positives, limit):
        scores = self.matrices[name][outputs] @ inputs.T
        self.loss += (weights * np.logaddexp(0, scores) - positives * scores).sum()
        gradients = self.rate * (positives - weights / (1 + np.exp(-scores)))
        return gradients * min(1, limit / max(np.linalg.norm(gradients), 1e-300))

    def move(self, name, inputs, outputs, gradients):
        """Steps each output row in turn. Returns the inputs' steps."""
        rows, steps = self.matrices[name], np.zeros_like(inputs)
        for row, gradient in zip(outputs, gradients, strict=True):
            steps += np.outer(gradient, rows[row])
            rows[row] += gradient @ inputs
        return steps

    def step(self, name, inputs, outputs, *cells):
        return self.move(name, inputs, outputs, self.gradients(name, inputs, outputs, *cells))

    def words(self, positions):
        return [self.kept.words[i] for i in positions]

    def variety(self, positions):
        return len(set(self.words(positions))) / len(positions)

    def add_to_inputs(self, words, steps):
        np.add.at(self.matrices["inputs"], words, self.locks[words, None] * steps)

    def path(self, word):
        links, nodes, is_true = self.objective.tree_links, [], []
        link = links[word]
        while link != TREE_ROOT:
            nodes.append(link // 2)
            is_true.append(1 - link % 2)
            link = links[len(self.locks) + link // 2]
        return nodes, np.array(is_true, float)

    def take_noise(self, noise_set, rows, variety):
        if self.noise_uses[noise_set] == 0 or variety < 0.72:
            self.noise_taken *= self.noise_taken < len(self.noise) - TILE_OUTPUTS
            self.noise_firsts[noise_set] = self.noise_taken
            self.noise_uses[noise_set] = self.plan.noise_reuse
        self.noise_uses[noise_set] -= 1
        first = self.noise_firsts[noise_set]
        self.noise_taken = max(self.noise_taken, first + rows)
        return self.noise[first : first + rows]

    def noise_steps(self, noise_set, targets, pairs, variety, true_rows, crowding=1):
        """The arguments of `step` that train these true pairs, with their noise."""
        negative = self.objective.negative
        wanted = pairs.sum(axis=0).max() * negative / self.plan.noise_weight * crowding
        rows = max(1, int(wanted + 0.5))
        steps = -(-rows // (TILE_OUTPUTS - true_rows))
        rows, pairs = -(-rows // steps), pairs / steps
        limit = self.plan.step_limit * variety * max(variety, 0.4)
        for _ in range(steps if pairs.any() else 0):
            noise = self.take_noise(noise_set, rows, variety)
            against = negative / rows * np.not_equal.outer(noise, targets) @ pairs
            weights, positives = np.vstack([pairs, against]), np.vstack([pairs, 0 * against])
            yield targets + noise, weights, positives, limit

    def skip_gram_noise(self, four, noise_set):
        window = self.objective.window
        windows, words = [self.kept.window(i, window) for i in four], self.words(four)
        band = range(windows[0].start, windows[-1].stop)
        size = len(band)
        if size > 16:
            size = 4 * -(-size // -(-size // 16) // 4)
        for piece in pieces(band, size):
            distance = np.abs(np.subtract.outer(piece, four))
            chance = (window + 1 - distance) / window if self.objective.shrink_windows else 1
            pairs = chance * (distance > 0) * [[j in near for near in windows] for j in piece]
            targets = self.words(piece)
            if len(piece) == 2 * window + 4:  # the corners go first
                order = [0, -3, 1, -2, 2, -1, *range(3, len(piece) - 3)]
                targets, pairs = [targets[j] for j in order], pairs[order]
            for cells in self.noise_steps(
                noise_set, targets, pairs, self.variety(piece), len(piece)
            ):
                self.add_to_inputs(
                    words, self.step("outputs", self.matrices["inputs"][words], *cells)
                )

    def skip_gram_tree(self, centre):
        left = right = next(self.radii)
        if self.objective.shrink_windows and left % 2 and left ^ 2 <= self.objective.window:
            right = left ^ 2
        near = range(self.kept.window(centre, left).start, self.kept.window(centre, right).stop)
        context = self.words(i for i in near if i != centre)
        nodes, is_true = self.path(self.kept.words[centre])
        limit = self.plan.tree_step_limit * self.variety(near)
        for words in pieces(context, 4):
            inputs = self.matrices["inputs"][words]
            self.add_to_inputs(
                words, self.step("tree_nodes", inputs, nodes, 1, is_true[:, None], limit)
            )

    def cbow(self, centres):
        windows = [self.kept.window(i, next(self.radii)) for i in centres]
        band = range(windows[0].start, windows[-1].stop)
        member = np.array([[j in near for j in band] for near in windows])
        member &= np.not_equal.outer(centres, band)
        share = member / np.maximum(member.sum(axis=1, keepdims=True), 1)
        gather, spread = (share, member) if self.objective.cbow_mean else (member, share)
        hidden = gather @ self.matrices["inputs"][self.words(band)]
        steps, variety, waiting = np.zeros_like(hidden), self.variety(band), []
        for tile in pieces(range(len(centres)), 4):
            targets, own = self.words(centres[i] for i in tile), np.diag(member[tile].any(1) * 1.0)
            if self.objective.tree_links is not None:
                steps[tile] += self.cbow_tree(hidden[tile], targets, own, variety)
            if self.objective.negative and own.any():
                crowding = 1 + 10 / max(self.objective.negative, 5) if variety < 0.72 else 1
                *early, last = self.noise_steps(tile[0] // 4, targets, own, variety, 1, crowding)
                steps[tile] += sum(self.step("outputs", hidden[tile], *cells) for cells in early)
                waiting.append((tile, last))
        scored = [self.gradients("outputs", hidden[tile], *cells) for tile, cells in waiting]
        for (tile, (outputs, *_)), gradients in zip(waiting, scored, strict=True):
            steps[tile] += self.move("outputs", hidden[tile], outputs, gradients)
        self.add_to_inputs(self.words(band), spread.T @ steps)

    def cbow_tree(self, hidden, targets, own, variety):
        paths = [self.path(word) for word in targets]
        weights = np.repeat(own, [len(nodes) for nodes, _ in paths], axis=0)
        nodes, is_true = (np.concatenate(part) for part in zip(*paths, strict=True))
        limit = self.plan.tree_step_limit * variety
        return self.step("tree_nodes", hidden, nodes, weights, weights * is_true[:, None], limit)
