"""Seeded properties of the supervisor's two streams: the host's, and the one that a session's code can write to."""

from __future__ import annotations

import os
import random
import sys
import unittest
from collections.abc import Callable
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from belljar_guest import wire
from belljar_session import channel
from belljar_session.peer import Confused, Peer

Frame = tuple[int, bytes]
ROUNDS = 300


class Left(Exception):
    """Stands in for the supervisor's exit."""


def pieces(chance: random.Random, data: bytes) -> list[bytes]:
    cuts = sorted({0, len(data), *(chance.randint(0, len(data)) for _ in range(chance.randint(0, 12)))})
    return [data[start:end] for start, end in zip(cuts, cuts[1:])]


def encoded(frames: list[Frame]) -> bytes:
    return b"".join(bytes([kind]) + len(payload).to_bytes(4, "big") + payload for kind, payload in frames)


def some_frames(chance: random.Random) -> list[Frame]:
    sizes = [chance.choice((0, 1, 5, 300)) for _ in range(chance.randint(1, 6))]
    return [(chance.randrange(256), chance.randbytes(size)) for size in sizes]


def receive_all(reader: Callable[[wire.Link], wire.Link | wire.Batch], parts: list[bytes]) -> tuple[list[Frame], type]:
    """Also returns how the stream ended. A Link reads the parts one by one, and a Batch through its own buffer."""
    source, sink = os.pipe()
    waiting = parts[::-1]
    real_read = os.read

    def read(descriptor: int, most: int) -> bytes:
        part = waiting.pop() if waiting else b""
        if part[most:]:
            waiting.append(part[most:])
        return part[:most] if descriptor == source else real_read(descriptor, most)

    os.write(sink, b"".join(parts))
    os.close(sink)
    frames = []
    with open(os.devnull, "wb") as nowhere, mock.patch("os._exit", side_effect=Left), mock.patch("os.read", read):
        stream = reader(wire.Link(source, nowhere.fileno()))
        try:
            while True:
                frames.append(stream.receive())
        except (Left, wire.GuestError) as end:
            return frames, type(end)
        finally:
            if isinstance(stream, wire.Batch):
                stream.source.close()
                stream.sink.close()
            os.close(source)


READERS: list[Callable[[wire.Link], wire.Link | wire.Batch]] = [lambda link: link, wire.Batch]


class HostStream(unittest.TestCase):
    def test_frames_survive_any_chunking(self) -> None:
        for seed in range(ROUNDS):
            chance = random.Random(seed)
            frames = some_frames(chance)
            for reader in READERS:
                self.assertEqual(receive_all(reader, pieces(chance, encoded(frames))), (frames, Left), seed)

    def test_a_cut_stream_gives_only_whole_frames(self) -> None:
        for seed in range(ROUNDS):
            chance = random.Random(seed)
            frames = some_frames(chance)
            cut = chance.randrange(len(encoded(frames)))
            whole = [frame for count, frame in enumerate(frames, 1) if len(encoded(frames[:count])) <= cut]
            for reader in READERS:
                self.assertEqual(receive_all(reader, pieces(chance, encoded(frames)[:cut])), (whole, Left), seed)

    def test_a_length_over_the_cap_is_refused(self) -> None:
        for seed in range(ROUNDS):
            chance = random.Random(seed)
            frames = some_frames(chance)
            length = chance.choice((wire.MAX_PAYLOAD + 1, chance.randrange(wire.MAX_PAYLOAD + 1, 1 << 32)))
            data = encoded(frames) + b"\5" + length.to_bytes(4, "big") + chance.randbytes(9)
            for reader in READERS:
                self.assertEqual(receive_all(reader, pieces(chance, data)), (frames, wire.GuestError), seed)

    def test_a_frame_is_sent_whole_through_short_writes(self) -> None:
        chance = random.Random(0)
        written = bytearray()

        def write(_: int, data: memoryview) -> int:
            count = chance.randint(1, len(data))
            written.extend(data[:count])
            return count

        frames = [frame for _ in range(ROUNDS) for frame in some_frames(chance)]
        with mock.patch("os.write", write):
            for frame in frames:
                wire.Link(-1, -1).send(*frame)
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
            length = chance.choice((-chance.randint(1, 1 << 31), chance.randrange(wire.MAX_PAYLOAD + 1, 1 << 31)))
            for data in (bytes(forged), chance.randbytes(40), token + channel.NUMBER.pack(length) + b"{}"):
                self.assertIs(hear(token, pieces(chance, data)), Confused, seed)
