"""Providers that work by name, and the model names of the deliberation paper."""

import re
from dataclasses import dataclass, field
from typing import Any

from delibtui.models.exchange import ReplyMode, TokenCapParameter

DEFAULT_ENDPOINT = "default"


@dataclass(frozen=True)
class Preset:
    """`base_url` holds {placeholders} where each account has a URL of its own."""

    base_url: str
    key_variables: tuple[str, ...] = ()
    key_required: bool = True
    reply_mode: ReplyMode = "json_schema"
    token_cap_parameter: TokenCapParameter = "max_tokens"
    regional_hosts: str = ""  # a pattern for the provider's other hosts
    hosts_are_customers: bool = False  # anyone can have one of those, and see what it is sent
    seller: str | None = None  # its id in the price table
    has_flex: bool = False

    def owns(self, url: str) -> bool:
        """Whether this URL is the provider's own, so that its key may go there."""
        return url.rstrip("/") == self.base_url or bool(
            self.regional_hosts and re.match(rf"https://(?:{self.regional_hosts})(?:/|$)", url)
        )


PRESETS = {
    "openai": Preset(
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY",),
        token_cap_parameter="max_completion_tokens",
        seller="openai",
        has_flex=True,
    ),
    # It has no seller, since a deployment may bear any name, and regions differ in price.
    "azure": Preset(
        "https://{resource}.openai.azure.com/openai/v1",
        ("AZURE_OPENAI_API_KEY",),
        token_cap_parameter="max_completion_tokens",
        regional_hosts=r"[\w-]+\.(?:openai|services\.ai|cognitiveservices)\.azure\.com",
        hosts_are_customers=True,
    ),
    "anthropic": Preset("https://api.anthropic.com/v1", ("ANTHROPIC_API_KEY",), seller="anthropic"),
    "gemini": Preset(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        seller="google",
        has_flex=True,
    ),
    "openrouter": Preset(
        "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",), seller="openrouter", has_flex=True
    ),
    "deepseek": Preset(
        "https://api.deepseek.com", ("DEEPSEEK_API_KEY",), reply_mode="json", seller="deepseek"
    ),
    "dashscope": Preset(
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        ("DASHSCOPE_API_KEY",),
        regional_hosts=r"dashscope(?:-intl|-us)?\.aliyuncs\.com",
    ),
    "groq": Preset("https://api.groq.com/openai/v1", ("GROQ_API_KEY",), seller="groq"),
    "together": Preset("https://api.together.xyz/v1", ("TOGETHER_API_KEY",), seller="together"),
    "mistral": Preset("https://api.mistral.ai/v1", ("MISTRAL_API_KEY",), seller="mistral"),
    "cohere": Preset(
        "https://api.cohere.ai/compatibility/v1", ("COHERE_API_KEY",), seller="cohere"
    ),
    "bedrock": Preset(
        "https://bedrock-runtime.{region}.amazonaws.com/openai/v1",
        ("AWS_BEARER_TOKEN_BEDROCK",),
        seller="aws",
        regional_hosts=r"bedrock-runtime\.[a-z]{2}(?:-[a-z]+)+-\d\.amazonaws\.com",
    ),
    "huggingface": Preset("https://router.huggingface.co/v1", ("HF_TOKEN",)),
    "vllm": Preset("http://localhost:8000/v1", ("VLLM_API_KEY",), key_required=False),
    "sglang": Preset("http://localhost:30000/v1", key_required=False),
    "llamacpp": Preset("http://localhost:8080/v1", key_required=False),
    "ollama": Preset("http://localhost:11434/v1", key_required=False),
    "lmstudio": Preset("http://localhost:1234/v1", key_required=False),
    "textgen": Preset("http://localhost:5000/v1", key_required=False),
}


@dataclass(frozen=True)
class PaperModel:
    model: str
    extra: dict[str, Any] = field(default_factory=dict)
    # vLLM, SGLang and llama.cpp ignore a top-level enable_thinking, and read these instead.
    template_switches: tuple[str, ...] = ()


PAPER_MODELS = {
    "gpt-5.1": PaperModel("gpt-5.1", {"reasoning_effort": "none"}),
    "gpt-4.1-mini": PaperModel("gpt-4.1-mini"),
    "glm-4.7": PaperModel("GLM-4.7", {"enable_thinking": False}, ("enable_thinking",)),
    "deepseek-v3.2": PaperModel(
        "DeepSeek-V3.2", {"enable_thinking": False}, ("enable_thinking", "thinking")
    ),
    "qwen3-32b": PaperModel("Qwen3-32B", {"enable_thinking": False}, ("enable_thinking",)),
    "qwen3-next-80b": PaperModel("Qwen3-Next-80B-A3B-Instruct"),
    "qwen3-30b": PaperModel("Qwen3-30B-A3B-Instruct-2507"),
}
