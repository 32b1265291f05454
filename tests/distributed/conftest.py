import logging

import pytest
from distributed import Client, LocalCluster

from whytree.cli.cluster import LOOPBACK


@pytest.fixture(scope="session")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **LOOPBACK) as started:
        yield started


@pytest.fixture
def client(cluster):
    """The current client, for this test alone: tests elsewhere must not find one."""
    with Client(cluster) as connected:
        yield connected


@pytest.fixture
def rounds(caplog):
    """Gives the rounds so far, as what each was for and how many bytes it brought the client."""
    caplog.set_level(logging.DEBUG, "whytree.distributed")
    return lambda: [(record.round, record.bytes) for record in caplog.records if hasattr(record, "round")]
