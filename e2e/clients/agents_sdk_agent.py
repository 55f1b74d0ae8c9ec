"""An agent of the OpenAI Agents SDK, which uses the Responses API by default."""

from agents import (
    Agent,
    OpenAIProvider,
    RunConfig,
    Runner,
    TResponseInputItem,
    function_tool,
    set_tracing_disabled,
)
from conversation import INSTRUCTIONS, MODEL, QUESTIONS, Conversation
from openai import AsyncOpenAI


async def converse(base_url: str) -> Conversation:
    conversation = Conversation()
    set_tracing_disabled(True)  # traces go to OpenAI, whatever the base URL

    @function_tool
    def get_weather(location: str) -> str:
        """Get the current weather in a city."""
        return conversation.get_weather(location)

    agent = Agent(name="assistant", instructions=INSTRUCTIONS, model=MODEL, tools=[get_weather])
    history: list[TResponseInputItem] = []
    async with AsyncOpenAI(base_url=base_url, api_key="unused") as client:
        config = RunConfig(model_provider=OpenAIProvider(openai_client=client))
        for question in QUESTIONS:
            conversation.spoken.append("")
            run = Runner.run_streamed(agent, [*history, {"role": "user", "content": question}], run_config=config)
            async for event in run.stream_events():
                if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
                    conversation.spoken[-1] += event.data.delta
            history = run.to_input_list()
    return conversation
