"""An epoch of Word2Vec in plain NumPy and float64: the oracle for the kernel."""

from itertools import count

import numpy as np

from wordvane._native.tables import TREE_ROOT
from wordvane._native.tokens import ID_MASK, SENTENCE_START

TILE_OUTPUTS = 64
f32 = np.float32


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
        start = below(random_bits(random_bits(epoch.seed, 2), job), objective.window)
        self.radii = (
            1 + n % objective.window if objective.shrink_windows else objective.window
            for n in count(start)
        )
        if objective.negative:
            self.noise = self.draw_noise(random_bits(random_bits(epoch.seed, 1), job))
            self.noise_first = self.noise_end = self.noise_uses = 0

    def draw_noise(self, stream):
        o, plan, kept = self.objective, self.plan, self.kept
        most = o.window + 1 if o.shrink_windows else 2 * o.window
        pairs = [
            min(kept.left[i] + kept.right[i] + 1, most) if o.skip_gram else 1
            for i in self.positions[::4]
        ]
        rows = sum(float(f32(n * o.negative) / f32(plan.noise_weight) + f32(0.5)) for n in pairs)
        wanted = int(min(rows / plan.noise_reuse, 32 * len(pairs))) + 2 * TILE_OUTPUTS
        draws = [random_bits(stream, i) for i in range(wanted)]
        buckets = [below(bits, len(o.noise_table)) for bits in draws]
        return [
            word if bits % 2**32 < o.noise_table[word, 0] else int(o.noise_table[word, 1])
            for word, bits in zip(buckets, draws, strict=True)
        ]

    def train(self):
        for first in range(0, len(self.positions), 4):
            four = self.positions[first : first + 4]
            if not self.objective.skip_gram:
                self.cbow(four)
                continue
            if self.objective.tree_links is not None:
                for centre in four:
                    self.skip_gram_tree(centre)
            if self.objective.negative:
                self.skip_gram_noise(four)
        return self.loss

    def step(self, name, inputs, outputs, weights, positives, limit):
        """One step of the output rows, from the same scores. Returns the inputs' steps."""
        rows = self.matrices[name]
        scores = rows[outputs] @ inputs.T
        self.loss += (weights * np.logaddexp(0, scores) - positives * scores).sum()
        gradients = self.rate * (positives - weights / (1 + np.exp(-scores)))
        gradients *= min(1, limit / max(np.linalg.norm(gradients), 1e-300))
        steps = np.zeros_like(inputs)
        for row, gradient in zip(outputs, gradients, strict=True):
            steps += np.outer(gradient, rows[row])
            rows[row] += gradient @ inputs
        return steps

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

    def take_noise(self, rows, variety):
        if self.noise_uses == 0 or variety < 0.72:
            self.noise_first = self.noise_end * (self.noise_end < len(self.noise) - TILE_OUTPUTS)
            self.noise_end, self.noise_uses = self.noise_first, self.plan.noise_reuse
        self.noise_uses -= 1
        self.noise_end = max(self.noise_end, self.noise_first + rows)
        return self.noise[self.noise_first : self.noise_first + rows]

    def noise_steps(self, targets, pairs, variety, true_rows, crowding=1):
        """The arguments of `step` that train these true pairs, with their noise."""
        negative = self.objective.negative
        wanted = pairs.sum(axis=0).max() * negative / self.plan.noise_weight * crowding
        rows = max(1, int(wanted + 0.5))
        steps = -(-rows // (TILE_OUTPUTS - true_rows))
        rows, pairs = -(-rows // steps), pairs / steps
        limit = self.plan.step_limit * variety * max(variety, 0.4)
        for _ in range(steps if pairs.any() else 0):
            noise = self.take_noise(rows, variety)
            against = negative / rows * np.not_equal.outer(noise, targets) @ pairs
            weights, positives = np.vstack([pairs, against]), np.vstack([pairs, 0 * against])
            yield targets + noise, weights, positives, limit

    def skip_gram_noise(self, four):
        window = self.objective.window
        windows, words = [self.kept.window(i, window) for i in four], self.words(four)
        band = range(windows[0].start, windows[-1].stop)
        size = len(band)
        if size > 16:
            size = 4 * -(-size // -(-size // 16) // 4)
        for piece in (band[at : at + size] for at in range(0, len(band), size)):
            distance = np.abs(np.subtract.outer(piece, four))
            chance = (window + 1 - distance) / window if self.objective.shrink_windows else 1
            pairs = chance * (distance > 0) * [[j in near for near in windows] for j in piece]
            for cells in self.noise_steps(
                self.words(piece), pairs, self.variety(piece), len(piece)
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
        for words in (context[at : at + 4] for at in range(0, len(context), 4)):
            inputs = self.matrices["inputs"][words]
            self.add_to_inputs(
                words, self.step("tree_nodes", inputs, nodes, 1, is_true[:, None], limit)
            )

    def cbow(self, four):
        radius = next(self.radii)
        windows = [self.kept.window(i, radius) for i in four]
        band = range(windows[0].start, windows[-1].stop)
        member = np.array(
            [[j in near and j != i for j in band] for i, near in zip(four, windows, strict=True)]
        )
        if not member.any():
            return
        share = member / np.maximum(member.sum(axis=1, keepdims=True), 1)
        gather, spread = (share, member) if self.objective.cbow_mean else (member, share)
        hidden = gather @ self.matrices["inputs"][self.words(band)]
        own, variety, steps = np.diag(member.any(axis=1) * 1.0), self.variety(band), 0
        if self.objective.tree_links is not None:
            paths = [self.path(word) for word in self.words(four)]
            weights = np.repeat(own, [len(nodes) for nodes, _ in paths], axis=0)
            nodes, is_true = (np.concatenate(part) for part in zip(*paths, strict=True))
            limit = self.plan.tree_step_limit * variety
            steps += self.step(
                "tree_nodes", hidden, nodes, weights, weights * is_true[:, None], limit
            )
        if self.objective.negative:
            crowding = 1.5 if variety < 0.72 else 1
            for cells in self.noise_steps(self.words(four), own, variety, 1, crowding):
                steps += self.step("outputs", hidden, *cells)
        self.add_to_inputs(self.words(band), spread.T @ steps)
