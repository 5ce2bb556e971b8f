"""Any result as JSON."""

import json

import msgspec


def to_json(result: object, indent: int | None = 2) -> str:
    """ASCII only, which survives any console and any name."""
    return json.dumps(msgspec.to_builtins(result, enc_hook=str), indent=indent, allow_nan=False)
