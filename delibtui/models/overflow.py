"""Notices a call that did not fit its server's context window, so that it is never scored."""

from delibtui.models.capacity import Capacity, Send
from delibtui.models.connection import Connection
from delibtui.models.dialect import Dialect
from delibtui.models.exchange import Completion, Request
from delibtui.models.prompt_counts import SLACK_TOKENS, PromptCounts, is_context_size
from delibtui.models.spec import ModelSpec

FIX = (
    "Raise the server's context window: OLLAMA_CONTEXT_LENGTH or num_ctx for Ollama, -c for "
    "llama.cpp, the context length in LM Studio. If its counts are merely wrong, set "
    "detect_cut_prompts = false under [endpoints.{endpoint}] in config.toml."
)

_FULL_CONTEXT_REASONS = ("model_length", "model_context_window_exceeded")


class OverflowWatch:
    """One for each model, shared by all threads."""

    def __init__(self, spec: ModelSpec, connection: Connection) -> None:
        self._spec, self._capacity = spec, Capacity(spec, connection)
        self._counts = PromptCounts(self._capacity.stated)

    def check(
        self, dialect: Dialect, request: Request, reply: Completion, raw_reply: str, send: Send
    ) -> str:
        """Why this call seems not to have fitted. Empty if it does not."""
        if reply.finish_reason in _FULL_CONTEXT_REASONS:
            return "the server's context window filled up, and it stopped the reply there"
        capacity = self._capacity
        capacity.recognise(raw_reply)
        sent = dialect.as_sent(self._spec, request)  # whose schema is counted in the prompt
        prompt, cut = self._counts.check(sent, dialect.reply_mode, reply.usage)
        if cut or not capacity.is_self_hosted:
            return cut
        written = reply.usage.completion_tokens or 0
        total = prompt + written
        sizes = f"a prompt of {prompt:,} tokens and a reply of {written:,}"
        stopped_early = reply.truncated and 0 < written < request.max_tokens
        filled = f"{sizes} filled the server's context window, and it stopped the reply there"
        if total + (SLACK_TOKENS if stopped_early else 0) <= capacity.holds:
            return ""
        context = capacity.stated()
        if context is None:
            # A round length of reply is a limit on replies, such as a gateway's.
            if stopped_early and is_context_size(total) and not is_context_size(written):
                return filled
            overflows = capacity.fails_to_hold(total, request, send)
        elif stopped_early and abs(total - context) <= SLACK_TOKENS:
            return filled
        else:
            overflows = total > context
        size = f" of {context:,}" if context else ""
        passed = f"{sizes} passed the server's context window{size}, so it cut the prompt"
        return passed if overflows else ""
