"""A pydantic-ai agent on the Responses API, which is what the prefix "openai:" selects."""

import os
from unittest import mock

from conversation import INSTRUCTIONS, MODEL, QUESTIONS, Conversation
from pydantic_ai import Agent, ModelMessage, ModelResponse, TextPart
from pydantic_ai.models.openai import OpenAIResponsesModel


async def converse(base_url: str) -> Conversation:
    conversation = Conversation()

    def get_weather(location: str) -> str:
        """Get the current weather in a city."""
        return conversation.get_weather(location)

    with mock.patch.dict(os.environ, OPENAI_BASE_URL=base_url, OPENAI_API_KEY="unused"):
        agent = Agent(f"openai:{MODEL}", instructions=INSTRUCTIONS, tools=[get_weather])
    assert isinstance(agent.model, OpenAIResponsesModel)
    assert agent.model.base_url.startswith(base_url)

    history: list[ModelMessage] = []
    async with agent:
        for question in QUESTIONS:
            run = await agent.run(question, message_history=history)
            parts = [
                part for message in run.new_messages() if isinstance(message, ModelResponse) for part in message.parts
            ]
            conversation.spoken.append("".join(part.content for part in parts if isinstance(part, TextPart)))
            history = run.all_messages()
    return conversation
