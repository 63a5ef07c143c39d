"""`sluice profile listen` and `decode` against Arm NN 20.08, and against Sluice itself.

It needs Debian 12 with a C++ compiler. Arm NN's packages are unpacked in Sluice's cache, and
nothing is installed. Arm NN knows one socket name, so nothing else may be listening on it.
"""

import collections
import contextlib
import itertools
import json
import os
import signal
import socket
import struct
import subprocess
import tempfile
import time
from pathlib import Path

from tests.interop.perfetto_query import query
from tests.interop.program import program, sluice
from tools.dev.workspace import ROOT

CACHE = Path(os.environ["SLUICE_CACHE"])  # tools/python sets it.
PACKAGES = ["libarmnn22", "libarmnn-dev", "libarmnn-cpuref-backend22"]
LAYERS = ["in", 'relu <b>"1"</b>', "tanh", "softmax", "out"]
RUNS = 5

# It stops before each stage until it reads a line. Its arguments are the folder of back ends,
# whether the timeline is on from the start, and the layers' names.
TARGET = """
#include <armnn/ArmNN.hpp>
#include <iostream>
#include <string>
using namespace armnn;

bool Pause() {
  std::cout << "paused" << std::endl;
  std::string line;
  return static_cast<bool>(std::getline(std::cin, line));
}

int main(int, char** argv) {
  IRuntime::CreationOptions options;
  options.m_DynamicBackendsPath = argv[1];
  options.m_ProfilingOptions.m_EnableProfiling = true;
  options.m_ProfilingOptions.m_TimelineEnabled = argv[2] == std::string("True");
  IRuntimePtr runtime = IRuntime::Create(options);
  Pause();

  INetworkPtr network = INetwork::Create();
  IConnectableLayer* layers[] = {
      network->AddInputLayer(0, argv[3]),
      network->AddActivationLayer(ActivationDescriptor(ActivationFunction::ReLu), argv[4]),
      network->AddActivationLayer(ActivationDescriptor(ActivationFunction::TanH), argv[5]),
      network->AddSoftmaxLayer(SoftmaxDescriptor(), argv[6]),
      network->AddOutputLayer(0, argv[7])};
  const TensorInfo type({1, 4}, DataType::Float32);
  for (int i = 0; i < 4; ++i) {
    layers[i]->GetOutputSlot(0).Connect(layers[i + 1]->GetInputSlot(0));
    layers[i]->GetOutputSlot(0).SetTensorInfo(type);
  }
  NetworkId id;
  auto optimised = Optimize(*network, {Compute::CpuRef}, runtime->GetDeviceSpec());
  if (runtime->LoadNetwork(id, std::move(optimised)) != Status::Success) return 1;
  float in[4] = {1, 2, 3, 4}, out[4];
  while (Pause()) {
    runtime->EnqueueWorkload(id, {{0, ConstTensor(type, in)}}, {{0, Tensor(type, out)}});
  }
}
"""


def unpack_armnn():
    """Returns the folder that stands for /usr."""
    folder = CACHE / "armnn-20.08"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            Path(scratch, "partial").mkdir()
            apt = ["apt-get", "-qq", f"-oDir::State::Lists={scratch}", f"-oDir::Cache={scratch}"]
            # A source that has nothing to do with Arm NN may fail.
            subprocess.run([*apt, "update"], check=False)
            subprocess.run([*apt, "download", *PACKAGES], cwd=scratch, check=True)
            for package in Path(scratch).glob("*.deb"):
                subprocess.run(["dpkg-deb", "-x", package, f"{scratch}/root"], check=True)
            Path(scratch, "root/usr").rename(folder)
    return folder


