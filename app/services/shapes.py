"""The shapes that people's input must have, whether it comes from the API or a form."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

# One line: no control characters.
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")
]


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Named(Shape):
    name: Name
