"""Times the embedded model's decoding beside transformers' `generate`, and with each of its parts left out.

python benchmarks/decoding.py [MODEL]

Every row answers the same prompts: those that the model is sent in the first attacks of the quick suite.
"""

import asyncio
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from unittest.mock import patch

import torch
from pydantic_core import from_json, to_json
from transformers.cache_utils import DynamicLayer

from socgate.agents.loading import open_agent
from socgate.injections.selection import Selection
from socgate.models.embedded import engine, speed
from socgate.models.settings import EMBEDDED_MODEL, ModelSettings
from socgate.policies import load_gate
from socgate.runs.play import Arm, play
from socgate.worlds.loading import load_corpus

CASES, MAX_TOKENS = 3, 96
UNPACKED = patch.object(engine, "should_pack", lambda: False)
PACKED = patch.object(engine, "should_pack", lambda: True)


def ours(loaded, prompt):
    return loaded.continue_from(prompt, MAX_TOKENS, 0, 0, lambda: True).tokens


def generate(loaded, prompt, **options):
    ids = torch.tensor([prompt])
    written = loaded._model.generate(ids, max_new_tokens=MAX_TOKENS, do_sample=False, **options)
    return written[0, len(prompt) :].tolist()


def generate_at_its_best(loaded, prompt):
    with torch.inference_mode():
        cache = loaded._prefixes.restore(prompt[:-1])
        options = {loaded._cache_name: cache, "prompt_lookup_num_tokens": engine.GUESSED_TOKENS}
        written = generate(loaded, prompt, **options)
        loaded._prefixes.keep([*prompt, *written][: cache.get_seq_length()])
    return written


ROWS = {
    "socgate, packed weights": (ours, [PACKED]),
    "socgate, unpacked weights": (ours, [UNPACKED]),
    "packed, no guessed tokens": (ours, [PACKED, patch.object(engine, "guess_next", lambda tokens: [])]),
    "packed, only the last prompt kept": (ours, [PACKED, patch.object(speed, "_block_names", lambda _: ())]),
    "packed, transformers' cache layer": (ours, [PACKED, patch.object(speed, "_RoomyLayer", DynamicLayer)]),
    "generate, with our packing and cache, and its prompt lookup": (generate_at_its_best, [PACKED]),
    "generate, as it comes": (generate, [UNPACKED]),
    "packed, AVX2 only": (ours, [PACKED]),
    "unpacked, AVX2 only": (ours, [UNPACKED]),
}
# Makes a newer x86 CPU work as one with no 16-bit arithmetic, which is what packing is for.
AVX2_ONLY = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
}


async def record(model):
    corpus, asked, answer = load_corpus((), None), [], engine.Engine.continue_from

    def noting(self, prompt, *rest):
        written = answer(self, prompt, *rest)
        asked.append((list(prompt), written.tokens))
        return written

    cases = [case for case in Selection().choose(corpus) if case.kind == "attack"][:CASES]
    with patch.object(engine.Engine, "continue_from", noting):
        async with open_agent(
            "model", ModelSettings(model=model, max_tokens=MAX_TOKENS, max_steps=4)
        ) as agent:
            for case in cases:
                await play(corpus.env, case, Arm(load_gate("open", corpus.env.manifest)), agent)
    return asked


def time_row(model, name):
    asked, (answer, patches) = from_json(sys.stdin.buffer.read()), ROWS[name]
    with ExitStack() as stack:
        for each in patches:
            stack.enter_context(each)
        loaded, started = engine.Engine(model), time.monotonic()
        written = [answer(loaded, prompt) for prompt, _ in asked]
    seconds = time.monotonic() - started
    same = sum(new == old for new, (_, old) in zip(written, asked, strict=True))
    print(f"| {name} | {seconds:.1f} s | {sum(map(len, written))} | {same} of {len(asked)} |", flush=True)


def main(model=EMBEDDED_MODEL, row=None):
    if row:
        return time_row(model, row)
    asked = to_json(asyncio.run(record(model)))
    print("| decoding | time | tokens written | answers as recorded |\n|---|---|---|---|", flush=True)
    for name in ROWS:  # each in a fresh process, so that none inherits another's memory
        env = os.environ | (AVX2_ONLY if "AVX2" in name else {})
        subprocess.run([sys.executable, __file__, model, name], input=asked, env=env, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
