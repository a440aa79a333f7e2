"""Prices, in cents."""


def discounted(cents: int, percent: int) -> int:
    raise NotImplementedError