def build_target(folder):
    """Returns the start of its command line."""
    armnn = unpack_armnn()
    libraries = next(armnn.glob("lib/*/libarmnn.so")).parent
    flags = [f"-I{armnn}/include", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-larmnn"]
    command = ["c++", "-xc++", "-", "-o", folder / "target", "-pthread", *flags]
    subprocess.run(command, input=TARGET, text=True, check=True)
    return [folder / "target", libraries / "armnn22"]


@contextlib.contextmanager
def running(*command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def listening(capture, *flags):
    """Goes on only once this very listener has the socket."""
    with running(program(), "profile", "listen", f"--output={capture}", *flags) as listener:
        note = listener.stdout.readline()
        assert note.startswith("sluice: listening on"), note
        yield listener
        assert listener.wait(30) == 0, listener.stdout.read()


def await_pause(target):
    lines = []
    while (line := target.stdout.readline()) != "paused\n":
        assert line, f"the target ended: {lines}"
        lines.append(line)


def advance(target, stages=1):
    for _ in range(stages):
        print(file=target.stdin, flush=True)
        await_pause(target)


def packets(capture, kind):
    """Those that are whole so far."""
    command = [program(), "profile", "decode", capture]
    lines = subprocess.run(command, capture_output=True, check=False).stdout.splitlines()
    return [packet for packet in map(json.loads, lines) if packet["packet"] == kind]


def counter_totals(capture):
    totals = collections.Counter()
    for directory in packets(capture, "counter_directory")[:1]:
        names = {e["uid"]: e["name"] for c in directory["categories"] for e in c["events"]}
        for sample in packets(capture, "periodic_counter_capture"):
            for uid, value in sample["values"]:
                totals[names[uid]] += value
    return totals


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def check_timeline(capture):
    timeline = json.loads(sluice("profile", "decode", capture, "--entities"))
    by_guid = {entity["guid"]: entity for entity in timeline["entities"]}
    of_type = collections.defaultdict(list)
    for entity in timeline["entities"]:
        of_type[entity["type"]].append(entity)
    assert [layer["name"] for layer in of_type["layer"]] == LAYERS, of_type["layer"]
    connections = [
        (by_guid[head]["name"], by_guid[tail]["name"])
        for head, attribute, tail in timeline["retention_links"]
        if attribute == "connection"
    ]
    assert connections == list(itertools.pairwise(LAYERS)), connections
    # The input and the output have new ones for each run.
    assert [w["backendId"] for w in of_type["workload"]] == ["CpuRef"] * (3 + 2 * RUNS)
    assert len(of_type["inference"]) == RUNS

    profile = json.loads(sluice("profile", "decode", capture, "--json"))
    assert profile["runs"] == RUNS
    assert [step["name"] for step in profile["steps"]] == LAYERS, profile["steps"]
    # The executions of each run come in the order of the layers.
    for i, step in enumerate(profile["steps"]):
        durations = [e["duration_ns"] for e in of_type["workload_execution"][i :: len(LAYERS)]]
        assert abs(1e6 * step["time_ms"] - sum(durations) / RUNS) <= 1, (step, durations)


def check_trace(capture):
    trace = capture.with_suffix(".json")
    sluice("profile", "decode", capture, f"--trace={trace}")
    errors, steps, inferences = query(
        trace,
        "SELECT name FROM stats WHERE severity != 'info' AND value > 0",
        "SELECT name FROM slice WHERE depth = 1 ORDER BY ts",
        "SELECT sum(value) AS total FROM counter JOIN counter_track t ON track_id = t.id"
        " WHERE name LIKE 'Inferences run%'",
    )
    assert not errors, errors
    assert [name for (name,) in steps] == LAYERS * RUNS, steps
    assert inferences == [(RUNS,)], inferences


def check_listening_to_armnn(command, capture, timeline_option):
    with listening(capture), running(*command, str(timeline_option), *LAYERS) as target:
        await_pause(target)
        wait_until(lambda: packets(capture, "periodic_counter_selection"))
        advance(target, 1 + RUNS)
        wait_until(lambda: counter_totals(capture)["Inferences run"] >= RUNS)
        target.stdin.close()
        assert target.wait(30) == 0, target.stdout.read()
    check_timeline(capture)
    check_trace(capture)
    totals = counter_totals(capture)
    assert (totals["Network loads"], totals["Inferences run"]) == (1, RUNS), totals


def check_selection_and_ctrl_c(command, capture):
    flags = ["--timeline=false", "--counters=Inferences run", "--period_us=20000"]
    with listening(capture, *flags) as listener, running(*command, "False", *LAYERS) as target:
        await_pause(target)
        advance(target, 1 + RUNS)
        wait_until(lambda: counter_totals(capture) == {"Inferences run": RUNS})
        listener.send_signal(signal.SIGINT)
        listener.wait(30)
    replies = [(p["period_us"], p["uids"]) for p in packets(capture, "periodic_counter_selection")]
    assert replies == [(20000, [4]), (0, [])], replies
    assert not packets(capture, "timeline_messages")


def check_late_activation(command, capture):
    """Arm NN then gives every layer all the workloads. Only a scripted peer can be so late."""
    with socket.socket(socket.AF_UNIX) as server:
        server.settimeout(30)
        server.bind(b"\0gatord_namespace".ljust(108, b"\0"))
        server.listen()
        with running(*command, "False", *LAYERS) as target, server.accept()[0] as peer:
            peer.settimeout(30)
            stream = peer.recv(8)
            peer.sendall(struct.pack("=II", 0x10000, 0))
            await_pause(target)
            advance(target)
            peer.sendall(struct.pack("=II", 0x60000, 0))
            while b"softmax" not in stream:
                stream += peer.recv(4096)
            advance(target, RUNS)
            target.stdin.close()
            capture.write_bytes(stream + b"".join(iter(lambda: peer.recv(4096), b"")))
    check_timeline(capture)


def check_listening_to_sluice(capture):
    """Its runs are over before the handshake is."""
    name = f"sluice-check-{os.getpid()}"
    model = ROOT / "tools/examples/digits/model.onnx"
    with listening(capture, f"--socket={name}"):
        sluice("bench", model, "--runs=1", f"--option=sluice.external_profiling_socket={name}")
    profile = json.loads(sluice("profile", "decode", capture, "--json"))
    totals = counter_totals(capture)
    assert profile["runs"] == totals["Inferences run"] > 0, (profile, totals)
    assert totals["Network loads"] == totals["Network unloads"] == 1, totals


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        command = build_target(folder)
        check_listening_to_armnn(command, folder / "on.bin", timeline_option=True)
        check_listening_to_armnn(command, folder / "activated.bin", timeline_option=False)
        check_selection_and_ctrl_c(command, folder / "counters.bin")
        check_late_activation(command, folder / "late.bin")
        check_listening_to_sluice(folder / "sluice.bin")
    print("Layers, workloads, inferences and counters are as the targets ran them.")


if __name__ == "__main__":
    main()
