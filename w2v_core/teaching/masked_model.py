"""A masked language model such as BERT (Devlin et al., arXiv 1810.04805), for comparison.

It needs the `bert` extra. The library is imported, and the weights downloaded, on first use.
"""

import random
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import regex
import torch
from numpy.typing import NDArray

from w2v_core.common.errors import ExplorerError
from w2v_core.common.progress import OnProgress, ignore_progress, iter_with_progress
from w2v_core.teaching.gaps import PredictionExample

ENGLISH_BERT = "google-bert/bert-base-uncased"
CHINESE_BERT = "google-bert/bert-base-chinese"
MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"
STANDARD_MEGABYTES = {ENGLISH_BERT: 440, CHINESE_BERT: 410, MULTILINGUAL_BERT: 710}
MASK = "[MASK]"
MASKED_FRACTION = 0.15
_BATCH_SIZE = 16  # texts
_ASCII_PUNCTUATION = str.maketrans("“”‘’—", "\"\"''-")  # absent from multilingual BERT
_WHOLE_TOKEN = regex.compile(r"(?V1)[[\p{L}\p{M}\p{N}]--\p{Han}]+|\S")


def has_transformers() -> bool:
    return find_spec("transformers") is not None


def choose_default_model(sentence: str) -> str:
    if regex.search(r"(?V1)[\p{L}--\p{Latin}--\p{Han}]", sentence):
        return MULTILINGUAL_BERT
    return CHINESE_BERT if regex.search(r"\p{Han}", sentence) else ENGLISH_BERT


def split_basic_tokens(text: str) -> list[str]:
    """Split `text` into words, punctuation and Chinese characters, like BERT's basic tokenizer.

    A model's WordPiece tokenizer then splits unknown words further.
    """
    return _WHOLE_TOKEN.findall(text)


def sample_masked_examples(token_count: int, seed: int) -> list[PredictionExample]:
    """Mask `MASKED_FRACTION` of the positions, at least one, and return an example for each.

    They are masked together, so none is in another's context.
    """
    count = min(token_count, max(1, round(MASKED_FRACTION * token_count)))
    masked = sorted(random.Random(seed).sample(range(token_count), count))
    return [
        PredictionExample(position, [i for i in range(token_count) if i not in masked])
        for position in masked
    ]


def _describe_root_cause(error: BaseException) -> str:
    """Return the first line of the innermost error. transformers wraps it in general advice."""
    while error.__cause__:
        error = error.__cause__
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


