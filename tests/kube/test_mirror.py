"""Watches lag, repeat themselves and fall silent."""

import pytest

from graphfarm.kube.api import PODS
from graphfarm.kube.mirror import Mirror


def pod(version, uid="first"):
    return {"metadata": {"namespace": "billing", "name": "drone", "uid": uid, "resourceVersion": str(version)}}


@pytest.fixture
def mirror():
    mirror = Mirror(None, PODS)
    mirror.heard = []
    mirror.listeners.append(lambda found, is_gone: mirror.heard.append((found, is_gone)))
    return mirror


def test_an_older_copy_is_ignored(mirror):
    for version in (10, 9, 10):
        mirror.see(pod(version))
    assert mirror.heard == [(pod(10), False)]


def test_what_is_gone_does_not_come_back(mirror):
    mirror.see(pod(1))
    mirror.bury(pod(3))
    mirror.replace([pod(2)], version=2)
    assert (mirror.objects, mirror.heard[-1]) == ({}, (pod(3), True))


def test_a_list_tells_of_a_deletion_that_the_watch_missed_unless_it_is_older_than_the_object(mirror):
    mirror.see(pod(5))
    mirror.replace([], version=4)
    assert mirror.objects
    mirror.replace([], version=6)
    assert (mirror.objects, mirror.heard[-1]) == ({}, (pod(5), True))


def test_a_successor_of_the_same_name_is_another_object(mirror):
    mirror.see(pod(1))
    mirror.see(pod(3, "second"))
    mirror.bury(pod(2))
    assert mirror.heard == [(pod(1), False), (pod(1), True), (pod(3, "second"), False)]
