"""Meyers's changing settlement rate model, for paid amounts."""

from functools import partial

from engine.reserving.bayes import meyers
from engine.reserving.bayes.model import CSR
from engine.reserving.method import Method, one_by_one

METHOD = Method(one_by_one(partial(meyers.fit, CSR)), meyers.seconds, needs=("premium",), simulates=True)
