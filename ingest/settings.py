"""The reader's settings. Each one settles something that a file can leave ambiguous."""

from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, field_validator

DateOrder = Literal["dmy", "mdy"]


class ReaderSettings(BaseModel):
    """How to read files of articles."""

    text_column: str | None = Field(None, description="The column with the article, if it has no usual name.")
    id_column: str | None = Field(None, description="The column with the story's id.")
    headline_column: str | None = Field(None, description="The column with the editor's headline.")
    summary_column: str | None = Field(None, description="The column with the editor's summary.")
    sheet: str | None = Field(None, description="The one sheet to read. The default is each sheet with articles.")
    encoding: str = Field("utf-8", description="For files with no byte-order mark, such as windows-1256.")
    date_order: DateOrder | None = Field(None, description="How to read a date such as 01/02/2024.")
    timezone: str = Field("UTC", description="The zone of times that name none, such as Asia/Karachi.")

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is no IANA time zone; write one as Asia/Karachi or UTC") from None
        return name
