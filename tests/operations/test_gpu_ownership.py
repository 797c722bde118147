"""With made-up cards: no two workers on a machine get the same one."""

import contextlib
import secrets

import pytest

from evaluator import gpus
from portal.errors import Refusal
from portal.workers.gpu_ownership import own_gpus


@pytest.fixture
def cards(monkeypatch):
    cards = [
        gpus.Gpu(index=index, uuid=f"GPU-{secrets.token_hex(8)}", name="Card", devices=())
        for index in range(3)
    ]
    monkeypatch.setattr(gpus, "discover", lambda: cards)
    return cards


def test_a_card_has_one_owner_until_that_worker_ends(cards, stack):
    with contextlib.ExitStack() as first:
        assert own_gpus(f"0, {cards[2].uuid}", first) == [cards[0], cards[2]]
        with pytest.raises(Refusal, match="GPU 2 belongs to another worker"):
            own_gpus("2", stack)
        assert own_gpus("all", stack) == [cards[1]]
    assert own_gpus("none", stack) == []
    assert own_gpus("2", stack) == [cards[2]]


def test_an_unknown_card_is_refused(cards, stack):
    with pytest.raises(Refusal, match="There is no GPU 7"):
        own_gpus("7", stack)
