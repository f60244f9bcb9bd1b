"""The options of the commands that call a model, and the key and the prompt that they name."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from auditor.errors import InputError
from auditor.providers.endpoint import Endpoint
from auditor.providers.prompts import tidy_prompt
from auditor.providers.registry import APIS
from auditor.util.encoding import encoding_of
from auditor.util.paths import reading

Url = Annotated[
    str,
    typer.Option("--url", metavar="URL", help="The API's base, as in http://localhost:11434/v1."),
]
Model = Annotated[str, typer.Option("--model", metavar="NAME", help="As the server spells it.")]
Api = Annotated[str, typer.Option("--api", metavar="|".join(APIS))]
KeyVariable = Annotated[
    str | None,
    typer.Option(metavar="VARIABLE", help="The environment variable with this server's key."),
]
Name = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="Its name in the project.")
]
Temperature = Annotated[float | None, typer.Option(help="By default, the server's.")]
MaxTokens = Annotated[int | None, typer.Option(help="The longest reply, thinking included.")]
Effort = Annotated[str | None, typer.Option(metavar="LEVEL", help="Such as low or high.")]
Concurrency = Annotated[int, typer.Option(help="How many calls to make at a time.")]
Limit = Annotated[int | None, typer.Option(help="Only a random sample of this size.")]
SystemFile = Annotated[
    Path | None, typer.Option("--system", metavar="FILE", help="The model's system prompt.")
]
PromptFile = Annotated[
    Path | None,
    typer.Option("--prompt", metavar="FILE", help="The judge's prompt. By default, the rubric's."),
]


def announced(endpoint: Endpoint) -> Endpoint:
    print(f"Sending text to {endpoint.address.destination}.", file=sys.stderr)
    return endpoint


def from_variable(name: str | None) -> str | None:
    """The key in a variable that the user named for this one endpoint."""
    if name is not None and not os.environ.get(name):
        # The name isn't repeated, since it may be the key itself, given by mistake.
        raise InputError("The key's environment variable isn't set. Give its name, not the key.")
    return name and os.environ[name]


def read_prompt(path: Path | None) -> str | None:
    if path is None:
        return None
    with reading(path):
        if path.stat().st_size > 2**20:
            raise InputError(f"{path.name} is over 1 MB, which is too long for a prompt.")
        try:
            return tidy_prompt(path.read_text(encoding_of(path)).removeprefix("\ufeff"))
        except UnicodeError:
            raise InputError(f"{path.name} isn't plain text. Save it as UTF-8.") from None
