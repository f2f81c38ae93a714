"""Every scenario."""

from benchmarks.coaching.basics import BASICS
from benchmarks.coaching.over_time import OVER_TIME

SCENARIOS = (*BASICS, *OVER_TIME)
