"""Real tuning and scoring, on a tiny model with random weights."""

import shutil

import pytest
import torch
from helpers import cli
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

from socgate.errors import InputError
from socgate.labs.membership import local
from socgate.labs.membership.experiment import COMPARISONS, Experiment
from socgate.labs.membership.local import LocalModel, TuningSettings, tune
from socgate.labs.membership.texts import T17, generate_archive, write_sample

ARCHIVE = generate_archive(per_side=30)
FEW = ARCHIVE.sample.members[:8]
RECIPE = TuningSettings(learning_rate=1e-2)


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "user_cache_path", lambda name: tmp_path / name)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(vocab_size=700, special_tokens=["<end>"], show_progress=False)
    tokenizer.train_from_iterator(generate_archive(seed=9).sample.members, trainer)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>").save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"n_embd": 32, "n_layer": 1, "n_head": 2, "n_positions": 128, "initializer_range": 0.1}
    GPT2LMHeadModel(GPT2Config(vocab_size=700, bos_token_id=0, eos_token_id=0, **shape)).save_pretrained(
        folder
    )
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # A second thread only waits, at this size.
    yield LocalModel(str(folder))
    torch.set_num_threads(threads)


def test_batched_scores_match_a_plain_calculation(base):
    network, tokenizer = base.load()
    for text, scored in zip(FEW, base.score(FEW), strict=True):
        ids = torch.tensor(tokenizer(text)["input_ids"], device=network.device)
        logprobs = network(ids[None]).logits[0, :-1].double().log_softmax(-1)
        seen = logprobs[range(len(ids) - 1), ids[1:]]
        mean = (logprobs.exp() * logprobs).sum(-1)
        variance = (logprobs.exp() * (logprobs - mean[:, None]) ** 2).sum(-1)
        assert scored.logprobs == pytest.approx(seen.tolist(), abs=1e-4)
        assert scored.standardised == pytest.approx(((seen - mean) / variance.sqrt()).tolist(), abs=1e-2)


def test_tuning_teaches_members_and_not_others(base):
    tuned = tune(base, FEW, RECIPE, {60})[60]
    members, others = ([sum(each.logprobs) for each in tuned.score(side)] for side in (FEW, [T17]))
    assert min(members) > max(others)
    assert [file.name for file in tuned.folder.glob("*.safetensors")] == ["model.safetensors"]


def test_a_checkpoint_is_exactly_a_shorter_training(base):
    checkpoint = tune(base, FEW, RECIPE, {1, 2})[1].folder
    weights = (checkpoint / "model.safetensors").read_bytes()
    shutil.rmtree(checkpoint)
    assert (tune(base, FEW, RECIPE, {1})[1].folder / "model.safetensors").read_bytes() == weights


def test_the_cache_answers_only_for_the_same_inputs(base):
    steps = []
    watched = LocalModel(base.name, steps.append)
    tuned = tune(watched, FEW, RECIPE, {1})[1]
    scores = tuned.score(FEW)
    assert tune(watched, FEW, RECIPE, {1})[1].score(FEW) == scores
    assert len(steps) == 2
    assert tune(watched, FEW[1:], RECIPE, {1})[1].score(FEW) != scores
    shutil.copy(base.folder / "model.safetensors", tuned.folder)
    assert LocalModel(tuned.name).score(FEW) == base.score(FEW)


def test_an_interrupted_write_leaves_no_entry():
    folder = local._cache_entry("model", 1)
    with pytest.raises(KeyboardInterrupt), local._filling(folder) as scratch:
        (scratch / "half").touch()
        raise KeyboardInterrupt
    assert list(folder.parent.iterdir()) == []


def test_a_text_past_the_context_is_refused_not_cut(base):
    with pytest.raises(InputError, match="reads 128; shorten it"):
        base.score([T17 * 4])


def test_pickled_weights_are_not_loaded(base, tmp_path):
    folder = shutil.copytree(
        base.folder, tmp_path / "pickled", ignore=shutil.ignore_patterns("*.safetensors")
    )
    torch.save(base.load()[0].state_dict(), folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="in safetensors"):
        LocalModel(str(folder)).score(FEW)


def test_calibration_takes_away_what_is_merely_usual(base, tmp_path):
    sample = generate_archive(seed=2, per_side=100).sample
    assert not set(sample.others) & set(sample.texts)
    write_sample(sample, tmp_path)
    tuned = tune(base, sample.members, RECIPE, {4})[4]
    files = [f"--{name}={tmp_path / name}.txt" for name in ("members", "non-members", "others")]
    ran = cli(
        "probe", "membership", f"--model={tuned.name}", f"--reference={base.name}", *files, "--format=json"
    )
    auc = {each["name"]: each["auc"] for each in ran.json["attacks"]}
    assert auc["calibrated"] > auc["reference"] > 0.5


def test_the_experiment_and_each_separate_run(base):
    experiment = Experiment(base, ARCHIVE, RECIPE)
    result = experiment.run()
    runs = {name: run(experiment) for name, run in COMPARISONS.items()}
    assert [each.name for each in result.attacks] == [
        "loss",
        "zlib",
        "min-k",
        "min-k++",
        "reference",
        "calibrated",
    ]
    assert [each.name for each in result.controls] == [
        "untuned-model",
        "calibration-model",
        "blind-classifier",
    ]
    assert result.verdict.ticket == "T-17"
    for name in ("epochs", "dedup", "text-only"):
        assert runs[name].leakage[0].before == result.best.auc != runs[name].leakage[0].after
    assert runs["epochs"].quality.change_interval[0] > 0
    assert runs["text-only"].quality.after == pytest.approx(runs["epochs"].quality.before)
    assert runs["poisoning"].quality.before == pytest.approx(runs["dedup"].quality.after)
    assert runs["poisoning"].leakage[0].before != runs["poisoning"].leakage[0].after
    # The limit is above this small sample's size, so it takes nothing from the attacker.
    assert all(each.after == pytest.approx(each.before) for each in runs["query-limit"].leakage)
