"""A streaming agent loop on the anthropic package, which uses the Messages API."""

from anthropic import AsyncAnthropic
from anthropic.types import MessageParam, ToolParam, ToolResultBlockParam
from conversation import INSTRUCTIONS, MODEL, QUESTIONS, Conversation

GET_WEATHER: ToolParam = {
    "name": "get_weather",
    "description": "Get the current weather in a city.",
    "input_schema": {"type": "object", "properties": {"location": {"type": "string"}}, "required": ["location"]},
}


async def answer(client: AsyncAnthropic, messages: list[MessageParam], conversation: Conversation) -> None:
    """Stream replies, and run their calls, until one has none."""
    while True:
        async with client.messages.stream(
            model=MODEL, max_tokens=256, system=INSTRUCTIONS, messages=messages, tools=[GET_WEATHER]
        ) as stream:
            async for text in stream.text_stream:
                conversation.spoken[-1] += text
            reply = await stream.get_final_message()
        messages.append({"role": "assistant", "content": reply.content})
        results: list[ToolResultBlockParam] = [
            {
                "type": "tool_result",
                "tool_use_id": block.id,
                "content": conversation.get_weather(str(block.input["location"])),
            }
            for block in reply.content
            if block.type == "tool_use"
        ]
        if not results:
            return
        messages.append({"role": "user", "content": results})


async def converse(base_url: str) -> Conversation:
    conversation = Conversation()
    messages: list[MessageParam] = []
    async with AsyncAnthropic(base_url=base_url.removesuffix("/v1"), api_key="unused") as client:
        for question in QUESTIONS:
            conversation.spoken.append("")
            messages.append({"role": "user", "content": question})
            await answer(client, messages, conversation)
    return conversation
