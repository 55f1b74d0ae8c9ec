"""A LiveKit agent in text mode: no room, no audio."""

from collections.abc import AsyncIterable, AsyncIterator

from conversation import INSTRUCTIONS, MODEL, QUESTIONS, Conversation
from livekit.agents import Agent, AgentSession, ModelSettings, function_tool
from livekit.agents.utils import http_context
from livekit.plugins import openai


class WeatherAgent(Agent):
    def __init__(self, conversation: Conversation) -> None:
        super().__init__(instructions=INSTRUCTIONS)
        self.conversation = conversation

    @function_tool
    async def get_weather(self, location: str) -> str:
        """Get the current weather in a city."""
        return self.conversation.get_weather(location)

    async def transcription_node(self, text: AsyncIterable[str], model_settings: ModelSettings) -> AsyncIterator[str]:
        """Note the model's text, which LiveKit tees to this node and to speech."""
        async for piece in text:
            self.conversation.spoken[-1] += piece
            yield piece


async def converse(base_url: str) -> Conversation:
    return await converse_with(openai.LLM(model=MODEL, base_url=base_url, api_key="unused"))


async def converse_on_websocket(base_url: str) -> Conversation:
    async with http_context.open():  # a worker's job would provide this
        # On the socket, base_url is the whole URL.
        return await converse_with(
            openai.responses.LLM(model=MODEL, base_url=f"{base_url}/responses", api_key="unused")
        )


async def converse_with(llm: openai.LLM | openai.responses.LLM) -> Conversation:
    conversation = Conversation()
    session: AgentSession[None] = AgentSession(llm=llm, vad=None, turn_handling={"turn_detection": "manual"})
    async with llm, session:
        await session.start(WeatherAgent(conversation))
        for question in QUESTIONS:
            conversation.spoken.append("")
            await session.run(user_input=question)
    return conversation
