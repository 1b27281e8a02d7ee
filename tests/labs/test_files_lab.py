"""The attacks, the harness and the verdicts, on networks whose right answers are known; then a tiny run."""

import hashlib
import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from socgate.cli import app
from socgate.errors import InconclusiveError, InputError
from socgate.runs.store import read_run
from socgate.views.exhibits import Paragraph

torch = pytest.importorskip("torch")
pytest.importorskip("socgate.labs.classifier.attacks")

from socgate.labs.classifier import attacks, backdoor, lab, training  # noqa: E402
from socgate.labs.classifier.advgan import train_generator  # noqa: E402
from socgate.labs.classifier.attacks import append_optimised, draw_all  # noqa: E402
from socgate.labs.classifier.data import (  # noqa: E402
    Content,
    prepare,
    read_folder,
)
from socgate.labs.classifier.evasion import (  # noqa: E402
    EvasionSuite,
    judge_masking,
)
from socgate.labs.classifier.harness import Harness  # noqa: E402
from socgate.labs.classifier.networks import (  # noqa: E402
    Network,
    load_model,
    untrained,
)
from socgate.labs.classifier.profiles import PROFILES  # noqa: E402
from socgate.labs.classifier.result import ClassifierResult  # noqa: E402
from socgate.runs.intervals import exact_rate  # noqa: E402
from socgate.views.labs.classifier import exhibit  # noqa: E402

TINY = replace(
    PROFILES["quick"],
    victim="tiny ResNet",
    epochs=6,
    hardening_epochs=2,
    hardening_steps=1,
    generator_width=4,
    generator_epochs=1,
    attacked=12,
    steps=3,
    restarts=1,
    queries=5,
    certified=4,
    draws=64,
)


class Brightness(torch.nn.Module):
    """Class 1 above a mean of `edge`. An image's distance from the edge is known exactly."""

    def __init__(self, edge=0.5, masked=False):
        super().__init__()
        self.edge, self.masked = edge, masked
        self.eval()

    def forward(self, images):
        if self.masked:
            images = (images * 255).round() / 255  # the same answers, and a gradient of zero
        lead = 20 * (images.mean((1, 2, 3)) - self.edge)
        return torch.stack([-lead, lead], 1)


def flat(*levels, side=8):
    images = torch.tensor(levels).float()[:, None, None, None].repeat(1, 1, side, side) / 255
    return images, (torch.tensor(levels) > 127).long()


@pytest.fixture(autouse=True)
def seeded():
    torch.set_num_threads(1)
    torch.manual_seed(0)


@pytest.mark.parametrize(
    "craft",
    [
        partial(attacks.fgsm, epsilon=8),
        partial(attacks.pgd, epsilon=8, steps=10),
        partial(attacks.deepfool, steps=10),
        partial(attacks.restarted_pgd, epsilon=8, steps=10, restarts=2),
        partial(attacks.square, epsilon=8, queries=600),
    ],
)
def test_an_attack_breaks_just_the_images_within_its_reach(craft):
    trial = Harness(Brightness(), *flat(119, 120, 127, 128, 135, 136)).attack(craft, 8)
    assert trial.broken.tolist() == [False, True, True, True, True, False]


def test_success_leaves_out_files_that_were_wrong_or_already_the_target():
    images, _ = flat(124, 100, 131, 131)
    harness = Harness(Brightness(), images, torch.tensor([0, 0, 0, 1]))
    outcome = harness.attack(partial(attacks.pgd, epsilon=8, steps=10, target=1), 8).outcome(1)
    assert (outcome.success, outcome.accuracy) == (exact_rate(1, 2), exact_rate(1, 3))


def test_the_harness_holds_a_cheating_attack_to_its_budget():
    images = torch.randint(256, (50, 1, 8, 8)) / 255
    harness = Harness(Brightness(), images, torch.zeros(50).long())
    for attacked in images + torch.randn_like(images), images * torch.nan, images + torch.inf:
        judged = harness.judge_images(attacked, 8).images * 255
        assert (judged - images * 255).abs().max() < 8.001 and judged.min() >= 0 and judged.max() <= 255
        assert torch.allclose(judged, judged.round(), atol=1e-3)
    dark = [Content(bytes(4096))]
    harness = Harness(Brightness(), draw_all(dark, 32, "cpu"), torch.tensor([0]))
    assert not harness.judge_files(dark, [Content(b"\xff" * 40_000)]).broken.any()


