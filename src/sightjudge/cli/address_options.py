"""The flags that say where a server listens."""

import functools
import os
from collections.abc import Callable
from typing import Any

import click

from sightjudge.web.guard import Address

Command = Callable[..., Any]


def address_options(usual_port: int) -> Callable[[Command], Command]:
    """Adds --host and --port. The command receives `address`, with the environment's token."""

    def decorate(command: Command) -> Command:
        @click.option(
            "--host",
            default="127.0.0.1",
            show_default=True,
            help="Any address but loopback needs a token in SIGHTJUDGE_TOKEN.",
        )
        @click.option(
            "--port",
            type=click.IntRange(0, 65535),
            default=usual_port,
            show_default=True,
            help="0 takes any free port.",
        )
        @functools.wraps(command)
        def with_address(*arguments: Any, host: str, port: int, **values: Any) -> Any:
            token = os.environ.get("SIGHTJUDGE_TOKEN", "").strip() or None
            return command(*arguments, address=Address(host=host, port=port, token=token), **values)

        return with_address

    return decorate
