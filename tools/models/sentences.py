"""Real sentences of mixed length, from the language reference that comes with Python."""

import random
import re
from pydoc_data.topics import topics

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from tools.models.catalog import Inputs


def sentences(count: int) -> list[str]:
    """A seeded sample from plain paragraphs, and not from code, tables or lists."""
    paragraphs = {p for topic in topics.values() for p in topic.split("\n\n")}
    prose = [" ".join(p.split()) for p in paragraphs if re.fullmatch(r"[A-Z][^*=|]*\.\s*", p)]
    found = sorted({s for p in prose for s in re.split(r"(?<=[a-z]{2}\.) (?=[A-Z])", p)})
    return random.Random(0).sample(found, count)


def padded(rows: list[list[int]], size: int) -> list[Inputs]:
    """Batches of `size` rows, each padded to its own longest."""
    result = []
    for start in range(0, len(rows), size):
        part = rows[start : start + size]
        ids = np.array([row + [0] * (max(map(len, part)) - len(row)) for row in part])
        mask = (ids != 0).astype(np.int64)
        result.append({"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})
    return result


def batches(count: int, size: int) -> list[Inputs]:
    """In BERT's vocabulary, which is MiniLM's too."""
    tokenizer = Tokenizer.from_file(
        hf_hub_download("google-bert/bert-base-uncased", "tokenizer.json")
    )
    return padded([each.ids for each in tokenizer.encode_batch(sentences(count * size))], size)


def sorted_by_length(given: list[Inputs]) -> list[Inputs]:
    rows = [row[row != 0].tolist() for batch in given for row in batch["input_ids"]]
    return padded(sorted(rows, key=len), len(given[0]["input_ids"]))
