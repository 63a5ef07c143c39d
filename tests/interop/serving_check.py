"""Real models are merged and keep their bits, and Silero VAD's state is carried as by hand."""

import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

from tests.interop.program import program, sluice
from tools.dev.serving import serve
from tools.dev.workspace import build_program, output_of
from tools.models.catalog import model_path

RANDOM = np.random.default_rng(0)
REQUESTS = 8


def image():
    return {"pixel_values": RANDOM.standard_normal((1, 3, 224, 224), np.float32)}


def sentence():
    mask = (np.arange(32) < RANDOM.integers(4, 32)).astype(np.int64)[None]
    ids = RANDOM.integers(1000, 20000, (1, 32)) * mask
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * mask}


def check_merging(name, make, merges, folder):
    path, capture = model_path(name), folder / name
    requests = [make() for _ in range(REQUESTS)]
    with serve(program(), path, "--batch_delay_us=100000", f"--capture={capture}") as server:
        with ThreadPoolExecutor(REQUESTS) as pool:
            together = list(pool.map(lambda inputs: server.infer(name, inputs), requests))
        runs = server.statistics(name)["execution_count"]
        assert (runs < REQUESTS) == merges, (name, runs)
        for inputs, merged in zip(requests, together, strict=True):
            alone = server.infer(name, inputs)
            assert all(alone[key].tobytes() == merged[key].tobytes() for key in merged), name
    report = json.loads(sluice("replay", path, f"--data={capture}", "--threads=1", "--json"))
    assert report["identical"] == 2 * REQUESTS, report
    print(f"{name}: {REQUESTS} requests in {runs} runs, with the bits of lone ones and of a replay")


def check_sequences(folder):
    path, rate = model_path("silero_vad"), np.array(16000)
    time = np.arange(20 * 576).reshape(20, 576)
    streams = np.stack(
        [np.sin(time * pitch + np.sin(time / 900) * 40) for pitch in (0.05, 0.08, 0.2)]
    )
    streams = (streams * np.sin(time / 700) / 3).astype(np.float32)
    peer, expected = onnxruntime.InferenceSession(path), np.zeros(streams.shape[:2])
    for i, stream in enumerate(streams):
        state = np.zeros((2, 1, 128), np.float32)
        for step, chunk in enumerate(stream):
            speech, state = peer.run(None, {"input": chunk[None], "state": state, "sr": rate})
            expected[i, step] = speech.item()

    np.save(folder / "streams.npy", streams)
    lines = output_of(
        build_program("//tools/examples/batching:voice"), path, folder / "streams.npy"
    )
    in_process = np.loadtxt(lines.splitlines(), np.float32, usecols=2).reshape(-1, len(streams)).T
    np.testing.assert_allclose(in_process, expected, atol=1e-5)

    with serve(program(), path, "--state=state=stateN") as server:
        for (i, step), speech in np.ndenumerate(in_process):
            inputs = {"input": streams[i, step][None], "sr": rate}
            answer = server.infer("silero_vad", inputs, sequence_id=i + 1, sequence_start=step == 0)
            assert answer["output"].item() == speech
    print(f"silero_vad: within {np.abs(in_process - expected).max():.1e} of ONNX Runtime")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for model in ("resnet50", "resnet50_int8", "mobilenet_v2", "vit_b16"):
            check_merging(model, image, True, folder)
        for model, merges in (("minilm", True), ("bert_base", True), ("minilm_int8", False)):
            check_merging(model, sentence, merges, folder)
        check_sequences(folder)


if __name__ == "__main__":
    main()
