"""No two workers on a machine get the same GPU."""

import contextlib
import socket

from evaluator import gpus
from evaluator.gpus import Gpu
from portal.errors import Refusal


def own_gpus(wanted: str, locks: contextlib.ExitStack) -> list[Gpu]:
    cards = [] if wanted == "none" else gpus.discover()
    if wanted in ("all", "none"):
        return [card for card in cards if _lock(card, locks)]
    owned = []
    for name in dict.fromkeys(wanted.replace(",", " ").split()):
        card = next((card for card in cards if name in (str(card.index), card.uuid)), None)
        if card is None:
            raise Refusal(f"There is no GPU {name} here. `rexbench doctor` lists them.")
        if not _lock(card, locks):
            raise Refusal(f"GPU {name} belongs to another worker.")
        owned.append(card)
    return owned


def _lock(card: Gpu, locks: contextlib.ExitStack) -> bool:
    # An abstract socket's name is free again the moment that its process ends.
    try:
        locks.enter_context(socket.socket(socket.AF_UNIX)).bind(f"\0rexbench-{card.uuid}")
    except OSError:
        return False
    return True
