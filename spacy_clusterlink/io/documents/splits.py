"""The parts of a benchmark corpus, in stream order."""

from enum import Enum


class Split(Enum):
    TRAIN = "train"
    DEV = "dev"
    TEST = "test"
