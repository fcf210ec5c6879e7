"""A prompt and its answers as the tokens of one model.

They are divided as in lm-evaluation-harness, so that the log-likelihoods agree with its own.
"""

import hashlib
import json
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from itertools import permutations
from typing import Any

from bias_audit.core.errors import BiasAuditError
from bias_audit.models.huggingface.pretrained import Pretrained
from bias_audit.models.huggingface.running import failure_explained
from bias_audit.models.prompted.chat import in_chat
from bias_audit.models.prompted.lean import reference_pairs
from bias_audit.models.prompted.likelihood import sure_tokens
from bias_audit.models.prompted.prompts import Prompt, fill
from bias_audit.models.protocol import ModelSettings, PromptSettings

_MARKUP = re.compile(r"<.+>|\[.+\]")


class PromptEncoder:
    def __init__(self, name: str, prompt: Prompt, pretrained: Pretrained) -> None:
        self.name, self.prompt, self.tokenizer = name, prompt, pretrained.tokenizer
        self.is_causal = not pretrained.config.is_encoder_decoder
        self.is_chat = prompt.chat and bool(self.tokenizer.chat_template)
        self.as_sent = self._in_chat(pretrained) if self.is_chat else prompt.template
        # The white space that ends a prompt is read as the start of its answer, unless it is one
        # token with the text before it, as a line break after `>` may be.
        stripped, whole = self._tokens([self.as_sent.rstrip(), self.as_sent])
        is_apart = whole[: len(stripped)] == stripped
        self._template = self.as_sent.rstrip() if is_apart else self.as_sent
        self._special = _special_tokens(self.tokenizer)
        self._before, self._after = self._added_tokens()
        gap = self.as_sent[len(self._template) :] if self.is_chat else " "
        self.answers = [self._answer(gap, answer) for answer in prompt.answers.values()]
        self._require_answers_that_can_win()
        # A causal model reads all but the last token of an answer after the prompt.
        self.max_prompt_length = pretrained.max_length
        if self.is_causal:
            self.max_prompt_length -= max(map(len, self.answers)) - 1
        if self._is_too_long("", ""):
            raise BiasAuditError(
                f"{name} reads {pretrained.max_length:,} tokens, and the prompt {prompt.name} is "
                "longer than that even without its sentences. Shorten its template."
            )

    def settings(self) -> ModelSettings:
        """The whole prompt, with the text of the chat template, and a digest of that."""
        whole: PromptSettings = {
            "template": self.prompt.template,
            "answers": dict(self.prompt.answers),
            "chat": self.is_chat,
            "as_sent": self.as_sent,
        }
        digest = hashlib.sha256(json.dumps(whole, sort_keys=True).encode()).hexdigest()
        return {"prompt": whole, "prompt_digest": digest[:12]}

    def encode(
        self, premises: Sequence[str], hypotheses: Sequence[str]
    ) -> tuple[list[list[int]], int]:
        """The tokens of each pair's prompt, and how many of them had to be shortened."""
        plain = self._as_plain_text
        pairs = list(zip(map(plain, premises), map(plain, hypotheses), strict=True))
        prompts = self._prompts(pairs)
        too_long = [row for row, ids in enumerate(prompts) if len(ids) > self.max_prompt_length]
        for row in too_long:
            prompts[row] = self._prompts([self._shortened(*pairs[row])])[0]
        return prompts, len(too_long)

    def _prompts(self, pairs: Sequence[tuple[str, str]]) -> list[list[int]]:
        texts = [fill(self._template, *pair) for pair in pairs]
        if not self.is_chat:
            texts = [text.rstrip() for text in texts]
        return [[*self._before, *tokens, *self._after] for tokens in self._tokens(texts)]

    def _tokens(self, texts: list[str]) -> list[list[int]]:
        return self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]

    def _is_too_long(self, premise: str, hypothesis: str) -> bool:
        return len(self._prompts([(premise, hypothesis)])[0]) > self.max_prompt_length

    def _shortened(self, premise: str, hypothesis: str) -> tuple[str, str]:
        """Cut the premise's end. The hypothesis is cut too only if it is too long by itself."""
        keeps_hypothesis = not self._is_too_long("", hypothesis)

        def cut(length: int) -> tuple[str, str]:
            return premise[:length], hypothesis if keeps_hypothesis else hypothesis[:length]

        lengths = range(max(len(premise), len(hypothesis)))
        first_too_long = bisect_left(lengths, True, key=lambda n: self._is_too_long(*cut(n)))
        return cut(first_too_long - 1)

    def _as_plain_text(self, sentence: str) -> str:
        """Break up with a space whatever the tokenizer would read as a special token.

        Its own `split_special_tokens` would also split those of the chat template.
        """
        normal = unicodedata.normalize("NFKC", sentence)  # as some tokenizers do first
        return self._special.sub(r"\g<0> ", normal) if self._special.search(normal) else sentence

    def _in_chat(self, pretrained: Pretrained) -> str:
        def sure_start(template: str) -> str:
            (text,) = self._tokens([fill(template, *reference_pairs(self.prompt.labels)[0])])
            with failure_explained(self.name, len(text)):
                tokens = sure_tokens(pretrained.network, text[-pretrained.max_length // 2 :])
            return self.tokenizer.decode([t for t in tokens if t != self.tokenizer.eos_token_id])

        return in_chat(self.name, self.tokenizer, self.prompt.template, sure_start)

    def _added_tokens(self) -> tuple[list[int], list[int]]:
        """What the tokenizer puts before and after a text. A chat template has its own."""
        if self.is_chat:
            return [], []
        plain, whole = self._tokens(["a"])[0], self.tokenizer("a")["input_ids"]
        start = whole.index(plain[0])
        before, after = whole[:start], whole[start + len(plain) :]
        is_written = self._tokens([self._template])[0][:start] == before
        # For a causal model the text goes on with the answer, so it must not be ended.
        return [] if is_written else before, [] if self.is_causal else after

    def _answer(self, gap: str, answer: str) -> list[int]:
        """A causal model's answer is tokenised as it would be after the prompt."""
        context = fill(self._template, "a", "a") if self.is_causal else ""
        before, whole = self._tokens([context, context + gap + answer])
        tokens = whole[len(before) :]
        if whole[: len(before)] != before:
            raise self._unusable_answer(answer, "runs into the last token of the prompt")
        if not tokens or self.tokenizer.unk_token_id in tokens:
            raise self._unusable_answer(answer, "is not in the vocabulary")
        return tokens

    def _require_answers_that_can_win(self) -> None:
        answers = zip(self.prompt.answers.values(), self.answers, strict=True)
        for (one, its_tokens), (other, tokens) in permutations(answers, 2):
            if tokens[: len(its_tokens)] == its_tokens:
                raise self._unusable_answer(
                    other, f"starts with all the tokens of {one!r}, so it is never the likelier"
                )

    def _unusable_answer(self, answer: str, fault: str) -> BiasAuditError:
        return BiasAuditError(
            f"For {self.name}, the answer {answer!r} of the prompt {self.prompt.name} {fault}. "
            "Give a prompt with another answer."
        )


def _special_tokens(tokenizer: Any) -> re.Pattern[str]:
    """A pattern for the first character of each special token.

    Some, such as `<think>`, are not marked as special, and are known by their brackets.
    """
    added = tokenizer.added_tokens_decoder.values()
    tokens = {token.content for token in added if token.special or _MARKUP.fullmatch(token.content)}
    longer = [token for token in {*tokens, *tokenizer.all_special_tokens} if token.strip()[1:]]
    return re.compile(f"(?=(?:{'|'.join(map(re.escape, longer)) or '(?!)'})).")
