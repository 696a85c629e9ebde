import time


def wait_until(condition, seconds=30):
    """The first true value of a condition that another thread or process brings about."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value
