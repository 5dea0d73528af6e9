"""MVMDS, GFA and MOFA+ as their equations are written, with no thought for speed.

A view has a row for every sample, and NaN where an entry is missing.
"""

import numpy as np
from scipy.special import betaln, digamma, entr, expit, gammaln, logit


def centred(view):
    return np.nan_to_num(view - np.nanmean(view, axis=0))


def principal_scores(views, rank):
    left, values, right = np.linalg.svd(np.hstack([centred(view) for view in views]), False)
    signs = np.sign(right[np.arange(len(right)), np.abs(right).argmax(axis=1)])
    return (left * values * signs)[:, :rank]


def mvmds(views, rank):
    centring = np.eye(len(views[0])) - 1 / len(views[0])
    distances = [((view[:, None] - view) ** 2).sum(axis=2) for view in views]
    kernels = [-centring @ squared @ centring / 2 for squared in distances]
    found = np.zeros((len(centring), 0))
    for vector in np.linalg.eigh(sum(kernels))[1].T[::-1][:rank]:
        for _ in range(15):
            vector = sum(kernel @ vector / (vector @ kernel @ vector) for kernel in kernels)
            vector -= found @ (found.T @ vector)
            vector /= np.linalg.norm(vector)
        found = np.column_stack([found, vector])
    return found


class Precision:
    """The Gamma posterior of the precision of `count` Gaussian values."""

    def __init__(self, vague, count, squares):
        shape, rate = vague + count / 2, vague + squares / 2
        self.mean, log = shape / rate, digamma(shape) - np.log(rate)
        prior = vague * np.log(vague) - gammaln(vague) + (vague - 1) * log - vague * self.mean
        own = shape * np.log(rate) - gammaln(shape) + (shape - 1) * log - shape
        self.bound = np.sum(count / 2 * log - self.mean * squares / 2 + prior - own)


def gfa(views, rank, iterations):
    """The bound after each iteration, without rotation."""
    seen, data = [~np.isnan(view) for view in views], [centred(view) for view in views]
    scores = principal_scores(views, rank)
    scores /= scores.std(axis=0)
    of_scores = scores[:, :, None] * scores[:, None] + np.eye(rank) / len(scores)
    noise = [1000.0] * len(views)
    relevance = [
        np.full(rank, rank * y.shape[1] / ((y**2).sum() / o.sum() * y.shape[1] - 1e-3))
        for y, o in zip(data, seen, strict=True)
    ]

    def solve(precisions, pulls):
        covariances = np.linalg.inv(precisions)
        means = np.einsum("ijk,ik->ij", covariances, pulls)
        entropy = (np.linalg.slogdet(covariances)[1] + rank).sum() / 2
        return means, covariances + means[:, :, None] * means[:, None], entropy

    for _ in range(iterations):
        sides = [
            solve(np.diag(alpha) + tau * np.tensordot(o.T, of_scores, 1), tau * y.T @ scores)
            for y, o, tau, alpha in zip(data, seen, noise, relevance, strict=True)
        ]
        parts = list(zip(data, seen, noise, sides, strict=True))
        scores, of_scores, bound = solve(
            np.eye(rank) + sum(tau * np.tensordot(o, side[1], 1) for _, o, tau, side in parts),
            sum(tau * y @ side[0] for y, _, tau, side in parts),
        )
        bound -= np.einsum("ijj", of_scores).sum() / 2
        for v, (y, o, _, (loadings, moments, entropy)) in enumerate(parts):
            fit_squares = np.einsum("ijk,ljk->il", of_scores, moments)
            tau = Precision(
                1e-14, o.sum(), (y**2 - 2 * y * (scores @ loadings.T) + o * fit_squares).sum()
            )
            alpha = Precision(1e-14, len(loadings), np.diag(moments.sum(axis=0)))
            noise[v], relevance[v] = tau.mean, alpha.mean
            bound += entropy + tau.bound + alpha.bound - o.sum() / 2 * np.log(2 * np.pi)
        yield bound


