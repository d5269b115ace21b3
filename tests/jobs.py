"""Jobs for a helper process, in a module that is light enough for it to import."""

import os
import signal


def own_pid(_data, _reserve):
    return os.getpid()


def spin(data, _reserve):
    while data:
        pass


def killed_the_first_time(mark, _reserve):
    try:
        os.mknod(mark)
    except FileExistsError:
        return "done"
    return os.kill(os.getpid(), signal.SIGKILL)


def signalled(number, _reserve):
    os.kill(os.getpid(), number[0])
