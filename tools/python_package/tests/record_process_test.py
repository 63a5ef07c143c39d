"""Records with threads, other processes and signals."""

import collections
import itertools
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from records import RecordsTest, ids, row

import sluice.mindrecord as mr

ROWS = 6000


def in_a_fork(work):
    """Whether `work` returns true there."""
    if (child := os.fork()) == 0:
        code = 1
        try:
            code = 0 if work() else 1
        finally:
            os._exit(code)
    return os.waitpid(child, 0)[1] == 0


class RecordProcessTest(RecordsTest):
    def setUp(self):
        super().setUp()
        self.path = self.write(ROWS)
        self.dataset = mr.MindDataset(self.path, ["id", "name", "data"])

    def run_script(self, script):
        command = [sys.executable, "-c", script, self.path]
        result = subprocess.run(command, capture_output=True, text=True, timeout=50, check=False)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def test_libraries_load_only_when_they_are_needed(self):
        maps = "print(open('/proc/self/maps').read())"
        self.assertNotIn("sqlite", self.run_script(f"import sluice; {maps}"))
        loaded = self.run_script(f"import sluice; sluice.mindrecord.FileReader; {maps}")
        self.assertIn("libsluice_sqlite", loaded)
        self.assertNotIn("arrow", loaded)

    def test_spawned_workers_share_one_order(self):
        with multiprocessing.get_context("spawn").Pool(2) as pool:
            parts = pool.map(self.dataset.__getitems__, [range(i, ROWS, 4) for i in range(4)])
        rows = list(itertools.chain(*parts))
        self.assertEqual(sorted(ids(rows)), list(range(ROWS)))
        number, name, data = rows[0]
        self.assertEqual((name, data), (row(int(number))["name"], row(int(number))["data"]))

    def test_both_sides_of_a_fork_go_on_reading(self):
        rows = self.dataset.create_tuple_iterator()
        first = ids([next(rows)])

        def finishes():
            return sorted(first + ids(rows)) == list(range(ROWS))

        self.assertTrue(in_a_fork(finishes))
        self.assertTrue(finishes())

    def test_a_fork_leaves_a_writer_to_its_parent(self):
        writers = [self.writer("other")]
        writers[0].write_raw_data([row(0)])

        def is_refused():
            self.assert_fails(RuntimeError, ["belongs to process"], writers[0].commit)
            writers.clear()
            return True

        self.assertTrue(in_a_fork(is_refused))
        writers[0].commit()
        self.assertEqual(len(mr.FileReader(self.folder / "other")), 1)

    def test_a_failed_write_is_an_error_and_changes_nothing(self):
        def fails():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
            with self.assertRaisesRegex(OSError, "too large"):
                self.write(5, overwrite=True)
            return True

        self.assertTrue(in_a_fork(fails))
        self.assertEqual(len(mr.FileReader(self.path)), ROWS)

    def test_threads_share_a_reader_and_a_writer(self):
        reader, writer = mr.FileReader(self.path), self.writer("copy")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda i: writer.write_raw_data(reader[i::40]), range(40)))
        writer.commit()
        copied = mr.MindDataset(self.folder / "copy", ["id"])
        self.assertEqual(sorted(ids(copied)), list(range(ROWS)))

    def test_a_signal_stops_a_loop_in_c(self):
        endless = mr.MindDataset(self.path, ["id"], num_samples=10**12)
        self.addCleanup(signal.signal, signal.SIGVTALRM, signal.SIG_DFL)
        signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        with self.assertRaises(KeyboardInterrupt):
            rows = iter(endless)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            collections.deque(rows, maxlen=0)
        self.assertEqual(len(next(rows)), 1)

    def test_other_threads_run_during_a_read_and_the_process_can_end(self):
        # With so long an interval, the main thread runs again only if the reader gives way.
        script = """if True:
            import collections, sys, threading
            import sluice.mindrecord as mr
            rows = iter(mr.MindDataset(sys.argv[1], num_samples=10**12))
            sys.setswitchinterval(1000)
            threading.Thread(target=collections.deque, args=(rows, 0), daemon=True).start()
            print("ran")"""
        self.assertEqual(self.run_script(script), "ran\n")
