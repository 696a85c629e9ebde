"""Query parameters that several pages take."""

from typing import Annotated

from fastapi import Query

Id = Annotated[str, Query(alias="id")]
PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]
