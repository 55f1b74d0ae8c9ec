"""Each client talks to a leaking llama-server, raw and through toolhoist. clients_test.go starts the servers."""

import asyncio
import json
import os
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from pathlib import Path

import agents_sdk_agent
import anthropic_agent
import langchain_agent
import livekit_agent
import openai_agent
import pipecat_agent
import pydantic_agent
import pytest
from conversation import FORECAST, QUESTIONS, Conversation

PATIENCE_SECONDS = 120

Client = Callable[[str], Coroutine[None, None, Conversation]]


@dataclass
class Leak:
    name: str
    raw: str  # the base URL of llama-server
    proxied: str  # the base URL of toolhoist in front of it
    recording: str  # the file of its --record
    markup: str  # what llama-server leaves in the text
    prose: str  # what the model says before its call
    answer: str  # what it says once it has the tool's result


pytestmark = pytest.mark.parametrize(
    "leak", [Leak(**leak) for leak in json.loads(os.environ["E2E_LEAKS"])], ids=lambda leak: leak.name
)

CLIENTS: dict[str, Client] = {
    "livekit": livekit_agent.converse,
    "pipecat": pipecat_agent.converse,
    "openai": openai_agent.converse,
    "agents-sdk": agents_sdk_agent.converse,
    "anthropic": anthropic_agent.converse,
}
# llama-server has neither the WebSocket nor Ollama's API, and refuses the history that pydantic-ai sends.
ONLY_PROXIED: dict[str, Client] = {
    "livekit-websocket": livekit_agent.converse_on_websocket,
    "pipecat-websocket": pipecat_agent.converse_on_websocket,
    "pydantic-ai": pydantic_agent.converse,
    "langchain-ollama": langchain_agent.converse,
}


def converse(client: Client, base_url: str) -> Conversation:
    return asyncio.run(asyncio.wait_for(client(base_url), PATIENCE_SECONDS))


@pytest.mark.parametrize("client", CLIENTS)
def test_raw_the_tool_never_runs_and_markup_is_spoken(client: str, leak: Leak) -> None:
    conversation = converse(CLIENTS[client], leak.raw)
    assert conversation.looked_up == []
    assert leak.markup in conversation.spoken[0]


@pytest.mark.parametrize("client", CLIENTS | ONLY_PROXIED)
def test_proxied_the_tool_runs_and_only_prose_is_spoken(client: str, leak: Leak) -> None:
    conversation = converse((CLIENTS | ONLY_PROXIED)[client], leak.proxied)
    assert conversation == Conversation(spoken=[leak.prose + leak.answer, leak.answer], looked_up=["Tokyo"])

    # The backend's last request holds each turn once, whether the client sent them all or referred to stored ones.
    messages = json.loads(Path(leak.recording).read_text().splitlines()[-1])["request"]["messages"]
    assert sum(len(message.get("tool_calls") or []) for message in messages) == 1
    for said in filter(None, (*QUESTIONS, leak.prose, FORECAST, leak.answer)):
        assert json.dumps(messages).count(said) == 1, said
