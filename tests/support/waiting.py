import time


def eventually(condition, seconds=30):
    """The first truthy value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still {value!r} after {seconds} s"
        time.sleep(0.02)
    return value
