"""Prometheus metrics, in a registry of the app's own."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector
from pydantic.alias_generators import to_snake

from leafcheck.api.admission import Admission
from leafcheck.diagnosis.replies import Diagnosis

_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_NATS = (0.05, 0.1, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 3.5)


class Metrics:
    def __init__(self, admission: Admission, versions: dict[str, str]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        build = Info("build", "The package and the model", (), "leafcheck", registry=registry)
        build.info({to_snake(name): value for name, value in versions.items()})

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, "leafcheck", registry=registry)

        def histogram(
            name: str, meaning: str, buckets: tuple[float, ...], *labels: str
        ) -> Histogram:
            return Histogram(name, meaning, labels, "leafcheck", registry=registry, buckets=buckets)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(name, meaning, (), "leafcheck", registry=registry)

        self.requests = counter("requests", "Requests", "route", "status")
        self.request_seconds = histogram("request_seconds", "Time to answer", _SECONDS, "route")
        self.stage_seconds = histogram("stage_seconds", "Time in each stage", _SECONDS, "stage")
        self._verdicts = counter("verdicts", "Diagnoses by verdict", "verdict")
        self._classes = counter("diagnoses", "Diagnoses by the class that they name", "class")
        self._labels = counter("labels", "Diagnoses by confidence label", "label")
        self._reasons = counter("reasons", "Reasons given", "reason")
        self._entropy = histogram("entropy", "Entropy of diagnoses, in nats", _NATS)
        gauge("queue_depth", "Photos waiting or running").set_function(lambda: admission.photos)
        gauge("queue_bytes", "Uploaded bytes in memory").set_function(lambda: admission.bytes)

    def record(self, diagnosis: Diagnosis) -> None:
        self._verdicts.labels(diagnosis.verdict).inc()
        # An answer with a reason for doubt has a top class too, but doesn't stand by it.
        self._classes.labels(
            "none" if diagnosis.reasons else diagnosis.predictions[0].class_name
        ).inc()
        self._labels.labels(diagnosis.confidence.label).inc()
        self._entropy.observe(diagnosis.confidence.entropy)
        for reason in diagnosis.reasons:
            self._reasons.labels(reason).inc()
