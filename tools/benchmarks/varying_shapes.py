"""Sends MiniLM requests of varying shapes, and fails unless the process's memory stays flat."""

import argparse
import os
from pathlib import Path

import numpy as np

from tools.benchmarks.common import positive, table_row
from tools.models import catalog
from tools.python_package.built import sluice

STAGES = 10
MAX_BATCH = 4
# From the end of the first stage. It is 120 bytes a request, of the default number.
MAX_GROWTH_MIB = 1.0


def resident_mib() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=positive, default=10_000)
    # The default makes 128 shapes, twice as many as a runner keeps bindings for.
    parser.add_argument("--max_length", type=positive, default=32)
    parser.add_argument("--threads", type=positive)
    options = parser.parse_args()

    session = sluice.InferenceSession(catalog.model_path("minilm"), threads=options.threads)
    # Memory must grow to what the largest request needs, so that one comes first.
    session.run(None, catalog.text_inputs([options.max_length] * MAX_BATCH))
    rng = np.random.default_rng(0)
    per_stage = -(-options.requests // STAGES)
    resident = []
    print(table_row("Requests", "Resident, MiB") + "\n|--:|--:|")
    for stage in range(1, STAGES + 1):
        for batch, length in rng.integers([MAX_BATCH, options.max_length], size=(per_stage, 2)) + 1:
            session.run(None, catalog.text_inputs([length] * batch))
        resident.append(resident_mib())
        print(table_row(stage * per_stage, f"{resident[-1]:.2f}"), flush=True)
    if (growth := max(resident) - resident[0]) > MAX_GROWTH_MIB:
        raise SystemExit(f"expected growth of at most {MAX_GROWTH_MIB} MiB, found {growth:.2f}")


if __name__ == "__main__":
    main()