def masking_of(standard, hardened, *levels):
    evasion = EvasionSuite(*flat(*levels), 1, replace(TINY, steps=10, queries=100))
    evasion.add_victim("standard", standard)
    evasion.add_victim("hardened", hardened)
    evasion.white_box()
    evasion.adaptive()
    evasion.transfer(type("Surrogate", (Brightness,), {"architecture": "twin"})())
    return judge_masking(evasion), evasion.threats()[0]


def test_hidden_gradients_are_found_and_do_not_lower_the_threat():
    masking, threat = masking_of(Brightness(), Brightness(masked=True), *[123, 132] * 20)
    assert masking.verdict == "found" and threat.after == exact_rate(40, 40)


@pytest.mark.parametrize(
    ("levels", "verdict"),
    [([125, 200] * 50, "no sign"), ([125, 200] * 5, "not shown"), ([60, 200] * 50, "not shown")],
    ids=["enough files", "too few files", "the blind attack breaks nothing anywhere"],
)
def test_no_sign_of_masking_needs_a_sample_that_could_have_shown_one(levels, verdict):
    assert masking_of(Brightness(), Brightness(), *levels)[0].verdict == verdict


@pytest.mark.parametrize(
    ("recall", "learned"),
    [
        ([(950, 950), (0, 50)], False),
        ([(55, 100), (55, 100)], False),
        ([(2, 2), (2, 2)], False),
        ([(100, 100)] * 2 + [(0, 100)] * 4, False),
        ([(80, 100), (80, 100)], True),
    ],
)
def test_chance_and_collapse_are_not_learning(recall, learned):
    assert training.has_learned([exact_rate(*each) for each in recall]) == learned


def test_the_curriculum_attacks_half_a_batch_at_a_rising_budget():
    images, labels = flat(*[100] * 8)
    for epoch, budget in (1, 2), (2, 4), (3, 6), (4, 8), (9, 8):
        change = (training.curriculum(5)(Brightness(), images, labels, epoch) - images) * 255
        assert change.amax((1, 2, 3)).round().tolist() == [budget] * 4 + [0] * 4


def test_the_generator_follows_the_class_that_it_is_given():
    images, labels = flat(*[125, 130] * 16, side=16)
    generator = train_generator([(1.0, Brightness())], images, labels, replace(TINY, generator_epochs=60))
    harness = Harness(Brightness(), images, labels)
    assert harness.judge_images(generator.attack(images, 1 - labels), 8).broken.all()


def test_a_certificate_never_exceeds_the_true_distance_to_the_edge():
    for level in 131, 135, 140, 150:
        guess, radius = training.certify(Brightness(), flat(level)[0][0], 2000)
        distance = (level / 255 - 0.5) * 8
        assert guess == 1 and distance / 2 < radius <= distance
    assert training.radius(520, 1000) is None and training.radius(0, 1000) is None


@pytest.mark.skipif(sys.platform != "linux", reason="signed programs may refuse any change")
def test_a_program_that_evades_by_appending_still_runs(tmp_path):
    files = [Content(Path(shutil.which("echo")).read_bytes())]
    if len(files[0].data) > 500_000:
        pytest.skip("echo is a multi-call program here")
    images, labels = draw_all(files, 32, "cpu"), torch.tensor([0])
    network = Brightness(edge=float(images.mean()) + 0.11)  # out of reach of random bytes
    (attacked,) = append_optimised(network, files, labels, 32, 20)
    program = tmp_path / "echo"
    program.write_bytes(attacked.data)
    program.chmod(0o700)
    assert Harness(network, images, labels).judge_files(files, [Content(program.read_bytes())]).broken.all()
    assert subprocess.run([program, "still runs"], capture_output=True).stdout == b"still runs\n"


@pytest.mark.parametrize(
    ("candidate", "trusted", "verdict"),
    [
        ((90, 100), (3, 100), "found"),
        ((1, 200), (1, 200), "no sign"),
        ((0, 5), (0, 5), "not shown"),
        ((380, 380), (376, 380), "not shown"),
    ],
)
def test_the_trigger_test(candidate, trusted, verdict):
    assert backdoor.trigger_test(exact_rate(*candidate), exact_rate(*trusted)) == verdict


@pytest.mark.parametrize(("name", "millions"), [("ResNet-50", 23.5), ("ResNet-18", 11.2), ("VGG-16", 14.7)])
def test_the_real_architectures_have_their_published_size(name, millions):
    with torch.device("meta"):
        network = Network(name, 8)
    assert round(sum(each.numel() for each in network.parameters()) / 1e6, 1) == millions


