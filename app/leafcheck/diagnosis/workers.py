"""Run photos through the pipeline on every core, within a memory budget."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from leafcheck.diagnosis.pipeline import Observation, Pipeline
from leafcheck.errors import PhotoError
from leafcheck.images import isolation, read_photo
from leafcheck.memory import MemoryBudget
from leafcheck.settings import Settings

# Beyond this, one photo's threads mostly wait for each other.
_MOST_THREADS_A_PHOTO = 4
# After photos have overlapped, another is likely to come while the next one has all the cores.
_QUIET_S = 0.1


class Workers:
    def __init__(self, settings: Settings) -> None:
        isolation.start_a_helper()  # it gets ready while the model loads
        self.count = settings.threads
        threads_a_photo = min(self.count, _MOST_THREADS_A_PHOTO)
        self.pipeline = Pipeline(settings.model, settings.calibration, threads_a_photo)
        self._threads = ThreadPoolExecutor(self.count, "photo")
        self._memory = MemoryBudget(settings.max_decoding_mb * 2**20)
        self._unfinished: set[Future[Observation]] = set()
        self._overlapped_at = 0.0

    def submit(
        self, filename: str, photo: bytes | Path, preview: bool = False
    ) -> Future[Observation]:
        """Cancelling the future drops a photo that is still waiting."""
        if self._unfinished:
            self._overlapped_at = time.monotonic()
        future = self._threads.submit(self._observe, filename, photo, preview)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def observe_files(
        self, paths: Iterable[Path]
    ) -> Iterator[tuple[Path, Observation | PhotoError]]:
        """In order, reading only a few files ahead."""
        ahead: deque[tuple[Path, Future[Observation]]] = deque()

        def oldest() -> tuple[Path, Observation | PhotoError]:
            path, future = ahead.popleft()
            try:
                return path, future.result()
            except PhotoError as error:
                return path, error

        for path in paths:
            ahead.append((path, self.submit(printable(path), path)))
            if len(ahead) > 8 * self.count:
                yield oldest()
        while ahead:
            yield oldest()

    def _is_alone(self) -> bool:
        return len(self._unfinished) <= 1 and time.monotonic() > self._overlapped_at + _QUIET_S

    def _observe(self, filename: str, photo: bytes | Path, preview: bool) -> Observation:
        try:
            return self.pipeline.observe(
                filename,
                read_photo(photo) if isinstance(photo, Path) else photo,
                self._memory.reserve,
                self._is_alone,
                preview=preview,
                sketched=isinstance(photo, Path),  # only among files are copies looked for
            )
        except PhotoError as error:
            failure = error.without_traceback()
        del photo  # a future and its error form a cycle, which would hold it until collected
        raise failure


def printable(path: Path) -> str:
    """A file's name may hold bytes that are not text."""
    return str(path).encode(errors="replace").decode()
