"""Meyers's correlated chain ladder, for incurred amounts."""

from functools import partial

from engine.reserving.bayes import meyers
from engine.reserving.bayes.model import CCL
from engine.reserving.method import Method, one_by_one

METHOD = Method(one_by_one(partial(meyers.fit, CCL)), meyers.seconds, needs=("premium",), simulates=True)