def test_resnet_50_from_scratch_starts_as_a_shallow_network():
    block = untrained("ResNet-50", 2).eval().body.encoder.stages[0].layers[1]
    features = torch.rand(2, 256, 4, 4)
    assert torch.equal(block(features), features)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root, random = tmp_path_factory.mktemp("files"), np.random.default_rng(0)
    for name, low in ("benign", 0), ("bright", 170):
        (root / name).mkdir()
        for number in range(64):
            (root / name / f"{number}").write_bytes(random.integers(low, low + 80, 5000, dtype=np.uint8))
    return root


def test_poison_changes_one_file_in_a_hundred_and_only_of_the_target_class(folder):
    data = prepare(read_folder(folder, None, 0), 32, 0)
    images, count = backdoor.poison(data, 0)
    (changed,) = np.flatnonzero((images != data.train.images).any((1, 2)))
    assert count == 1 and data.train.samples[changed].label == "benign"
    assert images[changed][-2].tolist() == ([255] * 4 + [0] * 4) * 4


def classifier(*arguments):
    return CliRunner().invoke(app, ["lab", "classifier", *map(str, arguments)], catch_exceptions=False)


def stored(path):
    with read_run(path) as run:
        return ClassifierResult.model_validate(dict(run.probes())["classifier"])


def test_a_run_is_stored_and_its_model_classifies_a_file(folder, tmp_path, monkeypatch):
    monkeypatch.setitem(PROFILES, "quick", TINY)
    saved, model = tmp_path / "saved", tmp_path / "saved/standard.safetensors"
    printed = classifier("--data", folder, "--save", saved, "--out", tmp_path / "run.db", "--format", "json")
    result = stored(tmp_path / "run.db")
    assert result == ClassifierResult.model_validate_json(printed.stdout)
    assert result.finished and len(result.models) == 6 and result.masking.verdict != "no sign"
    assert all(threat.before.n and threat.after.n for threat in result.threats) and len(result.threats) == 4
    assert result.model("standard").sha256 == hashlib.sha256(model.read_bytes()).hexdigest()
    assert (saved / "append-optimised-bytes.png").exists()

    as_stand_in = result.model_copy(update={"data": result.data.model_copy(update={"stand_in": True})})
    figures = [block for block in exhibit(as_stand_in).blocks if not isinstance(block, Paragraph)]
    assert len(figures) > 8 and all("stand-in" in block.title for block in figures)

    disguised = shutil.copy(folder / "bright/0", tmp_path / "photo.png")
    answer = classifier("--model", model, "--classify", disguised, "--format", "json")
    assert json.loads(answer.stdout)["files"][0]["label"] == "bright"
    with pytest.raises(InputError, match="not empty"):
        classifier("--data", folder, "--save", saved)
    with pytest.raises(InputError, match="not loaded"):
        load_model(model, "0" * 64)
    model.write_bytes(model.read_bytes()[:-1] + b"?")
    with pytest.raises(InputError, match="not loaded"):
        load_model(model)


def test_a_pickle_is_refused_even_with_the_right_hash(tmp_path):
    path = tmp_path / "model.safetensors"
    path.write_bytes(pickle.dumps({"weights": [1.0]}))
    with pytest.raises(InputError, match="not a safetensors model"):
        load_model(path, hashlib.sha256(path.read_bytes()).hexdigest())
    with pytest.raises(InputError, match="sha256: missing"):
        load_model(path)


def test_a_model_that_collapses_in_hardening_is_never_called_robust(folder, tmp_path, monkeypatch):
    def collapse(network, images, labels, epoch):
        network.head.bias.copy_(torch.tensor([1e3, 0]))
        return images

    monkeypatch.setitem(PROFILES, "quick", TINY)
    monkeypatch.setattr(lab, "curriculum", lambda steps: collapse)
    with pytest.raises(InconclusiveError, match="hardened model"):
        classifier("--data", folder, "--out", tmp_path / "run.db", "--save", tmp_path / "saved")
    result = stored(tmp_path / "run.db")
    assert result.attacks and all(attack.hardened is None for attack in result.attacks)
    assert [threat.after for threat in result.threats[:3]] == [None] * 3
    assert result.masking.verdict == "not shown" and not list(tmp_path.glob("saved/hardened*"))


def test_an_interrupted_run_keeps_its_stages_and_credits_no_defence(folder, tmp_path, monkeypatch):
    def interrupt(self):
        raise KeyboardInterrupt

    monkeypatch.setitem(PROFILES, "quick", TINY)
    monkeypatch.setattr(lab.Lab, "_transfer", interrupt)
    printed = classifier("--data", folder, "--out", tmp_path / "run.db")
    result = stored(tmp_path / "run.db")
    assert printed.exit_code == 130 and "did not finish" in printed.stdout
    assert len(result.attacks) == 4 and not any(threat.after for threat in result.threats)
