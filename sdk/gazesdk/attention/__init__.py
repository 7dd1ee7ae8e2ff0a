"""From angles to answers: personal calibration, screens, zones and events."""

from gazesdk.attention.calibration import Calibration, CalibrationError, target_grid
from gazesdk.attention.events import Event, EventKind, Summary, ZoneSummary
from gazesdk.attention.heat_map import HeatMap
from gazesdk.attention.monitor import Monitor
from gazesdk.attention.planes import CameraPose, Plane, PlanePoint, Screen, ScreenPoint
from gazesdk.attention.profile import Profile
from gazesdk.attention.scene import Scene, Timing
from gazesdk.attention.zones import Cone, Lens, Zone, looks_at_camera

__all__ = [
    "Calibration",
    "CalibrationError",
    "CameraPose",
    "Cone",
    "Event",
    "EventKind",
    "HeatMap",
    "Lens",
    "Monitor",
    "Plane",
    "PlanePoint",
    "Profile",
    "Scene",
    "Screen",
    "ScreenPoint",
    "Summary",
    "Timing",
    "Zone",
    "ZoneSummary",
    "looks_at_camera",
    "target_grid",
]
