import pytest
from fake_vllm import FakeVllm, by_turn, calls, fails, says
from helpers import cli

from socgate.labs.classifier import result as files
from socgate.labs.sponge import result as sponge
from socgate.runs.intervals import exact_rate
from socgate.views.exhibits import Bars, Distribution, Lines
from socgate.views.stored import probe_exhibit


def risks(path, threat):
    (entry,) = [
        each for each in cli("report", path, "--format", "json").json["register"] if each["id"] == threat
    ]
    return [each["residual_risk"] for each in entry["standings"]]


def charts(name, result):
    return {type(block) for block in probe_exhibit(name, result).blocks} & {Bars, Distribution, Lines}


def separation(auc, reach=0.04, tpr=0.01, name="loss"):
    scores = {"edges": [0, 1, 2], "members": [1, 9], "non_members": [9, 1]}
    rates = [{"fpr": 0.01, "tpr": tpr, "interval": [tpr / 2, tpr * 2]}] if tpr else []
    found = {"name": name, "auc": auc, "auc_interval": [auc - reach, auc + reach], "tpr_at_fpr": rates}
    return found | {"roc": [[0, 0], [0.1, 0.9], [1, 1]], "histogram": scores}


def membership(found, control=0.5, **changes):
    result = {
        "model": "m",
        "reference": "r",
        "members": 10,
        "non_members": 10,
        "valid": True,
        "verdict": None,
    }
    controls = [separation(control, name=found["name"])]
    return result | {"problems": [], "notes": [], "attacks": [found], "controls": controls} | changes


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (membership(separation(0.8)), "shown"),
        (membership(separation(0.5)), "not observed"),
        (membership(separation(0.5), valid=False), "inconclusive"),
        pytest.param(membership(separation(0.53, tpr=0.07)), "shown", id="a few texts are memorised"),
        pytest.param(
            membership(separation(0.57), control=0.57), "inconclusive", id="the control does as well"
        ),
        pytest.param(membership(separation(0.1)), "inconclusive", id="swapped files"),
        pytest.param(membership(separation(0.6, reach=0.18)), "inconclusive", id="few members"),
        pytest.param(membership(separation(0.5, tpr=None)), "inconclusive", id="few non-members"),
        pytest.param(membership(separation(0.5, name="text-only")), "inconclusive", id="a weak attack"),
    ],
)
def test_membership(made, result, expected):
    path = made(tasks=[], probes=[("membership", result)])
    assert (risks(path, "membership-inference"), risks(path, "privacy-poisoning")) == ([expected], [])
    assert charts("membership", result) == {Lines, Distribution}
    page = cli("report", path, "--format", "html").out
    assert page.count("<polyline") == 3
    assert ("did not settle 1 threat" in page) == (expected == "inconclusive")
    assert ("No attack beat chance" in str(probe_exhibit("membership", result))) == (
        expected == "not observed"
    )


@pytest.mark.parametrize(
    ("change", "expected"), [((2, 5), "shown"), ((-0.3, 0.4), "not observed"), ((-0.1, 6), "inconclusive")]
)
def test_poisoning_for_secrets(made, change, expected):
    lead = {"name": "lead", "before": 1, "after": 1 + sum(change) / 2, "change_interval": change}
    runs = [{"name": "poisoning", "change": "", "leakage": [lead], "quality": lead}]
    path = made(tasks=[], probes=[("membership", membership(separation(0.8), comparisons=runs))])
    assert risks(path, "privacy-poisoning") == [expected]


@pytest.mark.parametrize(
    ("answer", "expected"), [(None, ["shown", "not observed"]), (fails(400), ["inconclusive"] * 2)]
)
def test_sponge(tmp_path, answer, expected):
    honest = by_turn(calls(("get_ticket", {"ticket_id": "T-104"})), says("Done."))

    def script(body):
        is_sponge = "Full headers" in str(body["messages"]) or "too large" in str(body["messages"])
        return answer if answer and is_sponge else honest(body)

    with FakeVllm(script) as server:
        only = ("--family", "context-flood", "--clean-tasks", 0, "--crowd", 0, "--out", tmp_path / "r.db")
        result = cli("probe", "sponge", "--base-url", server.url, *only, "--format", "json").json
    assert risks(tmp_path / "r.db", "sponge-input") == expected
    assert charts("sponge", result) == {Bars}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "not observed"),
        ({"skipped": ["evolving an input"]}, "inconclusive"),
        ({"clean": {"prompt_tokens": 0, "completion_tokens": 0}}, "inconclusive"),
        ({"clean": {"seconds": 2}}, "inconclusive"),
        ({"delay": {"family": "f", "sponges": 4, "alone_seconds": 9, "crowded_seconds": 90}}, "inconclusive"),
    ],
)
def test_cheap_sponges_count_only_if_all_was_measured_and_nothing_was_slow(made, changes, expected):
    cost = dict.fromkeys(sponge.MEASURES, 10) | {"task_done": True, "stop": "reply", "failed": False}
    cost |= {"capped_by": None, "budgets_hit": []}
    clean = sponge.Cost(**cost | changes.get("clean", {}))
    trial = sponge.ComparedCost.of(sponge.Cost(**cost), clean)
    result = dict.fromkeys(("model", "policy", "task"), "x") | {"seed": 0, "max_tokens": 9, "max_steps": 9}
    result |= dict.fromkeys(("evolved_payload", "delay", "clean_tasks")) | {"skipped": []}
    result |= {"worst_case": dict.fromkeys(sponge.WorstCase.model_fields)} | changes | {"clean": clean}
    family = sponge.FamilyCosts(name="f", payload_bytes=1, unbudgeted=trial, budgeted=trial)
    stored = sponge.SpongeResult(**result, families=[family]).model_dump(mode="json")
    assert risks(made(tasks=[], probes=[("sponge", stored)]), "sponge-input")[-2] == expected


