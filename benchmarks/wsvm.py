"""The weighted SVM at the size of HMDB51, beside Algorithm 1 and LIBLINEAR, which get only a few classes."""

import argparse
import resource
import time

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.svm import LinearSVC

from actscope import WeightedSVC
from benchmarks.algorithm_1 import algorithm_1, objective

CLASSES, WORDS = 51, 4000
# The share of a cell's words that are not zero, as in J-HMDB's signatures: three pyramids, then two grids.
DENSITIES = [0.26, *[0.2] * 2, *[0.16] * 4] * 3 + [0.085] * 8 + [0.03] * 27


def signatures(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """A video's cells share its liking for words, which its class sways a little."""
    random, labels = np.random.default_rng(0), np.arange(rows) % CLASSES
    liking = random.normal(size=WORDS) + 0.15 * random.normal(size=(CLASSES, WORDS))[labels]
    liking = (liking + random.normal(size=(rows, 40)) @ random.normal(0, 0.15, (40, WORDS))).astype(
        np.float32
    )
    features = np.empty((rows, len(DENSITIES), WORDS), np.float32)
    for cell, density in enumerate(DENSITIES):
        values = liking + 1.5 * random.standard_normal(liking.shape, np.float32)
        values = (values - np.quantile(values[:50], 1 - density)).clip(0)
        features[:, cell] = values / np.linalg.norm(values, axis=1, keepdims=True)
    return features.reshape(rows, -1), labels


def timed(job, *arguments):
    start = time.perf_counter()
    return job(*arguments), time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3570)
    parser.add_argument("--peer-classes", type=int, default=1)
    arguments = parser.parse_args()
    features, labels = signatures(arguments.rows)
    ours = {p: timed(WeightedSVC(WORDS, p=p).fit, features, labels) for p in (1.5, 2)}
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB, features included")

    def compare(name: str, p: float, fit) -> None:
        (svm, seconds), gaps, theirs = ours[p], [], 0.0
        for label in range(arguments.peer_classes):
            signs = np.where(labels == label, 1, -1)
            solution, spent = timed(fit, signs)
            own = objective(features, signs, svm.coef_[label], svm.intercept_[label], WORDS, p)
            gaps.append(own / objective(features, signs, *solution, WORDS, p) - 1)
            theirs += spent * CLASSES / arguments.peer_classes
        ratio = f"{theirs / seconds:.1f}x; our objective is {max(gaps):+.1e} of theirs"
        print(f"p = {p}: {seconds:.0f} s; {name} {theirs:.0f} s for all classes, {ratio}", flush=True)

    compare("Algorithm 1", 1.5, lambda signs: algorithm_1(features, signs, WORDS, 1.5))
    sparse = vstack([csr_array(rows).astype(float) for rows in np.array_split(features, 20)], format="csr")

    def liblinear(signs):
        peer = LinearSVC(C=0.5, dual=True, intercept_scaling=10, tol=1e-3).fit(sparse, signs)
        return peer.coef_[0], peer.intercept_[0]

    compare("LIBLINEAR", 2, liblinear)


if __name__ == "__main__":
    main()
