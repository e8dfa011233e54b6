"""Finding defects from good parts alone, whatever the light. docs/inspecting.md describes the method."""

from sidelight.models.inspection.file import SCHEMAS
from sidelight.models.inspection.findings import Defect, Inspection
from sidelight.models.inspection.model import FALSE_ALARMS, InspectorModel, check_false_alarms
from sidelight.models.inspection.training import train

__all__ = ["FALSE_ALARMS", "SCHEMAS", "Defect", "Inspection", "InspectorModel", "check_false_alarms", "train"]
