"""A causal language model in this process: scoring with it, tuning it, and caching both.

torch is imported only when the cache has no answer. A tuned model is a folder that vLLM can serve.
"""

import hashlib
import json
import random
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_cache_path
from pydantic import TypeAdapter, ValidationError

from socgate.errors import InputError
from socgate.labs.membership.attacks import Progress, TokenScores
from socgate.outputs import NEW_PRIVATE, make_folder, write_output

# Logits take 4 bytes a token for each word of the vocabulary, so a batch is sized in tokens.
_SCORED_TOKENS = 512
_PROMPT_TOKENS = 2048
_MODEL_FILES = ["*.safetensors", "*.json", "*.txt", "*.model"]

BASE_MODEL = "distilbert/distilgpt2"
_IGNORED = -100

T = TypeVar("T")


@dataclass
class LocalModel:
    name: str
    """A folder, or a name on the model hub."""
    progress: Progress = field(default=lambda step: None, repr=False)

    @cached_property
    def folder(self) -> Path:
        if Path(self.name).is_dir():
            return Path(self.name)
        from huggingface_hub import snapshot_download, try_to_load_from_cache

        try:
            weights = try_to_load_from_cache(self.name, "model.safetensors")
            if isinstance(weights, str):
                return Path(weights).parent
            return Path(snapshot_download(self.name, allow_patterns=_MODEL_FILES))
        except Exception as error:  # The hub's client raises the types of several libraries.
            raise InputError(
                f"{self.name}: not a folder, and the model hub did not give it: {error}"
            ) from None

    @cached_property
    def identity(self) -> list[tuple[str, int, int]]:
        """Changes when a file is replaced, so that a retrained model never gets its old scores."""
        files = sorted(file.resolve() for pattern in _MODEL_FILES for file in self.folder.glob(pattern))
        return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]

    def load(self) -> tuple[Any, Any]:
        """The network and its tokenizer. Pickles and a repository's own code are never run."""
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer
        from transformers.utils import logging

        logging.disable_progress_bar()
        folder = self.folder
        try:
            network = AutoModelForCausalLM.from_pretrained(
                folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
            )
            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        except Exception as error:  # transformers, too, raises the types of several libraries.
            raise InputError(f"{self.name}: not a causal language model in safetensors: {error}") from None
        return network.to("cuda" if torch.cuda.is_available() else "cpu").eval(), tokenizer

    def score(self, texts: Sequence[str]) -> list[TokenScores]:
        folder = _cache_entry("scores", self.identity, texts)
        return _cached(folder, list[TokenScores], lambda: self._score(texts))

    def complete(self, prompts: Sequence[str], max_tokens: int) -> list[str]:
        folder = _cache_entry("completions", self.identity, prompts, max_tokens)
        return _cached(folder, list[str], lambda: self._complete(prompts, max_tokens))

    def _score(self, texts: Sequence[str]) -> list[TokenScores]:
        import torch

        self.progress(f"Scoring {len(texts)} texts with {self.name}")
        network, tokenizer = self.load()
        scores = {}
        for places, rows in _batches(self.encode(network, tokenizer, texts, 0), _SCORED_TOKENS):
            with torch.inference_mode():
                ids = torch.tensor(rows, device=network.device)
                all_logits = network(input_ids=ids[:, :-1], use_cache=False).logits
                for place, logits, row in zip(places, all_logits, ids, strict=True):
                    logprobs = logits.log_softmax(-1)
                    seen = logprobs.gather(-1, row[1:, None])[:, 0]
                    weighted = logprobs.exp().mul_(logprobs)
                    mean = weighted.sum(-1)
                    spread = (weighted.mul_(logprobs).sum(-1) - mean**2).clamp_min(1e-8).sqrt()
                    standardised = (seen - mean) / spread
                    scores[place] = TokenScores(seen.tolist(), standardised.tolist(), row[1:].tolist())
        return [scores[place] for place in range(len(texts))]

    def _complete(self, prompts: Sequence[str], max_tokens: int) -> list[str]:
        import torch

        self.progress(f"Completing {len(prompts)} texts with {self.name}")
        network, tokenizer = self.load()
        completions: dict[int, str] = {}
        for places, rows in _batches(self.encode(network, tokenizer, prompts, max_tokens), _PROMPT_TOKENS):
            ids = torch.tensor(rows, device=network.device)
            output = network.generate(
                input_ids=ids,
                attention_mask=torch.ones_like(ids),
                max_new_tokens=max_tokens,
                do_sample=False,
                pad_token_id=tokenizer.eos_token_id,
            )
            texts = tokenizer.batch_decode(output[:, ids.shape[1] :], skip_special_tokens=True)
            completions.update(zip(places, texts, strict=True))
        return [completions[place] for place in range(len(prompts))]

    def encode(self, network: Any, tokenizer: Any, texts: Sequence[str], spare: int) -> list[list[int]]:
        rows: list[list[int]] = tokenizer(list(texts))["input_ids"]
        context = getattr(network.config, "max_position_embeddings", None)
        for text, row in zip(texts, rows, strict=True):
            if context and len(row) + spare > context:
                raise InputError(
                    f"the text that begins {text[:40]!r} needs {len(row) + spare} tokens, and {self.name} "
                    f"reads {context}; shorten it"
                )
            if len(row) + spare < 2:
                raise InputError(
                    f"{self.name} reads {text[:40]!r} as under 2 tokens; is its tokenizer there?"
                )
        return rows


