"""The adapter that moves a vague question towards its answer, and the script that learns it."""

import json

import numpy as np
import pytest

from diary.config import Config
from diary.search import adapter, model_files
from diary.search.embedder import Embedder
from tests.support import ROOT, ids
from training import adapter as training

pytestmark = pytest.mark.slow


def loaded(folder):
    return Embedder(model_files.in_folder(folder, Config.model_validate({})))


def test_it_fits_the_default_model_and_no_other_of_that_width(default_model_folder, model_folder):
    assert adapter.fitting(loaded(default_model_folder))
    assert loaded(model_folder).dimensions == 384 and not adapter.fitting(loaded(model_folder))


@pytest.fixture
def with_and_without(with_default_model, diary, monkeypatch):
    """Holds a mixed diary, and gives the keys that each question finds with the adapter, and then without it."""
    whole = json.loads((ROOT / "benchmarks/diaries/czech-1.json").read_bytes())
    keys = {diary.write(entry["text"]): entry["key"] for entry in whole["entries"]}

    def ask(questions):
        yield [[keys[id] for id in ids(diary.query(question))] for question in questions]
        monkeypatch.setattr(adapter, "fitting", lambda _embedder: None)
        yield [[keys[id] for id in ids(diary.query(question))] for question in questions]

    return whole, ask


def test_more_vague_questions_find_their_answer(with_and_without):
    whole, ask = with_and_without
    asked = [each for each in whole["questions"] if each["evidence"]]
    adapted, plain = (
        sum(bool({*each["evidence"]} & {*keys[:5]}) for each, keys in zip(asked, found, strict=True))
        for found in ask([each["question"] for each in asked])
    )
    assert adapted > plain


def test_a_question_in_the_diarys_own_words_is_left_as_it_is(with_and_without):
    adapted, plain = with_and_without[1](["black mould behind the wardrobe", "kufr ve Frankfurtu", "Salthill flat"])
    assert adapted == plain and all(adapted)


def test_learning_brings_answers_nearer_than_other_entries(default_model_folder, monkeypatch):
    embedder = loaded(default_model_folder)
    lines = (training.PAIRS / "home.txt").read_text("utf-8").splitlines()[:40]
    examples = [training.embed(embedder, line) for line in lines]
    monkeypatch.setattr(training, "STEPS", 10)
    monkeypatch.setattr(training, "BATCH", 20)
    learned = training.calibrated(embedder.blank, training.learn(examples), examples)
    asked, vectors = np.array([each.questions[0].vector for each in examples]), np.array([e.vector for e in examples])
    plain, adapted = asked @ vectors.T, asked @ learned.for_vector @ vectors.T + (asked @ learned.for_offset)[:, None]
    assert np.allclose(adapted.mean(axis=1), plain.mean(axis=1), atol=1e-4)
    assert adapted.std(axis=1).mean() == pytest.approx(plain.std(axis=1).mean(), rel=0.2)
    assert adapted.diagonal().mean() > plain.diagonal().mean() + 0.05
