"""Which versions suit all of some repos. It only reads the store."""

from tokscan._pin.advice import Advice
from tokscan._pin.run import advise

__all__ = ["Advice", "advise"]
