"""The form that the VLM fills in."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator

from inference.reasoning.explanation import Explanation
from inference.reasoning.text import plain_line
from inference.records import Category, Verdict

NOTHING_WRONG = "nothing_wrong"
CANNOT_TELL = "cannot_tell"
FINDINGS = {
    NOTHING_WRONG: "the pictures clearly show normal traffic or an empty road",
    CANNOT_TELL: "too small, dark or hidden to judge",
    Category.COLLISION.value: "a vehicle hit another, a person or a barrier, or overturned",
    Category.STOPPED_VEHICLE.value: "a vehicle stands in a lane or on the shoulder",
    Category.WRONG_WAY.value: "a vehicle drives or reverses against its carriageway's traffic",
    Category.SWERVE.value: "a sudden sideways move or skid",
    Category.HARD_BRAKING.value: "a sudden loss of speed",
    Category.SPEEDING.value: "much faster than the traffic around it",
    Category.PEDESTRIAN.value: "a person or cyclist on the carriageway or shoulder",
    Category.CONGESTION.value: "a queue",
    Category.FIRE.value: "flames or smoke",
    Category.DEBRIS.value: "an object lies on the road",
    Category.OTHER.value: "another hazard",
}


class Answer(BaseModel):
    # One field carries both verdict and category, so they cannot disagree. It follows the observation,
    # because a model writes in this order and should look before it decides.
    model_config = ConfigDict(extra="forbid")

    observation: str = Field(min_length=1, max_length=300)
    vehicles: list[Annotated[str, Field(max_length=60)]] = Field(max_length=4)
    finding: str = Field(json_schema_extra={"enum": list(FINDINGS)})
    cause_or_consequence: str = Field(max_length=200)

    @field_validator("finding")
    @classmethod
    def _is_listed(cls, finding: str) -> str:
        if finding not in FINDINGS:
            raise ValueError("not one of the findings")
        return finding

    def explanation(self, measured: str) -> Explanation:
        observation = plain_line(self.observation) or measured
        if self.finding == CANNOT_TELL:
            return Explanation.unverified(measured, "The VLM could not tell from the pictures.")
        if self.finding == NOTHING_WRONG:
            return Explanation(Verdict.REJECTED, None, (), observation)
        vehicles = tuple(filter(None, map(plain_line, self.vehicles)))
        description = f"{observation} {plain_line(self.cause_or_consequence)}".strip()
        return Explanation(Verdict.CONFIRMED, Category(self.finding), vehicles, description)
