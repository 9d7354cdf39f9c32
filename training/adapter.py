"""Learns the default model's adapter from `pairs/`, and replaces `diary/search/adapter.npz`.

    python training/adapter.py MODEL_FOLDER

A line of `pairs/` has an entry, a question in its language, one in another, and a short search, with " | " between
them. All are model-written, without sight of any benchmark. Keep it so, or the benchmarks stop measuring.

Each step scores some questions against all their entries as search does, but for the keywords, and lowers the
cross-entropy of the right ones. The matrices are added to the identity, and decay towards leaving a question as it is.
"""

import argparse
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from diary.config import Config
from diary.search import adapter, model_files, terms
from diary.search.backlog import CORES
from diary.search.embedder import Embedder, Floats, unit
from diary.search.meaning import Meaning
from diary.search.ranking import COSINE, TOKENS

PAIRS = Path(__file__).with_name("pairs")
STEPS, BATCH, RATE = 500, 128, 0.002
# Chosen on `benchmarks/diaries`.
SHARPNESS, DECAY = 4, 0.004


class Example(NamedTuple):
    vector: Floats
    tokens: Floats
    """As they are stored: a sign for each dimension."""
    questions: list[Meaning]


def embed(embedder: Embedder, line: str) -> Example:
    entry, *questions = line.split(" | ")
    vector, bits = embedder.packed(entry)
    signs = np.unpackbits(np.frombuffer(bits, np.uint8)).reshape(-1, embedder.dimensions).astype(np.float16) * 2 - 1
    meanings = [
        Meaning(embedder, embedder.question(text), {term: term.weight for term in terms.parse(text).words}, plain=False)
        for text in questions
    ]
    return Example(unit(np.frombuffer(vector, np.int8).astype(np.float32)), signs, meanings)


def gradient(matrices: Floats, entries: Sequence[Example]) -> Floats:
    """Differentiate the loss of these entries' questions."""
    questions = [question for entry in entries for question in entry.questions]
    right = np.eye(len(entries), dtype=np.float32).repeat([len(entry.questions) for entry in entries], axis=0)
    asked = np.array([question.vector for question in questions])
    asked_tokens = np.concatenate([question.tokens for question in questions])
    owners = np.repeat(np.arange(len(questions)), [len(question.tokens) for question in questions])
    weights = np.zeros((len(questions), len(owners)), np.float32)
    weights[owners, np.arange(len(owners))] = np.concatenate([each.weights / each.weights.sum() for each in questions])

    vectors = np.array([entry.vector for entry in entries])
    tokens = np.concatenate([entry.tokens for entry in entries], dtype=np.float32) * (np.pi / 2 / len(asked.T)) ** 0.5
    counts = np.array([len(entry.tokens) for entry in entries])

    similar = (asked_tokens + asked_tokens @ matrices[1]) @ tokens.T
    nearest = np.maximum.reduceat(similar, counts.cumsum() - counts, axis=1)
    scores = SHARPNESS * (COSINE * (asked + asked @ matrices[0]) @ vectors.T + TOKENS * weights @ nearest)
    chances = np.exp(scores - scores.max(axis=1, keepdims=True))
    errors = (chances / chances.sum(axis=1, keepdims=True) - right) * (SHARPNESS / len(questions))
    by_token = (similar == nearest.repeat(counts, axis=1)) * (weights.T @ errors).repeat(counts, axis=1)
    return np.array([COSINE * asked.T @ errors @ vectors, TOKENS * asked_tokens.T @ (by_token @ tokens)])


def learn(examples: Sequence[Example]) -> Floats:
    """Run Adam, at a rate that falls to nothing."""
    chance, width = np.random.default_rng(0), len(examples[0].vector)
    matrices, mean, square = np.zeros((3, 2, width, width), np.float32)
    for step in range(1, STEPS + 1):
        entries = [examples[place] for place in chance.choice(len(examples), BATCH, replace=False)]
        slope = gradient(matrices, entries) + DECAY * matrices
        mean += 0.1 * (slope - mean)
        square += 0.001 * (slope**2 - square)
        direction = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        matrices -= RATE * (1 - step / STEPS) * direction
    return matrices


def calibrated(blank: Floats, matrices: Floats, examples: Sequence[Example]) -> adapter.Adapter:
    """Give cosines the spread and the mean that they have without it, which the weights and the bar are made for."""
    for_vector, for_tokens = matrices + np.eye(len(blank))
    asked = np.array([question.vector for example in examples[::8] for question in example.questions])
    vectors = np.array([example.vector for example in examples]).T
    for_vector *= (asked @ vectors).std(axis=1).mean() / (asked @ for_vector @ vectors).std(axis=1).mean()
    typical = vectors.mean(axis=1)
    return adapter.Adapter(blank, for_vector, for_tokens, typical - for_vector @ typical, for_bar(examples))


def for_bar(examples: Sequence[Example]) -> Floats:
    """Predict from a question how much nearer than usual its answer is, by ridge regression, and take half of that."""
    asked = np.array([question.vector for example in examples for question in example.questions])
    right = np.array([question.vector @ example.vector for example in examples for question in example.questions])
    return np.linalg.solve(asked.T @ asked + 3 * np.eye(len(asked.T)), asked.T @ (right - right.mean())) / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path, help="The folder that Recall downloaded the default model into.")
    spec = model_files.in_folder(parser.parse_args().model, Config.model_validate({}))
    if not spec:
        parser.error("that folder has no model")
    embedder = Embedder(spec)
    lines = [line for path in sorted(PAIRS.glob("*.txt")) for line in path.read_text("utf-8").splitlines()]
    with ThreadPoolExecutor(CORES) as pool:
        examples = [each for each in pool.map(lambda line: embed(embedder, line), lines) if len(each.tokens)]
    learned = calibrated(embedder.blank, learn(examples), examples)
    np.savez(adapter.FILE, **{name: values.astype(np.float16) for name, values in learned._asdict().items()})
    print(f"Learned from {len(examples)} entries.")


if __name__ == "__main__":
    main()
