"""The ROUGE that early stopping and pruning decide on."""

import random
from collections.abc import Sequence
from statistics import fmean

from khulasa.engine.settings import Decoding
from khulasa.quality.rouge import rouge
from khulasa.records.article import Article
from khulasa.training.backend import torch_pipeline
from khulasa.training.checkpoint import Checkpoint


def validation_rouge(checkpoint: Checkpoint, articles: Sequence[Article], most: int, beams: int = 1) -> float:
    """The mean F1 of ROUGE-1, -2 and -L, from 0 to 100, over a fixed sample of articles for each style.

    Where the guard falls back on a sentence of the article, the refused text is scored. The article's first sentence
    scores well, so a model could otherwise gain by breaking.
    """
    pipeline, scores = torch_pipeline(checkpoint), []
    for style in checkpoint.manifest.styles:
        known = [article for article in articles if article.reference(style)]
        sample = random.Random(0).sample(known, min(most, len(known)))
        results = pipeline.summarize([article.text for article in sample], Decoding(style=style, beams=beams))
        for article, result in zip(sample, results, strict=True):
            written = result.refused_candidate if "fallback" in result.flags else result.summary
            scores += [score.fmeasure for score in rouge(article.reference(style) or "", written or "").values()]
    return 100 * fmean(scores or [0.0])