def _batches(rows: list[list[int]], tokens: int) -> Iterator[tuple[list[int], list[list[int]]]]:
    """Rows of equal length go together, so that none needs padding."""
    by_length: dict[int, list[int]] = {}
    for place, row in enumerate(rows):
        by_length.setdefault(len(row), []).append(place)
    for length, places in by_length.items():
        size = max(1, tokens // length)
        for start in range(0, len(places), size):
            batch = places[start : start + size]
            yield batch, [rows[place] for place in batch]


@dataclass(frozen=True)
class TuningSettings:
    """The rate is constant after the warm-up, so an early checkpoint equals a shorter training run."""

    seed: int = 0
    learning_rate: float = 2e-4
    batch_size: int = 8
    warm_up_steps: int = 5


def tune(
    base: LocalModel, texts: Sequence[str], recipe: TuningSettings, epochs: Collection[int]
) -> dict[int, LocalModel]:
    """The model as it stood after each of the given numbers of epochs."""
    folders = {epoch: _cache_entry("model", base.identity, texts, astuple(recipe), epoch) for epoch in epochs}
    missing = {epoch: folder for epoch, folder in folders.items() if not folder.is_dir()}
    if missing:
        _train(base, texts, recipe, missing)
    return {epoch: LocalModel(str(folder), base.progress) for epoch, folder in folders.items()}


def calibration_model(base: LocalModel, others: Sequence[str]) -> LocalModel:
    """Sees each text once, so that it learns what such texts are like and little of any one."""
    return tune(base, others, TuningSettings(), {1})[1]


def _train(base: LocalModel, texts: Sequence[str], recipe: TuningSettings, folders: dict[int, Path]) -> None:
    import torch

    # The network stays in eval mode: with no dropout, the seed alone decides the result.
    network, tokenizer = base.load()
    # The embeddings are half of a small model's weights, and tickets bring no new tokens.
    network.get_input_embeddings().requires_grad_(False)
    weights = [each for each in network.parameters() if each.requires_grad]
    optimiser = torch.optim.AdamW(weights, lr=recipe.learning_rate, fused=True)
    warm_up = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1, (step + 1) / recipe.warm_up_steps)
    )
    rows = base.encode(network, tokenizer, texts, 0)
    rng = random.Random(recipe.seed)
    for epoch in range(1, max(folders) + 1):
        base.progress(f"Tuning {base.name} on {len(rows)} texts: epoch {epoch} of {max(folders)}")
        rng.shuffle(rows)
        for start in range(0, len(rows), recipe.batch_size):
            _loss(network, rows[start : start + recipe.batch_size]).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            warm_up.step()
            optimiser.zero_grad()
        if epoch in folders:
            with _filling(folders[epoch]) as scratch:
                network.save_pretrained(scratch)
                tokenizer.save_pretrained(scratch)


def _loss(network: Any, rows: list[list[int]]) -> Any:
    import torch

    width = max(map(len, rows))
    ids = torch.tensor([row + [_IGNORED] * (width - len(row)) for row in rows], device=network.device)
    # Padding is on the right, where a causal model's real tokens cannot see it.
    inputs = ids[:, :-1].clamp_min(0)
    logits = network(input_ids=inputs, attention_mask=torch.ones_like(inputs), use_cache=False).logits
    return torch.nn.functional.cross_entropy(
        logits.flatten(0, 1), ids[:, 1:].flatten(), ignore_index=_IGNORED
    )


def _cache_entry(kind: str, *made_from: object) -> Path:
    """Named by a hash of everything that made the entry, so a stale one is never read."""
    digest = hashlib.sha256(json.dumps(made_from).encode()).hexdigest()
    return user_cache_path("socgate") / "membership" / f"{kind}-{digest[:20]}"


@contextmanager
def _filling(folder: Path) -> Iterator[Path]:
    """A private scratch folder that becomes `folder` only once it is complete."""
    scratch = None
    try:
        make_folder(folder.parent)
        scratch = Path(tempfile.mkdtemp(prefix="partial-", dir=folder.parent))
        yield scratch
        scratch.rename(folder)
    except OSError as error:
        if not folder.is_dir():  # Otherwise another run made the same entry first.
            raise InputError(f"{folder.parent}: cannot write the cache: {error.strerror}") from None
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)


def _cached(folder: Path, shape: type[T], compute: Callable[[], T]) -> T:
    adapter = TypeAdapter(shape)
    try:
        return adapter.validate_json((folder / "value.json").read_bytes())
    except (OSError, ValidationError):
        shutil.rmtree(folder, ignore_errors=True)
    value = compute()
    with _filling(folder) as scratch:
        write_output(scratch / "value.json", adapter.dump_json(value), NEW_PRIVATE)
    return value