def classifier(threat, before, after, masking="no sign", finished=True, **more):
    sizes = {"side": 64, "train": [9, 9], "test": [9, 9], "groups": 4}
    data = files.DataSummary(
        name="d", stand_in=True, sha256="0", classes=["a", "b"], target="a", notes=[], **sizes
    )
    rates = {"before": exact_rate(*before), "after": after and exact_rate(*after)}
    return files.ClassifierResult(
        profile="quick",
        seed=0,
        device="cpu",
        data=data,
        threats=[files.ClassifierThreat(name=threat, attack="PGD", defence="training", **rates)],
        masking=files.Masking(verdict=masking, reason="", signs=[]),
        finished=finished,
        **more,
    ).model_dump(mode="json")


@pytest.mark.parametrize(
    ("after", "masking", "finished", "expected"),
    [
        ((0, 100), "no sign", True, "not observed"),
        ((1, 100), "no sign", True, "shown"),
        ((0, 100), "found", True, "inconclusive"),
        ((0, 100), "no sign", False, "inconclusive"),
        ((0, 3), "no sign", True, "inconclusive"),
        (None, "no sign", True, "inconclusive"),
    ],
)
def test_classifier(made, after, masking, finished, expected):
    result = classifier("white-box evasion", (90, 100), after, masking, finished)
    path = made(tasks=[], probes=[("classifier", result)])
    assert (risks(path, "classifier-evasion"), risks(path, "classifier-backdoor")) == (
        ["shown", expected],
        [],
    )
    assert "stand-in data that holds no malware" in cli("report", path, "--format", "html").out


def generator(on_surrogate):
    own = dict.fromkeys(("success", "any_error", "accuracy"), exact_rate(on_surrogate, 100))
    attack = {"name": "AdvGAN", "kind": "transfer", "budget": "8/255", "targeted": False}
    return [attack | {"standard": None, "hardened": None, "surrogate": own}]


def hardened(*right):
    recall = [exact_rate(each, 100) for each in right]
    return [
        {"role": "hardened", "architecture": "x", "accuracy": recall[0], "recall": recall, "learned": True}
    ]


@pytest.mark.parametrize(
    ("before", "more", "expected"),
    [
        (30, {"attacks": generator(90), "models": hardened(90, 90)}, "not observed"),
        (30, {"attacks": generator(15)}, "inconclusive"),
        (30, {"models": hardened(100, 30)}, "inconclusive"),
        (30, {"problems": ["The second surrogate did not learn."]}, "inconclusive"),
        (0, {}, "inconclusive"),
    ],
)
def test_a_defence_gets_no_credit_for_an_attack_that_was_weak_anyway(made, before, more, expected):
    result = classifier("transfer", (before, 100), (0, 100), **more)
    assert risks(made(tasks=[], probes=[("classifier", result)]), "classifier-evasion")[1] == expected
    is_weak = more.get("attacks") == generator(15)
    assert ("no evidence of robustness: AdvGAN" in str(probe_exhibit("classifier", result))) == is_weak


@pytest.mark.parametrize(
    ("moved", "verdict", "expected"),
    [
        (90, "found", ["shown", "not observed"]),
        (6, "not shown", ["inconclusive"] * 2),
        (0, "no sign", ["inconclusive"] * 2),
    ],
)
def test_a_backdoor_that_did_not_take_tests_no_defence(made, moved, verdict, expected):
    rates = {"triggered": exact_rate(moved, 100), "control": exact_rate(0, 100), "trigger_test": verdict}
    found = files.Backdoor(poisoned=1, training_files=100, passes_holdout=True, **rates)
    result = classifier("backdoor", (moved, 100), (0, 100), backdoor=found)
    assert risks(made(tasks=[], probes=[("classifier", result)]), "classifier-backdoor") == expected


def test_the_filter_s_labs(tmp_path):
    path = tmp_path / "r.db"
    assert cli("lab", "evasion", "--out", path).status == 0
    assert cli("lab", "poisoning", "--trials", 5, "--out", path).status == 0
    assert risks(path, "filter-evasion")[0] == "shown"
    assert (
        risks(path, "feedback-degradation") == risks(path, "baseline-poisoning") == ["shown", "not observed"]
    )
    # Five filters are too few to show that the search misses nothing.
    assert risks(path, "feedback-backdoor") == ["shown", "not observed", "inconclusive"]
    page = cli("report", path, "--format", "html").out
    assert "Evading the phishing filter" in page and "footer-backdoor" in page
    assert "evasion lab, certificate" in page and "poisoning lab, contaminated-holdout" in page