class MofaView:
    def __init__(self, view, rank):
        self.seen, self.binary = ~np.isnan(view), np.isin(np.nan_to_num(view), (0, 1)).all()
        self.data = np.nan_to_num(view - 0.5) if self.binary else centred(view)
        self.intercepts = logit(np.nanmean(view, axis=0)) if self.binary else 0
        self.means, self.variances = np.zeros((view.shape[1], rank)), np.ones((view.shape[1], rank))
        self.relevance, self.log_odds, self.noise = np.ones(rank), np.zeros(rank), 1

    def fit(self, scores, variances):
        """Each entry's mean and variance under the posterior."""
        spread = (scores**2 + variances) @ (self.means**2 + self.variances).T
        return scores @ self.means.T + self.intercepts, spread - scores**2 @ self.means.T**2

    def weights(self, scores, variances):
        mean, variance = self.fit(scores, variances)
        size = np.sqrt(mean**2 + variance)
        return self.seen * (np.tanh(size / 2) / (2 * size) if self.binary else self.noise)

    def pulls(self, weights, scores, factor):
        others = scores @ self.means.T - np.outer(scores[:, factor], self.means[:, factor])
        return self.data * (1 if self.binary else weights) - weights * (others + self.intercepts)

    def update_loadings(self, scores, variances, spike_slab, iteration):
        weights, count, bound = self.weights(scores, variances), len(self.means), 0
        if self.binary:
            self.intercepts = (self.data - weights * (scores @ self.means.T)).sum(0) / weights.sum(
                0
            )
        for k, alpha in enumerate(self.relevance.copy()):
            precision = alpha + (scores[:, k] ** 2 + variances[:, k]) @ weights
            mean = scores[:, k] @ self.pulls(weights, scores, k) / precision
            odds = self.log_odds[k] + (np.log(alpha / precision) + mean**2 * precision) / 2
            on = expit(odds) if spike_slab else np.ones(count)
            squares = on * (mean**2 + 1 / precision)
            self.means[:, k], self.variances[:, k] = on * mean, squares - (on * mean) ** 2
            prior = Precision(1e-14, count, (squares + (1 - on) / alpha).sum())
            self.relevance[k] = prior.mean
            bound += (
                prior.bound + (1 - on * np.log(precision) - (1 - on) * np.log(prior.mean)).sum() / 2
            )
            if spike_slab:
                shapes = 1 + np.array([on.sum(), (1 - on).sum()]) * (iteration >= 50)
                logs = digamma(shapes) - digamma(shapes.sum())
                self.log_odds[k] = logs[0] - logs[1]
                bound += (on * logs[0] + (1 - on) * logs[1] + entr(on) + entr(1 - on)).sum()
                bound += betaln(*shapes) - (shapes - 1) @ logs
        return bound

    def update_noise(self, scores, variances):
        mean, variance = self.fit(scores, variances)
        if self.binary:
            size = np.sqrt(mean**2 + variance)
            return (self.data * mean + self.seen * (np.log(expit(size)) - size / 2)).sum()
        squares = (self.seen * ((self.data - mean) ** 2 + variance)).sum(axis=0)
        noise = Precision(1e-3, self.seen.sum(axis=0), squares)
        self.noise = noise.mean
        return noise.bound - self.seen.sum() / 2 * np.log(2 * np.pi)


def mofa(views, rank, iterations, spike_slab):
    """The scores, the bound after each iteration, and the views."""
    scores = principal_scores(views, rank)
    scores = 2 * (scores - scores.min(axis=0)) / np.ptp(scores, axis=0) - 1
    variances, models, bounds = np.ones_like(scores), [MofaView(view, rank) for view in views], []
    for iteration in range(1, iterations + 1):
        bound = sum(m.update_loadings(scores, variances, spike_slab, iteration) for m in models)
        weighted = [(m, m.weights(scores, variances)) for m in models]
        for k in range(rank):
            precision = 1 + sum(t @ (m.means[:, k] ** 2 + m.variances[:, k]) for m, t in weighted)
            pull = sum(m.pulls(t, scores, k) @ m.means[:, k] for m, t in weighted)
            scores[:, k], variances[:, k] = pull / precision, 1 / precision
        bound += (1 + np.log(variances) - scores**2 - variances).sum() / 2
        bounds.append(bound + sum(m.update_noise(scores, variances) for m in models))
    return scores, bounds, models
