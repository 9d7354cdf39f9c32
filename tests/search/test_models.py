"""Building a model from its safetensors, and changing a diary over from one model to another."""

import gzip
import json
import math
import shutil

import numpy as np
import pytest

from diary.config import SMALL_MODEL
from tests.search.diaries import ENGLISH
from tests.search.test_service import scalar
from tests.standins.hub import hub
from tests.support import FIXTURES, OWNER, configure, eventually, ids, in_process, over_stdio, recall, recall_json

pytestmark = pytest.mark.slow

WIDTH, HEADS, LAYERS = 32, 2, 2
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "pear", "tree", "ripe"]
SMALL = "models/all-MiniLM-L6-v2"


def stored(values, dtype):
    """A BF16 number is the upper half of an F32 one."""
    return values.astype("<f4").view("<u2")[..., 1::2] if dtype == "BF16" else values.astype(f"<f{int(dtype[1:]) // 8}")


def random_bert(place, dtype="F32", **config):
    """Writes a model as the hub holds one without an ONNX file, and returns its weights."""
    chance, weights = np.random.default_rng(0), {}
    for name, rows in (("word", len(WORDS)), ("position", 64), ("token_type", 2)):
        weights[f"embeddings.{name}_embeddings.weight"] = chance.normal(size=(rows, WIDTH))
    parts = {"embeddings.LayerNorm": (WIDTH,)}
    for layer in (f"encoder.layer.{n}." for n in range(LAYERS)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            parts[f"{layer}attention.{name}"] = WIDTH, WIDTH
        parts |= {f"{layer}intermediate.dense": (64, WIDTH), f"{layer}output.dense": (WIDTH, 64)}
        parts |= {f"{layer}attention.output.LayerNorm": (WIDTH,), f"{layer}output.LayerNorm": (WIDTH,)}
    for name, shape in parts.items():
        weights[f"{name}.weight"] = chance.normal(len(shape) == 1, 0.2, shape)
        weights[f"{name}.bias"] = chance.normal(0, 0.2, shape[0])
    header, data = {}, b""
    for name, values in weights.items():
        start, data = len(data), data + stored(values, dtype).tobytes()
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": [start, len(data)]}
    place.mkdir()
    head = json.dumps(header).encode()
    (place / "model.safetensors").write_bytes(len(head).to_bytes(8, "little") + head + data)
    (place / "vocab.txt").write_text("\n".join(WORDS))
    sizes = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": LAYERS, "layer_norm_eps": 1e-12}
    (place / "config.json").write_text(json.dumps({"model_type": "bert", "hidden_act": "gelu"} | sizes | config))
    return weights


def bert(weights, tokens, first_position):
    """What the model gives at full precision."""

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalized(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    word, position, kind = (weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type"))
    x = normalized(word[tokens] + position[first_position:][: len(tokens)] + kind[0], "embeddings")
    for layer in (f"encoder.layer.{n}." for n in range(LAYERS)):
        parts = (np.split(dense(x, f"{layer}attention.self.{n}"), HEADS, 1) for n in ("query", "key", "value"))
        heads = []
        for query, key, value in zip(*parts, strict=True):
            shares = np.exp(query @ key.T / math.sqrt(WIDTH / HEADS))
            heads.append(shares / shares.sum(1, keepdims=True) @ value)
        x = normalized(x + dense(np.hstack(heads), f"{layer}attention.output.dense"), f"{layer}attention.output")
        wide = dense(x, f"{layer}intermediate.dense")
        wide *= (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        x = normalized(x + dense(wide, f"{layer}output.dense"), f"{layer}output")
    return x


def reindex_from(repository, **options):
    with hub(repository) as source:
        source.open.set()
        return recall("reindex", **options, **source.env), [path for path, _ in source.requests]


@pytest.mark.parametrize(
    ("kind", "first_position", "dtype"), [("bert", 0, "F32"), ("bert", 0, "F16"), ("xlm-roberta", 2, "BF16")]
)
def test_a_model_is_built_from_its_safetensors_which_are_then_deleted(folder, tmp_path, kind, first_position, dtype):
    weights = random_bert(tmp_path / "hub", dtype, model_type=kind)
    configure(folder, modelName="someone/tiny")
    reindex_from(tmp_path / "hub")
    assert not list(folder.rglob("*.safetensors"))
    with in_process(folder) as diary:
        built = diary.home.search.require_model().passage("Ripe pear tree").tokens
    assert np.abs(built - bert(weights, [2, 6, 4, 5, 3], first_position)).max() < 0.15


def test_a_models_own_8_bit_file_is_taken_where_it_has_one(folder, model_folder, tmp_path):
    random_bert(repository := tmp_path / "hub")
    shutil.copy(model_folder / "tokenizer.json", repository)
    (repository / "onnx").mkdir()
    shutil.copy(model_folder / "onnx/model_quantized.onnx", repository / "onnx/model_quint8_avx2.onnx")
    recall("write", ENGLISH["dentist"])
    _, asked = reindex_from(repository)
    assert "safetensors" not in str(asked) and recall_json("search", "tooth trouble")["total"] == 1


def test_a_model_that_cannot_be_built_is_refused_before_its_weights_are_fetched(folder, tmp_path):
    random_bert(tmp_path / "hub", model_type="mpnet")
    configure(folder, modelName="someone/tiny")
    done, asked = reindex_from(tmp_path / "hub", fails=True)
    assert "plain BERT or XLM-R model" in done.stderr and "safetensors" not in str(asked)


def test_a_diary_changes_over_and_is_never_without_search_by_meaning(folder, model_folder, default_model_folder):
    shutil.copytree(model_folder, folder / SMALL)
    configure(folder, modelName=SMALL_MODEL)
    with in_process(folder) as diary:
        diary.home.search.require_model()
        keys = {key: diary.write(text) for key, text in ENGLISH.items() if key != "trip"}
    (folder / "config.json").write_text("{}")
    with hub(default_model_folder) as source, over_stdio(**source.env) as server:
        reply = server.query("tooth trouble")
        assert (ids(reply)[0], "the earlier model, because" in reply) == (keys["dentist"], True)
        trip = server.write(ENGLISH["trip"])
        assert server.find("holiday in Portugal")[0] == trip
    shutil.copytree(default_model_folder, folder / "models" / default_model_folder.name, dirs_exist_ok=True)

    with in_process(folder) as diary:
        mixed = False
        for _ in diary.home.search.build(threads=1):
            assert diary.find("tooth trouble")[0] == keys["dentist"] and diary.find("holiday in Portugal")[0] == trip
            mixed |= "the earlier model for 8 items" in diary.query("tooth trouble")
        assert mixed and "reduced" not in diary.query("tooth trouble")
        assert diary.find("bolavý zub")[0] == keys["dentist"]
    assert scalar(folder, "SELECT count(DISTINCT model) FROM search_vectors") == 1


def test_a_running_server_follows_a_change_of_model(folder, model_folder):
    shutil.copytree(model_folder, folder / SMALL)
    configure(folder, modelName=SMALL_MODEL)
    with hub(model_folder) as source, over_stdio(**source.env) as server:
        id = server.write(ENGLISH["dentist"])
        first = eventually(lambda: scalar(folder, "SELECT model FROM search_vectors"))
        configure(folder, modelName="someone/other-model", modelPooling="cls", modelPassagePrefix="passage: ")
        assert server.find("tooth trouble") == [id]
        source.open.set()
        eventually(lambda: scalar(folder, "SELECT group_concat(model) FROM search_vectors").count(first) == 0)
        assert source.requests[0][0].startswith("/someone/other-model/resolve/main/")
        assert server.find("molar") == [id]


@pytest.mark.parametrize("named", [False, True])
def test_the_originals_model_serves_until_the_change_is_over(folder, model_folder, named):
    (place := folder / SMALL).mkdir(parents=True)
    shutil.copy(model_folder / "onnx/model_quantized.onnx", place / "model.onnx")
    vocabulary = json.loads((model_folder / "tokenizer.json").read_text())["model"]["vocab"]
    (place / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)) + "\n")
    recall("write", ENGLISH["dentist"])
    assert recall_json("search", "tooth trouble")["total"] == 1
    configure(folder, **({"modelName": SMALL_MODEL} if named else {"modelPath": str(model_folder)}))
    recall("reindex")
    assert (place.exists(), recall_json("search", "tooth trouble")["total"]) == (named, 1)


def test_a_released_index_is_analysed_again_without_being_thrown_away(folder):
    shutil.copytree(FIXTURES / "releases/0010", folder)
    (folder / "recall.db").write_bytes(gzip.decompress((FIXTURES / "releases/0010/recall.db.gz").read_bytes()))
    epoch = "SELECT value FROM settings WHERE key = 'index_epoch'"
    before = scalar(folder, epoch)
    with over_stdio() as server:
        assert server.find("imported pear", secret=OWNER)
        eventually(lambda: not scalar(folder, "SELECT 1 FROM settings WHERE key = 'index_outdated'"))
        assert server.find("imported pear", secret=OWNER)
    assert scalar(folder, "SELECT count(*) FROM search_documents WHERE partition_id != 0 AND languages IS NULL") == 0
    assert before and scalar(folder, epoch) == before
