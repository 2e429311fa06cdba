"""The host's side of `tl.device_print` and `tl.device_assert`: ROCm's hostcall buffer and its printf service.

A wave takes a packet from a free stack, fills in 8 words per lane, pushes it on a ready stack and sleeps until the
packet's flag is cleared. A message is a stream number, a format and its arguments, spread over several packets.
"""

import re
import struct

import numpy as np

from ..errors import NotEmulated
from .memory import Region

BASE = 0xF400_0000_0000

_PACKETS = 2048
_HEADER = np.dtype([("next", "u8"), ("lanes", "u8"), ("service", "u4"), ("control", "u4")])
_SIGNAL, _HEADERS, _PAYLOADS = 64, 128, 128 + _PACKETS * _HEADER.itemsize
_FREE, _READY = 3, 4
_PRINTF = 2
_BEGIN, _END = 1, 2
_CONVERSION = re.compile(r"%([-+ #0]*\d*(?:\.\d+)?)(hh|h|ll|l|z)?([diouxXfFeEgGaAcsp%])")


class Hostcalls:
    def __init__(self) -> None:
        data = np.zeros(_PAYLOADS + _PACKETS * 4096, np.uint8)
        self.region = Region("the hostcall buffer", BASE, data, data, np.zeros(len(data), np.uint8))
        self.output: list[str] = []
        self.errors: list[str] = []
        """What went to standard error: the messages of failed assertions."""
        self._buffer = data[:48].view(np.uint64)
        self._headers = data[_HEADERS:_PAYLOADS].view(_HEADER)
        self._payloads = data[_PAYLOADS:].view(np.uint64).reshape(_PACKETS, 64, 8)
        self._messages: list[bytearray] = []
        # A stack pointer is an index below the mask and a tag above it, and 0 ends a stack.
        self._buffer[:] = (BASE + _HEADERS, BASE + _PAYLOADS, BASE + _SIGNAL, _PACKETS - 1, 0, _PACKETS - 1)
        self._headers["next"][1:] = np.arange(_PACKETS - 1)

    def serve(self) -> bool:
        """Answer the packets that are ready. False if there were none."""
        packets, pointer = [], int(self._buffer[_READY])
        while pointer:
            packets.append(pointer % _PACKETS)
            pointer = int(self._headers["next"][packets[-1]])
        self._buffer[_READY] = 0
        for packet in reversed(packets):
            header = self._headers[packet]
            if header["service"] != _PRINTF:
                raise NotEmulated(f"The emulator does not know hostcall service {header['service']}")
            for lane in range(64):
                if int(header["lanes"]) >> lane & 1:
                    self._append(self._payloads[packet, lane])
            header["control"] = 0
        return bool(packets)

    def _append(self, slots: np.ndarray) -> None:
        """The first word has the flags, the number of words that follow, and from bit 8 the message's number."""
        descriptor = int(slots[0])
        if descriptor & _BEGIN:
            descriptor = descriptor & 0xFE | len(self._messages) << 8
            self._messages.append(bytearray())
        message = self._messages[descriptor >> 8]
        message += slots[1 : 1 + (descriptor >> 5 & 7)].tobytes()
        slots[0] = descriptor
        if descriptor & _END:
            (self.errors if message[0] & 1 else self.output).append(_format(message[8:]))
            message.clear()


def _format(data: bytearray) -> str:
    def take(size: int) -> bytes:
        taken = bytes(data[:size])
        del data[: -(-size // 8) * 8]
        return taken

    def take_string() -> str:
        return take(data.index(0) + 1)[:-1].decode(errors="replace")

    def convert(match: re.Match[str]) -> str:
        flags, length, kind = match.groups()
        if kind == "%" or not data:
            return "%" if kind == "%" else match[0]
        if kind == "s":
            return f"%{flags}s" % take_string()
        word = take(8)
        if kind in "fFeEgGaA":
            (value,) = struct.unpack("d", word)
            return value.hex() if kind in "aA" else f"%{flags}{kind}" % value
        number = int.from_bytes(
            word[: 8 if kind == "p" or length in ("l", "ll", "z") else 4], "little", signed=kind in "di"
        )
        return hex(number) if kind == "p" else f"%{flags}{kind}" % number

    return _CONVERSION.sub(convert, take_string())
