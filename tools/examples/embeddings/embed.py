"""Turns a CSV file of sentences into a Parquet file with their embeddings.

pip install ".[examples]"
python tools/examples/embeddings/embed.py sentences.csv embeddings.parquet --column=text
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

import sluice

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MOST_TOKENS = 256
BATCH_SIZE = 32
FORM = "UTF-8 with commas, and a header in the first line"


class Embedder:
    def __init__(self, folder: Path | None) -> None:
        def find(name: str) -> str:
            return str(folder / name) if folder else str(hf_hub_download(REPOSITORY, name))

        self._tokenizer = Tokenizer.from_file(find("tokenizer.json"))
        self._tokenizer.enable_truncation(MOST_TOKENS)
        self._tokenizer.enable_padding()
        # Only the mean over real tokens is wanted, so the padding need not be computed.
        self._session = sluice.InferenceSession(
            find("onnx/model.onnx"), options={"sluice.skip_padding": "attention_mask"}
        )

    def __call__(self, sentences: list[str]) -> NDArray[np.float32]:
        """The mean of each sentence's tokens, at unit length."""
        encoded = self._tokenizer.encode_batch(sentences)
        ids = np.array([each.ids for each in encoded])
        mask = np.array([each.attention_mask for each in encoded])
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, feed)[0]
        sums = tokens.sum(axis=1, where=mask[..., None] == 1)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), np.float32)


def embed_file(source: Path, output: Path, column: str, embed: Embedder) -> None:
    # As text, "007" keeps its zeros and no column changes its type midway.
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    names = pyarrow.csv.open_csv(source, parse_options=parsing).schema.names
    if column not in names:
        raise ValueError(f'expected a column "{column}", found {names}')
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    reader = pyarrow.csv.open_csv(source, parse_options=parsing, convert_options=as_text)
    field = pa.field("embedding", pa.list_(pa.float32(), embed([""]).shape[1]))
    partial = output.with_name(output.name + ".partial")
    try:
        with pyarrow.parquet.ParquetWriter(partial, reader.schema.append(field)) as writer:
            for rows in reader:
                texts = rows[column].to_pylist()
                starts = range(0, len(texts), BATCH_SIZE)
                vectors = [vector for at in starts for vector in embed(texts[at : at + BATCH_SIZE])]
                writer.write_batch(rows.append_column(field, pa.array(vectors, field.type)))
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Embeds the sentences of a CSV file.")
    parser.add_argument("source", type=Path, help=FORM)
    parser.add_argument("output", type=Path, help="gets the same columns, and `embedding`")
    parser.add_argument("--column", default="text", help="that of the sentences (default: text)")
    parser.add_argument("--model", type=Path, help=f"a folder like {REPOSITORY}, in its place")
    args = parser.parse_args()
    embed = Embedder(args.model)
    try:
        embed_file(args.source, args.output, args.column, embed)
    except pa.ArrowInvalid as error:
        parser.exit(1, f"{args.source}: expected {FORM}: {error}\n")
    except (OSError, ValueError) as error:
        parser.exit(1, f"{args.source}: {error}\n")


if __name__ == "__main__":
    main()
