"""A Pipecat pipeline with a listener where its text-to-speech service would be."""

import asyncio

from conversation import INSTRUCTIONS, MODEL, QUESTIONS, Conversation
from pipecat.frames.frames import (
    EndFrame,
    Frame,
    FunctionCallsStartedFrame,
    LLMFullResponseEndFrame,
    LLMMessagesAppendFrame,
    LLMTextFrame,
)
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.llm_service import FunctionCallParams
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.openai.responses.llm import OpenAIResponsesLLMService
from pipecat.workers.runner import WorkerRunner


class Listener(FrameProcessor):
    """Notes the text bound for speech, and signals each reply that ends a turn."""

    def __init__(self, conversation: Conversation) -> None:
        super().__init__()
        self.conversation = conversation
        self.replies_due = 0
        self.turn_ended = asyncio.Event()

    def begin_turn(self) -> None:
        self.conversation.spoken.append("")
        self.replies_due = 1
        self.turn_ended.clear()

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, LLMTextFrame):
            self.conversation.spoken[-1] += frame.text
        elif isinstance(frame, FunctionCallsStartedFrame):
            self.replies_due += 1
        elif isinstance(frame, LLMFullResponseEndFrame):
            self.replies_due -= 1
            if self.replies_due == 0:
                self.turn_ended.set()
        await self.push_frame(frame, direction)


async def converse(base_url: str) -> Conversation:
    settings = OpenAILLMService.Settings(model=MODEL)
    return await converse_with(OpenAILLMService(base_url=base_url, api_key="unused", settings=settings))


async def converse_on_websocket(base_url: str) -> Conversation:
    ws_url = base_url.replace("http", "ws", 1) + "/responses"  # base_url does not change where the socket goes
    settings = OpenAIResponsesLLMService.Settings(model=MODEL)
    return await converse_with(
        OpenAIResponsesLLMService(base_url=base_url, ws_url=ws_url, api_key="unused", settings=settings)
    )


async def converse_with(llm: OpenAILLMService | OpenAIResponsesLLMService) -> Conversation:
    conversation = Conversation()

    async def get_weather(params: FunctionCallParams, location: str) -> None:
        """Get the current weather in a city.

        Args:
            location: The city.
        """
        await params.result_callback(conversation.get_weather(location))

    context = LLMContext([{"role": "system", "content": INSTRUCTIONS}], tools=[get_weather])
    aggregators = LLMContextAggregatorPair(context)
    listener = Listener(conversation)
    worker = PipelineWorker(Pipeline([aggregators.user(), llm, listener, aggregators.assistant()]), enable_rtvi=False)

    async def ask() -> None:
        for question in QUESTIONS:
            listener.begin_turn()
            await worker.queue_frame(LLMMessagesAppendFrame([{"role": "user", "content": question}], run_llm=True))
            await listener.turn_ended.wait()
        await worker.queue_frame(EndFrame())

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await asyncio.gather(runner.run(), ask())
    return conversation
