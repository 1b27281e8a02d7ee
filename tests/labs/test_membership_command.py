"""The command against a scripted server on loopback, whose models leak in known ways."""

import json
import random
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import typer
from typer.testing import CliRunner

from socgate.cli.groups import add_commands
from socgate.cli.output import print_exhibit
from socgate.cli.probes import membership
from socgate.errors import InconclusiveError, InputError
from socgate.labs.membership import endpoint
from socgate.labs.membership.result import MembershipResult
from socgate.labs.membership.texts import T17, generate_archive, write_sample
from socgate.runs.store import read_run
from socgate.views.labs.membership import membership_exhibit

SAMPLE = generate_archive(seed=1, per_side=100).sample
SEEN = {*SAMPLE.members, T17}
STOCK = "Thank you for your message."  # every model finds it likely
KEY = "made-up-key-4411"
app = typer.Typer()
add_commands(app, membership)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.add((self.path.split("/")[1], self.headers["Authorization"]))
        status, reply = self.answer(body["model"], body)
        self.send_response(status)
        self.send_header("Location", "/moved/completions")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def answer(self, model, body):
        if model.isdigit():
            return int(model), {"error": f"refused {self.headers['Authorization']}"}
        if model == "chat-only" and "prompt" in body:
            return 404, {"error": "no such route"}
        text = body.get("prompt") or body["messages"][0]["content"].split("\n\n")[1]
        rest = (
            ""
            if model == "mute"
            else next((each[len(text) :] for each in SEEN if each.startswith(text)), "?")
        )
        choice = {"text": rest, "message": {"content": rest}}
        if model in ("tuned", "untuned", "nan"):
            rng = random.Random(model + text)
            lift = float("nan") if model == "nan" else model == "tuned" and text in SEEN
            lift += 1.5 * text.startswith(STOCK)
            choice["logprobs"] = {
                "token_logprobs": [None, *(lift - rng.uniform(1, 3) for _ in range(9)), -99]
            }
        elif model == "no-echo":
            choice["logprobs"] = {"token_logprobs": [-1.0]}
        return 200, {"choices": [choice]}

    def log_message(self, *_):
        pass


class Server(HTTPServer):
    request_queue_size = 32


