"""Takes the place of the GPU worker in `vllm serve`. Everything in front of it is vLLM's own code.

The file named by SCRIPT is read for each request. It is a JSON list of rules, and the first that fits is spoken:
{"say": TEXT, "if": TEXT IN THE PROMPT, "grammar": true IF ONLY UNDER A GRAMMAR}. vLLM's grammar mask binds the reply.
SCRIPT + ".log" gets a line with each prompt, and one with the number of tokens left unspoken when its request ends.
"""

# mypy: disable-error-code="import-not-found, misc"

import json
import os
import time
from concurrent.futures import Future
from pathlib import Path

from vllm.tokenizers import cached_tokenizer_from_config
from vllm.v1.core.sched.output import GrammarOutput, NewRequestData, SchedulerOutput
from vllm.v1.executor.abstract import Executor
from vllm.v1.outputs import ModelRunnerOutput

# A model without attention layers needs no cache, so the engine asks for nothing more than this.
ANSWERS: dict[str, list[object]] = {
    "get_kv_cache_layer_configs": [{}],
    "get_supported_kv_cache_layouts": [["LBNHC"]],
    "get_supported_tasks": [("generate",)],
    "compile_or_warm_up_model": [],
}

# Any faster, and vLLM joins several tokens into one delta, which its parsers treat differently.
SECONDS_PER_TOKEN = 0.02


def deliver(value: object, non_block: bool) -> object:
    if not non_block:
        return value
    future: Future[object] = Future()
    future.set_result(value)
    return future


def log(**entry: object) -> None:
    with open(os.environ["SCRIPT"] + ".log", "a") as file:
        print(json.dumps(entry), file=file)


class Scripted(Executor):
    def _init_executor(self) -> None:
        self.tokenizer = cached_tokenizer_from_config(self.model_config)
        self.end: int = self.tokenizer.eos_token_id
        self.unspoken: dict[str, list[int]] = {}
        self.batch: list[str] = []

    def collective_rpc(self, method: str, *_: object, non_block: bool = False, **__: object) -> object:
        return deliver(ANSWERS.get(method, [None]), non_block)

    def check_health(self) -> None:
        pass

    def reply_to(self, request: NewRequestData) -> list[int]:
        favoured = [token for token, bias in (request.sampling_params.logit_bias or {}).items() if bias >= 100]
        if favoured:
            return favoured
        prompt = self.tokenizer.decode(request.prompt_token_ids)
        log(prompt=prompt)
        constrained = request.sampling_params.structured_outputs is not None
        for rule in json.loads(Path(os.environ["SCRIPT"]).read_text()):
            if rule["if"] in prompt and (constrained or not rule["grammar"]):
                return list(self.tokenizer.encode(rule["say"], add_special_tokens=False))
        return []

    def next_token(self, name: str, mask: bytes | None) -> int:
        def allowed(token: int) -> bool:
            return mask is None or bool(mask[token // 8] >> token % 8 & 1)

        script = self.unspoken[name]
        while script:  # what the grammar forbids is skipped
            token = script.pop(0)
            if allowed(token):
                return token
        return self.end if allowed(self.end) else next(filter(allowed, range(len(self.tokenizer))))

    def execute_model(self, scheduler_output: SchedulerOutput, non_block: bool = False) -> object:
        for name in scheduler_output.finished_req_ids:
            log(unspoken=len(self.unspoken.pop(name, [])))
        for request in scheduler_output.scheduled_new_reqs:
            self.unspoken[request.req_id] = self.reply_to(request)
        self.batch = list(scheduler_output.num_scheduled_tokens)
        return deliver(None if self.batch else ModelRunnerOutput(req_ids=[]), non_block)

    def sample_tokens(self, grammar_output: GrammarOutput | None, non_block: bool = False) -> object:
        time.sleep(SECONDS_PER_TOKEN)
        masks: dict[str, bytes] = {}
        if grammar_output:
            rows = zip(grammar_output.structured_output_request_ids, grammar_output.grammar_bitmask, strict=False)
            masks = {name: row.tobytes() for name, row in rows}
        tokens = [[self.next_token(name, masks.get(name))] for name in self.batch]
        return deliver(ModelRunnerOutput(req_ids=self.batch, sampled_token_ids=tokens), non_block)
