"""Errors that a user can act on. Each message is one line that names the cause."""


class VprError(Exception):
    """Bad input or a bad request, as opposed to a bug."""


class MapError(VprError):
    """A map file cannot be read or written."""


class SourceError(VprError):
    """A folder, video or bag cannot be read."""


class BadFrameError(VprError):
    """One frame is unusable; the next may be fine."""


class PoseError(VprError):
    """A pose is unusable, or does not belong with the route's others."""
