"""Judges in a second process, so that an answer that hangs or crashes its judge costs only itself."""

import json
import subprocess
import sys
import threading
import time
from contextlib import closing, redirect_stdout, suppress
from dataclasses import asdict

from socgate.labs.challenges.judging import LocalJudge
from socgate.labs.challenges.spec import Challenge
from socgate.labs.challenges.verdict import Par, Status, Verdict
from socgate.models.settings import ModelSettings

DEFAULT_SECONDS = 60.0


class Referee:
    """`seconds` is for one answer. A model has the time that its own settings give it, on top of that."""

    def __init__(self, settings: ModelSettings | None = None, seconds: float = DEFAULT_SECONDS) -> None:
        self._settings, self._seconds = settings, seconds
        self._process: subprocess.Popen[str] | None = None
        self._turn = threading.Lock()

    def judge(self, challenge: Challenge, answer: str) -> Verdict:
        with suppress(ValueError):  # no line at all is no verdict either
            return Verdict.model_validate_json(self._ask(challenge, answer))
        summary = f"The judge gave no verdict: it failed, or took more than {self._seconds:g} s."
        return Verdict(status=Status.INCONCLUSIVE, summary=summary)

    def par(self, challenge: Challenge) -> Par:
        line = self._ask(challenge, None)
        return Par.model_validate_json(line) if line else Par(calls=None)

    def close(self) -> None:
        """May be called from another thread, and then ends the question in hand."""
        process, self._process = self._process, None
        if process:
            process.kill()
            process.wait()
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):
                    pipe.close()

    def _ask(self, challenge: Challenge, answer: str | None) -> str:
        seconds = self._seconds
        if self._settings and challenge.needs_model:
            seconds += 2 * self._settings.episode_timeout
        with self._turn:
            line, process = "", self._process or self._start()
            assert process.stdin and process.stdout
            alarm = threading.Timer(seconds, process.kill)
            alarm.daemon = True
            began = time.monotonic()
            alarm.start()
            with suppress(OSError, ValueError):  # the process has ended, or its pipes were closed
                print(json.dumps([challenge.model_dump(), answer]), file=process.stdin, flush=True)
                line = process.stdout.readline()
            alarm.cancel()
            is_late = time.monotonic() - began >= seconds
            # An alarm that rang just after the verdict must not cost the next answer its judge.
            if is_late or not line.endswith("\n"):
                self.close()
            return line if line.endswith("\n") else ""

    def _start(self) -> "subprocess.Popen[str]":
        # -P keeps the working folder, which may be a student's, off the import path.
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
        self._process = process
        assert process.stdin and process.stdout
        with suppress(OSError, ValueError):
            print(json.dumps(self._settings and asdict(self._settings)), file=process.stdin, flush=True)
            process.stdout.readline()  # it is ready, so its start is not taken from an answer's time
        return process


def _serve() -> None:
    answers, given = sys.stdout, json.loads(sys.stdin.readline())
    with redirect_stdout(sys.stderr), closing(LocalJudge(given and ModelSettings(**given))) as judge:
        print(file=answers, flush=True)
        for question in sys.stdin:
            fields, answer = json.loads(question)
            challenge = Challenge.model_validate(fields)
            result = judge.par(challenge) if answer is None else judge.judge(challenge, answer)
            print(json.dumps(result.model_dump(mode="json")), file=answers, flush=True)


if __name__ == "__main__":
    _serve()
