"""Seeded properties of the supervisor's two streams: the host's, and the one that a session's code can write to."""

from __future__ import annotations

import random
import sys
import unittest
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT), str(ROOT.parent / "sandbox/guest")]

from belljar_guest import wire  # noqa: E402
from belljar_guest.frames import MAX_PAYLOAD  # noqa: E402
from belljar_keeper import channel  # noqa: E402
from belljar_keeper.peer import Confused, Peer  # noqa: E402

Frame = tuple[int, bytes]
ROUNDS = 300


class Left(Exception):
    """Stands in for the supervisor's exit."""


def pieces(chance: random.Random, data: bytes) -> list[bytes]:
    cuts = sorted({0, len(data), *(chance.randint(0, len(data)) for _ in range(chance.randint(0, 12)))})
    return [data[start:end] for start, end in zip(cuts, cuts[1:])]


def encoded(frames: list[Frame]) -> bytes:
    return b"".join(bytes([kind, 0, 0, 0, 0]) + len(payload).to_bytes(4, "big") + payload for kind, payload in frames)


def some_frames(chance: random.Random) -> list[Frame]:
    sizes = [chance.choice((0, 1, 5, 300)) for _ in range(chance.randint(1, 6))]
    return [(chance.randrange(256), chance.randbytes(size)) for size in sizes]


def receive_all(parts: list[bytes]) -> tuple[list[Frame], type]:
    """Also returns how the stream ended."""
    frames = []
    with mock.patch("os._exit", side_effect=Left), mock.patch("os.read", side_effect=[*parts, b""]):
        link = wire.Link(-1, -1)
        try:
            while True:
                frames.append(link.receive())
        except (Left, wire.GuestError) as end:
            return frames, type(end)


class HostStream(unittest.TestCase):
    def test_frames_survive_any_chunking(self) -> None:
        for seed in range(ROUNDS):
            chance = random.Random(seed)
            frames = some_frames(chance)
            self.assertEqual(receive_all(pieces(chance, encoded(frames))), (frames, Left), seed)

    def test_a_cut_stream_gives_only_whole_frames(self) -> None:
        for seed in range(ROUNDS):
            chance = random.Random(seed)
            frames = some_frames(chance)
            cut = chance.randrange(len(encoded(frames)))
            whole = [frame for count, frame in enumerate(frames, 1) if len(encoded(frames[:count])) <= cut]
            self.assertEqual(receive_all(pieces(chance, encoded(frames)[:cut])), (whole, Left), seed)

    def test_a_length_over_the_cap_is_refused(self) -> None:
        for seed in range(ROUNDS):
            chance = random.Random(seed)
            frames = some_frames(chance)
            length = chance.choice((MAX_PAYLOAD + 1, chance.randrange(MAX_PAYLOAD + 1, 1 << 32)))
            data = encoded(frames) + b"\5\0\0\0\0" + length.to_bytes(4, "big") + chance.randbytes(9)
            self.assertEqual(receive_all(pieces(chance, data)), (frames, wire.GuestError), seed)

    def test_a_frame_is_sent_whole_through_short_writes(self) -> None:
        chance = random.Random(0)
        written = bytearray()

        def write(_: int, data: bytearray) -> int:
            count = chance.randint(1, len(data))
            written.extend(data[:count])
            return count

        frames = [frame for _ in range(ROUNDS) for frame in some_frames(chance)]
        with mock.patch("os.write", write):
            link = wire.Link(-1, -1)
            for kind, payload in frames:
                link.send(kind, 0, payload)
                link.flush()
        self.assertEqual(written, encoded(frames))


def hear(token: bytes, parts: list[bytes]) -> bytes | type | None:
    peer = Peer(mock.Mock(statuses={}))
    try:
        for part in parts:
            peer.far.sendall(part)
            peer.read()
            answer = peer.take_answer(token)
            if answer is not None:
                return answer
        return None
    except Confused:
        return Confused
    finally:
        peer.discard()


class InterpreterStream(unittest.TestCase):
    def test_an_answer_survives_any_chunking_and_a_part_is_none(self) -> None:
        for seed in range(ROUNDS):
            chance = random.Random(seed)
            token, body = chance.randbytes(channel.TOKEN_BYTES), chance.randbytes(chance.randrange(200))
            data = channel.answer(token, body)
            self.assertEqual(hear(token, pieces(chance, data)), body, seed)
            self.assertIsNone(hear(token, pieces(chance, data[: chance.randrange(len(data))])), seed)

    def test_nothing_is_an_answer_without_its_token_and_a_fit_length(self) -> None:
        for seed in range(ROUNDS):
            chance = random.Random(seed)
            token = chance.randbytes(channel.TOKEN_BYTES)
            forged = bytearray(channel.answer(token, b"{}"))
            forged[chance.randrange(channel.TOKEN_BYTES)] ^= chance.randint(1, 255)
            length = chance.choice((-chance.randint(1, 1 << 31), chance.randrange(MAX_PAYLOAD + 1, 1 << 31)))
            for data in (bytes(forged), chance.randbytes(40), token + channel.NUMBER.pack(length) + b"{}"):
                self.assertIs(hear(token, pieces(chance, data)), Confused, seed)
