"""What is on the shelves."""


def reserve(shelf: dict[str, int], item: str, count: int) -> None:
    raise NotImplementedError
