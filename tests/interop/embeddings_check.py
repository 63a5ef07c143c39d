"""The embeddings example gives what sentence-transformers' own model does in PyTorch."""

import csv
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import pyarrow.parquet
import torch
import transformers

import tools.python_package.built  # noqa: F401
from tools.dev.workspace import ROOT
from tools.models.sentences import sentences

NAME = "sentence-transformers/all-MiniLM-L6-v2"


def embed(*arguments):
    return subprocess.run(
        [sys.executable, ROOT / "tools/examples/embeddings/embed.py", *arguments],
        env=os.environ | {"PYTHONPATH": os.environ["SLUICE_PACKAGE"]},
        capture_output=True,
        text=True,
        check=False,
    )


class EmbeddingsCheck(unittest.TestCase):
    def test_a_csv_of_sentences_becomes_parquet_embeddings(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        source, output = folder / "sentences.csv", folder / "embeddings.parquet"
        texts = [*sentences(70), "", 'Two\nlines, "quoted", à la carte', "word " * 400]
        with source.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(
                [("id", "text"), *((f"{i:03}", t) for i, t in enumerate(texts))]
            )
        self.assertIn("found ['id', 'text']", embed(source, output, "--column=body").stderr)
        result = embed(source, output)
        self.assertEqual(result.returncode, 0, result.stderr)

        table = pyarrow.parquet.read_table(output).to_pydict()
        self.assertEqual((table["id"][7], table["text"]), ("007", texts))
        tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
        model = transformers.AutoModel.from_pretrained(NAME)
        for text, found in zip(texts, table["embedding"], strict=True):
            with torch.no_grad():
                tokens = model(
                    **tokenizer(text, truncation=True, max_length=256, return_tensors="pt")
                )
            mean = tokens.last_hidden_state[0].mean(0)
            self.assertLess(np.linalg.norm((mean / mean.norm()).numpy() - found), 1e-4, text)


if __name__ == "__main__":
    unittest.main()
