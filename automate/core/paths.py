"""Where in a run an entry lies: "" outside any loop, "3" in the pass with that index, "3/7" in a loop inside that."""

ROOT = ""
PATH_PATTERN = r"^([0-9]{1,9}(/[0-9]{1,9}){0,5})?$"


def inside(path: str, index: int) -> str:
    return f"{path}/{index}" if path else str(index)


def indexes(path: str) -> tuple[int, ...]:
    return tuple(map(int, path.split("/"))) if path else ()
