"""Errors whose message is written for the person who can fix them."""

from typing import Self


class LeafcheckError(Exception):
    def without_traceback(self) -> Self:
        """A copy to keep: the traceback may hold a photo's bytes."""
        return type(self)(*self.args)


class InputError(LeafcheckError):
    """A field, label or file that the user supplied is wrong."""


class ModelError(LeafcheckError):
    """A model folder or calibration file is broken, or they don't belong together."""


class FeedbackFullError(LeafcheckError):
    """The feedback folder can take no more."""


class UnavailableError(LeafcheckError):
    """This process is at fault, and not its input, so trying again may work."""


class PhotoError(LeafcheckError):
    """A photo can't be diagnosed."""


class EmptyPhotoError(PhotoError):
    pass


class NotAnImageError(PhotoError):
    pass


class DamagedPhotoError(PhotoError):
    pass


class PhotoTooLargeError(PhotoError):
    pass
