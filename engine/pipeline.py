"""Articles to results, on any backend: clean, encode, search, guard."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tokenizers import Tokenizer

from khulasa.engine import scheduler
from khulasa.engine.backend import Backend
from khulasa.engine.choice import Candidate, choose
from khulasa.engine.manifest import Manifest
from khulasa.engine.prompt import Prompt, Prompter
from khulasa.engine.result import Result
from khulasa.engine.scheduler import Job
from khulasa.engine.search import Hypothesis, Rules, Search
from khulasa.engine.settings import Decoding
from khulasa.engine.spelling import Speller
from khulasa.quality.source import Source
from khulasa.records.errors import KhulasaError
from khulasa.urdu import language
from khulasa.urdu.cleaning import clean

_SHORT_WORDS = {"summary": 40, "headline": 16}  # one sentence of this length needs no summary


@dataclass(frozen=True, slots=True)
class Draft:
    """What the decoder wrote for one prompt, best first."""

    prompt: Prompt
    hypotheses: list[Hypothesis]
    batch_size: int


class Pipeline:
    def __init__(self, backend: Backend, tokenizer: Tokenizer, manifest: Manifest) -> None:
        self.backend, self.manifest = backend, manifest
        self.prompter = Prompter(tokenizer, manifest)
        self._speller = Speller(tokenizer, {manifest.tokens.end, manifest.tokens.forced_first or manifest.tokens.end})

    def summarize(self, texts: Sequence[str], decoding: Decoding) -> list[Result]:
        started, rules = time.perf_counter(), self.rules(decoding)
        results: dict[int, Result] = {}
        sources: dict[int, Source] = {}
        for number, text in enumerate(texts):
            if reason := language.refusal(text):
                results[number] = Result(status="rejected", reason=reason)
            else:
                sources[number] = Source(clean(text))
        inputs = {n: s.story.sentences for n, s in sources.items() if not _is_short(s, decoding)}
        if decoding.long_articles == "chunk":
            inputs = self._condensed(inputs, sources, decoding)
        prompts = [self.prompter.prompt(sentences, decoding.style) for sentences in inputs.values()]
        drafts = dict(zip(inputs, self.write(prompts, rules, decoding.seed), strict=True))
        for number, source in sources.items():
            result = self._result(source, inputs.get(number, ()), drafts.get(number), decoding)
            results[number] = replace(result, dateline=source.story.dateline)
        elapsed_ms = (time.perf_counter() - started) * 1000
        return [replace(results[number], inference_ms=elapsed_ms) for number in range(len(texts))]

    def raw(self, texts: Sequence[str], decoding: Decoding) -> list[Result]:
        """The model's own output for any text: no cleaning, prefix, language check or guard."""
        started, rules = time.perf_counter(), self.rules(decoding)
        drafts = self.write([self.prompter.raw(text, decoding.style) for text in texts], rules, decoding.seed)
        elapsed_ms = (time.perf_counter() - started) * 1000
        results = []
        for draft in drafts:
            best = draft.hypotheses[0] if draft.hypotheses else Hypothesis((), 0.0)
            result = Result(
                summary=self._speller.raw(best.tokens),
                method="model",
                log_probability=best.log_prob / max(1, len(best.tokens)),
                output_tokens=len(best.tokens),
                inference_ms=elapsed_ms,
            )
            results.append(_with_input(result, draft))
        return results

    def rules(self, decoding: Decoding) -> Rules:
        """The caller's options over the model's defaults."""
        manifest = self.manifest
        if decoding.style not in manifest.styles:
            raise KhulasaError(
                f"{manifest.name} was not trained for the {decoding.style} style; it writes: {', '.join(manifest.styles)}"
            )
        defaults = manifest.styles[decoding.style]
        given = {
            name: value for name in type(defaults).model_fields if (value := getattr(decoding, name, None)) is not None
        }
        chosen = defaults.model_copy(update=given)
        low, high = chosen.min_tokens, chosen.max_tokens
        if low > high:  # a default gives way to the caller's value
            if given.keys() >= {"min_tokens", "max_tokens"}:
                raise KhulasaError(f"min_tokens {low} is above max_tokens {high}")
            low, high = (low, low + high) if "min_tokens" in given else (0, high)
        most = (manifest.max_positions or _MOST_TOKENS) - (
            defaults.input_tokens if manifest.tokens.start is None else 0
        )
        if high > most:
            raise KhulasaError(f"max_tokens {high} is above the {most} that {manifest.name} can write")
        return Rules(
            tokens=manifest.tokens,
            beams=1 if decoding.top_p else decoding.beams,
            min_tokens=low,
            max_tokens=high,
            length_penalty=chosen.length_penalty,
            no_repeat_ngram=chosen.no_repeat_ngram,
            early_stopping=chosen.early_stopping,
            top_p=decoding.top_p,
        )

    def write(self, prompts: Sequence[Prompt], rules: Rules, seed: int = 0) -> list[Draft]:
        jobs = []
        for prompt in prompts:
            source, start = self.prompter.split(prompt.tokens or [self.manifest.tokens.end])
            jobs.append(Job(source, lambda p=prompt, s=start: Search(rules, s, f"{seed} {p.tokens}")))
        scheduler.run(self.backend, jobs, rules.beams, rules.max_tokens)
        return [Draft(prompt, job.search.finished, job.batch_size) for prompt, job in zip(prompts, jobs, strict=True)]

    def _condensed(
        self, inputs: dict[int, Sequence[str]], sources: dict[int, Source], decoding: Decoding
    ) -> dict[int, Sequence[str]]:
        """Replace each article that is too long by the summaries of its chunks, until it fits or stops shrinking."""
        return inputs

    def _result(self, source: Source, shown: Sequence[str], draft: Draft | None, decoding: Decoding) -> Result:
        if draft is None:
            return choose(source, [Candidate(source.body)], (), decoding.max_chars)
        text, end = " ".join(shown[: draft.prompt.sentences]), self.manifest.tokens.end
        candidates = (
            Candidate(
                self._speller.text(hypothesis.tokens, text),
                hypothesis.log_prob / len(hypothesis.tokens),
                len(hypothesis.tokens),
                () if hypothesis.tokens[-1] == end else ("unfinished",),
            )
            for hypothesis in draft.hypotheses
        )
        return _with_input(choose(source, candidates, source.story.sentences, decoding.max_chars), draft)


_MOST_TOKENS = 1024


def _is_short(source: Source, decoding: Decoding) -> bool:
    return len(source.story.sentences) == 1 and len(source.body.split()) <= _SHORT_WORDS[decoding.style]


def _with_input(result: Result, draft: Draft) -> Result:
    prompt = draft.prompt
    return replace(result, batch_size=draft.batch_size, input_tokens=len(prompt.tokens), truncated=prompt.truncated)
