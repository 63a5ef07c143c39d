"""The debugger opens a dump that MindSpore has just written, and shows its values."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tests.interop import program
from tools.dev.debugging import serve

NETWORK = """
import mindspore, numpy
mindspore.set_context(mode=mindspore.GRAPH_MODE)
mindspore.set_device("CPU")
network = mindspore.nn.SequentialCell(mindspore.nn.Dense(4, 3, "ones", "ones"), mindspore.nn.ReLU())
for step in range(2):
    network(mindspore.Tensor(numpy.full((1, 4), step, numpy.float32))).asnumpy()
"""


class MindSporeDumpCheck(unittest.TestCase):
    def test_values_of_each_step(self):
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        common = {"op_debug_mode": 0, "dump_mode": 0, "input_output": 0, "kernels": []}
        common |= {"path": str(root / "dump"), "net_name": "Net", "iteration": "all"}
        common |= {"saved_data": "tensor", "support_device": [0]}
        e2e = {"enable": True, "trans_flag": True}
        settings = root / "settings.json"
        settings.write_text(json.dumps({"common_dump_settings": common, "e2e_dump_settings": e2e}))
        environment = os.environ | {"MINDSPORE_DUMP_CONFIG": str(settings)}
        subprocess.run([sys.executable, "-c", NETWORK], env=environment, cwd=root, check=True)

        with serve(program.program(), f"--dump_root={root}", "--grpc_port=off") as debugger:
            debugger.open_dump("dump")
            for expected in (1, 5):
                debugger.step()
                tensor = debugger.tensor("Default/1-ReLU/ReLU-op0:0")
                self.assertEqual(tensor["value"], [[expected] * 3])


if __name__ == "__main__":
    unittest.main()