class MaskedModel:
    """A model from the Hugging Face hub or a directory. Only safetensors load, never code."""

    def __init__(self, name: str) -> None:
        from transformers import AutoModelForMaskedLM, AutoTokenizer

        self.name = name
        location = str(directory) if (directory := Path(name).expanduser()).is_dir() else name
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(location, trust_remote_code=False)
            self._network, loading_info = AutoModelForMaskedLM.from_pretrained(
                location, trust_remote_code=False, use_safetensors=True, output_loading_info=True
            )
        except Exception as error:  # the hub, network and file loaders raise unrelated types
            raise ExplorerError(
                "{name} could not be loaded ({error}). Check the name and the network, or give a "
                "folder with safetensors weights.",
                name=name,
                error=_describe_root_cause(error),
            ) from error
        if self._tokenizer.mask_token is None or loading_info["missing_keys"]:
            raise ExplorerError(
                "{name} is not a masked language model; try {english_bert}.",
                name=name,
                english_bert=ENGLISH_BERT,
            )
        self._lock = threading.Lock()  # the tokenizer is not thread-safe

    def predict_top_words(
        self, before: str, after: str, top: int = 10, length: int = 1
    ) -> list[tuple[str, float]]:
        """Return the `top` completions of `length` tokens between `before` and `after`.

        A beam search fills the masks from left to right, and multiplies the token probabilities.
        """
        with self._lock:
            ids = torch.tensor(
                [self._encode_text(before + self._tokenizer.mask_token * length + after)]
            )
            start, probabilities = (
                ids[0].tolist().index(self._tokenizer.mask_token_id),
                torch.ones(1),
            )
            for position in range(start, start + length):
                token_probabilities = self._compute_logits(ids)[:, position].softmax(1)
                token_probabilities[:, self._tokenizer.all_special_ids] = (
                    0  # never predict [UNK] etc.
                )
                probabilities, best = (
                    (probabilities[:, None] * token_probabilities).flatten().topk(top)
                )
                ids = ids[best // token_probabilities.shape[1]]
                ids[:, position] = best % token_probabilities.shape[1]
            completions = ids[:, start : start + length].tolist()
            words = ["".join(map(self._decode_token, tokens)) for tokens in completions]
        return list(zip(words, probabilities.tolist(), strict=True))

    def tokenize_text(self, text: str) -> list[str]:
        """Return the tokens of `text`, without [CLS] and [SEP]."""
        with self._lock:
            return [self._decode_token(token) for token in self._encode_text(text)[1:-1]]

    def compute_example_losses(
        self, text: str, examples: list[PredictionExample]
    ) -> list[PredictionExample]:
        """Return `examples` with their losses, masking all their positions in `text` at once."""
        with self._lock:
            ids = torch.tensor(self._encode_text(text))
            masked = torch.tensor([example.position + 1 for example in examples])  # after [CLS]
            masked_ids = ids.index_fill(0, masked, self._tokenizer.mask_token_id)
        scores = self._compute_logits(masked_ids[None])[0, masked]
        losses = torch.nn.functional.cross_entropy(scores, ids[masked], reduction="none").tolist()
        return [example._replace(loss=loss) for example, loss in zip(examples, losses, strict=True)]

    @torch.no_grad()
    def compute_span_states(
        self, spans: Sequence[tuple[str, int, int]], on_progress: OnProgress = ignore_progress
    ) -> list[NDArray[np.float32]]:
        """Return [spans, H] for each layer: the mean state of the tokens of each `text[start:end]`.

        The first array is from the static embedding table. The second is layer 0, which has the
        position embeddings added, and the rest are the outputs of the transformer layers.
        """
        order = np.argsort([len(text) for text, _, _ in spans])  # minimizes padding
        batches, results = np.split(order, range(_BATCH_SIZE, len(order), _BATCH_SIZE)), []
        for batch in iter_with_progress(batches, on_progress):
            texts = [spans[index][0].translate(_ASCII_PUNCTUATION) for index in batch]
            with self._lock:
                inputs = self._tokenizer(
                    texts,
                    padding=True,
                    truncation=True,
                    return_offsets_mapping=True,
                    return_tensors="pt",
                )
            offsets = inputs.pop("offset_mapping")  # [B, T, 2]; (0, 0) for special tokens
            starts, ends = torch.tensor([spans[index][1:] for index in batch]).T[..., None]
            is_in_span = (offsets[..., 0] < ends) & (offsets[..., 1] > starts)
            weights = is_in_span / is_in_span.sum(1, keepdim=True).clamp(min=1)
            layers = (
                self._network.get_input_embeddings()(inputs["input_ids"]),
                *self._network.base_model(**inputs, output_hidden_states=True).hidden_states,
            )
            results.append([torch.einsum("bt,bth->bh", weights, x.float()) for x in layers])
        return [torch.cat(parts).numpy()[order.argsort()] for parts in zip(*results, strict=True)]

    def _decode_token(self, token: int) -> str:
        return str(self._tokenizer.decode([token])).strip()

    def _encode_text(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer(text.translate(_ASCII_PUNCTUATION))["input_ids"]
        if len(ids) > min(self._tokenizer.model_max_length, 512):
            raise ExplorerError(
                "The sentence has more tokens than this model's maximum length; shorten it."
            )
        return ids

    @torch.no_grad()
    def _compute_logits(self, ids: torch.Tensor) -> torch.Tensor:
        return self._network(ids).logits.float()
