"""Threads, forks, memory and other libraries."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import traceback
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import sluice
from graphs import RELU, SQUARE, model, session

SQUARE_BYTES = model(SQUARE).SerializeToString()


def squares_rightly(loaded, size, value=1):
    (result,) = loaded.run(None, {"x": np.full((size, size), value, np.float32)})
    return result.shape == (size, size) and (result == size * value**2).all()


@contextlib.contextmanager
def repeating(work, limit):
    """Calls `work` on another thread, up to `limit` times. Yields the list of its results."""
    results, stop = [], threading.Event()

    def loop():
        while len(results) < limit and not stop.is_set():
            results.append(work())

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield results
    finally:
        stop.set()
        thread.join()


def in_child(check):
    """The exit code of a forked child, which is 0 if `check` returns true."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    signal.alarm(20)
    try:
        os._exit(0 if check() else 1)
    except BaseException:
        traceback.print_exc()
        os._exit(2)


def python(code):
    """Runs a script, in which MODEL is a model's bytes, and returns all that it prints."""
    script = f"MODEL = {SQUARE_BYTES!r}\n{code}"
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    return result.returncode, result.stdout + result.stderr


class ThreadsTest(unittest.TestCase):
    def setUp(self):
        # Now a thread gets the GIL only when another gives it up.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)

    def test_a_load_releases_the_gil(self):
        with repeating(lambda: sluice.InferenceSession(SQUARE_BYTES, threads=1), 5000) as loads:
            self.assertLess(len(loads), 5000)

    def test_many_short_runs_fit_inside_a_long_one(self):
        loaded = session("""g(float[n,n] x) => (float y) {
            p = MatMul(x, x) y = ReduceMax<keepdims=0>(p) }""")
        large, small = ({"x": np.ones((size, size), np.float32)} for size in (1000, 2))
        with repeating(lambda: loaded.run(None, large), 100) as long_runs:
            most = 0
            while most < 20 and len(long_runs) < 100:
                during, count = len(long_runs), 0
                while count < 20 and loaded.run(None, small) == [2] and len(long_runs) == during:
                    count += 1
                most = max(most, count)
        self.assertEqual(most, 20)

    def test_each_thread_gets_its_own_results(self):
        loaded = session(SQUARE)
        with ThreadPoolExecutor(8) as pool:
            results = pool.map(lambda i: squares_rightly(loaded, 1 + i % 300, i % 7), range(600))
        self.assertTrue(all(results))

    def test_exits_while_daemon_threads_run(self):
        code = """if True:
            import threading, numpy, sluice
            loaded = sluice.InferenceSession(MODEL, threads=2)
            started = threading.Semaphore(0)
            def loop(size):
                feed = {"x": numpy.ones((size, size), "f4").T}
                while loaded.run(None, feed):
                    started.release()
            for size in (1, 1, 1, 30, 300, 300):
                threading.Thread(target=loop, args=[size], daemon=True).start()
            for _ in range(100):
                started.acquire()"""
        self.assertEqual(python(code), (0, ""))

    def test_exits_while_a_daemon_thread_loads(self):
        code = """if True:
            import threading, sluice
            loaded = threading.Event()
            def loop():
                while sluice.InferenceSession(MODEL, threads=1):
                    loaded.set()
            threading.Thread(target=loop, daemon=True).start()
            loaded.wait()"""
        self.assertEqual(python(code), (0, ""))


class ForkTest(unittest.TestCase):
    def test_a_child_runs_on_threads_and_destroys_and_makes_sessions(self):
        sessions = [session(SQUARE), session(SQUARE)]
        self.assertTrue(squares_rightly(sessions[0], 200))

        def check():
            ran = squares_rightly(sessions[0], 200) and len(os.listdir("/proc/self/task")) == 2
            grandchild = in_child(lambda: squares_rightly(sessions[0], 200))
            sessions.clear()
            return ran and grandchild == 0 and squares_rightly(session(SQUARE), 200)

        self.assertEqual(in_child(check), 0)
        self.assertTrue(squares_rightly(sessions[0], 200))

    def test_forks_in_the_middle_of_runs(self):
        loaded = session(SQUARE)
        with repeating(lambda: squares_rightly(loaded, 300), sys.maxsize) as results:
            codes = [in_child(lambda: squares_rightly(loaded, 200)) for _ in range(20)]
        self.assertEqual((set(codes), set(results)), ({0}, {True}))

    def test_forks_in_the_middle_of_the_first_load(self):
        code = """if True:
            import os, signal, threading, sluice
            threading.Thread(target=sluice.InferenceSession, args=[MODEL]).start()
            if os.fork() == 0:
                signal.alarm(20)
                sluice.InferenceSession(MODEL)
                os._exit(0)
            print(os.wait()[1])"""
        self.assertEqual(python(code), (0, "0\n"))


class ProcessTest(unittest.TestCase):
    def test_memory_is_flat_over_varying_shapes(self):
        loaded = session(RELU)
        rows = np.ones((10_000, 2), np.float32)
        resident = []
        for sizes in np.random.default_rng(0).permutation(10_001)[1:].reshape(5, -1):
            for size in sizes:
                loaded.run(None, {"x": rows[:size]})
            resident.append(int(Path("/proc/self/statm").read_text().split()[1]) * 4096)
        # Keeping 64 bytes of each request would be more.
        self.assertLess(resident[-1] - resident[0], 500_000)

    def test_imports_beside_another_libonnx_and_protobuf(self):
        for order in ("onnx.checker, sluice", "sluice, onnx.checker"):
            code = f"""if True:
                import os, sys
                sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
                import {order}
                onnx.checker.check_model(MODEL, full_check=True)
                print(sluice.InferenceSession(MODEL).run(None, {{"x": [[3]]}})[0])"""
            self.assertEqual(python(code), (0, "[[9.]]\n"))

    def test_imports_neither_onnx_nor_ml_dtypes(self):
        code = """if True:
            import sys, sluice
            sluice.InferenceSession(MODEL).run(None, {"x": [[3]]})
            print({"onnx", "ml_dtypes"} & sys.modules.keys())"""
        self.assertEqual(python(code), (0, "set()\n"))
