"""The settings of fine-tuning and of pruning."""

from pathlib import Path

from pydantic import BaseModel, Field


class DataSettings(BaseModel):
    """Which articles, and how they are split. `train` and `prune` make the same split from the same settings."""

    data: list[Path] = Field(description="Files of articles with a summary, a headline or both.")
    validation_share: float = Field(0.15, gt=0, lt=1, description="The share of stories that decisions are made on.")
    test_share: float = Field(0.15, ge=0, lt=1, description="The share of stories that is held out of everything.")
    validation_articles: int = Field(200, ge=1, description="The most articles of each style in one ROUGE check.")
    seed: int = Field(0, ge=0, description="The seed of the split, the order of batches and new weights.")


class TrainSettings(DataSettings):
    base: str = Field(description="A checkpoint folder, a hub name or `bundled`: T5, BART, GPT-2, BERT or XLM-R.")
    out: Path = Field(description="The folder for the checkpoint. A run that was killed resumes from it.")
    epochs: int = Field(4, ge=1, description="Passes over the data.")
    batch_size: int = Field(24, ge=1, description="Examples in each step, over all workers.")
    learning_rate: float = Field(1.5e-4, gt=0, description="AdamW's peak rate. A light decoder learns 3 times faster.")
    warmup_share: float = Field(0.05, ge=0, le=1, description="The share of steps over which the rate rises.")
    weight_decay: float = Field(0.01, ge=0, description="AdamW's decay, on matrices only.")
    patience: int = Field(3, ge=1, description="Stop after this many epochs with no gain in validation ROUGE.")
    input_tokens: int | None = Field(None, ge=16, description="The model's input. The default is the base's own.")
    vocabulary: int = Field(12_000, ge=0, description="The most pieces kept; 0 leaves the vocabulary as it is.")
    encoder_layers: int | None = Field(None, ge=1, description="Keep only this many layers of a BERT encoder.")
    decoder_layers: int = Field(2, ge=1, description="The layers of a new light decoder.")
    min_support: float = Field(0.5, ge=0, le=1, description="Skip references with fewer of their words in the input.")
    lead_targets: bool = Field(False, description="Also learn to write each first sentence from the rest.")
    denoise: list[Path] = Field([], description="Files of bare headlines, restored from noise in the first epoch.")
    save_every_s: float = Field(120, ge=0, description="Seconds between the saves that a killed run resumes from.")
