"""A real Ray cluster of two nodes on loopback, for checks and benchmarks."""

import contextlib
import logging
import os
from collections.abc import Iterator
from typing import Any

# Ray reads these when it is imported. Without them it reports usage, and listens on the network.
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

import ray
import ray.cluster_utils
import ray.data


@contextlib.contextmanager
def two_nodes(cpus: int) -> Iterator[tuple[Any, Any]]:
    """Gives the cluster and its second node. Each has `cpus`, whatever the machine has."""
    os.environ["PYTHONPATH"] += os.pathsep + os.environ["SLUICE_PACKAGE"]
    node = {"num_cpus": cpus, "object_store_memory": 1 << 30, "node_ip_address": "127.0.0.1"}
    cluster = ray.cluster_utils.Cluster()
    try:
        cluster.add_node(**node, include_dashboard=False)
        second = cluster.add_node(**node)
        ray.init(cluster.address, logging_level=logging.ERROR, log_to_driver=False)
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        ray.data.DataContext.get_current().enable_progress_bars = False
        yield cluster, second
    finally:
        ray.shutdown()
        cluster.shutdown()