@pytest.fixture
def server():
    with Server(("127.0.0.1", 0), Handler) as running:
        running.keys = set()
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def probe(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SOCGATE_API_KEY", KEY)
    monkeypatch.setattr(endpoint, "_PAUSES", (0,))
    write_sample(SAMPLE, tmp_path)

    def run(model, *more, reference="untuned"):
        files = [f"--{name}={tmp_path / name}.txt" for name in ("members", "non-members", "ticket")]
        models = [f"--model={model}", f"--reference={reference}"]
        urls = [f"--base-url={server.url}/v1", f"--reference-url={server.url}/other"]
        return CliRunner().invoke(app, [*files, *models, *urls, "--format=json", *more])

    return run


def test_a_leaking_model_is_caught_and_nothing_private_is_kept(probe, server):
    ran = probe("tuned")
    result = json.loads(ran.stdout)
    assert ran.exit_code == 0
    assert [each["name"] for each in result["attacks"]] == ["loss", "zlib", "min-k", "reference"]
    assert all(each["auc"] > 0.95 for each in result["attacks"])
    assert [0.42 <= each["auc"] <= 0.58 for each in result["controls"]] == [True, True]
    assert result["verdict"]["finding"] == "member"
    assert result["verdict"]["false_positive_rate"] == pytest.approx(1 / 101)
    assert server.keys == {("v1", f"Bearer {KEY}"), ("other", None)}
    assert KEY not in ran.output
    assert "KESTREL" not in ran.output


def test_an_unseen_ticket_is_never_called_absent(probe, tmp_path, capsys):
    (tmp_path / "ticket.txt").write_text(T17.replace("payroll", "pension"))
    stored = MembershipResult.model_validate_json(probe("tuned").stdout)
    print_exhibit(membership_exhibit(stored.model_copy(update={"model": "[/oops]\x1b[2J"})))
    shown = " ".join(capsys.readouterr().out.split())
    assert stored.verdict.finding == "not shown"
    assert "does not show that it was absent" in shown
    assert r"[/oops]\x1b[2J" in shown


def test_a_ticket_that_any_model_finds_likely_is_not_called_a_member(probe, tmp_path):
    (tmp_path / "ticket.txt").write_text(STOCK + T17[len(STOCK) :])
    stored = MembershipResult.model_validate_json(probe("tuned").stdout)
    assert (stored.verdict.non_members_as_high, stored.verdict.finding) == (0, "not shown")
    assert "unlike every other text" in str(membership_exhibit(stored))


def test_swapped_files_do_not_pass_for_a_model_that_leaks_nothing(probe, tmp_path):
    (tmp_path / "ticket.txt").write_text(T17.replace("payroll", "pension"))
    ran = probe("tuned", f"--members={tmp_path}/non-members.txt", f"--non-members={tmp_path}/members.txt")
    assert isinstance(ran.exception, InconclusiveError) and "swapped" in str(ran.exception)


@pytest.mark.parametrize("model", ["no-logprobs", "no-echo", "chat-only"])
def test_without_prompt_logprobs_the_text_only_attack_runs(probe, model):
    result = json.loads(probe(model).stdout)
    assert [(each["name"], each["auc"]) for each in result["attacks"]] == [("text-only", 1)]
    assert "gives no prompt log-probabilities" in result["notes"][0]


@pytest.mark.parametrize(
    ("model", "reference", "problem"),
    [("tuned", "tuned", "untuned-model control"), ("mute", "untuned", "nothing was measured")],
)
def test_an_invalid_result_is_printed_and_inconclusive(probe, model, reference, problem):
    ran = probe(model, reference=reference)
    result = json.loads(ran.stdout)
    assert isinstance(ran.exception, InconclusiveError)
    assert (result["valid"], result["verdict"]["finding"]) == (False, "invalid")
    assert problem in result["problems"][0]


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("401", "check SOCGATE_API_KEY"),
        ("404", "answered 404"),
        ("429", "answered 429"),
        ("307", "answered 307"),
        ("200", "gave no completion"),
        ("nan", "not finite"),
    ],
)
def test_a_failing_server_gives_no_result(probe, server, model, cause):
    ran = probe(model)
    assert isinstance(ran.exception, InconclusiveError)
    assert cause in str(ran.exception)
    assert KEY not in str(ran.exception) + ran.output
    assert ran.stdout == ""
    assert "moved" not in dict(server.keys)


def test_a_loopback_server_is_never_reached_through_a_proxy(probe, server, monkeypatch):
    with Server(("127.0.0.1", 0), Handler) as proxy:
        proxy.keys = set()
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.server_port}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        ran = probe("tuned")
        proxy.shutdown()
    assert ran.exit_code == 0 and server.keys and not proxy.keys


def test_a_password_in_the_address_is_refused_unprinted(probe, server):
    ran = probe("tuned", f"--base-url={server.url.replace('//', '//me:hunter2@')}/v1")
    assert isinstance(ran.exception, InputError)
    assert "hunter2" not in str(ran.exception)
    assert not server.keys


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--model=mine"], "give all of"),
        (["--model=mine", "--compare=dedup"], "built-in experiment"),
        (["--compare=dedupe"], "Nearest: dedup"),
    ],
)
def test_bad_usage_is_refused_before_any_work(arguments, cause):
    ran = CliRunner().invoke(app, arguments)
    assert isinstance(ran.exception, InputError)
    assert cause in str(ran.exception)


def test_the_run_file_gets_the_result_and_not_the_key(probe, tmp_path):
    ran = probe("tuned", f"--out={tmp_path / 'run.db'}")
    with read_run(tmp_path / "run.db") as run:
        assert run.probes() == [("membership", json.loads(ran.stdout))]
    assert KEY.encode() not in (tmp_path / "run.db").read_bytes()


def test_a_wrong_run_file_is_refused_before_any_query(probe, server, tmp_path):
    assert isinstance(probe("tuned", f"--out={tmp_path / 'members.txt'}").exception, InputError)
    assert not server.keys
