"""From the model's tokens back to words, spelled as the article spells them."""

import re
from collections.abc import Sequence

from tokenizers import Tokenizer

from khulasa.urdu.normalization import normalize

_WORD = re.compile(r"[^\s۔،؛؟!?,.:;()\"'‘’“”]+")
_PLAIN = re.compile(r"[ء-ۓ]+|[!-~]+")


class Speller:
    def __init__(self, tokenizer: Tokenizer, silent: set[int]) -> None:
        self._tokenizer, self._silent = tokenizer, silent

    def raw(self, tokens: Sequence[int]) -> str:
        text: str = self._tokenizer.decode(list(tokens), skip_special_tokens=True)
        return text.strip()

    def text(self, tokens: Sequence[int], shown: str) -> str:
        """Special tokens stay in, for the guard to refuse, unless they stand for a word of the `shown` text."""
        text = self._decoded([token for token in tokens if token not in self._silent])
        # A tokenizer expands ﷺ and loses the characters that it has no piece for.
        for word in sorted(set(_WORD.findall(shown)), key=lambda word: (-len(word), word)):
            if not _PLAIN.fullmatch(word) and (seen := self._seen(word)) != word and seen and seen not in shown:
                alike = {other for other in _WORD.findall(shown) if self._seen(other) == seen} if seen in text else ()
                if len(alike) == 1:
                    text = re.sub(rf"(?<!\w){re.escape(seen)}(?!\w)", word.replace("\\", r"\\"), text)
        return normalize(text)

    def _seen(self, word: str) -> str:
        return self._decoded(self._tokenizer.encode(" " + word, add_special_tokens=False).ids)

    def _decoded(self, tokens: list[int]) -> str:
        text: str = self._tokenizer.decode(tokens, skip_special_tokens=False)
        return text.strip()
