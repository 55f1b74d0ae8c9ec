"""An agent loop on LangChain's ChatOllama, which uses Ollama's own API."""

from conversation import INSTRUCTIONS, MODEL, QUESTIONS, Conversation
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage
from langchain_core.tools import tool
from langchain_ollama import ChatOllama


async def converse(base_url: str) -> Conversation:
    conversation = Conversation()

    @tool
    def get_weather(location: str) -> str:
        """Get the current weather in a city."""
        return conversation.get_weather(location)

    llm = ChatOllama(model=MODEL, base_url=base_url.removesuffix("/v1")).bind_tools([get_weather])
    messages: list[BaseMessage] = [SystemMessage(INSTRUCTIONS)]
    for question in QUESTIONS:
        conversation.spoken.append("")
        messages.append(HumanMessage(question))
        while True:
            reply = await llm.ainvoke(messages)
            conversation.spoken[-1] += reply.text
            messages += [reply, *(get_weather.invoke(call) for call in reply.tool_calls)]
            if not reply.tool_calls:
                break
    return conversation
