"""Holds the table of fields against the official SDKs' types, so that a field which they add is not lost."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, get_args, get_origin, get_type_hints

import ollama
import pytest
from anthropic.types import Message, beta, message_create_params
from anthropic.types.beta import message_create_params as beta_create_params
from ollama._types import ChatRequest
from openai.types import chat, responses, shared_params
from openai.types.chat import completion_create_params
from openai.types.responses import response_create_params
from pydantic import BaseModel

TABLE = Path(__file__).parents[2] / "internal" / "api" / "fields" / "fields.tsv"


def variants(*types: object) -> Iterator[type]:
    """Yields the classes of which some types and unions are made."""
    for kind in types:
        if isinstance(kind, type):
            yield kind
        else:
            yield from variants(*get_args(kind)[: 1 if get_origin(kind) is Annotated else None])


def fields(*types: object) -> set[str]:
    return {
        name
        for kind in variants(*types)
        for name in (kind.model_fields if issubclass(kind, BaseModel) else kind.__annotations__)
    }


def type_names(*types: object) -> set[str]:
    """The values that the member "type" may have."""

    def literals(hint: object) -> set[str]:
        return {hint} if isinstance(hint, str) else {name for part in get_args(hint) for name in literals(part)}

    def hint(kind: type) -> object:
        return kind.model_fields["type"].annotation if issubclass(kind, BaseModel) else get_type_hints(kind).get("type")

    return {name for kind in variants(*types) for name in literals(hint(kind))}


SDKS = {
    ("Chat Completions", "request"): fields(completion_create_params.CompletionCreateParamsStreaming),
    ("Chat Completions", "response"): fields(chat.ChatCompletion, chat.ChatCompletionChunk),
    ("Responses", "request"): fields(response_create_params.ResponseCreateParamsStreaming),
    ("Responses", "reasoning"): fields(shared_params.Reasoning),
    ("Responses", "text"): fields(responses.ResponseTextConfigParam),
    ("Responses", "item types"): type_names(responses.ResponseInputItemParam),
    ("Responses", "part types"): type_names(responses.ResponseInputContentParam),
    ("Responses", "tool types"): type_names(responses.ToolParam),
    ("Responses", "tool"): fields(responses.FunctionToolParam, responses.CustomToolParam),
    ("Responses", "response"): fields(responses.Response),
    ("Responses", "usage"): fields(responses.ResponseUsage),
    ("Messages", "request"): fields(
        message_create_params.MessageCreateParamsStreaming, beta_create_params.MessageCreateParamsStreaming
    ),
    ("Messages", "thinking"): fields(beta.BetaThinkingConfigParam),
    ("Messages", "output_config"): fields(beta.BetaOutputConfigParam),
    ("Messages", "message"): fields(beta.BetaMessageParam),
    ("Messages", "block types"): type_names(beta.BetaContentBlockParam),
    ("Messages", "tool"): fields(beta.BetaToolParam),
    ("Messages", "response"): fields(Message, beta.BetaMessage),
    ("Messages", "usage"): fields(beta.BetaUsage),
    ("Ollama", "request"): fields(ChatRequest),
    ("Ollama", "options"): fields(ollama.Options),
    ("Ollama", "message"): fields(ollama.Message),
    ("Ollama", "response"): fields(ollama.ChatResponse),
}


@pytest.mark.parametrize(("protocol", "place"), SDKS)
def test_every_field_has_a_fate(protocol: str, place: str) -> None:
    rows = [line.split("\t") for line in TABLE.read_text(encoding="utf-8").splitlines()]
    decided = {name for row in rows if row[:2] == [protocol, place] for name in row[2].split()}
    assert SDKS[protocol, place], "the SDK's types have changed their form"
    assert not SDKS[protocol, place] - decided, f"decide in {TABLE} what becomes of these"
